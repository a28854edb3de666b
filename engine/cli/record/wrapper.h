/* The wrapper stands in for a server: it picks a log file of its own and becomes the server. It
 * keeps the process id, because pyk finds the server's port by it. */
#ifndef KP_CLI_RECORD_WRAPPER_H
#define KP_CLI_RECORD_WRAPPER_H

#include "cli/record/recording.h"

/* What a wrapper script gives `kprof record` as its first argument. */
#define KP_WRAPPER_OPTION "--as-server"

/* Puts wrappers for the known servers first on PATH. */
bool kp_wrapper_put_on_path(const kp_recording *recording, kp_error *error);

/* Makes a wrapper for `server`, a name on PATH or a path. It has the server's own name, which kevm
 * checks. */
bool kp_wrapper_make(const kp_recording *recording, const char *server, kp_path wrapper,
                     kp_error *error);

/* Takes the arguments after KP_WRAPPER_OPTION. It returns only if it fails, with an exit status. */
int kp_wrapper_run(int argc, char **argv);

#endif
