/* Saving a profile. kprof_read and kprof_feed take a saved profile wherever they take a log, and
 * add it to whatever else they read; so to merge profiles, read them all and save again. */
#ifndef KPROF_SAVED_H
#define KPROF_SAVED_H

#include <kprof/kprof.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Has the engine gather what the whole profile and `kprof diff` need, besides the tallies of the
 * loaded scripts. Call it after loading those, and before reading. */
KPROF_API kprof_status kprof_prepare_save(kprof *engine);

/* The saved profile, after kprof_finish. The text ends in a NUL and lives until the next call. */
KPROF_API kprof_status kprof_save(kprof *engine, const char **text, size_t *size);

/* Writes the same to a file, as it is or with zstd, and never holds all of it in memory. After
 * KPROF_ERROR_IO, errno says why. */
KPROF_API kprof_status kprof_save_to(kprof *engine, FILE *to, bool compressed);

/* Lets the engine's scripts see a second profile, as `kprof diff` does. Call it before loading
 * scripts or their arguments; then read and finish `baseline` before finishing `engine`. They may
 * be freed in either order. */
KPROF_API kprof_status kprof_compare_with(kprof *engine, kprof *baseline);

#ifdef __cplusplus
}
#endif

#endif
