#include "cli/record/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/record/process.h"

enum { ARGUMENT_WORK, ARGUMENT_PRESET, ARGUMENT_EVENTLOG, ARGUMENT_SERVER, ARGUMENT_COUNT };

static bool write_program(const char *path, const kp_buffer *text, kp_error *error) {
    if (text->failed) {
        return kp_fail_memory(error);
    }
    FILE *file = fopen(path, "w");
    bool written = file && fputs(text->at, file) >= 0;
    if (!file || fclose(file) != 0 || !written || chmod(path, 0700) != 0) {
        return kp_fail_file(error, "write", path);
    }
    return access(path, X_OK) == 0 ||
           kp_fail(error, KPROF_ERROR_IO, "cannot run %s: set TMPDIR to a folder that allows it",
                   path);
}

static bool write_wrapper(const kp_recording *recording, const char *folder, const char *server,
                          kp_path wrapper, kp_error *error) {
    kp_path program;
    kp_path_printf(wrapper, "%s/%s", recording->work, folder);
    if (!kp_own_path(program, error) || !kp_folder_make(wrapper, error)) {
        return false;
    }
    kp_path_printf(wrapper, "%s/%s/%s", recording->work, folder, kp_base_name(server));
    const char *words[] = {program,
                           "record",
                           KP_WRAPPER_OPTION,
                           recording->work,
                           recording->preset->name,
                           recording->eventlog ? "eventlog" : "",
                           server};
    kp_buffer script = {0};
    kp_buffer_printf(&script, "#!/bin/sh\nexec ");
    for (size_t i = 0; i < KP_COUNT(words); i++) {
        kp_shell_quote(&script, words[i]);
        kp_buffer_add_byte(&script, ' ');
    }
    kp_buffer_printf(&script, "\"$@\"\n");
    bool written = write_program(wrapper, &script, error);
    kp_buffer_free(&script);
    return written;
}

bool kp_wrapper_make(const kp_recording *recording, const char *server, kp_path wrapper,
                     kp_error *error) {
    return write_wrapper(recording, "chosen", server, wrapper, error);
}

static const char *search_path(void) {
    const char *path = getenv("PATH");
    return path ? path : "/usr/bin:/bin";
}

static bool export_path(kp_buffer *path, kp_error *error) {
    bool set = !path->failed && setenv("PATH", kp_buffer_text(path).at, 1) == 0;
    kp_buffer_free(path);
    return set || kp_fail_memory(error);
}

bool kp_wrapper_put_on_path(const kp_recording *recording, kp_error *error) {
    kp_path wrapper;
    if (!write_wrapper(recording, "bin", KP_SERVER, wrapper, error) ||
        !write_wrapper(recording, "bin", KP_DEVELOPERS_SERVER, wrapper, error)) {
        return false;
    }
    kp_buffer path = {0};
    kp_buffer_printf(&path, "%s/bin:%s", recording->work, search_path());
    return export_path(&path, error);
}

/* Whatever the server's command does next, it must not come back to a wrapper. */
static bool take_off_path(const char *work, kp_error *error) {
    kp_buffer path = {0};
    for (const char *rest = search_path(); *rest;) {
        kp_text folder = {rest, strcspn(rest, ":")};
        folder.size += rest[folder.size] == ':';
        if (!kp_text_find(folder, kp_text_of(kp_base_name(work)))) {
            kp_buffer_add(&path, folder);
        }
        rest += folder.size;
    }
    return export_path(&path, error);
}

/* Takes out of KORE_RPC_OPTS what was put there for servers that miss the wrapper. */
static bool restore_options(const kp_preset *preset, kp_error *error) {
    kp_strings given = {0};
    kp_strings kept = {0};
    kp_buffer own = {0};
    kp_buffer_add(&own, kp_text_of(getenv("KORE_RPC_OPTS")));
    char *ours = own.at ? strstr(own.at, preset->filters) : NULL;
    if (ours) {
        memset(ours, ' ', strlen(preset->filters));
    }
    kp_strings_split(&given, own.at);
    given.failed |= own.failed;
    kp_flags_add_compatible(&kept, &given);
    bool exported = kp_strings_export(&kept, "KORE_RPC_OPTS", error);
    kp_buffer_free(&own);
    kp_strings_free(&kept);
    kp_strings_free(&given);
    return exported;
}

static bool announce(const char *work, const char *tag, kp_error *error) {
    kp_path path;
    kp_path_printf(path, "%s/started/%s", work, tag);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    return (file >= 0 && close(file) == 0) || kp_fail_file(error, "write", path);
}

/* Gives the server a log, and an eventlog if asked for, that no other server has. */
static bool add_logging(char **argv, const kp_preset *preset, const kp_strings *given,
                        kp_strings *command, kp_error *error) {
    kp_tag tag;
    kp_path log;
    kp_path eventlog;
    kp_tag_make(tag);
    kp_path_printf(log, "%s/logs/server-%s.jsonl", argv[ARGUMENT_WORK], tag);
    kp_path_printf(eventlog, "%s/logs/server-%s.eventlog", argv[ARGUMENT_WORK], tag);
    kp_strings kept = {0};
    kp_flags_add_compatible(&kept, given);
    size_t runtime = kp_strings_find(&kept, "+RTS"); /* what follows may all be the runtime's */
    kp_strings_add_all(command, runtime, kept.at);
    kp_flags_add(command, preset, log);
    for (size_t i = runtime; i < kept.count; i++) {
        kp_strings_add(command, kept.at[i]);
    }
    command->failed |= kept.failed;
    kp_strings_free(&kept);
    return announce(argv[ARGUMENT_WORK], tag, error) &&
           (!argv[ARGUMENT_EVENTLOG][0] || kp_flags_export_eventlog(eventlog, error));
}

int kp_wrapper_run(int argc, char **argv) {
    const kp_preset *preset = argc >= ARGUMENT_COUNT ? kp_preset_find(argv[ARGUMENT_PRESET]) : NULL;
    if (!preset) {
        kp_say("%s is for the wrapper that `kprof record` writes", KP_WRAPPER_OPTION);
        return 2;
    }
    kp_error error = {0};
    kp_strings given = {0};
    kp_strings logging = {0};
    kp_strings_add_all(&given, (size_t)argc - ARGUMENT_SERVER, argv + ARGUMENT_SERVER);
    bool only_asks = kp_strings_has(&given, "--version") || kp_strings_has(&given, "--help");
    const kp_strings *command = only_asks ? &given : &logging;
    int status = 1;
    if (take_off_path(argv[ARGUMENT_WORK], &error) && restore_options(preset, &error) &&
        (only_asks || add_logging(argv, preset, &given, &logging, &error)) &&
        (!command->failed || kp_fail_memory(&error))) {
        execvp(command->at[0], command->at);
        status = errno == ENOENT ? KP_STATUS_NOT_FOUND : KP_STATUS_NOT_RUNNABLE;
        kp_fail_file(&error, "run", command->at[0]);
    }
    kp_say("%s", error.message);
    kp_strings_free(&logging);
    kp_strings_free(&given);
    return status;
}
