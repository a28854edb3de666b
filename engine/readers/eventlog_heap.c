/* The heap censuses that a program writes to its eventlog under `+RTS -l` with `-hT` or `-hc`. */
#include "readers/eventlog.h"

enum { BYTES_AT = 1, BAND_AT = 9, LONGEST_NAME = 400 };

/* As in a .hp file: the cost centres from the innermost, with slashes between. */
static kp_text name_of_stack(kp_samples *samples, kp_text stack) {
    kp_buffer *name = &samples->stack;
    kp_buffer_truncate(name, 0);
    size_t depth = kp_big_endian(stack, 0, 1);
    for (size_t i = 0; i < depth && name->size < LONGEST_NAME; i++) {
        kp_buffer_add(name, i > 0 ? KP_TEXT("/") : KP_NO_TEXT);
        uint64_t id = kp_big_endian(stack, 1 + 4 * i, 4);
        kp_buffer_add(name, kp_cost_centres_get(&samples->centres, id).name);
    }
    return depth > 0 ? kp_buffer_text(name) : KP_TEXT("MAIN");
}

bool kp_census_event(kp_eventlog *log, const kp_event *event) {
    kp_text band = kp_text_from(event->body, BAND_AT);
    switch (event->type) {
    case KP_EVENT_CENSUS_BEGIN: log->census = event->time; return true;
    case KP_EVENT_BIOGRAPHY_BEGIN: /* these are all written at exit */
        log->census = (int64_t)(kp_big_endian(event->body, 8, 8) % KP_MAX_EVENT_TIME);
        return true;
    case KP_EVENT_CENSUS_STACK: band = name_of_stack(&log->samples, band); break;
    case KP_EVENT_CENSUS_LABEL: band = kp_take_field(&band, '\0'); break;
    default: return true;
    }
    if (log->samples.stack.failed) {
        return kp_fail_memory(log->reader.error);
    }
    return !kp_window_holds(log->window, log->census) ||
           kp_heap_add(&log->heap, &log->reader, log->census, band,
                       (double)kp_big_endian(event->body, BYTES_AT, 8));
}
