#include "saved/line.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "saved/saved.h"

uint64_t kp_saved_checksum(uint64_t before, kp_text line) {
    return XXH64(line.at ? line.at : "", line.size, before);
}

int64_t kp_saved_integer(kp_saved_line *line, kp_text value, int64_t least, int64_t most) {
    int64_t integer = 0;
    bool valid = (value.size == 0 || kp_text_take_integer(&value, &integer)) && value.size == 0 &&
                 integer >= least && integer <= most;
    line->wrong |= !valid;
    return valid ? integer : 0;
}

double kp_saved_number(kp_saved_line *line, kp_text value) {
    double number = 0;
    bool valid = (value.size == 0 || kp_text_take_decimal(&value, &number)) && value.size == 0 &&
                 isfinite(number);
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

kp_text kp_saved_text_of(kp_saved_line *line, const char *member) {
    return kp_saved_text(line, kp_saved_member(line, member));
}

int64_t kp_saved_count_of(kp_saved_line *line, const char *member) {
    return kp_saved_count(line, kp_saved_member(line, member));
}

bool kp_saved_flag_of(kp_saved_line *line, const char *member) {
    return kp_saved_flag(line, kp_saved_member(line, member));
}
