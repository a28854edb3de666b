/* Narrowing a profile to some of a log's lines, and reading those lines themselves. */
#ifndef KPROF_FILTER_H
#define KPROF_FILTER_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kprof_criterion {
    KPROF_BY_CONTEXT = 0, /* a pattern in the syntax of the backend's --log-context */
    KPROF_BY_REQUEST = 1, /* a request's id, or a shell pattern for it */
    KPROF_FROM = 2,       /* a time since the log's first line, as "2m30s", or a timestamp */
    KPROF_TO = 3,
    KPROF_BY_PROOF = 4 /* a part of a proof's id, or a shell pattern; kprof_filter ignores it */
} kprof_criterion;

/* Narrows what the engine reads. A line must meet every criterion that was given; of several
 * contexts, requests or proofs, any one will do. Call it before reading. */
KPROF_API kprof_status kprof_narrow(kprof *engine, kprof_criterion criterion, const char *value);

/* Why the server would refuse or misread a context pattern that kprof accepts. NULL if it would
 * not, or if kprof refuses the pattern too. The text is never freed. */
KPROF_API const char *kprof_pattern_objection(const char *pattern);

/* Receives a line as it stands in the log, without its line end. Return false to stop reading. */
typedef bool (*kprof_line_callback)(void *user, const char *line, size_t size);

/* Hands over the selected lines of these logs, and profiles nothing. */
KPROF_API kprof_status kprof_filter(kprof *engine, size_t count, const char *const *paths,
                                    kprof_line_callback callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
