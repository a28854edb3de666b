/* `kprof merge`, and the saving of a profile. */
#include <kprof/files.h>
#include <kprof/saved.h>

#include "cli/commands.h"
#include "cli/output.h"

/* Past this, the smaller file is not worth seconds of waiting. */
enum { LARGE_BYTES = 8 * 1024 * 1024 };

int kp_save_profile(kprof *engine, const char *path) {
    const char *text = NULL;
    size_t size = 0;
    kprof_status status = kprof_save(engine, &text, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    if (kp_is_standard_stream(path) || kp_ends(path, ".json") || kp_ends(path, ".jsonl")) {
        return kp_output_whole(path, text, size);
    }
    FILE *plain = kp_allocated(fmemopen((char *)text, size, "r"));
    bool written =
        kp_output_compressed(path, plain, size > LARGE_BYTES ? KPROF_ZSTD : KPROF_ZSTD_SMALL);
    fclose(plain);
    return written ? KP_EXIT_OK : KP_EXIT_FAILURE;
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
