#include "readers/context_stamp.h"

#include <time.h>

#define LATEST (INT64_C(1) << 62)

enum { SECOND_DIGITS = 9, NANOSECONDS = 1000000000 };

static size_t count_digits(kp_text text) {
    size_t count = 0;
    while (count < text.size && text.at[count] >= '0' && text.at[count] <= '9') {
        count++;
    }
    return count;
}

static kp_text take_digits(kp_text *text) {
    kp_text digits = {text->at, count_digits(*text)};
    *text = kp_text_from(*text, digits.size);
    return digits;
}

static bool take_one_of(kp_text *text, const char *marks) {
    if (text->size == 0 || text->at[0] == '\0' || !strchr(marks, text->at[0])) {
        return false;
    }
    *text = kp_text_from(*text, 1);
    return true;
}

static bool take_field(kp_text *text, size_t width, int least, int most, int *value) {
    if (count_digits(*text) < width) {
        return false;
    }
    *value = 0;
    for (size_t i = 0; i < width; i++) {
        *value = *value * 10 + (text->at[i] - '0');
    }
    *text = kp_text_from(*text, width);
    return *value >= least && *value <= most;
}

/* The number that the first `count` digits of `whole`, `fraction` and endless zeros spell. */
static bool spell(kp_text whole, kp_text fraction, int64_t count, int64_t *value) {
    *value = 0;
    for (size_t i = 0; (int64_t)i < count; i++) {
        int digit = 0;
        if (i < whole.size + fraction.size) {
            digit = (i < whole.size ? whole.at[i] : fraction.at[i - whole.size]) - '0';
        }
        if (*value > (LATEST - digit) / 10) {
            return false;
        }
        *value = *value * 10 + digit;
    }
    return true;
}

static bool take_zone(kp_text *text, int *seconds_east) {
    int sign = kp_text_starts(*text, KP_TEXT("-")) ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(text, "Zz") && take_one_of(text, "+-")) {
        if (!take_field(text, 2, 0, 23, &hours)) {
            return false;
        }
        if ((take_one_of(text, ":") || text->size > 0) && !take_field(text, 2, 0, 59, &minutes)) {
            return false;
        }
    }
    *seconds_east = sign * (hours * 3600 + minutes * 60);
    return true;
}

static bool from_iso(kp_text text, int64_t *nanoseconds) {
    struct tm date = {0};
    if (!(take_field(&text, 4, 1970, 2200, &date.tm_year) && take_one_of(&text, "-") &&
          take_field(&text, 2, 1, 12, &date.tm_mon) && take_one_of(&text, "-") &&
          take_field(&text, 2, 1, 31, &date.tm_mday) && take_one_of(&text, "Tt ") &&
          take_field(&text, 2, 0, 23, &date.tm_hour) && take_one_of(&text, ":") &&
          take_field(&text, 2, 0, 59, &date.tm_min) && take_one_of(&text, ":") &&
          take_field(&text, 2, 0, 60, &date.tm_sec))) {
        return false;
    }
    kp_text fraction = take_one_of(&text, ".,") ? take_digits(&text) : KP_NO_TEXT;
    int east = 0;
    int64_t part = 0;
    if (!take_zone(&text, &east) || text.size > 0 ||
        !spell(KP_NO_TEXT, fraction, SECOND_DIGITS, &part)) {
        return false;
    }
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    *nanoseconds = ((int64_t)timegm(&date) - east) * NANOSECONDS + part;
    return *nanoseconds >= 0 && *nanoseconds <= LATEST;
}

/* Works on the digits, since a double would lose the nanoseconds. */
bool kp_stamp_from_number(kp_text text, int64_t *nanoseconds) {
    kp_text whole = take_digits(&text);
    kp_text fraction = take_one_of(&text, ".") ? take_digits(&text) : KP_NO_TEXT;
    int64_t exponent = 0;
    if (take_one_of(&text, "eE") && !kp_text_take_integer(&text, &exponent)) {
        return false;
    }
    if (whole.size == 0 || text.size > 0 || exponent < -30 || exponent > 30) {
        return false;
    }
    /* Today has 10 digits in seconds, 13 in milliseconds, 16 in microseconds. */
    int64_t digits = (int64_t)whole.size + exponent;
    int shift = digits <= 11 ? SECOND_DIGITS : digits <= 14 ? 6 : digits <= 17 ? 3 : 0;
    return spell(whole, fraction, digits + shift, nanoseconds);
}

bool kp_stamp_from_string(kp_text text, int64_t *nanoseconds) {
    if (text.size > 0 && count_digits(text) == text.size) {
        return spell(text, KP_NO_TEXT, (int64_t)text.size, nanoseconds);
    }
    return from_iso(text, nanoseconds) || kp_stamp_from_number(text, nanoseconds);
}
