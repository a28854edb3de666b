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

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool starts_with_digit(kp_text text) {
    return text.size > 0 && text.at[0] >= '0' && text.at[0] <= '9';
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

static bool take_minus(kp_text *text) {
    if (text->size == 0 || (text->at[0] != '-' && text->at[0] != '+')) {
        return false;
    }
    bool minus = text->at[0] == '-';
    *text = kp_text_from(*text, 1);
    return minus;
}

bool kp_text_take_integer(kp_text *text, int64_t *value) {
    kp_text rest = *text;
    bool minus = take_minus(&rest);
    if (!starts_with_digit(rest)) {
        return false;
    }
    int64_t sum = 0;
    for (; starts_with_digit(rest); rest = kp_text_from(rest, 1)) {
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
    kp_text rest = *text;
    bool minus = take_minus(&rest);
    if (!starts_with_digit(rest)) {
        return false;
    }
    double digits = 0;
    double exponent = 0;
    for (; starts_with_digit(rest); rest = kp_text_from(rest, 1)) {
        digits = digits * 10 + (rest.at[0] - '0');
    }
    if (kp_text_starts(rest, KP_TEXT(".")) && starts_with_digit(kp_text_from(rest, 1))) {
        for (rest = kp_text_from(rest, 1); starts_with_digit(rest); rest = kp_text_from(rest, 1)) {
            if (digits < 1e18) {
                digits = digits * 10 + (rest.at[0] - '0');
                exponent--;
            }
        }
    }
    if (rest.size > 0 && (rest.at[0] == 'e' || rest.at[0] == 'E')) {
        kp_text after = kp_text_from(rest, 1);
        int64_t written = 0;
        if (kp_text_take_integer(&after, &written)) {
            exponent += (double)written;
            rest = after;
        }
    }
    double number = exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
    if (!isfinite(number)) {
        return false;
    }
    *value = minus ? -number : number;
    *text = rest;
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
