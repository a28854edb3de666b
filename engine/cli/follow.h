/* --follow: reading logs as they grow. */
#ifndef KP_CLI_FOLLOW_H
#define KP_CLI_FOLLOW_H

#include <kprof/kprof.h>

/* Renews the report at `output` (NULL for standard output) until an interrupt, or the end of a
 * pipe. The engine has then read everything, and is left to be finished. */
kprof_status kp_follow(kprof *engine, size_t count, char *const *paths, const char *output,
                       kprof_format format);

#endif
