/* The server's command for replaying a bug report. */
#ifndef KP_CLI_RECORD_REPLAY_SERVER_H
#define KP_CLI_RECORD_REPLAY_SERVER_H

#include "cli/record/bug_report.h"

/* Adds the definition, module, options and LLVM library to `command`, unless it has them already.
 * The library is built in the folder `work`. */
bool kp_replay_server_arguments(const kp_bug_report *report, const char *work, kp_strings *command,
                                kp_error *error);

#endif
