/* Runs the user's command, and gathers the logs of the servers it starts. */
#include <kprof/files.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/process.h"
#include "cli/record/unwrapped.h"

static void mention_own_log_file(const kp_recorder *recording, const kp_strings *given) {
    kp_strings words = {0};
    kp_strings_split(&words, getenv("KORE_RPC_OPTS"));
    kp_strings_split(&words, kp_strings_value(given, KP_COMMAND_OPTION));
    kp_strings_add_all(&words, given->count, given->at);
    const char *file = kp_strings_value(&words, "--log-file");
    if (file) {
        kp_say("the servers log to %s, in place of --log-file %s", recording->folder, file);
    }
    kp_strings_free(&words);
}

static void warn_of_losses(const kp_unwrapped *unwrapped, const kp_logs *logs) {
    if (unwrapped->lost > 0 || logs->mixed > 0) {
        kp_say(
            "warning: servers that missed the wrapper started together, so the profile is "
            "incomplete (logs lost: %zu, logs that mix servers: %zu). Record with one worker, or "
            "let the prover find " KP_SERVER " on your PATH",
            unwrapped->lost, logs->mixed);
    }
    if (logs->cut > 0) {
        kp_say("warning: servers that missed the wrapper were killed with their last lines "
               "unwritten (logs cut: %zu). Let the prover find " KP_SERVER " on your PATH",
               logs->cut);
    }
}

static void explain_silence(const kp_logs *logs, const char *program, int status) {
    if (logs->wrapped > 0) {
        kp_say("no log appeared: the server ended before it wrote one. If it refused a flag, it is "
               "too old; `kprof record --print-flags` shows the flags");
    } else if (status != 0) {
        kp_say("no log appeared: %s failed with status %d before any server wrote one", program,
               status);
    } else {
        kp_say("no log appeared: %s started no " KP_SERVER " that kprof could reach.\n"
               "  - A proof that is already finished starts none: add --reinit (kontrol, kevm) or "
               "--reload (kmir).\n"
               "  - A server that already runs (--port) is not reached: record the server's own "
               "command.\n"
               "  - Nor is one in a container, or behind a script that clears the environment: run "
               "kprof there.",
               program);
    }
}

/* The prover's next run overwrites them. */
static void keep_proofs(const kp_recorder *recording, const char *proofs, time_t since,
                        kp_logs *logs) {
    size_t kept = 0;
    if (kprof_keep_proofs(recording->folder, proofs[0] ? proofs : NULL, since, &kept) != KPROF_OK) {
        kp_cannot("copy all the proofs to", recording->folder);
    }
    if (kept > 0) {
        kp_strings_printf(&logs->kept, "%s/proofs", recording->folder);
    }
}

static void watch(kp_child *child, kp_unwrapped *unwrapped, const kp_recorder *recording,
                  kp_logs *logs) {
    unwrapped->command = child->pid;
    while (!kp_child_ended(child)) {
        kp_unwrapped_wait(unwrapped);
        kp_unwrapped_collect(unwrapped, recording, logs);
        if (unwrapped->moved[0] == 0) { /* else compressing could make us miss the next log */
            kp_logs_tend(logs, recording);
        }
    }
    unwrapped->command = 0;
    kp_unwrapped_collect(unwrapped, recording, logs);
    kp_logs_finish(logs, recording, kp_signals_caught() != 0);
}

int kp_run_command(const kp_recorder *recording, const kp_strings *given, kp_logs *logs) {
    kp_direction direction = {0};
    kp_unwrapped unwrapped = {.watch = -1};
    kp_child child = {.status = 1};
    time_t began = time(NULL);
    mention_own_log_file(recording, given);
    int refusal = kp_prover_direct(recording, given, &direction);
    char *const *command = direction.command.at;
    bool with_runtime = !direction.directed && (recording->eventlog || direction.is_prover);
    if (!refusal && kp_wrapper_put_on_path(recording) &&
        kp_unwrapped_open(&unwrapped, recording, with_runtime) &&
        (kp_child_start(&child, command, STDOUT_FILENO) || kp_cannot("run", command[0]))) {
        watch(&child, &unwrapped, recording, logs);
        kp_prover_clean_bug_report(&direction);
        warn_of_losses(&unwrapped, logs);
        if (logs->recorded == 0) {
            explain_silence(logs, given->at[0], child.status);
        } else {
            keep_proofs(recording, direction.proofs, began, logs);
        }
    }
    kp_unwrapped_close(&unwrapped);
    kp_strings_free(&direction.command);
    return refusal ? refusal : child.status;
}
