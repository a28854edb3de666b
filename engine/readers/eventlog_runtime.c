/* What GHC's runtime did: each capability's activity, the collections, the heap and the totals. */
#include <inttypes.h>
#include <stdio.h>

#include "readers/eventlog.h"

static bool emit_total(const kp_eventlog *log, const char *name, const char *unit, double value) {
    kprof_span span = kp_eventlog_span(log, KP_KIND_COUNTER, 0, 0);
    span.module = KP_TEXT("runtime");
    span.name = kp_text_of(name);
    span.reason = kp_text_of(unit);
    span.weight = value;
    return kp_reader_emit(&log->reader, &span);
}

bool kp_runtime_begin(kp_eventlog *log) {
    log->runtime.slice = kp_timeline_slice_width(log);
    int64_t from = log->window.from;
    log->runtime.nonmoving =
        (kp_lane){.track = "non-moving collector", .since = from, .slice = from};
    /* Without the scheduler's events, nothing tells idle from running. */
    for (size_t i = 0; i < log->capability_capacity; i++) {
        kp_lane *lane = &log->capabilities[i].lane;
        lane->tells_idle = kp_eventlog_count(log, KP_EVENT_RUN_THREAD) > 0;
        lane->since = kp_window_clamp(log->window, lane->since);
        lane->slice = from;
    }
    return emit_total(log, "elapsed", "seconds", (double)kp_eventlog_elapsed(log) / 1e9) &&
           (kp_eventlog_elapsed(log) == log->last ||
            emit_total(log, "window", "seconds", (double)from / 1e9)) &&
           emit_total(log, "capabilities", "", (double)log->capability_count);
}

/* One that the window cuts counts where it begins. */
static bool emit_collection(kp_eventlog *log, int64_t start, int64_t end, int64_t generation,
                            double copied) {
    kp_detail detail = {.start = kp_window_clamp(log->window, start),
                        .end = kp_window_clamp(log->window, kp_most(start, end)),
                        .name = "collection",
                        .track = "collections"};
    kprof_span span = kp_eventlog_span(log, KP_KIND_GC, detail.start, detail.end);
    span.continued = !kp_window_holds(log->window, start);
    if (span.continued && detail.start == detail.end) {
        return true;
    }
    span.name = kp_text_of(detail.name);
    span.track = kp_text_of(detail.track);
    span.number = generation;
    span.bytes = span.continued ? 0 : copied;
    char reason[32];
    snprintf(reason, sizeof reason, "generation %" PRId64, generation);
    detail.reason = generation < 0 ? KP_NO_TEXT : kp_text_of(reason);
    return kp_reader_emit(&log->reader, &span) && kp_details_hold(log, KP_DETAIL_RUNS, detail);
}

/* Some versions of GHC write a collection's statistics before its end, and some after. */
static bool complete_collection(kp_eventlog *log, kp_capability *capability) {
    if (!capability->gc_ended || !capability->gc_led) {
        return true;
    }
    capability->gc_ended = false;
    return emit_collection(log, capability->gc_start, capability->gc_end, capability->generation,
                           capability->copied);
}

static bool start_collecting(kp_eventlog *log, kp_capability *capability, int64_t time) {
    if (capability->lane.activity != KP_COLLECTING && log->runtime.collecting++ == 0) {
        log->runtime.collecting_since = time;
    }
    capability->gc_start = time;
    capability->gc_ended = false;
    capability->gc_led = false;
    return kp_timeline_switch(log, &capability->lane, KP_COLLECTING, time);
}

static bool end_collecting(kp_eventlog *log, kp_capability *capability, int64_t time) {
    if (capability->lane.activity != KP_COLLECTING) {
        return true;
    }
    capability->gc_end = time;
    capability->gc_ended = true;
    /* Old logs have no statistics: a collection lasts while any capability is in it. */
    bool unled =
        --log->runtime.collecting == 0 && kp_eventlog_count(log, KP_EVENT_GC_STATISTICS) == 0;
    return kp_timeline_switch(log, &capability->lane, KP_IDLE, time) &&
           (unled ? emit_collection(log, log->runtime.collecting_since, time, -1, 0)
                  : complete_collection(log, capability));
}

