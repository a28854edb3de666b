#include "spans/lines.h"

#include <time.h>

#include "join/overlay.h"

enum { JOINED_FRAMES = 2 }; /* a pause within a solver call */

/* Clocks that differ by less than this at an end of the logs still cover them. */
#define SLACK 100000000

/* The first interval that has a part in [from, to), or NULL. */
static kp_interval *first_within(const kp_intervals *list, int64_t from, int64_t to) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].reach > from) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    /* A joined solver call's start has moved past what it gave, and so may be out of order. */
    for (; low < list->count && (list->items[low].start < to || list->items[low].joined); low++) {
        kp_interval *item = &list->items[low];
        if (item->start < to && item->end > from && item->start < item->end) {
            return item;
        }
    }
    return NULL;
}

static size_t first_sample_from(const kp_overlay *overlay, int64_t time) {
    size_t low = 0;
    for (size_t high = overlay->sample_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (overlay->samples[middle].time >= time) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static kprof_span place_of(const kp_request *request, int64_t time) {
    bool logging = time - request->time.charged < request->time.owed.logging;
    const kp_frame *top = request->top;
    const kprof_span *in = &top->span;
    bool work = !logging && in->kind != KP_KIND_GC;
    /* Where the proxy does not say what it does, only later lines tell whose time this was. */
    bool untold = top == request->root && !request->narrated;
    return (kprof_span){.origin = in->origin,
                        .parent = in,
                        .rule = work && top->attempt ? top->attempt->span.rule : NULL,
                        .inside = in->inside | KP_KIND_BIT(in->kind),
                        .engine = untold ? (uint8_t)KP_ENGINE_UNKNOWN : in->engine,
                        .method = in->method,
                        .internal = in->internal,
                        .phase = logging ? (uint8_t)KP_PHASE_LOGGING : in->phase};
}

static void charge_with_samples(kp_request *request, int64_t until) {
    kp_overlay *overlay = request->profile->overlay;
    for (size_t i = first_sample_from(overlay, request->time.charged);
         i < overlay->sample_count && overlay->samples[i].time < until &&
         request->profile->error->status == KPROF_OK;
         i++) {
        if (overlay->samples[i].delivered) {
            overlay->overlapping = true;
        } else {
            kprof_span place = place_of(request, overlay->samples[i].time);
            kp_overlay_deliver(overlay, &overlay->samples[i], &place);
        }
    }
    kp_request_charge_whole(request, until);
}

/* What the logger is owed for the gap is not paid out of a measured child. */
static kp_cost suspend_debt(kp_request *request) {
    kp_cost owed = request->time.owed;
    request->time.owed = (kp_cost){0};
    return owed;
}

static void close_measured(kp_request *request, const kp_cost *owed) {
    kp_span_close(request);
    request->time.owed = *owed;
}

static void charge_pause(kp_request *request, kp_interval *pause, int64_t until) {
    kp_cost owed = suspend_debt(request);
    kp_frame *frame = kp_span_open(request, KP_KIND_GC, 0);
    frame->span.number = pause->tag;
    frame->span.measured = true;
    frame->span.counted = !pause->joined;
    request->evidence->facts[KP_FACT_GC_PAUSES] += !pause->joined;
    pause->joined = true;
    kp_span_announce(request, frame);
    charge_with_samples(request, kp_least(pause->end, until));
    close_measured(request, &owed);
}

/* A pause stops every request, so each that is in progress loses it. */
static void charge_around_pauses(kp_request *request, int64_t until) {
    while (request->time.charged < until) {
        kp_interval *pause =
            first_within(&request->profile->overlay->pauses, request->time.charged, until);
        if (pause && pause->start <= request->time.charged) {
            charge_pause(request, pause, until);
        } else {
            charge_with_samples(request, pause ? pause->start : until);
        }
    }
}

/* A solver call belongs to one request only, so what is given is taken off it. */
static void charge_solver_call(kp_request *request, kp_interval *call, int64_t until) {
    kp_text name = kp_names_text(&request->profile->overlay->texts, (uint32_t)call->tag);
    kp_cost owed = suspend_debt(request);
    kp_frame *frame = kp_span_open(request, KP_KIND_SMT, 0);
    frame->span.engine = KP_ENGINE_KORE;
    frame->span.name = kp_text_from(name, KP_KORE_SOLVER_FRAME.size);
    frame->span.measured = true;
    frame->span.counted = !call->joined && kp_text_equal(name, KP_KORE_QUERY_FRAME);
    request->evidence->facts[KP_FACT_KORE_SOLVER_CALLS] += !call->joined;
    call->joined = true;
    call->start = kp_least(call->end, until);
    kp_span_announce(request, frame);
    charge_around_pauses(request, call->start);
    close_measured(request, &owed);
}

static bool may_be_kore(const kp_request *request) {
    return request->top->span.engine != KP_ENGINE_BOOSTER;
}

void kp_join_charge(kp_request *request, int64_t until) {
    kp_overlay *overlay = request->profile->overlay;
    if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE + JOINED_FRAMES)) {
        kp_request_charge_whole(request, until);
        return;
    }
    kp_overlay_sort(overlay);
    overlay->logs_start = overlay->logs_end > 0
                              ? kp_least(overlay->logs_start, request->time.charged)
                              : request->time.charged;
    overlay->logs_end = until > overlay->logs_end ? until : overlay->logs_end;
    while (request->time.charged < until && may_be_kore(request)) {
        kp_interval *call = first_within(&overlay->solver_calls, request->time.charged, until);
        if (!call) {
            break;
        }
        charge_around_pauses(request, call->start);
        charge_solver_call(request, call, until);
    }
    charge_around_pauses(request, until);
    kp_request_charge_whole(request, until);
}

