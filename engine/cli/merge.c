/* `kprof merge`, and the saving of a profile. */
#include <errno.h>
#include <kprof/saved.h>

#include "cli/commands.h"
#include "cli/output.h"

int kp_save_profile(kprof *engine, const char *path) {
    kp_output output;
    if (!kp_output_open(&output, path)) {
        return KP_EXIT_FAILURE;
    }
    bool plain = kp_is_standard_stream(path) || kp_ends(path, ".json") || kp_ends(path, ".jsonl");
    kprof_status status = kprof_save_to(engine, output.file, !plain);
    if (status == KPROF_ERROR_IO) {
        output.failure = errno ? errno : EIO;
    }
    bool closed = kp_output_close(&output, status == KPROF_OK);
    return !closed                    ? KP_EXIT_FAILURE
           : status == KPROF_ERROR_IO ? KP_EXIT_OK /* the reader has closed the pipe */
                                      : kp_exit_status(engine, status);
}

int kp_command_merge(kprof *engine, kp_command_line *line) {
    kp_strings_add_all(&line->operands, line->rest.count, line->rest.at);
    if (line->operands.count == 0) {
        return kp_wrong_usage(line, "no profile given");
    }
    int status = kp_set_up(engine, line, NULL);
    if (status != KP_EXIT_OK) {
        return status;
    }
    status = kp_exit_status(engine, kp_read_logs(engine, line->operands.count, line->operands.at));
    if (kp_interrupted()) {
        kp_say("interrupted; nothing is written");
        return KP_EXIT_FAILURE;
    }
    return status ? status : kp_save_profile(engine, kp_option_value(line, KP_OPTION_OUTPUT));
}
