#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *kp_text_find(kp_text text, kp_text needle) {
    if (needle.size == 0 || text.size < needle.size) {
        return needle.size == 0 ? text.at : NULL;
    }
    return memmem(text.at, text.size, needle.at, needle.size);
}

bool kp_take_through(kp_text *text, kp_text mark) {
    /* The mark mostly comes first, and a comparison is far cheaper than a search. */
    const char *found = kp_text_starts(*text, mark) ? text->at : kp_text_find(*text, mark);
    if (found) {
        *text = kp_text_from(*text, (size_t)(found - text->at) + mark.size);
    }
    return found != NULL;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

kp_text kp_text_trim(kp_text text) {
    while (text.size > 0 && is_space(text.at[0])) {
        text.at++;
        text.size--;
    }
    while (text.size > 0 && is_space(text.at[text.size - 1])) {
        text.size--;
    }
    return text;
}

kp_text kp_take_field(kp_text *text, char separator) {
    const char *end = text->size > 0 ? memchr(text->at, separator, text->size) : NULL;
    kp_text field = end ? kp_text_between(text->at, end) : *text;
    *text = kp_text_from(*text, field.size + 1);
    return field;
}

kp_text kp_take_word(kp_text *text) {
    while (text->size > 0 && (unsigned char)text->at[0] <= ' ') {
        *text = kp_text_from(*text, 1);
    }
    kp_text word = {text->at, 0};
    while (word.size < text->size && (unsigned char)word.at[word.size] > ' ') {
        word.size++;
    }
    *text = kp_text_from(*text, word.size);
    return word;
}

kp_text kp_file_name(kp_text path) {
    size_t start = path.size;
    while (start > 0 && path.at[start - 1] != '/') {
        start--;
    }
    return kp_text_from(path, start);
}

const char *const kp_endings[KP_ENDINGS] = {"", ".zst", ".gz", ".xz", ".bz2"};

kp_text kp_without_compression(kp_text name) {
    for (size_t i = 0; i < KP_ENDINGS; i++) {
        name.size -= kp_text_ends(name, kp_text_of(kp_endings[i])) ? strlen(kp_endings[i]) : 0;
    }
    return name;
}

char *kp_text_copy(kp_text text) {
    char *copy = malloc(text.size + 1);
    if (copy) {
        if (text.size > 0) {
            memcpy(copy, text.at, text.size);
        }
        copy[text.size] = '\0';
    }
    return copy;
}

uint64_t kp_text_hash(kp_text text) {
    return XXH3_64bits(text.at ? text.at : "", text.size);
}

bool kp_text_take_integer(kp_text *text, int64_t *value) {
    kp_text rest = *text;
    bool minus = !kp_take_literal(&rest, KP_TEXT("+")) && kp_take_literal(&rest, KP_TEXT("-"));
    if (!kp_text_starts_with_digit(rest)) {
        return false;
    }
    int64_t sum = 0;
    for (; kp_text_starts_with_digit(rest); rest = kp_text_from(rest, 1)) {
        int digit = rest.at[0] - '0';
        if (sum > (INT64_MAX - digit) / 10) {
            return false;
        }
        sum = sum * 10 + digit;
    }
    *value = minus ? -sum : sum;
    *text = rest;
    return true;
}

bool kp_text_take_decimal(kp_text *text, double *value) {
    char number[64] = "";
    for (size_t i = 0; i < text->size && i + 1 < sizeof number; i++) {
        number[i] = text->at[i];
    }
    number[strspn(number, "0123456789+-.eE")] = '\0';
    char *end = NULL;
    double read = strtod(number, &end);
    if (end == number || !isfinite(read)) {
        return false;
    }
    *value = read;
    *text = kp_text_from(*text, (size_t)(end - number));
    return true;
}

size_t kp_text_character_size(kp_text text) {
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text.at, (utf8proc_ssize_t)text.size, &code);
    return size > 0 ? (size_t)size : 0;
}

static bool is_control(const char *at, size_t size) {
    unsigned char first = (unsigned char)at[0];
    if (size == 2) {
        return first == 0xC2 && (unsigned char)at[1] < 0xA0;
    }
    return size == 1 && (first == 0x7F || (first < ' ' && first != '\n' && first != '\t'));
}

void kp_text_make_printable(char *at, size_t size) {
    while (size > 0) {
        size_t step = kp_text_character_size((kp_text){at, size});
        if (step == 0 || is_control(at, step)) {
            step = step > 0 ? step : 1;
            memset(at, '?', step);
        }
        at += step;
        size -= step;
    }
}
