/* For servers that miss the wrapper. KORE_RPC_OPTS gives them all one file name, and each deletes
 * that file as it starts, so every log is moved aside as soon as it appears. */
#ifndef KP_CLI_RECORD_UNWRAPPED_H
#define KP_CLI_RECORD_UNWRAPPED_H

#include "cli/record/logs.h"

typedef struct kp_unwrapped {
    kp_path folder;
    pid_t command;   /* once it runs */
    int watch;       /* wakes us when the folder changes; -1 where the system cannot */
    size_t moved[2]; /* logs, then eventlogs */
    size_t lost;     /* logs that the next server deleted before they could be moved */
} kp_unwrapped;

/* Sets the environment. `with_runtime` also sets GHCRTS, which every Haskell program reads, and
 * most refuse. */
bool kp_unwrapped_open(kp_unwrapped *unwrapped, const kp_recorder *recording, bool with_runtime);

/* Waits a moment for something to appear. */
void kp_unwrapped_wait(const kp_unwrapped *unwrapped);

/* Moves what has appeared into `logs`. */
void kp_unwrapped_collect(kp_unwrapped *unwrapped, const kp_recorder *recording, kp_logs *logs);
void kp_unwrapped_close(kp_unwrapped *unwrapped);

#endif
