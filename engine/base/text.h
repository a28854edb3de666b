/* Slices of text that someone else owns. */
#ifndef KP_BASE_TEXT_H
#define KP_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct kp_text {
    const char *at; /* may be NULL when size is 0; need not end in a NUL */
    size_t size;
} kp_text;

#define KP_TEXT(literal) ((kp_text){(literal), sizeof(literal) - 1})
#define KP_NO_TEXT ((kp_text){NULL, 0})
#define KP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline kp_text kp_text_of(const char *string) {
    return (kp_text){string, string ? strlen(string) : 0};
}

static inline kp_text kp_text_between(const char *begin, const char *end) {
    return (kp_text){begin, (size_t)(end - begin)};
}

/* The text without its first `count` bytes. */
static inline kp_text kp_text_from(kp_text text, size_t count) {
    return count < text.size ? (kp_text){text.at + count, text.size - count} : KP_NO_TEXT;
}

/* At most its first `count` bytes. */
static inline kp_text kp_text_first(kp_text text, size_t count) {
    return (kp_text){text.at, text.size < count ? text.size : count};
}

static inline bool kp_text_starts(kp_text text, kp_text prefix) {
    return text.size >= prefix.size &&
           (prefix.size == 0 || memcmp(text.at, prefix.at, prefix.size) == 0);
}

static inline bool kp_text_starts_with_digit(kp_text text) {
    return text.size > 0 && text.at[0] >= '0' && text.at[0] <= '9';
}

static inline bool kp_text_ends(kp_text text, kp_text suffix) {
    return text.size >= suffix.size &&
           kp_text_starts(kp_text_from(text, text.size - suffix.size), suffix);
}

/* Each line's request id is compared a few times, and at that size the call would be most of it. */
static inline bool kp_text_equal(kp_text a, kp_text b) {
    enum { WHOLE = 32, HALF = WHOLE / 2 };
    if (a.size == b.size && a.size >= HALF && a.size <= WHOLE) {
        return memcmp(a.at, b.at, HALF) == 0 &&
               memcmp(a.at + a.size - HALF, b.at + a.size - HALF, HALF) == 0;
    }
    return a.size == b.size && kp_text_starts(a, b);
}

/* These take a literal, a field, a word between white space, or a line off the front of `text`. */
static inline bool kp_take_literal(kp_text *text, kp_text literal) {
    bool found = kp_text_starts(*text, literal);
    *text = found ? kp_text_from(*text, literal.size) : *text;
    return found;
}

kp_text kp_take_field(kp_text *text, char separator);
kp_text kp_take_word(kp_text *text);

static inline kp_text kp_take_line(kp_text *text) {
    return kp_take_field(text, '\n');
}

/* The first place where `needle` stands in `text`, or NULL. */
const char *kp_text_find(kp_text text, kp_text needle);

/* Takes off all up to the end of the first `mark`. False if that is not there. */
bool kp_take_through(kp_text *text, kp_text mark);

/* The text without white space at either end. */
kp_text kp_text_trim(kp_text text);

/* What follows the last slash of a path. */
kp_text kp_file_name(kp_text path);

/* What may follow a file's name: nothing, or the ending of a compression. */
enum { KP_ENDINGS = 5 };
extern const char *const kp_endings[KP_ENDINGS];
kp_text kp_without_compression(kp_text name);

/* Copies the bytes to `*place`, and moves that past them. Gives the copy. */
static inline const void *kp_put(char **place, const void *bytes, size_t size) {
    *place += size;
    return size > 0 ? memcpy(*place - size, bytes, size) : *place;
}

/* A copy that ends in a NUL, for the caller to free. NULL when out of memory. */
char *kp_text_copy(kp_text text);

uint64_t kp_text_hash(kp_text text);

/* Take a number off the front of `text`. False if none stands there, or it does not fit. */
bool kp_text_take_integer(kp_text *text, int64_t *value);
bool kp_text_take_decimal(kp_text *text, double *value);

/* The length of the valid UTF-8 character that starts the text; 0 if there is none. */
size_t kp_text_character_size(kp_text text);

/* Turns control characters other than newline and tab, and bytes that are not UTF-8, into '?'. */
void kp_text_make_printable(char *at, size_t size);

#endif