static int64_t next_edge(const kp_intervals *list, int64_t from, int64_t to) {
    const kp_interval *next = first_within(list, from, to);
    return !next ? to : next->start > from ? next->start : kp_least(next->end, to);
}

int64_t kp_join_next_edge(const kp_request *request, int64_t until) {
    kp_overlay *overlay = request->profile->overlay;
    if (!overlay || !request->origin.timed || until <= request->time.charged) {
        return until;
    }
    kp_overlay_sort(overlay);
    until = next_edge(&overlay->pauses, request->time.charged, until);
    return may_be_kore(request) ? next_edge(&overlay->solver_calls, request->time.charged, until)
                                : until;
}

typedef struct date {
    char text[32];
} date;

static date date_of(int64_t nanoseconds) {
    date written = {""};
    time_t seconds = (time_t)(nanoseconds / 1000000000);
    struct tm parts;
    if (gmtime_r(&seconds, &parts)) {
        strftime(written.text, sizeof written.text, "%Y-%m-%d %H:%M:%S", &parts);
    }
    return written;
}

static bool explain(const kp_overlay *overlay, const kp_extent *extent) {
    kp_profile *profile = overlay->profile;
    const char *name = kp_names_text(&overlay->texts, extent->name).at;
    if (extent->start < KP_EARLIEST_UNIX_TIME) {
        return kp_profile_note(profile,
                               "%s is not joined with the log: its clock does not give the time "
                               "of day. Give perf record the option -k realtime.",
                               name);
    }
    if (overlay->logs_end == 0) {
        return kp_profile_note(profile,
                               "%s is not joined with the log: that needs a log with timestamps "
                               "(--log-timestamps), read after it.",
                               name);
    }
    if (extent->end < overlay->logs_start || extent->start > overlay->logs_end) {
        return kp_profile_note(profile,
                               "%s is not joined with the log: they do not overlap in time. It "
                               "runs from %s to %s UTC, and the log's requests from %s to %s.",
                               name, date_of(extent->start).text, date_of(extent->end).text,
                               date_of(overlay->logs_start).text, date_of(overlay->logs_end).text);
    }
    if (extent->capped) {
        return kp_profile_note(profile,
                               "Only the first part of %s is joined with the log: the rest has "
                               "more pauses, solver calls or samples than kprof keeps.",
                               name);
    }
    bool covers =
        extent->start < overlay->logs_start + SLACK && extent->end > overlay->logs_end - SLACK;
    return covers || kp_profile_note(profile, "%s covers only a part of the log's time.", name);
}

bool kp_join_finish(kp_profile *profile) {
    kp_overlay *overlay = profile->overlay;
    if (!overlay) {
        return true;
    }
    const kprof_span nowhere = {0};
    for (size_t i = 0; i < overlay->sample_count; i++) {
        kp_held_sample *sample = &overlay->samples[i];
        if (!sample->delivered && !kp_overlay_deliver(overlay, sample, &nowhere)) {
            return false;
        }
    }
    for (size_t i = 0; profile->facts[KP_FACT_REQUESTS] > 0 && i < overlay->extent_count; i++) {
        if (!explain(overlay, &overlay->extents[i])) {
            return false;
        }
    }
    return !overlay->overlapping ||
           kp_profile_note(profile, "Requests overlap in time. A sample or solver call in such a "
                                    "stretch is given to one of them, perhaps the wrong one.");
}
