#include "cli/report.h"

#include <kprof/haskell.h>
#include <kprof/saved.h>
#include <stdlib.h>
#include <string.h>

#include "cli/criteria.h"
#include "cli/follow.h"
#include "cli/merge.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: kprof [OPTION]... LOG... [-- SCRIPT OPTION...]\n"
    "       kprof record|diff|merge|filter|export ...\n"
    "\n"
    "Profiles a K proof from the log of its Haskell backend. LOG is a file, a folder, an archive\n"
    "or - for standard input. GHC eventlogs, .prof files and perf data can stand beside it.\n"
    "\n"
    "  -s, --script NAME|FILE     a report to write instead of the whole profile; repeatable\n"
    "      --list                 describe the shipped reports\n"
    "      --print-script NAME    print a shipped report, to copy and change\n"
    "  -o, --output FILE          write there; .html and .json pick the format\n"
    "      --format md|html|json\n"
    "      --definition FILE|DIR  a definition.kore or kompiled folder, for labels and sources\n"
    "      --save FILE            also save the profile, to merge, compare or report on later\n"
    "      --start MARKER         only an eventlog's samples from the marker that starts so\n"
    "      --end MARKER           only those up to it\n"
    "  -f, --follow               renew the report as the logs grow\n" KP_CRITERIA_HELP
    "      --raw-times            leave the cost of logging in the times\n"
    "      --strict               fail on the first line that is not a log record\n"
    "      --sandbox              give scripts no files, processes or native modules\n"
    "      --script-memory BYTES  the most that scripts may hold (1G)\n"
    "      --script-instructions N  the most that scripts may run\n"
    "  -h, --help                 with --script, that script's options\n"
    "      --version\n"
    "\n"
    "Commands, each with its own --help:\n"
    "  record   run a proof with logging on, and profile it\n"
    "  diff     compare two runs\n"
    "  merge    add saved profiles up\n"
    "  filter   print the lines that match a context filter\n"
    "  export   convert for speedscope, Perfetto, flame graphs or pprof\n";

typedef struct request {
    const char **scripts;
    size_t script_count;
    char **logs;
    size_t log_count;
    char **script_words;
    size_t script_word_count;
    const char *output, *format_name, *definition, *printed_script, *save;
    const char *start_marker, *end_marker;
    kp_criteria criteria;
    kprof_format format;
    int64_t script_memory, script_instructions;
    bool raw_times, strict, sandbox, list, help, script_help, version, follow;
    bool only_check;
} request;

static bool take_option(kp_arguments *words, request *wanted) {
    const struct {
        const char *name;
        bool *set;
    } flags[] = {{"--raw-times", &wanted->raw_times},
                 {"--strict", &wanted->strict},
                 {"--sandbox", &wanted->sandbox},
                 {"--list", &wanted->list},
                 {"--help", &wanted->help},
                 {"-h", &wanted->help},
                 {"--version", &wanted->version},
                 {"--follow", &wanted->follow},
                 {"-f", &wanted->follow}};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (kp_take_flag(words, flags[i].name)) {
            return *flags[i].set = true;
        }
    }
    const char **script = &wanted->scripts[wanted->script_count];
    if (kp_take_value(words, "--script", script) || kp_take_value(words, "-s", script)) {
        wanted->script_count++;
        return true;
    }
    return kp_take_value(words, "-o", &wanted->output) ||
           kp_take_value(words, "--output", &wanted->output) ||
           kp_take_value(words, "--format", &wanted->format_name) ||
           kp_take_value(words, "--definition", &wanted->definition) ||
           kp_take_value(words, "--save", &wanted->save) ||
           kp_take_value(words, "--start", &wanted->start_marker) ||
           kp_take_value(words, "--end", &wanted->end_marker) ||
           kp_take_criterion(words, &wanted->criteria) ||
           kp_take_value(words, "--print-script", &wanted->printed_script) ||
           kp_take_amount(words, "--script-memory", &wanted->script_memory) ||
           kp_take_amount(words, "--script-instructions", &wanted->script_instructions);
}

static bool parse(char **argv, request *wanted) {
    kp_arguments words = {argv + 1, "kprof", false};
    while (*words.next && !kp_take_flag(&words, "--")) {
        if (!take_option(&words, wanted)) {
            wanted->logs[wanted->log_count++] = kp_take_operand(&words);
        }
    }
    for (wanted->script_words = words.next; *words.next; words.next++) {
        wanted->script_word_count++;
        wanted->script_help |= strcmp(*words.next, "--help") == 0;
    }
    wanted->script_help |= wanted->help && wanted->script_count > 0;
    if (!kp_output_format(wanted->format_name, wanted->output, &wanted->format)) {
        kp_wrong_usage(&words, "--format is md, html or json, not '%s'", wanted->format_name);
    }
    if (wanted->log_count == 0 &&
        !(wanted->help || wanted->script_help || wanted->list || wanted->version ||
          wanted->printed_script || wanted->only_check)) {
        kp_wrong_usage(&words, "no log given");
    }
    if (wanted->save && strcmp(wanted->save, wanted->output ? wanted->output : "-") == 0) {
        kp_wrong_usage(&words, "--save and the report would both go to %s", wanted->save);
    }
    return !words.wrong;
}

static int print(const char *path, const char *text) {
    return kp_output_whole(path, text, strlen(text)) ? KP_EXIT_OK : KP_EXIT_FAILURE;
}

