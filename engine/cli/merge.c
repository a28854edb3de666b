#include "cli/merge.h"

#include <kprof/saved.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: kprof merge [-o FILE] PROFILE...\n"
    "\n"
    "Adds up profiles that `kprof --save` wrote, and saves the sum. It has the totals of one\n"
    "run over all their logs. A PROFILE may also be a folder of them, or a log.\n"
    "To report on the sum: kprof FILE, or without merging: kprof PROFILE...\n"
    "\n"
    "  -o, --output FILE          save there, compressed unless it ends in .json or .jsonl\n";

enum { COMPRESSION_LEVEL = 9 };

static int write_compressed(const char *path, const char *text, size_t size) {
    size_t room = ZSTD_compressBound(size);
    void *packed = malloc(room);
    size = packed ? ZSTD_compress(packed, room, text, size, COMPRESSION_LEVEL) : 0;
    int status = !packed || ZSTD_isError(size)         ? kp_exit_status(NULL, KPROF_ERROR_MEMORY)
                 : kp_output_whole(path, packed, size) ? KP_EXIT_OK
                                                       : KP_EXIT_FAILURE;
    free(packed);
    return status;
}

int kp_save_profile(kprof *engine, const char *path) {
    const char *text = NULL;
    size_t size = 0;
    kprof_status status = kprof_save(engine, &text, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    if (path && strcmp(path, "-") != 0 && !kp_text_ends(kp_text_of(path), KP_TEXT(".json")) &&
        !kp_text_ends(kp_text_of(path), KP_TEXT(".jsonl"))) {
        return write_compressed(path, text, size);
    }
    return kp_output_whole(path, text, size) ? KP_EXIT_OK : KP_EXIT_FAILURE;
}

static int merge(kprof *engine, size_t count, char *const *paths, const char *output) {
    if (!kp_output_check(output, count, paths)) {
        return KP_EXIT_FAILURE;
    }
    kprof_status status = kprof_prepare_save(engine);
    status = status == KPROF_OK ? kp_read_with_progress(engine, count, paths) : status;
    if (kp_interrupted()) {
        kp_say("interrupted; nothing is written");
        return KP_EXIT_FAILURE;
    }
    status = status == KPROF_OK ? kprof_finish(engine) : status;
    return status == KPROF_OK ? kp_save_profile(engine, output) : kp_exit_status(engine, status);
}

int kp_command_merge(int argc, char **argv) {
    (void)argc;
    kp_arguments words = {argv + 1, "kprof merge", false};
    char **paths = argv + 1;
    size_t count = 0;
    const char *output = NULL;
    while (*words.next) {
        if (kp_take_flag(&words, "--help") || kp_take_flag(&words, "-h")) {
            return kp_output_whole(NULL, help, sizeof help - 1) ? KP_EXIT_OK : KP_EXIT_FAILURE;
        }
        if (!kp_take_value(&words, "-o", &output) && !kp_take_value(&words, "--output", &output) &&
            !kp_take_value(&words, "--save", &output)) {
            paths[count++] = kp_take_operand(&words);
        }
    }
    if (count == 0) {
        kp_wrong_usage(&words, "no profile given");
    }
    if (words.wrong) {
        return KP_EXIT_USAGE;
    }
    kprof *engine = kprof_new();
    int status =
        engine ? merge(engine, count, paths, output) : kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    kprof_free(engine);
    return status;
}
