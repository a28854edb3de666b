/* The folders of one recording.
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

#endif
