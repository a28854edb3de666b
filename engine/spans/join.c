#include "spans/join.h"

#include <time.h>

#include "spans/overlay.h"

enum { JOINED_FRAMES = 2 }; /* a pause within a solver call */

/* Clocks that differ by less than this at an end of the logs still cover them. */
#define SLACK 100000000

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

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

static kprof_span place_of(const kp_stream *stream) {
    const kp_frame *top = stream->top;
    const kprof_span *in = &top->span;
    bool work = !stream->gap_is_logging && in->kind != KP_KIND_GC;
    /* Where the proxy does not say what it does, only later lines tell whose time this was. */
    bool untold = top == stream->request && !stream->narrated;
    return (kprof_span){.origin = in->origin,
                        .parent = in,
                        .rule = work && top->attempt ? top->attempt->span.rule : NULL,
                        .inside = in->inside | KP_KIND_BIT(in->kind),
                        .engine = untold ? (uint8_t)KP_ENGINE_UNKNOWN : in->engine,
                        .method = in->method,
                        .internal = in->internal,
                        .phase = stream->gap_is_logging ? (uint8_t)KP_PHASE_LOGGING : in->phase};
}

static void charge_with_samples(kp_stream *stream, int64_t until) {
    kp_overlay *overlay = stream->profile->overlay;
    for (size_t i = first_sample_from(overlay, stream->clock);
         i < overlay->sample_count && overlay->samples[i].time < until &&
         stream->profile->error->status == KPROF_OK;
         i++) {
        if (overlay->samples[i].delivered) {
            overlay->overlapping = true;
        } else {
            kprof_span place = place_of(stream);
            kp_overlay_deliver(overlay, &overlay->samples[i], &place);
        }
    }
    kp_stream_charge_whole(stream, until);
}

/* What the logger is owed for the gap is not paid out of a measured child. */
typedef struct debt {
    kp_cost unpaid;
    bool gap_is_logging;
} debt;

static debt suspend_debt(kp_stream *stream) {
    debt owed = {stream->unpaid, stream->gap_is_logging};
    stream->unpaid = (kp_cost){0};
    stream->gap_is_logging = false;
    return owed;
}

static void close_measured(kp_stream *stream, const debt *owed) {
    stream->top->span.own_ticks = 0; /* its time does not rest on the log's clock */
    kp_stream_close(stream);
    stream->unpaid = owed->unpaid;
    stream->gap_is_logging = owed->gap_is_logging;
}

static void charge_pause(kp_stream *stream, kp_interval *pause, int64_t until) {
    debt owed = suspend_debt(stream);
    kp_frame *frame = kp_stream_open(stream, KP_KIND_GC, 0);
    frame->span.number = pause->tag;
    frame->span.measured = true;
    frame->span.counted = !pause->joined;
    stream->profile->facts[KP_FACT_GC_PAUSES] += !pause->joined;
    pause->joined = true;
    kp_stream_announce(stream, frame);
    charge_with_samples(stream, earlier(pause->end, until));
    close_measured(stream, &owed);
}

/* A pause stops every request, so each that is in progress loses it. */
static void charge_around_pauses(kp_stream *stream, int64_t until) {
    bool logging = stream->gap_is_logging;
    while (stream->clock < until) {
        kp_interval *pause = first_within(&stream->profile->overlay->pauses, stream->clock, until);
        if (pause && pause->start <= stream->clock) {
            charge_pause(stream, pause, until);
        } else {
            charge_with_samples(stream, pause ? pause->start : until);
            stream->gap_is_logging = logging;
        }
    }
}

/* A solver call belongs to one request only, so what is given is taken off it. */
static void charge_solver_call(kp_stream *stream, kp_interval *call, int64_t until) {
    kp_text name = kp_names_text(&stream->profile->overlay->texts, (uint32_t)call->tag);
    debt owed = suspend_debt(stream);
    kp_frame *frame = kp_stream_open(stream, KP_KIND_SMT, 0);
    frame->span.engine = KP_ENGINE_KORE;
    frame->span.name = kp_text_from(name, KP_KORE_SOLVER_FRAME.size);
    frame->span.measured = true;
    frame->span.counted = !call->joined && kp_text_equal(name, KP_KORE_QUERY_FRAME);
    stream->profile->facts[KP_FACT_KORE_SOLVER_CALLS] += !call->joined;
    call->joined = true;
    call->start = earlier(call->end, until);
    kp_stream_announce(stream, frame);
    charge_around_pauses(stream, call->start);
    close_measured(stream, &owed);
}

static bool may_be_kore(const kp_stream *stream) {
    return stream->top->span.engine != KP_ENGINE_BOOSTER;
}

void kp_join_charge(kp_stream *stream, int64_t until) {
    kp_overlay *overlay = stream->profile->overlay;
    if (!kp_workshop_reserve(stream->shop, KP_FRAMES_FOR_A_LINE + JOINED_FRAMES)) {
        kp_stream_charge_whole(stream, until);
        return;
    }
    kp_overlay_sort(overlay);
    overlay->logs_start =
        overlay->logs_end > 0 ? earlier(overlay->logs_start, stream->clock) : stream->clock;
    overlay->logs_end = until > overlay->logs_end ? until : overlay->logs_end;
    while (stream->clock < until && may_be_kore(stream)) {
        kp_interval *call = first_within(&overlay->solver_calls, stream->clock, until);
        if (!call) {
            break;
        }
        charge_around_pauses(stream, call->start);
        charge_solver_call(stream, call, until);
    }
    charge_around_pauses(stream, until);
    kp_stream_charge_whole(stream, until);
}

static int64_t next_edge(const kp_intervals *list, int64_t from, int64_t to) {
    const kp_interval *next = first_within(list, from, to);
    return !next ? to : next->start > from ? next->start : earlier(next->end, to);
}

int64_t kp_join_next_edge(const kp_stream *stream, int64_t until) {
    kp_overlay *overlay = stream->profile->overlay;
    if (!overlay || !stream->origin.timed || until <= stream->clock) {
        return until;
    }
    kp_overlay_sort(overlay);
    until = next_edge(&overlay->pauses, stream->clock, until);
    return may_be_kore(stream) ? next_edge(&overlay->solver_calls, stream->clock, until) : until;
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

/* An eventlog without events is only a loss beside other inputs, and alone it is an error. */
static bool has_records(kp_profile *profile) {
    for (size_t i = 0; i < profile->input_count; i++) {
        if (profile->inputs[i].records > 0 || profile->inputs[i].partial.size == 0) {
            return true;
        }
    }
    return kp_fail(profile->error, KPROF_ERROR_INPUT, "%s", profile->inputs[0].partial.at);
}

bool kp_join_finish(kp_profile *profile) {
    kp_overlay *overlay = profile->overlay;
    if (!overlay) {
        return true;
    }
    if (!has_records(profile)) {
        return false;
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
