/* The wrapper stands in for a server: it picks a log file of its own and becomes the server. It
 * keeps the process id, because pyk finds the server's port by it. */
#ifndef KP_CLI_RECORD_WRAPPER_H
#define KP_CLI_RECORD_WRAPPER_H

#include "cli/record/recording.h"

/* What a wrapper script gives kprof as its first argument. */
#define KP_WRAPPER_OPTION "--as-server"

/* Puts wrappers for the known servers first on PATH. */
bool kp_wrapper_put_on_path(const kp_recording *recording);

/* Adds the words of `server` to `command`, with a new wrapper in place of the first, or of the
 * usual server if there are none. The wrapper has the server's own name, which kevm checks. Returns
 * an exit status. */
int kp_wrap_server(const kp_recording *recording, const kp_strings *server, kp_strings *command);

/* Takes the arguments after KP_WRAPPER_OPTION. It returns only if it fails, with an exit status. */
int kp_wrapper_run(int argc, char **argv);

#endif
