/* The files that a recording has gathered. */
#ifndef KP_CLI_RECORD_LOGS_H
#define KP_CLI_RECORD_LOGS_H

#include <sys/types.h>

#include "cli/record/recording.h"

typedef struct kp_recorded_log {
    char *path;
    pid_t server; /* 0 if it missed the wrapper */
    bool eventlog;
} kp_recorded_log;

/* Zero-initialised is empty. */
typedef struct kp_logs {
    kp_recorded_log *open; /* not compressed yet */
    size_t count;
    kp_strings kept; /* the paths for the report */
    size_t wrapped;  /* servers that went through the wrapper */
    size_t recorded; /* context logs among those kept */
    size_t mixed;    /* of those, logs that several servers wrote to */
} kp_logs;

void kp_logs_add(kp_logs *logs, const char *path, pid_t server, bool eventlog);

/* Learns of new wrapped servers, and compresses the logs of those that have ended. */
void kp_logs_tend(kp_logs *logs, const kp_recording *recording);

/* Compresses the rest, once their servers have had a moment to end. After an interruption, servers
 * that the command left behind are asked to. */
void kp_logs_finish(kp_logs *logs, const kp_recording *recording, bool interrupted);
void kp_logs_free(kp_logs *logs);

/* The two ways to gather logs. Each returns the exit status to pass on; after a failure, `logs` has
 * what there is. The first runs the user's command. The second replays a bug report's requests on a
 * server of our own, whose command starts with `server` unless that is empty. */
int kp_run_command(const kp_recording *recording, const kp_strings *given, kp_logs *logs);
int kp_replay(const kp_recording *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs);

#endif
