/* `kprof record`: runs a proof with logging on, and reports on it. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/process.h"
#include "cli/record/escort.h"
#include "cli/record/logs.h"

static bool asks_for_report(const kp_command_line *line) {
    return kp_option_given(line, KP_OPTION_OUTPUT) || kp_option_given(line, KP_OPTION_SCRIPT) ||
           kp_option_given(line, KP_OPTION_FORMAT) || kp_option_given(line, KP_OPTION_DEFINITION) ||
           kp_option_given(line, KP_OPTION_SAVE);
}

/* The engine is set up before the run, so that a mistake shows before a long recording, but once
 * the folder is there, since the report may be meant to go into it. */
static int record(kprof *engine, kp_command_line *line, kp_recorder *recording,
                  const kp_strings *command) {
    const char *tarball = kp_option_value(line, KP_OPTION_BUG_REPORT);
    bool reporting = !kp_option_given(line, KP_OPTION_NO_REPORT);
    kp_logs logs = {0};
    kp_signals_catch();
    bool opened = kp_recorder_open(recording, kp_option_value(line, KP_OPTION_FOLDER)) &&
                  (!recording->perf || kp_perf_works(recording->work));
    int status = opened ? kp_set_up(engine, line, reporting ? "profile" : NULL) : KP_EXIT_FAILURE;
    if (status == KP_EXIT_OK) {
        status = tarball ? kp_replay(recording, tarball, command, &logs)
                         : kp_run_command(recording, command, &logs);
    }
    kp_recorder_close(recording);
    kp_signals_restore();
    int own_status = KP_EXIT_FAILURE;
    if (logs.recorded > 0) {
        kp_say("kept %zu log%s in %s", logs.recorded, logs.recorded == 1 ? "" : "s",
               recording->folder);
        if (recording->perf && logs.sampled < logs.recorded) {
            kp_say("warning: perf sampled %zu of these servers. It reaches only those that go "
                   "through the wrapper",
                   logs.sampled);
        }
        kp_strings_add_all(&line->operands, logs.kept.count, logs.kept.at);
        own_status = reporting ? kp_profile_logs(engine, line) : KP_EXIT_OK;
    }
    kp_logs_free(&logs);
    return status != KP_EXIT_OK ? status : own_status;
}

int kp_command_record(kprof *engine, kp_command_line *line) {
    const char *preset = kp_option_value(line, KP_OPTION_PRESET);
    kp_recorder recording = {.preset = kp_preset_find(preset ? preset : "lean"),
                             .eventlog = kp_option_given(line, KP_OPTION_EVENTLOG),
                             .perf = kp_option_given(line, KP_OPTION_PERF)};
    if (kp_option_given(line, KP_OPTION_PRINT_FLAGS)) {
        kp_flags_print(recording.preset, recording.eventlog);
        return fflush(stdout) == 0 || kp_cannot("write", "to standard output") ? KP_EXIT_OK
                                                                               : KP_EXIT_FAILURE;
    }
    if (line->rest.count == 0 && !kp_option_given(line, KP_OPTION_BUG_REPORT)) {
        return kp_wrong_usage(line, "record needs a command, such as -- kontrol prove");
    }
    if (kp_option_given(line, KP_OPTION_NO_REPORT) && asks_for_report(line)) {
        return kp_wrong_usage(line, "--no-report goes with no option for the report");
    }
    kp_strings command = line->rest; /* and so not the scripts' options */
    line->rest = (kp_strings){0};
    int status = record(engine, line, &recording, &command);
    kp_strings_free(&command);
    return status;
}
