#include "cli/record/record.h"

#include <signal.h>

#include "cli/arguments.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/record/process.h"
#include "cli/record/replay.h"
#include "cli/record/run.h"
#include "cli/record/wrapper.h"
#include "cli/report.h"

static const char help[] =
    "Usage: kprof record [OPTION]... -- COMMAND...\n"
    "       kprof record [OPTION]... --bug-report FILE.tar [-- SERVER...]\n"
    "\n"
    "Runs kontrol, kevm, kmir or a server with logging on, keeps every server's log and\n"
    "prints the profile. The exit status is the command's.\n"
    "\n"
    "  -o, --output DIR           keep the logs here (a new folder in kprof-logs)\n"
    "      --preset lean|full|aborts|timing\n"
    "                             what to log: all but whole configurations (the default);\n"
    "                             everything; fallbacks; or only the server's own timings\n"
    "      --eventlog             also keep a GHC eventlog for each server\n"
    "      --print-flags          print the recipe for recording by hand, and run nothing\n"
    "      --bug-report FILE      replay this tarball's requests on kore-rpc-booster, or SERVER\n"
    "      --report FILE          write the report there; .html and .json pick the format\n"
    "      --no-report            only record\n"
    "      --script NAME|FILE     a report to write instead of the whole profile; repeatable\n"
    "      --format md|html|json\n"
    "      --definition FILE|DIR  a definition.kore or kompiled folder, for labels and sources\n"
    "      --save FILE            also save the profile, to merge or compare\n";

static const char *const report_options[] = {"--script", "--format", "--definition", "--save"};

typedef struct request {
    const char *folder, *preset, *tarball;
    bool eventlog, print_flags, no_report, help;
    kp_strings report;  /* the report command's words, without the logs */
    kp_strings command; /* what follows the options */
} request;

static bool take_for_report(kp_arguments *words, kp_strings *report) {
    const char *value = NULL;
    const char *option = kp_take_value(words, "--report", &value) ? "-o" : NULL;
    for (size_t i = 0; !option && i < KP_COUNT(report_options); i++) {
        option = kp_take_value(words, report_options[i], &value) ? report_options[i] : NULL;
    }
    if (option) {
        kp_strings_add(report, option);
        kp_strings_add(report, value);
    }
    return option != NULL;
}

static bool take_switch(kp_arguments *words, const char *name, bool *value) {
    return kp_take_flag(words, name) && (*value = true);
}

static bool take_option(kp_arguments *words, request *asked) {
    return kp_take_value(words, "-o", &asked->folder) ||
           kp_take_value(words, "--output", &asked->folder) ||
           kp_take_value(words, "--preset", &asked->preset) ||
           kp_take_value(words, "--bug-report", &asked->tarball) ||
           take_for_report(words, &asked->report) ||
           take_switch(words, "--eventlog", &asked->eventlog) ||
           take_switch(words, "--print-flags", &asked->print_flags) ||
           take_switch(words, "--no-report", &asked->no_report) ||
           take_switch(words, "--help", &asked->help) || take_switch(words, "-h", &asked->help);
}

static bool parse(char **argv, request *asked) {
    kp_arguments words = {argv + 1, "kprof record", false};
    kp_strings_add(&asked->report, "kprof");
    while (*words.next && (*words.next)[0] == '-' && !kp_take_flag(&words, "--")) {
        if (!take_option(&words, asked)) {
            kp_wrong_usage(&words, "unknown option %s", *words.next++);
        }
    }
    bool has_command = *words.next != NULL;
    for (; *words.next; words.next++) {
        kp_strings_add(&asked->command, *words.next);
    }
    if (!kp_preset_find(asked->preset)) {
        kp_wrong_usage(&words, "there is no preset '%s': choose lean, full, aborts or timing",
                       asked->preset);
    }
    if (!has_command && !asked->tarball && !asked->print_flags && !asked->help) {
        kp_wrong_usage(&words, "record needs a command, such as -- kontrol prove");
    }
    if (asked->no_report && asked->report.count > 1) {
        kp_wrong_usage(&words, "--no-report goes with no option for the report");
    }
    return !words.wrong;
}

static int print_flags(const request *asked) {
    kp_buffer recipe = {0};
    kp_flags_recipe(&recipe, kp_preset_find(asked->preset), asked->eventlog);
    int status = recipe.failed ? kp_exit_status(NULL, KPROF_ERROR_MEMORY)
                               : !kp_output_whole(NULL, recipe.at, recipe.size);
    kp_buffer_free(&recipe);
    return status;
}

static int report(request *asked, const kp_recording *recording, const kp_logs *logs) {
    kp_say("kept %zu log%s in %s", logs->recorded, logs->recorded == 1 ? "" : "s",
           recording->folder);
    kp_strings_add_all(&asked->report, logs->kept.count, logs->kept.at);
    if (asked->report.failed || logs->kept.failed) {
        return kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    }
    return asked->no_report ? KP_EXIT_OK
                            : kp_command_report((int)asked->report.count, asked->report.at);
}

/* The check comes once the folder is there, since the report may be meant to go into it. It leaves
 * some signals ignored, which the command must not inherit. */
static int check_report(const request *asked) {
    if (asked->report.count == 1) {
        return KP_EXIT_OK;
    }
    void (*on_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    void (*on_size)(int) = signal(SIGXFSZ, SIG_IGN);
    int status = kp_check_report((int)asked->report.count, asked->report.at);
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
    return status;
}

static int record(request *asked) {
    kp_recording recording = {.preset = kp_preset_find(asked->preset), .eventlog = asked->eventlog};
    kp_logs logs = {0};
    kp_error error = {0};
    kp_signals_catch();
    int status = kp_recording_open(&recording, asked->folder, &error) ? check_report(asked)
                                                                      : KP_EXIT_FAILURE;
    if (status == KP_EXIT_OK) {
        status = asked->tarball
                     ? kp_replay(&recording, asked->tarball, &asked->command, &logs, &error)
                     : kp_run_command(&recording, &asked->command, &logs, &error);
    }
    kp_recording_close(&recording);
    kp_signals_restore();
    if (error.status != KPROF_OK) {
        kp_say("%s", error.message);
        status = error.status == KPROF_ERROR_USAGE ? KP_EXIT_USAGE : status;
    }
    int own_status = logs.recorded > 0 ? report(asked, &recording, &logs) : KP_EXIT_FAILURE;
    kp_logs_free(&logs);
    return status != KP_EXIT_OK ? status : own_status;
}

static int run(request *asked) {
    if (asked->command.failed || asked->report.failed) {
        return kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    }
    if (asked->help) {
        return kp_output_whole(NULL, help, sizeof help - 1) ? KP_EXIT_OK : KP_EXIT_FAILURE;
    }
    return asked->print_flags ? print_flags(asked) : record(asked);
}

int kp_command_record(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], KP_WRAPPER_OPTION) == 0) {
        return kp_wrapper_run(argc - 2, argv + 2);
    }
    request asked = {.preset = "lean"};
    int status = parse(argv, &asked) ? run(&asked) : KP_EXIT_USAGE;
    kp_strings_free(&asked.report);
    kp_strings_free(&asked.command);
    return status;
}
