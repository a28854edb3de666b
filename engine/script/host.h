/* The Lua state that runs report scripts. All script code runs under a protected call. */
#ifndef KP_SCRIPT_HOST_H
#define KP_SCRIPT_HOST_H

#include "tally/tallies.h"

typedef struct kp_host kp_host;

typedef struct kp_host_limits {
    bool sandbox;
    size_t memory;        /* bytes; 0 for no cap */
    int64_t instructions; /* 0 for no budget */
} kp_host_limits;

/* NULL on failure. */
kp_host *kp_host_new(kp_tallies *tallies, const kp_host_limits *limits);
void kp_host_free(kp_host *host);

/* Calls a function of lua/kprof/host.lua with texts as its arguments. If `result` is not NULL, it
 * gets the text that the function returns, or none. */
bool kp_host_call(kp_host *host, const char *function, size_t count, const kp_text *arguments,
                  kp_buffer *result);

/* Has the scripts' callbacks called from now on; they can add no more. */
bool kp_host_listen(kp_host *host);

#endif
