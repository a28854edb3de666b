/* Exports for other viewers. No script is needed:
 *   set up  kprof_export_begin, then kprof_export_set and kprof_export_filter
 *   read    as for a report
 *   finish  kprof_finish, then kprof_export_render */
#ifndef KPROF_EXPORT_H
#define KPROF_EXPORT_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kprof_export_format {
    KPROF_EXPORT_SPEEDSCOPE = 0, /* speedscope's JSON, in time order */
    KPROF_EXPORT_TRACE = 1,      /* Trace Event JSON, for Perfetto and Chromium */
    KPROF_EXPORT_FOLDED = 2,     /* one line for each stack, for flame graph tools */
    KPROF_EXPORT_PPROF = 3       /* pprof's compressed protocol buffer */
} kprof_export_format;

/* Inputs can show the same time in several ways, so an export has one subject. */
typedef enum kprof_export_subject {
    KPROF_EXPORT_ANY = 0,      /* the first of the following that the input has */
    KPROF_EXPORT_REQUESTS = 1, /* of context logs, with their phases and rules */
    KPROF_EXPORT_FRAMES = 2,   /* those that an eventlog's messages open and close */
    KPROF_EXPORT_SAMPLES = 3,  /* the stacks of eventlogs, .prof files and perf */
    KPROF_EXPORT_ACTIVITY = 4  /* each capability's running, collecting and idling */
} kprof_export_subject;

typedef enum kprof_export_cost {
    KPROF_EXPORT_BY_TIME = 1,      /* or by whatever perf's event counts */
    KPROF_EXPORT_BY_ALLOCATION = 2 /* the bytes of a .prof file's stacks */
} kprof_export_cost;

typedef enum kprof_export_setting {
    KPROF_EXPORT_MAX_BYTES = 0,          /* before compression; 16 MiB by default, 4096 at least */
    KPROF_EXPORT_COLLAPSE_RECURSION = 1, /* 1: leave out a frame that is on the stack already */
    KPROF_EXPORT_ATTEMPTS = 2,           /* 1: weigh requests by attempts, timestamps or not */
    KPROF_EXPORT_SUBJECT = 3,            /* a kprof_export_subject */
    KPROF_EXPORT_COST = 4                /* a kprof_export_cost */
} kprof_export_setting;

typedef enum kprof_export_filter_kind {
    KPROF_EXPORT_MATCHING = 0,             /* keep only the frames that match one of these */
    KPROF_EXPORT_NOT_MATCHING = 1,         /* drop the frame, and keep its children */
    KPROF_EXPORT_NOT_MATCHING_CHILDREN = 2 /* keep the frame, and drop all below it */
} kprof_export_filter_kind;

/* Makes the engine collect an export as it reads. An engine has at most one. */
KPROF_API kprof_status kprof_export_begin(kprof *engine, kprof_export_format format);

/* Changes a setting of the export. */
KPROF_API kprof_status kprof_export_set(kprof *engine, kprof_export_setting setting, int64_t value);

/* Adds a filter on the frames whose name contains `text`, which is copied. */
KPROF_API kprof_status kprof_export_filter(kprof *engine, kprof_export_filter_kind kind,
                                           const char *text);

/* Renders the export. The bytes live as long as the engine. */
KPROF_API kprof_status kprof_export_render(kprof *engine, const void **bytes, size_t *size);

/* What the rendered export weighs and what was folded to fit it, as a sentence or two. */
KPROF_API const char *kprof_export_note(const kprof *engine);

#ifdef __cplusplus
}
#endif

#endif
