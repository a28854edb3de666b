#include "cli/strings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define WHITE_SPACE " \t\n\r\f\v"

void kp_strings_printf(kp_strings *words, const char *format, ...) {
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&word, format, arguments);
    va_end(arguments);
    words->at = kp_allocated(realloc(words->at, (words->count + 2) * sizeof *words->at));
    words->at[words->count++] = kp_allocated(size < 0 ? NULL : word);
    words->at[words->count] = NULL;
}

void kp_strings_add(kp_strings *words, const char *word) {
    kp_strings_printf(words, "%s", word);
}

void kp_strings_add_all(kp_strings *words, size_t count, char *const *more) {
    for (size_t i = 0; i < count; i++) {
        kp_strings_add(words, more[i]);
    }
}

void kp_strings_split(kp_strings *words, const char *text) {
    while (text && *(text += strspn(text, WHITE_SPACE))) {
        size_t size = strcspn(text, WHITE_SPACE);
        kp_strings_printf(words, "%.*s", (int)size, text);
        text += size;
    }
}

size_t kp_strings_find(const kp_strings *words, const char *option) {
    size_t size = strlen(option);
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i];
        if (strncmp(word, option, size) == 0 && (word[size] == '\0' || word[size] == '=')) {
            return i;
        }
    }
    return words->count;
}

const char *kp_strings_value(const kp_strings *words, const char *option) {
    size_t at = kp_strings_find(words, option);
    if (at == words->count) {
        return NULL;
    }
    const char *rest = words->at[at] + strlen(option);
    return *rest == '=' ? rest + 1 : words->at[at + 1];
}

char *kp_strings_join(kp_strings *words, const char *separator) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = kp_allocated(open_memstream(&text, &size));
    for (size_t i = 0; i < words->count; i++) {
        fprintf(out, "%s%s", i > 0 ? separator : "", words->at[i]);
    }
    kp_strings_free(words);
    return kp_allocated(fclose(out) == 0 ? text : NULL);
}

void kp_strings_export(kp_strings *words, const char *separator, const char *variable) {
    char *value = kp_strings_join(words, separator);
    int failed = value[0] ? setenv(variable, value, 1) : unsetenv(variable);
    free(kp_allocated(failed ? NULL : value));
}

void kp_strings_free(kp_strings *words) {
    for (size_t i = 0; i < words->count; i++) {
        free(words->at[i]);
    }
    free(words->at);
    *words = (kp_strings){0};
}
