/* The files that a recording has gathered. */
#ifndef KP_CLI_RECORD_LOGS_H
#define KP_CLI_RECORD_LOGS_H

#include <sys/types.h>

#include "cli/record/recording.h"

typedef enum kp_recorded_kind { KP_CONTEXT_LOG, KP_EVENTLOG, KP_SAMPLES } kp_recorded_kind;

typedef struct kp_recorded_log {
    char *path;
    pid_t server; /* that writes it; 0 if that is unknown */
    kp_recorded_kind kind;
} kp_recorded_log;

/* Zero-initialised is empty. */
typedef struct kp_logs {
    kp_recorded_log *open; /* not compressed yet */
    size_t count;
    kp_strings kept; /* the paths for the report */
    size_t wrapped;  /* servers that went through the wrapper */
    size_t recorded; /* context logs among those kept */
    size_t mixed;    /* of those, logs that several servers wrote to */
    size_t cut;      /* and logs that an unwrapped server did not write to their end */
    size_t sampled;  /* servers that perf sampled */
} kp_logs;

void kp_logs_add(kp_logs *logs, const char *path, pid_t server, kp_recorded_kind kind);

/* Learns of new wrapped servers, and compresses the logs of those that have ended. */
void kp_logs_tend(kp_logs *logs, const kp_recorder *recording);

/* Compresses the rest, once their servers have had a moment to end. After an interruption, servers
 * that the command left behind are asked to. It must follow any kp_logs_add. */
void kp_logs_finish(kp_logs *logs, const kp_recorder *recording, bool interrupted);
void kp_logs_free(kp_logs *logs);

/* The two ways to gather logs. Each returns the exit status to pass on; after a failure, `logs` has
 * what there is. The first runs the user's command. The second replays a bug report's requests on a
 * server of our own, whose command starts with `server` unless that is empty. */
int kp_run_command(const kp_recorder *recording, const kp_strings *given, kp_logs *logs);
int kp_replay(const kp_recorder *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs);

#endif
