#include <signal.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/record/recording.h"

static const struct command {
    const char *name;
    unsigned bit;
    int (*run)(kprof *engine, kp_command_line *line);
    const char *summary;
    const char *usage;
} commands[] = {
    {"", KP_REPORT, kp_command_report, NULL,
     "kprof [OPTION]... LOG... [-- SCRIPT OPTION...]\n"
     "       kprof record|try|diff|merge|filter|export ...\n"
     "\n"
     "Profiles a K proof from the log of its Haskell backend. LOG is a file, a folder, an archive\n"
     "or - for standard input. GHC eventlogs, .prof files and perf data can stand beside it."},
    {"record", KP_RECORD, kp_command_record, "run a proof with logging on, and profile it",
     "kprof record [OPTION]... -- COMMAND...\n"
     "       kprof record [OPTION]... --bug-report FILE.tar [-- SERVER...]\n"
     "\n"
     "Runs kontrol, kevm, kmir or a server with logging on, keeps every server's log and\n"
     "prints the profile. The exit status is the command's."},
    {"try", KP_TRY, kp_command_try, "replay a bug report under other flags, and measure them",
     "kprof try [OPTION]... BUG-REPORT.tar [-- SERVER...]\n"
     "\n"
     "Replays a bug report's requests on kore-rpc-booster, or SERVER: as recorded, under each\n"
     "flag that could save time, and under those together. Reports Kore's calls, the time, and\n"
     "whether the answers stayed the same."},
    {"diff", KP_DIFF, kp_command_diff, "compare two runs",
     "kprof diff [OPTION]... BEFORE AFTER [-- SCRIPT OPTION...]\n"
     "\n"
     "Shows what changed between two runs: fallbacks, applications, attempts and time.\n"
     "Each run is a log, a folder or a saved profile."},
    {"merge", KP_MERGE, kp_command_merge, "add saved profiles up",
     "kprof merge [-o FILE] PROFILE...\n"
     "\n"
     "Adds up profiles that `kprof --save` wrote, and saves the sum. It has the totals of one\n"
     "run over all their logs. A PROFILE may also be a folder of them, or a log.\n"
     "To report on the sum: kprof FILE, or without merging: kprof PROFILE..."},
    {"filter", KP_FILTER, kp_command_filter, "print the lines that match a context filter",
     "kprof filter [OPTION]... PATTERN... LOG\n"
     "       kprof filter [OPTION]... PATTERN... -- LOG...\n"
     "\n"
     "Prints the lines whose context matches any PATTERN, unchanged. The syntax is that of the\n"
     "backend's --log-context. It matches from the outermost entry on:\n"
     "\n"
     "  a  a*  *a  *a*  *     an entry, such as 'request 7', 'booster' or 'rewrite 957bbe9'\n"
     "  !a  a&b  a|b  (a)     not, and, or\n"
     "  a,b  a>b  a.          b directly under a; anywhere under a; nothing under a\n"
     "\n"
     "For example: kprof filter 'request*,booster>abort' run.jsonl"},
    {"export", KP_EXPORT, kp_command_export,
     "convert for speedscope, Perfetto, flame graphs or pprof",
     "kprof export [--to FORMAT] [OPTION]... LOG...\n"
     "\n"
     "Writes a profile for another viewer."},
};

static int print_help(const struct command *command) {
    kp_strings lines = {0};
    kp_strings_printf(&lines, "Usage: %s\n", command->usage);
    kp_options_help(command->bit, &lines);
    if (command->bit == KP_REPORT) {
        kp_strings_add(&lines, "\nCommands, each with its own --help:");
        for (size_t i = 1; i < KP_LENGTH(commands); i++) {
            kp_strings_printf(&lines, "  %-8s %s", commands[i].name, commands[i].summary);
        }
    }
    kp_strings_add(&lines, "");
    char *text = kp_strings_join(&lines, "\n");
    int status = kp_output_text(NULL, text);
    free(text);
    return status;
}

static int run(const struct command *command, kp_command_line *line) {
    bool about_script = command->bit == KP_REPORT && kp_option_given(line, KP_OPTION_SCRIPT);
    if (kp_option_given(line, KP_OPTION_HELP) && !about_script) {
        return print_help(command);
    }
    kprof *engine = kp_allocated(kprof_new());
    int status = command->run(engine, line);
    kprof_free(engine);
    return status;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], KP_WRAPPER_OPTION) == 0) {
        return kp_wrapper_run(argc - 2, argv + 2);
    }
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < KP_LENGTH(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action.sa_handler = kp_end_by_signal;
            sigaction(endings[i], &action, NULL);
        }
    }
    const struct command *command = &commands[0];
    for (size_t i = 1; argc > 1 && i < KP_LENGTH(commands); i++) {
        command = strcmp(argv[1], commands[i].name) == 0 ? &commands[i] : command;
    }
    int named = command != &commands[0];
    kp_command_line line = {.command = command->bit, .command_name = command->name};
    int status =
        kp_options_parse(&line, argc - named, argv + named) ? run(command, &line) : KP_EXIT_USAGE;
    kp_strings_free(&line.operands);
    kp_strings_free(&line.rest);
    free(line.given);
    return status;
}
