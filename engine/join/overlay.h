/* What eventlogs and perf add to context logs: GC pauses, Kore's solver calls and samples, kept by
 * time until the logs are read. */
#ifndef KP_JOIN_OVERLAY_H
#define KP_JOIN_OVERLAY_H

#include "base/moment.h"
#include "model/profile.h"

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
    uint64_t address;
    double period;
    uint32_t shape; /* the number of its other fields, packed, in `texts` */
    bool delivered;
} kp_held_sample;

/* One eventlog, or one file of perf's samples. */
typedef struct kp_recording {
    kp_text name; /* empty until it has been read to its end */
    kp_span_source source;
    int64_t start, end;
    kp_intervals pauses, solver_calls;
    kp_held_sample *samples;
    size_t sample_count, sample_capacity;
    bool capped; /* not all of it is kept */
    bool has_own_log, is_ambiguous;
    int likeness;                 /* of its name to the current log's */
    int64_t logs_start, logs_end; /* of the requests that it was paired with; 0 before the first */
} kp_recording;

struct kp_overlay {
    kp_profile *profile;
    kp_recording *recordings; /* the one after the last is being read */
    size_t count, capacity;
    size_t pause_count, solver_call_count, sample_count; /* of all recordings */
    kp_names texts;
    kp_buffer scratch;
    uint64_t compared_with;       /* stands for the log that `likeness` is about */
    int64_t logs_start, logs_end; /* of the timed requests so far; 0 before the first */
    bool overlapping;             /* two requests were in progress at some sample */
};

/* The profile's overlay, made at the first call. NULL when out of memory. */
kp_overlay *kp_overlay_of(kp_profile *profile);

/* Delivers a span to the profile, and keeps what a log could be joined with. */
bool kp_overlay_add(kp_overlay *overlay, const kprof_span *span);

/* Ends the recording that the last spans were of, and puts what is kept of it in time order. */
bool kp_overlay_end_recording(kp_overlay *overlay, const kp_recording *described);

/* `place` has the parent, rule, phase and so on that the sample is to have, and nothing else. */
bool kp_overlay_deliver(kp_overlay *overlay, kp_held_sample *sample, const kprof_span *place);

#endif