static bool flush_gauge(const kp_eventlog *log, kp_gauge *gauge, const char *name) {
    kprof_span span = kp_eventlog_span(log, KP_KIND_COUNTER, gauge->time, gauge->time);
    span.name = kp_text_of(name);
    span.module = KP_TEXT("heap");
    span.reason = KP_TEXT("bytes");
    span.number = kp_timeline_slice_at(log, gauge->time);
    span.weight = gauge->peak;
    gauge->peak = 0;
    return span.weight == 0 || kp_reader_emit(&log->reader, &span);
}

static bool read_gauge(const kp_eventlog *log, kp_gauge *gauge, const char *name,
                       const kp_event *event) {
    if (!kp_window_holds(log->window, event->time)) {
        return true;
    }
    if (kp_timeline_slice_at(log, event->time) > gauge->time && !flush_gauge(log, gauge, name)) {
        return false;
    }
    double reading = (double)kp_big_endian(event->body, 4, 8);
    if (reading > gauge->peak) {
        *gauge = (kp_gauge){reading, kp_most(event->time, gauge->time)};
    }
    return true;
}

/* The events come in pairs of begin and end. Marking within a synchronisation is part of it. */
static bool follow_nonmoving(kp_eventlog *log, const kp_event *event) {
    kp_lane *lane = &log->runtime.nonmoving;
    kp_activity phase = (kp_activity)(KP_MARKING + (event->type - KP_EVENT_MARK_BEGIN) / 2);
    return (lane->activity == KP_SYNCHRONISING && phase == KP_MARKING) ||
           kp_timeline_switch(log, lane, event->type % 2 == 0 ? phase : KP_IDLE, event->time);
}

static const char *stop_reason(uint64_t status) {
    static const char *const reasons[] = {[1] = "heap overflow",
                                          [2] = "stack overflow",
                                          [3] = "yielding",
                                          [4] = "blocked",
                                          [5] = "finished",
                                          [6] = "foreign call",
                                          [7] = "blocked on an MVar",
                                          [8] = "blocked on a black hole",
                                          [9] = "blocked on reading",
                                          [10] = "blocked on writing",
                                          [11] = "blocked on threadDelay",
                                          [12] = "blocked in STM",
                                          [13] = "blocked on asyncDoProc",
                                          [16] = "blocked in a foreign call",
                                          [17] = "blocked in a foreign call",
                                          [18] = "blocked on throwTo",
                                          [19] = "migrating",
                                          [20] = "blocked on reading an MVar"};
    return status < KP_COUNT(reasons) ? reasons[status] : NULL;
}

/* Takes a new reading of a running total, and adds what it grew by inside the window. */
static void grow(const kp_eventlog *log, const kp_event *event, size_t offset, double *reading,
                 double *in_window) {
    double now = (double)kp_big_endian(event->body, offset, 8);
    *in_window += kp_window_holds(log->window, event->time) ? now - *reading : 0;
    *reading = now;
}

static bool start_running(kp_eventlog *log, kp_capability *capability, const kp_event *event) {
    bool started = end_collecting(log, capability, event->time) &&
                   kp_timeline_switch(log, &capability->lane, KP_RUNNING, event->time);
    capability->thread = capability->lane.thread = (uint32_t)kp_big_endian(event->body, 0, 4);
    return started;
}

