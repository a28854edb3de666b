/* Settings for GHC's eventlogs. */
#ifndef KPROF_HASKELL_H
#define KPROF_HASKELL_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps only the cost-centre samples from the first marker or message that starts with `start` to
 * the next that starts with `end`. Either may be NULL. Call it before reading. */
KPROF_API kprof_status kprof_set_sample_markers(kprof *engine, const char *start, const char *end);

#ifdef __cplusplus
}
#endif

#endif
