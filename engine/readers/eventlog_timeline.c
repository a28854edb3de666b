/* What each capability does when. Single stretches are far too many for a tally, so they are also
 * added up by slice of the run, and in all. */
#include "readers/eventlog.h"

enum { FEWEST_SLICES = 100, SLICES_OF_ALL_CAPABILITIES = 750 };

static const char *const names[KP_ACTIVITY_COUNT] = {"idle", "running",     "gc",
                                                     "mark", "synchronise", "sweep"};

int64_t kp_timeline_slice_width(const kp_eventlog *log) {
    int64_t slices = SLICES_OF_ALL_CAPABILITIES / kp_most((int64_t)log->capability_count, 1);
    return kp_eventlog_elapsed(log) / kp_most(slices, FEWEST_SLICES) + 1;
}

static bool emit_sums(const kp_eventlog *log, const kp_lane *lane, const char *module,
                      const int64_t *sums, kp_activity first, int64_t start, int64_t end) {
    for (size_t activity = first; activity < KP_ACTIVITY_COUNT; activity++) {
        if (sums[activity] == 0) {
            continue;
        }
        kprof_span span = kp_eventlog_span(log, KP_KIND_COUNTER, start, end);
        span.module = kp_text_of(module);
        span.track = kp_text_of(lane->track);
        span.name = kp_text_of(names[activity]);
        span.reason = KP_TEXT("seconds");
        span.number = start;
        span.weight = (double)sums[activity] / 1e9;
        if (!kp_reader_emit(&log->reader, &span)) {
            return false;
        }
    }
    return true;
}

static bool end_slice(const kp_eventlog *log, kp_lane *lane) {
    bool emitted = emit_sums(log, lane, "timeline", lane->in_slice, KP_RUNNING, lane->slice,
                             lane->slice + log->runtime.slice);
    memset(lane->in_slice, 0, sizeof lane->in_slice);
    return emitted;
}

static bool add_to_slices(const kp_eventlog *log, kp_lane *lane, int64_t start, int64_t end) {
    int64_t width = log->runtime.slice;
    while (start < end) {
        if (start >= lane->slice + width) {
            if (!end_slice(log, lane)) {
                return false;
            }
            lane->slice = kp_timeline_slice_at(log, start);
        }
        int64_t stop = kp_least(lane->slice + width, end);
        lane->in_slice[lane->activity] += stop - start;
        start = stop;
    }
    return true;
}

static bool end_stretch(kp_eventlog *log, kp_lane *lane, int64_t end) {
    bool is_idle = lane->activity == KP_IDLE;
    kp_detail stretch = {
        lane->since, end, names[lane->activity], lane->track, kp_text_of(lane->reason),
        lane->thread};
    lane->in_all[lane->activity] += end - lane->since;
    return (is_idle || add_to_slices(log, lane, lane->since, end)) &&
           kp_details_stretch(log, &stretch, is_idle);
}

bool kp_timeline_switch(kp_eventlog *log, kp_lane *lane, kp_activity next, int64_t time) {
    bool ended = true;
    time = kp_window_clamp(log->window, time);
    if (time > lane->since) {
        ended = (lane->activity == KP_IDLE && !lane->tells_idle) || end_stretch(log, lane, time);
        lane->since = time;
    }
    lane->activity = next;
    lane->thread = 0;
    lane->reason = NULL;
    return ended;
}

bool kp_timeline_finish(kp_eventlog *log, kp_lane *lane, int64_t time) {
    return kp_timeline_switch(log, lane, KP_IDLE, time) && end_slice(log, lane) &&
           emit_sums(log, lane, "activity", lane->in_all, KP_IDLE, 0, 0);
}