static bool follow_capability(kp_eventlog *log, kp_capability *capability, const kp_event *event) {
    switch (event->type) {
    case KP_EVENT_RUN_THREAD: return start_running(log, capability, event);
    case KP_EVENT_STOP_THREAD:
        capability->thread = 0;
        if (capability->lane.activity != KP_RUNNING) {
            return true;
        }
        capability->lane.reason = stop_reason(kp_big_endian(event->body, 4, 2));
        return kp_timeline_switch(log, &capability->lane, KP_IDLE, event->time);
    case KP_EVENT_GC_START: return start_collecting(log, capability, event->time);
    case KP_EVENT_GC_END: return end_collecting(log, capability, event->time);
    case KP_EVENT_GC_STATISTICS:
        capability->gc_led = true;
        capability->generation = (int64_t)kp_big_endian(event->body, 4, 2);
        capability->copied = (double)kp_big_endian(event->body, 6, 8);
        return complete_collection(log, capability);
    case KP_EVENT_HEAP_ALLOCATED:
        grow(log, event, 4, &capability->allocated, &log->runtime.allocated);
        return true;
    case KP_EVENT_SPARK_COUNTERS:
        for (size_t i = 0; i < KP_SPARK_COUNTERS; i++) {
            grow(log, event, 8 * i, &capability->sparks[i], &log->runtime.sparks[i]);
        }
        return true;
    default: return true;
    }
}

bool kp_runtime_event(kp_eventlog *log, const kp_event *event) {
    if (event->type == KP_EVENT_HEAP_SIZE) {
        return read_gauge(log, &log->runtime.heap_size, "size", event);
    }
    if (event->type == KP_EVENT_HEAP_LIVE) {
        return read_gauge(log, &log->runtime.heap_live, "live", event);
    }
    if (event->type >= KP_EVENT_MARK_BEGIN) {
        return follow_nonmoving(log, event);
    }
    return event->capability == KP_NO_CAPABILITY ||
           follow_capability(log, &log->capabilities[event->capability], event);
}

/* A total is given only if the log has the events that it rests on. */
static bool emit_totals(const kp_eventlog *log) {
    const double *sparks = log->runtime.sparks;
    const struct {
        const char *name, *unit;
        double value;
        kp_event_type needs;
    } totals[] = {
        {"allocated", "bytes", log->runtime.allocated, KP_EVENT_HEAP_ALLOCATED},
        {"allocation area", "bytes", log->runtime.allocation_area, KP_EVENT_HEAP_PARAMETERS},
        {"threads", "", (double)kp_eventlog_count_in_window(log, KP_EVENT_CREATE_THREAD),
         KP_EVENT_RUN_THREAD},
        {"migrations", "", (double)kp_eventlog_count_in_window(log, KP_EVENT_MIGRATE_THREAD),
         KP_EVENT_RUN_THREAD},
        {"sparks created", "", sparks[0], KP_EVENT_SPARK_COUNTERS},
        {"sparks dud", "", sparks[1], KP_EVENT_SPARK_COUNTERS},
        {"sparks overflowed", "", sparks[2], KP_EVENT_SPARK_COUNTERS},
        {"sparks converted", "", sparks[3], KP_EVENT_SPARK_COUNTERS},
        {"sparks collected", "", sparks[4], KP_EVENT_SPARK_COUNTERS},
        {"sparks fizzled", "", sparks[5], KP_EVENT_SPARK_COUNTERS},
    };
    for (size_t i = 0; i < KP_COUNT(totals); i++) {
        if (kp_eventlog_count(log, totals[i].needs) > 0 &&
            !emit_total(log, totals[i].name, totals[i].unit, totals[i].value)) {
            return false;
        }
    }
    return true;
}

bool kp_runtime_finish(kp_eventlog *log) {
    for (size_t i = 0; i < log->capability_capacity; i++) {
        kp_capability *capability = &log->capabilities[i];
        /* What a capability did after its last event is lost with the cut. */
        int64_t end = log->reader.account.partial.size > 0 ? capability->last : log->last;
        if (capability->lane.track[0] && !kp_timeline_finish(log, &capability->lane, end)) {
            return false;
        }
    }
    return kp_timeline_finish(log, &log->runtime.nonmoving, log->last) &&
           flush_gauge(log, &log->runtime.heap_size, "size") &&
           flush_gauge(log, &log->runtime.heap_live, "live") && emit_totals(log);
}
