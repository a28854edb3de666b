#include "readers/haskell.h"

#include <stdarg.h>
#include <stdio.h>

kprof_span kp_reader_span(const kp_reader *reader, kp_kind kind, int64_t start, int64_t end) {
    kprof_span span = {.profile = reader->settings->profile,
                       .origin = &reader->origin,
                       .id = ++reader->settings->profile->last_span_id,
                       .kind = (uint8_t)kind,
                       .source = (uint8_t)reader->format->source,
                       .start = start,
                       .end = end,
                       .counted = true,
                       .measured = true};
    span.cost[KP_PART_TOTAL].raw = end - start;
    span.cost[KP_PART_OWN].raw = end - start;
    span.cost[KP_PART_SELF].raw = end - start;
    return span;
}

bool kp_reader_note(const kp_reader *reader, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return kp_profile_note(reader->settings->profile, "%.400s: %s", reader->source.name, text);
}

void kp_stack_push(kp_buffer *stack, kp_text name) {
    size_t at = stack->size;
    kp_buffer_add(stack, name);
    for (; at < stack->size; at++) {
        if (stack->at[at] == '\n') {
            stack->at[at] = ' ';
        }
    }
    kp_buffer_add_byte(stack, '\n');
}
