#include "input/detection.h"
#include "readers/context_text.h"

enum { LONGEST_PREFIX = 256, LONGEST_CLOCK = 40 };

/* The size of the rest of an escape sequence, after its first byte. */
static size_t escape_size(kp_text text) {
    bool control_sequence = kp_text_starts(text, KP_TEXT("["));
    char last_inner = control_sequence ? '?' : '/';
    size_t size = control_sequence ? 1 : 0;
    while (size < text.size && text.at[size] >= ' ' && text.at[size] <= last_inner) {
        size++;
    }
    return size + 1;
}

kp_text kp_without_colours(kp_text line, kp_buffer *scratch) {
    if (line.size == 0 || !memchr(line.at, '\033', line.size)) {
        return line;
    }
    kp_buffer_truncate(scratch, 0);
    while (line.size > 0) {
        kp_buffer_add(scratch, kp_take_field(&line, '\033'));
        line = kp_text_from(line, escape_size(line));
    }
    return kp_buffer_text(scratch);
}

uint32_t kp_take_server_prefix(kp_text *line) {
    const char *mark = kp_text_find(kp_text_first(*line, LONGEST_PREFIX), KP_TEXT("[PID="));
    if (!mark) {
        return 0;
    }
    kp_text rest = kp_text_from(*line, (size_t)(mark - line->at) + strlen("[PID="));
    int64_t process = 0;
    if (!kp_text_take_integer(&rest, &process) || process <= 0 || process > INT32_MAX ||
        !(kp_take_literal(&rest, KP_TEXT("][stde]")) ||
          kp_take_literal(&rest, KP_TEXT("][stdo]")))) {
        return 0;
    }
    kp_take_literal(&rest, KP_TEXT(" "));
    *line = rest;
    return (uint32_t)process;
}

/* Takes digits and the marks that stand between those of dates and times; counts the colons. */
static size_t take_figures(kp_text *text) {
    size_t colons = 0;
    size_t size = 0;
    for (; size < text->size && size < LONGEST_CLOCK; size++) {
        char byte = text->at[size];
        if ((byte < '0' || byte > '9') && (size == 0 || byte == 0 || !strchr("-/:.,+TZ", byte))) {
            break;
        }
        colons += byte == ':';
    }
    *text = kp_text_from(*text, size);
    return colons;
}

/* "2025-01-15T15:01:33.1234567Z ", "[2025-01-15 15:01:33] ", "15:01:33 " and their like. */
static bool take_clock(kp_text *line) {
    kp_text rest = *line;
    kp_take_literal(&rest, KP_BYTE_ORDER_MARK);
    bool bracketed = kp_take_literal(&rest, KP_TEXT("["));
    size_t before = rest.size;
    size_t colons = take_figures(&rest);
    if (colons == 0 && rest.size < before && kp_take_literal(&rest, KP_TEXT(" "))) {
        colons = take_figures(&rest);
    }
    if (colons < 2 || (bracketed && !kp_take_literal(&rest, KP_TEXT("]"))) ||
        !(rest.size == 0 || kp_take_literal(&rest, KP_TEXT(" ")) ||
          kp_take_literal(&rest, KP_TEXT("\t")))) {
        return false;
    }
    *line = rest;
    return true;
}

bool kp_take_clock_prefix(kp_text *line) {
    /* `gh run view --log` puts the job's and the step's name first, each before a tab. */
    kp_text rest = *line;
    for (int field = 0; field < 3 && rest.size > 0; field++) {
        if (take_clock(&rest)) {
            *line = rest;
            return true;
        }
        const char *tab = memchr(rest.at, '\t', kp_text_first(rest, LONGEST_PREFIX).size);
        rest = tab ? kp_text_from(rest, (size_t)(tab - rest.at) + 1) : KP_NO_TEXT;
    }
    return false;
}
