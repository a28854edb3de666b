/* Spans for C programs: no script is needed to receive them. */
#ifndef KPROF_SPAN_H
#define KPROF_SPAN_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A stretch of the server's work. It is valid only during the callback that receives it. */
typedef struct kprof_span kprof_span;

/* Return false to stop with KPROF_ERROR_SCRIPT. */
typedef bool (*kprof_span_callback)(void *user, const kprof_span *span);

/* Subscribes to the ends of spans. `kinds` is a list such as "rewrite,smt"; NULL is every kind.
 * The kinds are those of the Lua API. A span ends after its children. */
KPROF_API kprof_status kprof_on_span(kprof *engine, const char *kinds, kprof_span_callback callback,
                                     void *user);

/* Subscribes to the starts of spans. Outcomes and times are not known yet. */
KPROF_API kprof_status kprof_on_span_start(kprof *engine, const char *kinds,
                                           kprof_span_callback callback, void *user);

/* The span this one lies in, or NULL. These three functions take NULL as a span with no fields. */
KPROF_API const kprof_span *kprof_span_parent(const kprof_span *span);

/* A text field by its name in the Lua API: "kind", "engine", "outcome", "reason" and so on; "rule"
 * gives the rule's name. NULL if the span has no such text. The text ends in a NUL and lives until
 * the next call. */
KPROF_API const char *kprof_span_text(const kprof_span *span, const char *field);

/* A number or flag by its name in the Lua API: "seconds", "raw_seconds", "depth", "line" and so on.
 * False if the span has no such number, or the log does not give it. */
KPROF_API bool kprof_span_number(const kprof_span *span, const char *field, double *number);

#ifdef __cplusplus
}
#endif

#endif
