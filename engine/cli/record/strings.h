/* Lists of words, such as a command's arguments. */
#ifndef KP_CLI_RECORD_STRINGS_H
#define KP_CLI_RECORD_STRINGS_H

#include "base/buffer.h"

/* Zero-initialised is empty. It owns its words, and a NULL follows the last. Once an allocation
 * fails, `failed` stays set and additions do nothing. */
typedef struct kp_strings {
    char **at;
    size_t count;
    size_t capacity;
    bool failed;
} kp_strings;

void kp_strings_add(kp_strings *words, const char *word);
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

/* Adds the words with spaces between them. */
void kp_strings_join(const kp_strings *words, kp_buffer *out);

/* Sets an environment variable to the joined words; without words, removes it. */
bool kp_strings_export(const kp_strings *words, const char *variable, kp_error *error);
void kp_strings_free(kp_strings *words);

/* Adds `word` so that a shell reads it back unchanged. */
void kp_shell_quote(kp_buffer *out, const char *word);

#endif
