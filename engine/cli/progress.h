/* A progress bar on a terminal, and Ctrl-C. */
#ifndef KP_CLI_PROGRESS_H
#define KP_CLI_PROGRESS_H

#include <kprof/kprof.h>

/* From now on the first SIGINT or SIGTERM only sets what kp_interrupted tells. */
void kp_catch_interrupts(void);
bool kp_interrupted(void);

/* Between these two, the engine shows how far it has read, and stops reading at an interrupt. */
void kp_progress_begin(kprof *engine);
void kp_progress_end(void);

#endif
