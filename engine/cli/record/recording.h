/* One recording: its folders, and how its servers are led to log there.
 *
 *   FOLDER/server-TIME-ID.jsonl   a server's log, compressed once the server has ended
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

typedef char kp_tag[48];

typedef struct kp_recording {
    const kp_preset *preset;
    bool eventlog;
    bool new_folder;
    kp_tag tag;
    kp_path folder; /* as the user gave it */
    kp_path work;   /* private and temporary; has no white space */
} kp_recording;

/* "YYYYMMDD-HHMMSS-PID" for this process: unique, and sorts by time. */
void kp_tag_make(kp_tag tag);

/* Makes the folders. `folder` may be NULL for a new one under kprof-logs. */
bool kp_recording_open(kp_recording *recording, const char *folder);

/* Removes what is temporary, and a new folder that stayed empty. */
void kp_recording_close(kp_recording *recording);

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

/* Fills `command` with the user's `given` command, changed to use the wrapper where that can be
 * asked for. `directed` tells whether it could. Returns an exit status. */
int kp_prover_direct(const kp_recording *recording, const kp_strings *given, kp_strings *command,
                     bool *directed);

/* Where a bug report's definition for LLVM goes, in the folder `work`. */
#define KP_LLVM_DEFINITION "%s/llvm-definition.kore"

/* Adds the definition, module, options and LLVM library to `command`, unless it has them already.
 * The library is built in the folder `work`. */
bool kp_replay_server_arguments(kprof_bug_report *report, const char *definition, const char *work,
                                kp_strings *command);

#endif
