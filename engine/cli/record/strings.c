#include "cli/record/strings.h"

#include <stdlib.h>

#define WHITE_SPACE " \t\n\r\f\v"

static void add_text(kp_strings *words, kp_text text) {
    char *copy = words->failed ? NULL : kp_text_copy(text);
    if (!copy || !KP_GROW(&words->at, &words->capacity, words->count + 2)) {
        free(copy);
        words->failed = true;
        return;
    }
    words->at[words->count++] = copy;
}

void kp_strings_add(kp_strings *words, const char *word) {
    add_text(words, kp_text_of(word));
}

void kp_strings_add_all(kp_strings *words, size_t count, char *const *more) {
    for (size_t i = 0; i < count; i++) {
        kp_strings_add(words, more[i]);
    }
}

void kp_strings_split(kp_strings *words, const char *text) {
    while (text && *(text += strspn(text, WHITE_SPACE))) {
        size_t size = strcspn(text, WHITE_SPACE);
        add_text(words, (kp_text){text, size});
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

void kp_strings_join(const kp_strings *words, kp_buffer *out) {
    for (size_t i = 0; i < words->count; i++) {
        kp_buffer_printf(out, "%s%s", i > 0 ? " " : "", words->at[i]);
    }
    out->failed |= words->failed;
}

bool kp_strings_export(const kp_strings *words, const char *variable, kp_error *error) {
    kp_buffer value = {0};
    kp_strings_join(words, &value);
    bool set =
        !value.failed && (value.size > 0 ? setenv(variable, value.at, 1) : unsetenv(variable)) == 0;
    kp_buffer_free(&value);
    return set || kp_fail_memory(error);
}

void kp_strings_free(kp_strings *words) {
    for (size_t i = 0; i < words->count; i++) {
        free(words->at[i]);
    }
    free(words->at);
    *words = (kp_strings){0};
}

void kp_shell_quote(kp_buffer *out, const char *word) {
    kp_buffer_add_byte(out, '\'');
    for (; *word; word++) {
        kp_buffer_add(out, *word == '\'' ? KP_TEXT("'\\''") : (kp_text){word, 1});
    }
    kp_buffer_add_byte(out, '\'');
}
