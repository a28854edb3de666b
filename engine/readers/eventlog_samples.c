/* Cost-centre samples, which a profiled program writes under `+RTS -p -l`. */
#include "readers/eventlog.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEPTH_AT = 12, IDS_AT = 13 };

bool kp_samples_define(kp_eventlog *log, kp_text body) {
    uint64_t id = kp_big_endian(body, 0, 4);
    body = kp_text_from(body, 4);
    kp_cost_centre centre = {.name = kp_take_field(&body, '\0')};
    centre.module = kp_take_field(&body, '\0');
    centre.location = kp_take_field(&body, '\0');
    return kp_cost_centres_add(&log->samples.centres, &log->reader, id, &centre);
}

/* The event lists cost centres from the innermost, and leaves out the root. */
static bool emit_sample(kp_eventlog *log, const kp_event *event) {
    kp_samples *samples = &log->samples;
    kprof_span span =
        kp_eventlog_span(log, KP_KIND_SAMPLE, event->time, event->time + samples->interval);
    kp_cost_centre centre = {.name = KP_TEXT("MAIN"), .module = KP_TEXT("MAIN")};
    kp_buffer_truncate(&samples->stack, 0);
    kp_stack_push(&samples->stack, centre.name);
    for (size_t i = kp_big_endian(event->body, DEPTH_AT, 1); i-- > 0; span.depth++) {
        centre =
            kp_cost_centres_get(&samples->centres, kp_big_endian(event->body, IDS_AT + 4 * i, 4));
        kp_stack_push(&samples->stack, centre.name);
    }
    if (samples->stack.failed) {
        return kp_fail_memory(log->reader.error);
    }
    char track[32];
    snprintf(track, sizeof track, "capability %" PRIu64, kp_big_endian(event->body, 0, 4));
    span.track = kp_text_of(track);
    span.stack = kp_buffer_text(&samples->stack);
    span.name = centre.name;
    span.module = centre.module;
    span.location = centre.location;
    span.weight = 1;
    return kp_reader_emit(&log->reader, &span);
}

bool kp_samples_event(kp_eventlog *log, const kp_event *event) {
    const kp_input_settings *settings = log->reader.settings;
    kp_samples *samples = &log->samples;
    bool sampling = samples->started || settings->start_marker.size == 0;
    if (event->type == KP_EVENT_SAMPLE) {
        return !sampling || samples->ended || !kp_window_holds(log->window, event->time) ||
               emit_sample(log, event);
    }
    if (event->type == KP_EVENT_USER_MARKER || event->type == KP_EVENT_USER_MESSAGE) {
        if (!sampling) {
            samples->started = kp_text_starts(event->body, settings->start_marker);
        } else if (settings->end_marker.size > 0 &&
                   kp_text_starts(event->body, settings->end_marker)) {
            samples->ended = true;
        }
    }
    return true;
}

bool kp_samples_finish(const kp_eventlog *log) {
    const kp_input_settings *settings = log->reader.settings;
    if (settings->start_marker.size > 0 && !log->samples.started) {
        return kp_fail(log->reader.error, KPROF_ERROR_INPUT, "%s: no marker starts with \"%.*s\"",
                       log->reader.source.name, (int)settings->start_marker.size,
                       settings->start_marker.at);
    }
    return settings->end_marker.size == 0 || log->samples.ended ||
           kp_reader_note(&log->reader, "no end marker \"%.*s\" came, so samples run to the end.",
                          (int)settings->end_marker.size, settings->end_marker.at);
}

void kp_samples_free(kp_samples *samples) {
    kp_cost_centres_free(&samples->centres);
    kp_buffer_free(&samples->stack);
}
