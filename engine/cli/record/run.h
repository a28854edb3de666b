/* Runs the user's command, and gathers the logs of the servers it starts. */
#ifndef KP_CLI_RECORD_RUN_H
#define KP_CLI_RECORD_RUN_H

#include "cli/record/logs.h"

/* Returns the exit status to pass on. If the command could not run, the error is filled too. */
int kp_run_command(const kp_recording *recording, const kp_strings *given, kp_logs *logs,
                   kp_error *error);

#endif
