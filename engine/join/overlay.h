/* What eventlogs and perf add to context logs: GC pauses, Kore's solver calls and samples, kept by
 * time until the logs are read. */
#ifndef KP_JOIN_OVERLAY_H
#define KP_JOIN_OVERLAY_H

#include "model/profile.h"

/* Earlier times count from a program's or a machine's start. */
#define KP_EARLIEST_UNIX_TIME 1000000000000000000

/* How Kore names the frames in which it waits for the solver, and the one that is a query. */
#define KP_KORE_SOLVER_FRAME KP_TEXT(":solver:")
#define KP_KORE_QUERY_FRAME KP_TEXT(":solver:check")

typedef struct kp_interval {
    int64_t start, end;
    int64_t reach; /* the latest end up to here, once they are sorted */
    int32_t tag;   /* a pause's generation; the number of a solver call's name in `texts` */
    bool joined;   /* some of it has been given to a request */
} kp_interval;

typedef struct kp_intervals {
    kp_interval *items;
    size_t count, capacity;
} kp_intervals;

typedef struct kp_held_sample {
    int64_t time;
    uint32_t shape; /* the number of its packed fields in `texts` */
    bool delivered;
} kp_held_sample;

typedef struct kp_extent {
    uint32_t name; /* in `texts` */
    int64_t start, end;
    bool capped; /* not all of it is kept */
} kp_extent;

struct kp_overlay {
    kp_profile *profile;
    kp_intervals pauses, solver_calls;
    kp_held_sample *samples;
    size_t sample_count, sample_capacity;
    kp_extent *extents;
    size_t extent_count, extent_capacity;
    kp_names texts;
    kp_buffer scratch;
    bool capped; /* since the last extent */
    bool sorted;
    int64_t logs_start, logs_end; /* of the timed requests so far; 0 before the first */
    bool overlapping;             /* two requests were in progress at some sample */
};

/* The profile's overlay, made at the first call. NULL when out of memory. */
kp_overlay *kp_overlay_of(kp_profile *profile);

/* Delivers a span to the profile, and keeps what a log could be joined with. */
bool kp_overlay_add(kp_overlay *overlay, const kprof_span *span);
bool kp_overlay_add_extent(kp_overlay *overlay, const char *name, int64_t start, int64_t end);

/* Puts intervals and samples in time order, if they are not yet. */
void kp_overlay_sort(kp_overlay *overlay);

/* `place` has the parent, rule, phase and so on that the sample is to have, and nothing else. */
bool kp_overlay_deliver(kp_overlay *overlay, kp_held_sample *sample, const kprof_span *place);

#endif