static int print_script(const request *wanted) {
    const char *source = kprof_report_source(wanted->printed_script);
    if (!source) {
        kp_say("no shipped report is called '%s'; see 'kprof --list'", wanted->printed_script);
        return KP_EXIT_USAGE;
    }
    return print(wanted->output, source);
}

static kprof_status set_up(kprof *engine, const request *wanted) {
    const int64_t settings[] = {[KPROF_RAW_TIMES] = wanted->raw_times,
                                [KPROF_STRICT] = wanted->strict,
                                [KPROF_SANDBOX] = wanted->sandbox,
                                [KPROF_SCRIPT_MEMORY] = wanted->script_memory,
                                [KPROF_SCRIPT_INSTRUCTIONS] = wanted->script_instructions};
    kprof_status status = KPROF_OK;
    for (size_t i = 0; i < sizeof settings / sizeof *settings && status == KPROF_OK; i++) {
        status = settings[i] < 0 ? KPROF_OK : kprof_set(engine, (kprof_setting)i, settings[i]);
    }
    if (status == KPROF_OK) {
        status = kprof_set_script_arguments(engine, wanted->script_word_count,
                                            (const char *const *)wanted->script_words);
    }
    if (status == KPROF_OK && (wanted->start_marker || wanted->end_marker)) {
        status = kprof_set_sample_markers(engine, wanted->start_marker, wanted->end_marker);
    }
    if (status == KPROF_OK && wanted->follow) {
        static const char now[] = "return require('kprof').use 'now'";
        status = kprof_load_script_text(engine, "follow", now, sizeof now - 1);
    }
    /* With no script named, the first is NULL: the whole profile. */
    for (size_t i = 0; (i == 0 || i < wanted->script_count) && status == KPROF_OK; i++) {
        status = kprof_load_script(engine, wanted->scripts[i]);
    }
    status = status == KPROF_OK && wanted->save ? kprof_prepare_save(engine) : status;
    return status == KPROF_OK ? kp_apply_criteria(engine, &wanted->criteria) : status;
}

static kprof_status read_logs(kprof *engine, const request *wanted) {
    kprof_status status =
        wanted->follow
            ? kp_follow(engine, wanted->log_count, wanted->logs, wanted->output, wanted->format)
            : kp_read_with_progress(engine, wanted->log_count, wanted->logs);
    return status == KPROF_OK ? kprof_finish(engine) : status;
}

static int write_results(kprof *engine, const request *wanted) {
    const char *text = NULL;
    size_t size = 0;
    bool saved = !wanted->save || kp_save_profile(engine, wanted->save) == KP_EXIT_OK;
    kprof_status status = kprof_render(engine, wanted->format, &text, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    bool cut_short = kp_interrupted() && !wanted->follow;
    if (cut_short) {
        kp_say("interrupted; the report covers what was read");
    }
    bool written = kp_output_whole(wanted->output, text, size);
    return saved && written && !cut_short ? KP_EXIT_OK : KP_EXIT_FAILURE;
}

static int profile(kprof *engine, const request *wanted) {
    if (!kp_output_check(wanted->output, wanted->log_count, wanted->logs) ||
        !kp_output_check(wanted->save, wanted->log_count, wanted->logs)) {
        return KP_EXIT_FAILURE;
    }
    kprof_status status =
        wanted->definition ? kprof_load_definition(engine, wanted->definition) : KPROF_OK;
    if (status != KPROF_OK || wanted->only_check) {
        return kp_exit_status(engine, status);
    }
    status = read_logs(engine, wanted);
    return status == KPROF_OK ? write_results(engine, wanted) : kp_exit_status(engine, status);
}

static int serve(kprof *engine, const request *wanted) {
    const char *text = NULL;
    kprof_status status = wanted->list ? kprof_list_reports(engine, &text) : set_up(engine, wanted);
    if (status == KPROF_OK && !wanted->list && wanted->script_help) {
        status = kprof_script_help(engine, &text);
    }
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    return text ? print(NULL, text) : profile(engine, wanted);
}

static int run(const request *wanted) {
    if (wanted->version) {
        printf("kprof %s\n", kprof_version());
        return KP_EXIT_OK;
    }
    if (wanted->help && !wanted->script_help) {
        return print(NULL, help);
    }
    if (wanted->printed_script) {
        return print_script(wanted);
    }
    kprof *engine = kprof_new();
    int status = engine ? serve(engine, wanted) : kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    kprof_free(engine);
    return status;
}

static int parse_and_run(int argc, char **argv, bool only_check) {
    request wanted = {.scripts = calloc((size_t)argc + 1, sizeof(char *)),
                      .logs = calloc((size_t)argc + 1, sizeof(char *)),
                      .script_memory = -1,
                      .only_check = only_check};
    int status = !wanted.scripts || !wanted.logs ? kp_exit_status(NULL, KPROF_ERROR_MEMORY)
                 : parse(argv, &wanted)          ? run(&wanted)
                                                 : KP_EXIT_USAGE;
    free(wanted.scripts);
    free(wanted.logs);
    return status;
}

int kp_command_report(int argc, char **argv) {
    return parse_and_run(argc, argv, false);
}

int kp_check_report(int argc, char **argv) {
    return parse_and_run(argc, argv, true);
}
