/* Settings for GHC's profiles and perf's. Make these calls before reading. */
#ifndef KPROF_HASKELL_H
#define KPROF_HASKELL_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps only the cost-centre samples from the first marker or message that starts with `start` to
 * the next that starts with `end`. Either may be NULL. */
KPROF_API kprof_status kprof_set_sample_markers(kprof *engine, const char *start, const char *end);

typedef enum kprof_sample_choice {
    KPROF_SAMPLES_OF_EVENT = 0,   /* keep this event of perf's, such as "cycles" */
    KPROF_SAMPLES_OF_COMMAND = 1, /* keep this command, or Haskell threads with this label */
    KPROF_SAMPLES_OF_THREAD = 2,  /* keep the thread or process of this number */
    KPROF_SAMPLES_WITHOUT = 3,    /* drop "gc", "idle" or "system"; several with commas between */
    KPROF_SAMPLES_ANNOTATE = 4    /* disassemble the symbols with this text, not the hottest */
} kprof_sample_choice;

/* Adds a choice. Those of one kind are alternatives. `value` is copied. */
KPROF_API kprof_status kprof_choose_samples(kprof *engine, kprof_sample_choice choice,
                                            const char *value);

enum {
    KPROF_TOOL_PERF = 1,    /* `perf script`, for a perf.data file given to kprof_read */
    KPROF_TOOL_BINUTILS = 2 /* objdump and addr2line, on the programs that perf sampled */
};

/* Lets the engine start these programs from the PATH. By default it starts none. */
KPROF_API kprof_status kprof_use_tools(kprof *engine, unsigned tools);

#ifdef __cplusplus
}
#endif

#endif
