/* `kprof [options] LOG... [-- script options]` */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"

enum { USUAL_COLUMNS = 80, MOST_COLUMNS = 1000 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static unsigned columns_of(bool on_terminal) {
    struct winsize window = {0};
    if (on_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
        return window.ws_col;
    }
    long columns = strtol(variable("COLUMNS"), NULL, 10);
    return columns > 0 && columns <= MOST_COLUMNS ? (unsigned)columns : USUAL_COLUMNS;
}

kprof_status kp_render_report(kprof *engine, const kp_command_line *line, const char **text,
                              size_t *size) {
    bool on_terminal = kp_output_is_terminal(line);
    bool colour = on_terminal && !variable("NO_COLOR")[0] && strcmp(variable("TERM"), "dumb") != 0;
    kprof_format format;
    kp_output_format(line, &format);
    kprof_status status = kprof_set_terminal(engine, columns_of(on_terminal), colour);
    return status ? status : kprof_render(engine, format, text, size);
}

int kp_write_report(kprof *engine, const kp_command_line *line) {
    const char *text = NULL;
    size_t size = 0;
    kprof_status status = kp_render_report(engine, line, &text, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    int written = kp_output_whole(kp_option_value(line, KP_OPTION_OUTPUT), text, size);
    const char *failure = kprof_failure(engine);
    for (const char *rest = failure; rest && *rest; rest += size + (rest[size] == '\n')) {
        size = strcspn(rest, "\n");
        kp_say("%.*s", (int)size, rest);
    }
    return failure ? KP_EXIT_FAILURE : written;
}

int kp_profile_logs(kprof *engine, const kp_command_line *line) {
    bool follow = kp_option_given(line, KP_OPTION_FOLLOW);
    kprof_status status = follow ? kp_follow(engine, line)
                                 : kp_read_logs(engine, line->operands.count, line->operands.at);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    const char *save = kp_option_value(line, KP_OPTION_SAVE);
    bool saved = !save || kp_save_profile(engine, save) == KP_EXIT_OK;
    bool cut_short = kp_interrupted() && !follow;
    if (cut_short) {
        kp_say("interrupted; the report covers what was read");
    }
    int written = kp_write_report(engine, line);
    return saved && !cut_short ? written : KP_EXIT_FAILURE;
}

static int print_script(const kp_command_line *line, const char *name) {
    const char *source = kprof_report_source(name);
    if (!source) {
        kp_say("no shipped report is called '%s'; see 'kprof --list'", name);
        return KP_EXIT_USAGE;
    }
    int status = kp_check_outputs(line);
    return status ? status : kp_output_text(kp_option_value(line, KP_OPTION_OUTPUT), source);
}

static int describe(kprof *engine, kprof_status (*ask)(kprof *, const char **)) {
    const char *text = NULL;
    kprof_status status = ask(engine, &text);
    return status == KPROF_OK ? kp_output_text(NULL, text) : kp_exit_status(engine, status);
}

int kp_command_report(kprof *engine, kp_command_line *line) {
    if (kp_option_given(line, KP_OPTION_VERSION)) {
        printf("kprof %s\n", kprof_version());
        return KP_EXIT_OK;
    }
    if (kp_option_given(line, KP_OPTION_PRINT_SCRIPT)) {
        return print_script(line, kp_option_value(line, KP_OPTION_PRINT_SCRIPT));
    }
    if (kp_option_given(line, KP_OPTION_LIST)) {
        return describe(engine, kprof_list_reports);
    }
    bool help = kp_option_given(line, KP_OPTION_HELP) || kp_strings_has(&line->rest, "--help");
    if (line->operands.count == 0 && !help) {
        return kp_wrong_usage(line, "no log given");
    }
    int status = kp_set_up(engine, line, "profile");
    if (status != KP_EXIT_OK) {
        return status;
    }
    return help ? describe(engine, kprof_script_help) : kp_profile_logs(engine, line);
}
