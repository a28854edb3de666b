/* Each run is read by an engine of its own. The first one's figures go to the second one's script,
 * which compares them; lua/kprof/diff.lua has the rest. */
#include "cli/diff.h"

#include <stdlib.h>

#include "base/json.h"
#include "cli/criteria.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: kprof diff [OPTION]... BEFORE AFTER\n"
    "\n"
    "Shows what changed between two runs: fallbacks, applications, attempts and time.\n"
    "Each run is a log, a folder or a saved profile.\n"
    "\n"
    "      --fail-on WHAT[:N]     exit with 1 if WHAT rose by more than N, which is a number\n"
    "                             or a percentage, and 0 unless given; repeatable. WHAT is\n"
    "                             fallbacks, attempts, steps, requests, time, instructions, or\n"
    "                             stopped (rules that no longer apply)\n"
    "                             Example: --fail-on fallbacks --fail-on attempts:10%\n"
    "      --top N                rows to show in each table (10); 0 for all\n"
    "  -o, --output FILE          write there; .html and .json pick the format\n"
    "      --format md|html|json\n"
    "      --definition FILE|DIR  for labels; give it twice if each run has its own\n"
    "      --raw-times            leave the cost of logging in the times\n" KP_CRITERIA_HELP;

static const char script[] = "return require('kprof.diff').report()";

enum { BEFORE, AFTER, RUNS };

typedef struct request {
    char *runs[RUNS];
    const char *definitions[RUNS];
    const char **script_words;
    size_t script_word_count;
    kp_criteria criteria;
    const char *output, *format_name;
    kprof_format format;
    bool raw_times, help;
} request;

static bool take_for_script(kp_arguments *words, const char *name, request *wanted) {
    const char **place = &wanted->script_words[wanted->script_word_count];
    if (!kp_take_value(words, name, place + 1)) {
        return false;
    }
    *place = name;
    wanted->script_word_count += 2;
    return true;
}

static bool take_option(kp_arguments *words, request *wanted) {
    if (kp_take_flag(words, "--help") || kp_take_flag(words, "-h")) {
        return wanted->help = true;
    }
    if (kp_take_flag(words, "--raw-times")) {
        return wanted->raw_times = true;
    }
    if (kp_take_value(words, "--definition", &wanted->definitions[AFTER])) {
        if (!wanted->definitions[BEFORE]) {
            wanted->definitions[BEFORE] = wanted->definitions[AFTER];
        }
        return true;
    }
    return kp_take_value(words, "-o", &wanted->output) ||
           kp_take_value(words, "--output", &wanted->output) ||
           kp_take_value(words, "--format", &wanted->format_name) ||
           take_for_script(words, "--fail-on", wanted) || take_for_script(words, "--top", wanted) ||
           kp_take_criterion(words, &wanted->criteria);
}

static bool parse(char **argv, request *wanted) {
    kp_arguments words = {argv + 1, "kprof diff", false};
    size_t runs = 0;
    while (*words.next) {
        if (!take_option(&words, wanted)) {
            wanted->runs[runs++ % RUNS] = kp_take_operand(&words);
        }
    }
    if (!kp_output_format(wanted->format_name, wanted->output, &wanted->format)) {
        kp_wrong_usage(&words, "--format is md, html or json, not '%s'", wanted->format_name);
    }
    if (runs != RUNS && !wanted->help) {
        kp_wrong_usage(&words, "give two runs, each as one log, folder or saved profile");
    }
    return !words.wrong;
}

/* Gives the run's report as JSON. */
static int read_run(kprof *engine, const request *wanted, int run, const char **json) {
    kprof_status status = kprof_set(engine, KPROF_RAW_TIMES, wanted->raw_times);
    if (status == KPROF_OK) {
        status =
            kprof_set_script_arguments(engine, wanted->script_word_count, wanted->script_words);
    }
    if (status == KPROF_OK) {
        status = kprof_load_script_text(engine, "diff", script, sizeof script - 1);
    }
    status = status == KPROF_OK ? kp_apply_criteria(engine, &wanted->criteria) : status;
    if (status == KPROF_OK && wanted->definitions[run]) {
        status = kprof_load_definition(engine, wanted->definitions[run]);
    }
    status = status == KPROF_OK ? kp_read_with_progress(engine, 1, &wanted->runs[run]) : status;
    if (kp_interrupted()) {
        kp_say("interrupted");
        return KP_EXIT_FAILURE;
    }
    status = status == KPROF_OK ? kprof_finish(engine) : status;
    status = status == KPROF_OK ? kprof_render(engine, KPROF_FORMAT_JSON, json, NULL) : status;
    return kp_exit_status(engine, status);
}

/* Tells the user of each --fail-on that failed. */
static bool checks_passed(kp_text json) {
    bool passed = true;
    kp_text checks = kp_json_member(kp_json_member(json, KP_TEXT("tables")), KP_TEXT("checks"));
    for (kp_text check; kp_json_next_element(&checks, &check);) {
        if (!kp_text_equal(kp_json_member(check, KP_TEXT("passed")), KP_TEXT("true"))) {
            kp_text text = kp_json_string_body(kp_json_member(check, KP_TEXT("text")));
            kp_say("--fail-on: %.*s", (int)text.size, text.at);
            passed = false;
        }
    }
    return passed;
}

static int compare(kprof *before, kprof *after, request *wanted) {
    const char *text = NULL;
    size_t size = 0;
    if (!kp_output_check(wanted->output, RUNS, wanted->runs)) {
        return KP_EXIT_FAILURE;
    }
    int status = read_run(before, wanted, BEFORE, &text);
    if (status == KP_EXIT_OK) {
        wanted->script_words[wanted->script_word_count++] = "--before";
        wanted->script_words[wanted->script_word_count++] = text;
        status = read_run(after, wanted, AFTER, &text);
    }
    if (status != KP_EXIT_OK) {
        return status;
    }
    bool passed = checks_passed(kp_text_of(text));
    status = kp_exit_status(after, kprof_render(after, wanted->format, &text, &size));
    return status == KP_EXIT_OK && kp_output_whole(wanted->output, text, size) && passed
               ? KP_EXIT_OK
               : KP_EXIT_FAILURE;
}

static int run(request *wanted) {
    if (wanted->help) {
        return kp_output_whole(NULL, help, sizeof help - 1) ? KP_EXIT_OK : KP_EXIT_FAILURE;
    }
    kprof *before = kprof_new();
    kprof *after = kprof_new();
    int status =
        before && after ? compare(before, after, wanted) : kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    kprof_free(before);
    kprof_free(after);
    return status;
}

int kp_command_diff(int argc, char **argv) {
    request wanted = {.script_words = calloc(2 * (size_t)argc + 2, sizeof(char *))};
    int status = !wanted.script_words   ? kp_exit_status(NULL, KPROF_ERROR_MEMORY)
                 : parse(argv, &wanted) ? run(&wanted)
                                        : KP_EXIT_USAGE;
    free(wanted.script_words);
    return status;
}
