#include "saved/line.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

int64_t kp_saved_integer(kp_saved_line *line, kp_text value, int64_t least, int64_t most) {
    int64_t integer = 0;
    bool valid = (value.size == 0 || kp_text_take_integer(&value, &integer)) && value.size == 0 &&
                 integer >= least && integer <= most;
    line->wrong |= !valid;
    return valid ? integer : 0;
}

/* strtod, because a number must come back to the last bit. */
double kp_saved_number(kp_saved_line *line, kp_text value) {
    char text[40] = "0";
    if (value.size > 0 && value.size < sizeof text) {
        memcpy(text, value.at, value.size);
    }
    char *point = strchr(text, '.');
    if (point) {
        *point = localeconv()->decimal_point[0];
    }
    char *end = NULL;
    double number = strtod(text, &end);
    bool valid = value.size < sizeof text && *end == '\0' && isfinite(number);
    line->wrong |= !valid;
    return valid ? number : 0;
}

bool kp_saved_flag(kp_saved_line *line, kp_text value) {
    bool set = kp_text_equal(value, KP_TEXT("true"));
    line->wrong |= !set && value.size > 0 && !kp_text_equal(value, KP_TEXT("false"));
    return set;
}

kp_text kp_saved_text(kp_saved_line *line, kp_text value) {
    kp_buffer *text = &line->texts[line->texts_taken++ % KP_SAVED_MOST_TEXTS];
    kp_buffer_truncate(text, 0);
    kp_json_unescape(text, kp_json_string_body(value));
    line->wrong |= value.size > 0 && value.at[0] != '"';
    line->failed |= text->failed;
    return kp_buffer_text(text);
}

void kp_saved_line_free(kp_saved_line *line) {
    for (size_t i = 0; i < KP_SAVED_MOST_TEXTS; i++) {
        kp_buffer_free(&line->texts[i]);
    }
}
