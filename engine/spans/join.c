/* A stretch of a request is cut at the edges of the pauses and solver calls in it, which become
 * measured children of the span on top. Samples are delivered as the time that they lie in is
 * charged. Only the recordings that are paired with the request's log take part. */
#include "spans/lines.h"

#include <time.h>

#include "join/pairing.h"

enum { JOINED_FRAMES = 2 }; /* a pause within a solver call */

/* Clocks that differ by less than this at an end of the logs still cover them. */
#define SLACK 100000000

/* The recordings of a request's server. Either may be NULL. */
typedef struct paired {
    kp_recording *eventlog, *perf;
} paired;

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

static size_t first_sample_from(const kp_recording *recording, int64_t time) {
    size_t low = 0;
    for (size_t high = recording->sample_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (recording->samples[middle].time >= time) {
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

static void deliver_samples(kp_request *request, kp_recording *recording, int64_t until) {
    kp_overlay *overlay = request->profile->overlay;
    if (!recording) {
        return;
    }
    for (size_t i = first_sample_from(recording, request->time.charged);
         i < recording->sample_count && recording->samples[i].time < until &&
         request->profile->error->status == KPROF_OK;
         i++) {
        if (recording->samples[i].delivered) {
            overlay->overlapping = true;
        } else {
            kprof_span place = place_of(request, recording->samples[i].time);
            kp_overlay_deliver(overlay, &recording->samples[i], &place);
        }
    }
}

static void charge_with_samples(kp_request *request, paired own, int64_t until) {
    deliver_samples(request, own.eventlog, until);
    deliver_samples(request, own.perf, until);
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

static void charge_pause(kp_request *request, paired own, kp_interval *pause, int64_t until) {
    kp_cost owed = suspend_debt(request);
    kp_frame *frame = kp_span_open(request, KP_KIND_GC, 0);
    frame->span.number = pause->tag;
    frame->span.measured = true;
    frame->span.counted = !pause->joined;
    request->evidence->facts[KP_FACT_GC_PAUSES] += !pause->joined;
    pause->joined = true;
    kp_span_announce(request, frame);
    charge_with_samples(request, own, kp_least(pause->end, until));
    close_measured(request, &owed);
}

/* A pause stops every request, so each that is in progress loses it. */
static void charge_around_pauses(kp_request *request, paired own, int64_t until) {
    while (request->time.charged < until) {
        kp_interval *pause =
            own.eventlog ? first_within(&own.eventlog->pauses, request->time.charged, until) : NULL;
        if (pause && pause->start <= request->time.charged) {
            charge_pause(request, own, pause, until);
        } else {
            charge_with_samples(request, own, pause ? pause->start : until);
        }
    }
}

/* A solver call belongs to one request only, so what is given is taken off it. */
static void charge_solver_call(kp_request *request, paired own, kp_interval *call, int64_t until) {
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
    charge_around_pauses(request, own, call->start);
    close_measured(request, &owed);
}

static bool may_be_kore(const kp_request *request) {
    return request->top->span.engine != KP_ENGINE_BOOSTER;
}

static void widen(int64_t *start, int64_t *end, int64_t from, int64_t to) {
    *start = *end > 0 ? kp_least(*start, from) : from;
    *end = kp_most(*end, to);
}

static kp_recording *pair_with(const kp_request *request, kp_span_source source, int64_t until) {
    int64_t from = request->time.charged;
    kp_recording *own =
        kp_recording_for(request->profile->overlay, source, request->origin.file, from, until);
    if (own) {
        widen(&own->logs_start, &own->logs_end, from, until);
    }
    return own;
}

void kp_join_charge(kp_request *request, int64_t until) {
    kp_overlay *overlay = request->profile->overlay;
    if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE + JOINED_FRAMES)) {
        kp_request_charge_whole(request, until);
        return;
    }
    widen(&overlay->logs_start, &overlay->logs_end, request->time.charged, until);
    paired own = {pair_with(request, KP_SOURCE_EVENTLOG, until),
                  pair_with(request, KP_SOURCE_PERF, until)};
    while (request->time.charged < until && own.eventlog && may_be_kore(request)) {
        kp_interval *call = first_within(&own.eventlog->solver_calls, request->time.charged, until);
        if (!call) {
            break;
        }
        charge_around_pauses(request, own, call->start);
        charge_solver_call(request, own, call, until);
    }
    charge_around_pauses(request, own, until);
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
    const kp_recording *eventlog = kp_recording_for(
        overlay, KP_SOURCE_EVENTLOG, request->origin.file, request->time.charged, until);
    if (!eventlog) {
        return until;
    }
    until = next_edge(&eventlog->pauses, request->time.charged, until);
    return may_be_kore(request) ? next_edge(&eventlog->solver_calls, request->time.charged, until)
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

static bool explain(const kp_overlay *overlay, const kp_recording *recording) {
    kp_profile *profile = overlay->profile;
    const char *name = recording->name.at;
    if (recording->start < KP_EARLIEST_UNIX_TIME) {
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
    bool has_log = recording->has_own_log && recording->logs_end > 0;
    int64_t logs_start = has_log ? recording->logs_start : overlay->logs_start;
    int64_t logs_end = has_log ? recording->logs_end : overlay->logs_end;
    if (recording->end < logs_start || recording->start > logs_end) {
        return kp_profile_note(profile,
                               "%s is not joined with the log: they do not overlap in time. It "
                               "runs from %s to %s UTC, and the log's requests from %s to %s.",
                               name, date_of(recording->start).text, date_of(recording->end).text,
                               date_of(logs_start).text, date_of(logs_end).text);
    }
    if (recording->logs_end == 0) {
        return !recording->is_ambiguous ||
               kp_profile_note(profile,
                               "%s is not joined with a log: another file of its kind covers the "
                               "same time, and nothing tells whose each is. Name each like its "
                               "server's log, as run.eventlog or run.perf.data beside run.jsonl.",
                               name);
    }
    if (recording->capped) {
        return kp_profile_note(profile,
                               "Only the first part of %s is joined with the log: the rest has "
                               "more pauses, solver calls or samples than kprof keeps.",
                               name);
    }
    bool covers = recording->start < logs_start + SLACK && recording->end > logs_end - SLACK;
    return covers || kp_profile_note(profile, "%s covers only a part of the log's time.", name);
}

bool kp_join_finish(kp_profile *profile) {
    kp_overlay *overlay = profile->overlay;
    if (!overlay) {
        return true;
    }
    const kprof_span nowhere = {0};
    for (size_t i = 0; i < overlay->count; i++) {
        const kp_recording *recording = &overlay->recordings[i];
        for (size_t k = 0; k < recording->sample_count; k++) {
            kp_held_sample *sample = &recording->samples[k];
            if (!sample->delivered && !kp_overlay_deliver(overlay, sample, &nowhere)) {
                return false;
            }
        }
    }
    for (size_t i = 0; profile->facts[KP_FACT_REQUESTS] > 0 && i < overlay->count; i++) {
        if (!explain(overlay, &overlay->recordings[i])) {
            return false;
        }
    }
    return !overlay->overlapping ||
           kp_profile_note(profile, "Requests overlap in time. A sample or solver call in such a "
                                    "stretch is given to one of them, perhaps the wrong one.");
}
