/* One recording: its folders, and how its servers are led to log there.
 *
 *   FOLDER/server-TIME-ID.jsonl   a server's log, compressed once the server has ended; beside it
 *                                 its .eventlog and .perf.data
 *   FOLDER/proofs/                what the report needs of the prover's proofs
 *   FOLDER/.TAG/                  where servers that miss the wrapper write; on FOLDER's file
 *                                 system, so that their logs can be moved while open
 *   WORK/logs                     a link to FOLDER, as KORE_RPC_OPTS and GHCRTS have no quoting
 *   WORK/bin/                     the wrappers, for PATH
 *   WORK/chosen/                  the wrapper of a server that the command names
 *   WORK/started/NAME             left by the wrapper for each server */
#ifndef KP_CLI_RECORD_RECORDING_H
#define KP_CLI_RECORD_RECORDING_H

#include <kprof/bug_report.h>

#include "cli/files.h"
#include "cli/record/flags.h"

#define KP_SERVER "kore-rpc-booster"
#define KP_DEVELOPERS_SERVER "booster-dev"
#define KP_LEGACY_SERVER "kore-rpc"
#define KP_COMMAND_OPTION "--kore-rpc-command" /* with which a prover chooses among them */

typedef char kp_tag[48];

typedef struct kp_recorder {
    const kp_preset *preset;
    bool eventlog, perf;
    bool new_folder;
    kp_tag tag;
    kp_path folder; /* as the user gave it */
    kp_path work;   /* private and temporary; has no white space */
} kp_recorder;

/* "YYYYMMDD-HHMMSS-PID" for this process: unique, and sorts by time. */
void kp_tag_make(kp_tag tag);

/* Makes the folders. `folder` may be NULL for a new one under kprof-logs. */
bool kp_recorder_open(kp_recorder *recording, const char *folder);

/* Removes what is temporary, and a new folder that stayed empty. */
void kp_recorder_close(kp_recorder *recording);

/* What a wrapper script gives kprof as its first argument. */
#define KP_WRAPPER_OPTION "--as-server"

/* Puts wrappers for the known servers first on PATH. */
bool kp_wrapper_put_on_path(const kp_recorder *recording);

/* Adds the words of `server` to `command`, with a new wrapper in place of the first, or of the
 * usual server if there are none. The wrapper has the server's own name, which kevm checks. Returns
 * an exit status. */
int kp_wrap_server(const kp_recorder *recording, const kp_strings *server, kp_strings *command);

/* Takes the arguments after KP_WRAPPER_OPTION. It returns only if it fails, with an exit status. */
int kp_wrapper_run(int argc, char **argv);

/* Zero-initialised is empty. */
typedef struct kp_direction {
    kp_strings command; /* the user's, changed to use the wrapper where that can be asked for */
    bool directed;      /* it could */
    bool is_prover;     /* the command is known to start no Haskell program but the backend's */
    kp_path wrapper, server; /* what the prover was given, and in place of what */
    kp_path proofs;          /* their folder, if the command names one */
    kp_path bug_report;      /* the tarball that it will write; "" if none */
} kp_direction;

/* Returns an exit status. The caller frees the command. */
int kp_prover_direct(const kp_recorder *recording, const kp_strings *given,
                     kp_direction *direction);

/* Puts the server's own command back in the bug report, so that it replays anywhere. */
void kp_prover_clean_bug_report(const kp_direction *direction);

/* Opens the tarball, and writes its definition to that path. NULL, having said why, on failure. */
kprof_bug_report *kp_replay_open(const char *tarball, const char *definition, const char *work);

/* Starts `command` with the user's `given` words, or else with the name of a server: the tarball's
 * if that can be recorded, which booster-dev can only `without_kore`. */
void kp_replay_server_program(kprof_bug_report *report, const kp_strings *given, bool without_kore,
                              kp_strings *command);

/* Adds the module, options and LLVM library to `command`, unless it has them already. The library
 * is built in the folder `work`. */
bool kp_replay_server_arguments(kprof_bug_report *report, const char *definition, const char *work,
                                kp_strings *command);

#endif
