/* Reading as a command does it: with a progress bar on a terminal, and stopped by Ctrl-C. */
#ifndef KP_CLI_PROGRESS_H
#define KP_CLI_PROGRESS_H

#include <kprof/kprof.h>

/* From now on the first SIGINT or SIGTERM only sets what kp_interrupted tells. */
void kp_catch_interrupts(void);
bool kp_interrupted(void);

/* kprof_read. After an interrupt it returns early, and the report is marked partial. */
kprof_status kp_read_with_progress(kprof *engine, size_t count, char *const *paths);

#endif
