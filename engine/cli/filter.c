#include "cli/filter.h"

#include <string.h>

#include "cli/criteria.h"
#include "cli/messages.h"
#include "cli/output.h"

static const char help[] =
    "Usage: kprof filter [OPTION]... PATTERN... LOG\n"
    "       kprof filter [OPTION]... PATTERN... -- LOG...\n"
    "\n"
    "Prints the lines whose context matches any PATTERN, unchanged. The syntax is that of the\n"
    "backend's --log-context. It matches from the outermost entry on:\n"
    "\n"
    "  a  a*  *a  *a*  *     an entry, such as 'request 7', 'booster' or 'rewrite 957bbe9'\n"
    "  !a  a&b  a|b  (a)     not, and, or\n"
    "  a,b  a>b  a.          b directly under a; anywhere under a; nothing under a\n"
    "\n"
    "For example: kprof filter 'request*,booster>abort' run.jsonl\n"
    "\n" KP_CRITERIA_HELP "  -o, --output FILE\n"
    "      --strict               fail on the first line that is not a log record\n";

typedef struct request {
    char **patterns;
    size_t pattern_count;
    char **logs;
    size_t log_count;
    kp_criteria criteria;
    const char *output;
    bool strict, help;
} request;

typedef struct printer {
    kp_output output;
    bool printed;
} printer;

/* The operands are gathered at the front of argv. */
static bool parse(char **argv, request *wanted) {
    kp_arguments words = {argv + 1, "kprof filter", false};
    wanted->patterns = argv + 1;
    while (*words.next && strcmp(*words.next, "--") != 0) {
        if (kp_take_flag(&words, "--help") || kp_take_flag(&words, "-h")) {
            wanted->help = true;
        } else if (kp_take_flag(&words, "--strict")) {
            wanted->strict = true;
        } else if (!kp_take_criterion(&words, &wanted->criteria) &&
                   !kp_take_value(&words, "-o", &wanted->output) &&
                   !kp_take_value(&words, "--output", &wanted->output)) {
            wanted->patterns[wanted->pattern_count++] = kp_take_operand(&words);
        }
    }
    if (kp_take_flag(&words, "--")) {
        for (wanted->logs = words.next; *words.next; words.next++) {
            wanted->log_count++;
        }
    } else if (wanted->pattern_count > 0) {
        wanted->logs = wanted->patterns + --wanted->pattern_count;
        wanted->log_count = 1;
    }
    bool selects = wanted->pattern_count > 0 || wanted->criteria.count > 0;
    if (!wanted->help && (!selects || wanted->log_count == 0)) {
        kp_wrong_usage(&words, "give a pattern and a log");
    }
    return !words.wrong;
}

static bool print_line(void *user, const char *line, size_t size) {
    printer *lines = user;
    lines->printed = true;
    return kp_output_write(&lines->output, line, size) && kp_output_write(&lines->output, "\n", 1);
}

static int filter(kprof *engine, const request *wanted) {
    kprof_status status = kprof_set(engine, KPROF_STRICT, wanted->strict);
    status = status == KPROF_OK ? kp_apply_criteria(engine, &wanted->criteria) : status;
    for (size_t i = 0; i < wanted->pattern_count && status == KPROF_OK; i++) {
        status = kprof_narrow(engine, KPROF_BY_CONTEXT, wanted->patterns[i]);
    }
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    printer lines = {0};
    if (!kp_output_check(wanted->output, wanted->log_count, wanted->logs) ||
        !kp_output_open(&lines.output, wanted->output)) {
        return KP_EXIT_FAILURE;
    }
    status = kprof_filter(engine, wanted->log_count, (const char *const *)wanted->logs, print_line,
                          &lines);
    if (status == KPROF_OK && !lines.printed) {
        kp_say("no line matches%s", wanted->pattern_count == 0
                                        ? ""
                                        : ". A pattern starts at the outermost entry: put '*>' "
                                          "before it to match at any depth");
    }
    bool written = kp_output_close(&lines.output, status == KPROF_OK);
    return written ? kp_exit_status(engine, status) : KP_EXIT_FAILURE;
}

int kp_command_filter(int argc, char **argv) {
    (void)argc;
    request wanted = {0};
    if (!parse(argv, &wanted)) {
        return KP_EXIT_USAGE;
    }
    if (wanted.help) {
        return kp_output_whole(NULL, help, sizeof help - 1) ? KP_EXIT_OK : KP_EXIT_FAILURE;
    }
    kprof *engine = kprof_new();
    int status = engine ? filter(engine, &wanted) : kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    kprof_free(engine);
    return status;
}
