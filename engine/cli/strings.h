/* Lists of words, such as a command's arguments. */
#ifndef KP_CLI_STRINGS_H
#define KP_CLI_STRINGS_H

#include <string.h>

#include "cli/messages.h"

#define KP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Zero-initialised is empty. It owns its words, and a NULL follows the last. */
typedef struct kp_strings {
    char **at;
    size_t count;
} kp_strings;

void kp_strings_add(kp_strings *words, const char *word);
void kp_strings_printf(kp_strings *words, const char *format, ...) KP_FORMATTED(2);
void kp_strings_add_all(kp_strings *words, size_t count, char *const *more);

/* Adds the parts of `text` between white space, as the server and pyk split it. NULL is allowed. */
void kp_strings_split(kp_strings *words, const char *text);

/* The position of `option`, written alone or as OPTION=VALUE; `count` if it is not there. */
size_t kp_strings_find(const kp_strings *words, const char *option);

static inline bool kp_strings_has(const kp_strings *words, const char *option) {
    return kp_strings_find(words, option) < words->count;
}

/* The value of `option`, in either spelling, or NULL. */
const char *kp_strings_value(const kp_strings *words, const char *option);

/* The words with `separator` between them, for the caller to free. Empties the list. */
char *kp_strings_join(kp_strings *words, const char *separator);

/* Sets an environment variable to the joined words, or removes it if there are none. Empties the
 * list. */
void kp_strings_export(kp_strings *words, const char *separator, const char *variable);
void kp_strings_free(kp_strings *words);

static inline bool kp_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool kp_ends(const char *text, const char *suffix) {
    size_t size = strlen(text);
    return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}

#endif
