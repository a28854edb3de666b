/* `kprof filter` */
#include <kprof/filter.h>

#include "cli/commands.h"
#include "cli/output.h"

typedef struct printer {
    kp_output output;
    bool printed;
} printer;

static bool print_line(void *user, const char *line, size_t size) {
    printer *lines = user;
    lines->printed = true;
    return kp_output_write(&lines->output, line, size) && kp_output_write(&lines->output, "\n", 1);
}

static int print_lines(kprof *engine, const kp_command_line *line, bool by_pattern) {
    printer lines = {0};
    if (!kp_output_open(&lines.output, kp_option_value(line, KP_OPTION_OUTPUT))) {
        return KP_EXIT_FAILURE;
    }
    kprof_status status = kprof_filter(engine, line->operands.count,
                                       (const char *const *)line->operands.at, print_line, &lines);
    if (status == KPROF_OK && !lines.printed) {
        kp_say("no line matches%s", by_pattern ? ". A pattern starts at the outermost entry: put "
                                                 "*> before it to match at any depth"
                                               : "");
    }
    if (lines.output.temporary[0]) {
        kp_mark_filtered(lines.output.file);
    }
    bool written = kp_output_close(&lines.output, status == KPROF_OK);
    return written ? kp_exit_status(engine, status) : KP_EXIT_FAILURE;
}

/* People try a pattern here before they give it to the server. */
static void warn_of_objection(const char *pattern) {
    const char *objection = kprof_pattern_objection(pattern);
    if (objection) {
        kp_say("warning: %s would not work in --log-context: %s", pattern, objection);
    }
}

int kp_command_filter(kprof *engine, kp_command_line *line) {
    /* From here on, the operands are the logs. */
    kp_strings patterns = line->operands;
    size_t count = patterns.count;
    line->operands = line->rest;
    line->rest = patterns;
    if (line->operands.count == 0 && count > 0) {
        kp_strings_add(&line->operands, patterns.at[--count]);
    }
    if (line->operands.count == 0 || (count == 0 && !kp_option_given(line, KP_OPTION_CRITERION))) {
        return kp_wrong_usage(line, "give a pattern and a log");
    }
    int status = kp_set_up(engine, line, NULL);
    for (size_t i = 0; i < count && status == KP_EXIT_OK; i++) {
        status = kp_exit_status(engine, kprof_narrow(engine, KPROF_BY_CONTEXT, patterns.at[i]));
        if (status == KP_EXIT_OK) {
            warn_of_objection(patterns.at[i]);
        }
    }
    for (size_t i = 0; i < line->count && status == KP_EXIT_OK; i++) {
        if (line->given[i].option == KP_OPTION_CRITERION &&
            line->given[i].code == KPROF_BY_CONTEXT) {
            warn_of_objection(line->given[i].value);
        }
    }
    return status ? status : print_lines(engine, line, count > 0);
}
