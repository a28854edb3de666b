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

/* "cycles" also chooses "cycles:u", and a number either side of "PID/TID". A span without the field
 * is kept. */
static bool is_chosen(const kp_names *chosen, kp_text value, char separator) {
    kp_text second = value;
    kp_text first = kp_take_field(&second, separator);
    return chosen->count == 0 || value.size == 0 || kp_names_find(chosen, value) != KP_ABSENT ||
           kp_names_find(chosen, first) != KP_ABSENT ||
           (separator == '/' && kp_names_find(chosen, second) != KP_ABSENT);
}

/* What --without calls the span, if anything. The runtime's own cost centres have these modules. */
static kp_text overhead_of(const kprof_span *span) {
    static const char *const centres[][2] = {
        {"GC", "gc"}, {"IDLE", "idle"}, {"SYSTEM", "system"}, {"PROFILING", "system"}};
    if (span->kind == KP_KIND_ACTIVITY) {
        return span->name;
    }
    if (span->source == KP_SOURCE_PERF) {
        return kp_text_equal(span->command, KP_TEXT("swapper")) ? KP_TEXT("idle")
               : kp_text_equal(span->reason, KP_TEXT("kernel")) ? KP_TEXT("system")
                                                                : span->reason;
    }
    for (size_t i = 0; i < KP_COUNT(centres); i++) {
        if (kp_text_equal(span->module, kp_text_of(centres[i][0]))) {
            return kp_text_of(centres[i][1]);
        }
    }
    return KP_NO_TEXT;
}

bool kp_reader_wants(const kp_reader *reader, const kprof_span *span) {
    const kp_names *choices = reader->settings->choices;
    if (span->kind != KP_KIND_SAMPLE && span->kind != KP_KIND_FRAME &&
        span->kind != KP_KIND_ACTIVITY) {
        return true;
    }
    const kp_names *commands = &choices[KPROF_SAMPLES_OF_COMMAND];
    const kp_names *without = &choices[KPROF_SAMPLES_WITHOUT];
    bool lacks_label = span->thread.size > 0 && span->command.size == 0;
    const kp_names *events = &choices[KPROF_SAMPLES_OF_EVENT];
    bool lacks_event = span->kind == KP_KIND_SAMPLE && span->event.size == 0;
    return is_chosen(events, span->event, ':') && !(lacks_event && events->count > 0) &&
           is_chosen(&choices[KPROF_SAMPLES_OF_THREAD], span->thread, '/') &&
           is_chosen(commands, span->command, '\0') && !(lacks_label && commands->count > 0) &&
           (without->count == 0 || kp_names_find(without, overhead_of(span)) == KP_ABSENT);
}

bool kp_reader_emit(const kp_reader *reader, const kprof_span *span) {
    const kp_sink *sink = &reader->settings->sink;
    return !kp_reader_wants(reader, span) || sink->span(sink->self, span);
}

static int64_t since_start(kp_moment moment, int64_t start, int64_t otherwise) {
    if (moment.kind == KP_MOMENT_STAMP && start >= KP_EARLIEST_UNIX_TIME) {
        return moment.nanoseconds - start;
    }
    return moment.kind == KP_MOMENT_OFFSET ? moment.nanoseconds : otherwise;
}

kp_time_window kp_reader_window(const kp_reader *reader, int64_t start) {
    return (kp_time_window){since_start(reader->settings->from, start, INT64_MIN),
                            since_start(reader->settings->to, start, INT64_MAX)};
}

bool kp_reader_check_clock(const kp_reader *reader, kp_source_clock clock) {
    kp_moment_kind from = reader->settings->from.kind;
    kp_moment_kind to = reader->settings->to.kind;
    if (clock == KP_CLOCK_NONE && (from || to)) {
        return kp_reader_note(reader, "it has no times, so --from and --to leave it whole.");
    }
    return clock == KP_CLOCK_OF_DAY || (from != KP_MOMENT_STAMP && to != KP_MOMENT_STAMP) ||
           kp_reader_note(reader,
                          "its clock does not give the time of day, so a timestamp in "
                          "--from or --to does not narrow it. Give an offset, such as 2.5s.");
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

size_t kp_stack_last(kp_text stack) {
    size_t start = stack.size > 0 ? stack.size - 1 : 0;
    while (start > 0 && stack.at[start - 1] != '\n') {
        start--;
    }
    return start;
}
