/* Replays a bug report's requests on a server of our own. */
#ifndef KP_CLI_RECORD_REPLAY_H
#define KP_CLI_RECORD_REPLAY_H

#include "cli/record/logs.h"

/* `server` is the start of the server's command, or empty. Returns the exit status; after a failure
 * the error is filled too, and `logs` has what there is. */
int kp_replay(const kp_recording *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs, kp_error *error);

#endif
