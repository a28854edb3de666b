/* The wrapper stands in for a server: it picks a log file of its own and becomes the server. It
 * keeps the process id, because pyk finds the server's port by it. */
#include "cli/record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/process.h"
#include "cli/record/escort.h"

enum {
    ARGUMENT_WORK,
    ARGUMENT_PRESET,
    ARGUMENT_EVENTLOG,
    ARGUMENT_PERF,
    ARGUMENT_SERVER,
    ARGUMENT_COUNT
};

/* So that a shell reads it back unchanged. */
static void write_word(FILE *script, const char *word) {
    fputs(" '", script);
    for (; *word; word++) {
        fputs(*word == '\'' ? "'\\''" : (char[]){*word, '\0'}, script);
    }
    fputs("'", script);
}

static bool write_wrapper(const kp_recorder *recording, const char *folder, const char *server,
                          kp_path wrapper) {
    kp_path program;
    kp_path_printf(wrapper, "%s/%s", recording->work, folder);
    if (!kp_own_path(program) || !kp_folder_make(wrapper)) {
        return false;
    }
    /* No shorter than the server's own path, which takes its place in a bug report. */
    size_t size = strlen(wrapper);
    while (size < strlen(server) && size + 1 < sizeof(kp_path)) {
        wrapper[size++] = '/';
    }
    snprintf(wrapper + size, sizeof(kp_path) - size, "/%s", kp_base_name(server));
    FILE *script = fopen(wrapper, "w");
    if (!script) {
        return kp_cannot("write", wrapper);
    }
    const char *words[] = {program,
                           KP_WRAPPER_OPTION,
                           recording->work,
                           recording->preset->name,
                           recording->eventlog ? "eventlog" : "",
                           recording->perf ? "perf" : "",
                           server};
    fputs("#!/bin/sh\nexec", script);
    for (size_t i = 0; i < KP_LENGTH(words); i++) {
        write_word(script, words[i]);
    }
    fputs(" \"$@\"\n", script);
    if (fclose(script) != 0 || chmod(wrapper, 0700) != 0) {
        return kp_cannot("write", wrapper);
    }
    if (access(wrapper, X_OK) != 0) {
        kp_say("cannot run %s: set TMPDIR to a folder that allows it", wrapper);
        return false;
    }
    return true;
}

int kp_wrap_server(const kp_recorder *recording, const kp_strings *server, kp_strings *command) {
    kp_path wrapper;
    if (!write_wrapper(recording, "chosen", server->count ? server->at[0] : KP_SERVER, wrapper)) {
        return KP_EXIT_FAILURE;
    }
    kp_strings_add(command, wrapper);
    for (size_t i = 1; i < server->count; i++) {
        kp_strings_add(command, server->at[i]);
    }
    return KP_EXIT_OK;
}

static const char *search_path(void) {
    const char *path = getenv("PATH");
    return path ? path : "/usr/bin:/bin";
}

bool kp_wrapper_put_on_path(const kp_recorder *recording) {
    kp_path wrapper;
    if (!write_wrapper(recording, "bin", KP_SERVER, wrapper) ||
        !write_wrapper(recording, "bin", KP_DEVELOPERS_SERVER, wrapper)) {
        return false;
    }
    kp_strings path = {0};
    kp_strings_printf(&path, "%s/bin", recording->work);
    kp_strings_add(&path, search_path());
    kp_strings_export(&path, ":", "PATH");
    return true;
}

/* Whatever the server's command does next, it must not come back to a wrapper. */
static void take_off_path(const char *work) {
    kp_strings path = {0};
    char *folders = kp_allocated(strdup(search_path()));
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        if (!strstr(folder, kp_base_name(work))) {
            kp_strings_add(&path, folder);
        }
    }
    free(folders);
    kp_strings_export(&path, ":", "PATH");
}

/* Takes out of KORE_RPC_OPTS what was put there for servers that miss the wrapper. */
static void restore_options(const kp_preset *preset) {
    const char *value = getenv("KORE_RPC_OPTS");
    char *own = kp_allocated(strdup(value ? value : ""));
    char *ours = strstr(own, preset->filters);
    if (ours) {
        memset(ours, ' ', strlen(preset->filters));
    }
    kp_strings given = {0};
    kp_strings kept = {0};
    kp_strings_split(&given, own);
    kp_flags_add_compatible(&kept, &given);
    kp_strings_export(&kept, " ", "KORE_RPC_OPTS");
    kp_strings_free(&given);
    free(own);
}

static bool announce(const char *work, const char *tag) {
    kp_path path;
    kp_path_printf(path, "%s/started/%s", work, tag);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    return (file >= 0 && close(file) == 0) || kp_cannot("write", path);
}

/* Gives the server a log, an escort and what else was asked for, all its own. */
static bool add_logging(char **argv, const kp_preset *preset, const kp_strings *given,
                        kp_strings *command) {
    kp_tag tag;
    kp_path log;
    kp_path eventlog;
    kp_path samples;
    kp_tag_make(tag);
    kp_path_printf(log, "%s/logs/server-%s.jsonl", argv[ARGUMENT_WORK], tag);
    kp_path_printf(eventlog, "%s/logs/server-%s.eventlog", argv[ARGUMENT_WORK], tag);
    kp_path_printf(samples, "%s/logs/server-%s.perf.data", argv[ARGUMENT_WORK], tag);
    kp_strings kept = {0};
    kp_flags_add_compatible(&kept, given);
    size_t runtime = kp_strings_find(&kept, "+RTS"); /* what follows may all be the runtime's */
    kp_strings_add_all(command, runtime, kept.at);
    kp_flags_add(command, preset, log);
    for (size_t i = runtime; i < kept.count; i++) {
        kp_strings_add(command, kept.at[i]);
    }
    kp_strings_free(&kept);
    kp_flags_export_runtime(preset, argv[ARGUMENT_EVENTLOG][0] ? eventlog : NULL);
    kp_escort_start(argv[ARGUMENT_PERF][0] ? samples : NULL);
    return announce(argv[ARGUMENT_WORK], tag);
}

int kp_wrapper_run(int argc, char **argv) {
    const kp_preset *preset = argc >= ARGUMENT_COUNT ? kp_preset_find(argv[ARGUMENT_PRESET]) : NULL;
    if (!preset) {
        kp_say("%s is for the wrapper that `kprof record` writes", KP_WRAPPER_OPTION);
        return KP_EXIT_USAGE;
    }
    kp_strings given = {0};
    kp_strings logging = {0};
    kp_strings_add_all(&given, (size_t)argc - ARGUMENT_SERVER, argv + ARGUMENT_SERVER);
    bool only_asks = kp_strings_has(&given, "--version") || kp_strings_has(&given, "--help");
    const kp_strings *command = only_asks ? &given : &logging;
    int status = KP_EXIT_FAILURE;
    take_off_path(argv[ARGUMENT_WORK]);
    restore_options(preset);
    if (only_asks || add_logging(argv, preset, &given, &logging)) {
        execvp(command->at[0], command->at);
        status = errno == ENOENT ? KP_STATUS_NOT_FOUND : KP_STATUS_NOT_RUNNABLE;
        kp_cannot("run", command->at[0]);
    }
    kp_strings_free(&logging);
    kp_strings_free(&given);
    return status;
}
