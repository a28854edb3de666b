/* What kprof knows of the programs that start servers: how to lead each to the wrapper. */
#ifndef KP_CLI_RECORD_PROVER_H
#define KP_CLI_RECORD_PROVER_H

#include "cli/record/recording.h"

/* Fills `command` with the user's `given` command, changed to use the wrapper where that can be
 * asked for. `directed` tells whether it could. Returns an exit status. */
int kp_prover_direct(const kp_recording *recording, const kp_strings *given, kp_strings *command,
                     bool *directed);

#endif
