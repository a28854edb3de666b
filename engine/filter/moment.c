#include "filter/selection.h"

#include "readers/context_stamp.h"

/* About three years. A larger count is a stamp in nanoseconds. */
#define LONGEST_OFFSET 1e17

static const struct {
    const char *name;
    double nanoseconds;
} units[] = {{"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"m", 60e9}, {"h", 3600e9}};

static bool take_unit(kp_text *text, double *nanoseconds) {
    *nanoseconds = 1e9;
    for (size_t i = 0; i < KP_COUNT(units); i++) {
        if (kp_take_literal(text, kp_text_of(units[i].name))) {
            *nanoseconds = units[i].nanoseconds;
            return true;
        }
    }
    return text->size == 0;
}

static bool parse_offset(kp_text text, int64_t *nanoseconds) {
    double sum = 0;
    do {
        double count = 0;
        double unit = 0;
        if (!kp_text_take_decimal(&text, &count) || count < 0 || !take_unit(&text, &unit)) {
            return false;
        }
        sum += count * unit;
    } while (text.size > 0);
    *nanoseconds = sum < LONGEST_OFFSET ? (int64_t)(sum + 0.5) : 0;
    return sum < LONGEST_OFFSET;
}

bool kp_moment_parse(const char *text, kp_moment *moment, kp_error *error) {
    kp_text given = kp_text_of(text);
    int64_t nanoseconds = 0;
    bool is_offset = parse_offset(given, &nanoseconds);
    if (!is_offset && !kp_stamp_from_number(given, &nanoseconds) &&
        !kp_stamp_from_string(given, &nanoseconds)) {
        return kp_fail(error, KPROF_ERROR_USAGE,
                       "'%s' is not a time: give the time since the log's first line, as 90s or "
                       "2m30s, or a timestamp, as 2026-01-31T12:00:05",
                       text);
    }
    *moment = (kp_moment){is_offset ? KP_MOMENT_OFFSET : KP_MOMENT_STAMP, nanoseconds};
    return true;
}

int64_t kp_moment_resolve(kp_moment moment, int64_t start, int64_t otherwise) {
    return moment.kind == KP_MOMENT_NONE
               ? otherwise
               : moment.nanoseconds + (moment.kind == KP_MOMENT_OFFSET ? start : 0);
}
