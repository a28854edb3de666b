/* The server's command for replaying a bug report. */
#ifndef KP_CLI_RECORD_REPLAY_SERVER_H
#define KP_CLI_RECORD_REPLAY_SERVER_H

#include <kprof/bug_report.h>

#include "cli/strings.h"

/* Where a bug report's definition for LLVM goes, in the folder `work`. */
#define KP_LLVM_DEFINITION "%s/llvm-definition.kore"

/* Adds the definition, module, options and LLVM library to `command`, unless it has them already.
 * The library is built in the folder `work`. */
bool kp_replay_server_arguments(kprof_bug_report *report, const char *definition, const char *work,
                                kp_strings *command);

#endif
