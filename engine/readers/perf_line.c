#include "readers/perf_line.h"

#include <ctype.h>

#define MAX_SECONDS 4000000000

static bool consists_of(kp_text word, const char *characters) {
    for (size_t i = 0; i < word.size; i++) {
        if (!word.at[i] || !strchr(characters, word.at[i])) {
            return false;
        }
    }
    return word.size > 0;
}

bool kp_take_hex(kp_text *text, uint64_t *value) {
    kp_take_literal(text, KP_TEXT("0x"));
    size_t size = 0;
    for (*value = 0; size < text->size && size < 16; size++) {
        int digit = (unsigned char)text->at[size];
        if (!isxdigit(digit)) {
            break;
        }
        *value = *value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    *text = kp_text_from(*text, size);
    return size > 0;
}

bool kp_perf_take_time(kp_text *text, int64_t *time) {
    int64_t seconds = 0;
    if (!kp_text_take_integer(text, &seconds) || seconds < 0 || seconds > MAX_SECONDS ||
        !kp_take_literal(text, KP_TEXT("."))) {
        return false;
    }
    *time = seconds * 1000000000;
    for (int64_t unit = 100000000; text->size > 0 && isdigit((unsigned char)text->at[0]);
         unit /= 10) {
        *time += (text->at[0] - '0') * unit;
        *text = kp_text_from(*text, 1);
    }
    return true;
}

bool kp_perf_parse_frame(kp_text line, kp_perf_frame *frame) {
    kp_text address = kp_take_word(&line);
    *frame = (kp_perf_frame){0};
    if (!kp_take_hex(&address, &frame->address) || address.size > 0) {
        return false;
    }
    kp_text symbol = kp_text_trim(line);
    size_t open = 0;
    for (size_t i = symbol.size; kp_text_ends(symbol, KP_TEXT(")")) && i-- > 0;) {
        open += symbol.at[i] == ')';
        if (symbol.at[i] == '(' && --open == 0) {
            if (i == 0 || symbol.at[i - 1] == ' ') {
                frame->object = (kp_text){symbol.at + i + 1, symbol.size - i - 2};
                symbol = kp_text_trim(kp_text_first(symbol, i));
            }
            break;
        }
    }
    frame->is_inlined = kp_text_equal(frame->object, KP_TEXT("inlined"));
    frame->object.size = frame->is_inlined ? 0 : frame->object.size;
    const char *plus = kp_text_find(symbol, KP_TEXT("+0x"));
    if (plus) {
        kp_text offset = kp_text_between(plus + 1, symbol.at + symbol.size);
        frame->has_offset = kp_take_hex(&offset, &frame->offset);
        symbol = kp_text_between(symbol.at, plus);
    }
    frame->symbol = symbol.size > 0 ? symbol : KP_UNKNOWN_SYMBOL;
    return true;
}

static bool is_event(kp_text word) {
    return word.size > 1 && kp_text_ends(word, KP_TEXT(":")) && isalpha((unsigned char)word.at[0]);
}

/* Takes the period and the event, where they follow. A period alone is known from the address that
 * could stand there by another address, or nothing, after it. */
static void take_event(kp_perf_heading *heading) {
    kp_text rest = heading->rest;
    kp_text word = kp_take_word(&rest);
    kp_text period = consists_of(word, "0123456789") ? word : KP_NO_TEXT;
    kp_text after_period = rest;
    word = period.size > 0 ? kp_take_word(&rest) : word;
    if (kp_text_ends(word, KP_TEXT(":"))) {
        heading->event = kp_text_first(word, word.size - 1);
        heading->rest = rest;
    } else if (period.size > 0 &&
               (word.size == 0 || (consists_of(word, "0123456789abcdef") &&
                                   !kp_text_starts(kp_text_trim(rest), KP_TEXT("("))))) {
        heading->rest = after_period;
    } else {
        return;
    }
    kp_text_take_integer(&period, &heading->period);
}

/* A command's name may hold spaces and numbers, so the fields are found from the time, or else from
 * the event. Of two numbers before an event, the second is the period. */
bool kp_perf_parse_heading(kp_text line, kp_perf_heading *heading) {
    kp_text rest = kp_text_trim(line);
    const char *start = rest.at;
    kp_text numbers[2] = {KP_NO_TEXT, KP_NO_TEXT}; /* the last two, if no name came after them */
    kp_perf_heading untimed = {0};
    for (const char *name_end = start; rest.size > 0;) {
        kp_text word = kp_take_word(&rest);
        kp_text after = word;
        *heading = (kp_perf_heading){.thread = numbers[1], .rest = rest};
        heading->command =
            kp_text_trim(kp_text_between(start, numbers[1].size > 0 ? numbers[1].at : name_end));
        if (kp_perf_take_time(&after, &heading->time) && kp_text_equal(after, KP_TEXT(":"))) {
            heading->timed = true;
            take_event(heading);
            return true;
        }
        if (is_event(word) && numbers[1].size > 0 && untimed.event.size == 0) {
            untimed = *heading;
            untimed.time = 0;
            untimed.event = kp_text_first(word, word.size - 1);
            if (numbers[0].size > 0 && numbers[0].at != start) {
                kp_text period = numbers[1];
                kp_text_take_integer(&period, &untimed.period);
                untimed.thread = numbers[0];
                untimed.command = kp_text_trim(kp_text_between(start, numbers[0].at));
            }
        }
        if (consists_of(word, "0123456789/-")) {
            numbers[0] = numbers[1];
            numbers[1] = word;
        } else if (word.size > 0 && !consists_of(word, "[0123456789-]")) {
            name_end = word.at + word.size;
            numbers[0] = numbers[1] = KP_NO_TEXT;
        }
    }
    *heading = untimed;
    return untimed.event.size > 0 && untimed.command.size > 0;
}
