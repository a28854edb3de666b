/* What a trace of activity shows beside the capabilities' own spans: collections, markers,
 * migrations and the proof's requests. They are no part of its weight. */
#ifndef KP_EXPORT_MARKS_H
#define KP_EXPORT_MARKS_H

#include "base/buffer.h"
#include "base/names.h"
#include "model/span.h"

typedef struct kp_mark {
    int64_t start, end;
    uint32_t track;    /* in `tracks` */
    size_t json, size; /* where its name, category and arguments stand in `texts` */
} kp_mark;

/* Zero-initialised, with `first` at INT64_MAX, is empty. */
typedef struct kp_marks {
    kp_mark *items;
    size_t count, capacity;
    kp_names tracks;
    int64_t *free_from; /* for each track */
    size_t track_capacity;
    kp_buffer texts, scratch;
    int64_t first; /* the earliest start of a mark, or of an eventlog's program */
    uint64_t left_out;
} kp_marks;

/* Takes any span, and keeps it if it is a mark and those before it take less than `most_bytes`.
 * False when out of memory. */
bool kp_marks_add(kp_marks *marks, const kprof_span *span, size_t most_bytes);
void kp_marks_free(kp_marks *marks);

/* Adds what a trace tells of one span, as the members of a JSON object. */
void kp_add_trace_arguments(kp_buffer *out, const kprof_span *span);

#endif
