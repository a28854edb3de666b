/* `kprof diff`. Each run has an engine of its own, and the later one's scripts see both. */
#include <kprof/saved.h>

#include "cli/commands.h"

enum { BEFORE, AFTER, RUNS };

/* The first --definition is the baseline's, and the last is the later run's. */
static kprof_status set_up_baseline(kprof *baseline, const kp_command_line *line) {
    kprof_status status = kp_apply_settings(baseline, line);
    for (size_t i = 0; i < line->count && status == KPROF_OK; i++) {
        if (line->given[i].option == KP_OPTION_DEFINITION) {
            return kprof_load_definition(baseline, line->given[i].value);
        }
    }
    return status;
}

static int read_run(kprof *engine, const kp_command_line *line, int run) {
    kprof_status status = kp_read_logs(engine, 1, &line->operands.at[run]);
    if (kp_interrupted()) {
        kp_say("interrupted");
        return KP_EXIT_FAILURE;
    }
    return kp_exit_status(engine, status);
}

int kp_command_diff(kprof *baseline, kp_command_line *line) {
    if (line->operands.count != RUNS) {
        return kp_wrong_usage(line, "give two runs, each as one log, folder or saved profile");
    }
    kprof *engine = kp_allocated(kprof_new());
    int status = kp_exit_status(baseline, set_up_baseline(baseline, line));
    status = status ? status : kp_exit_status(engine, kprof_compare_with(engine, baseline));
    status = status ? status : kp_set_up(engine, line, "diff");
    status = status ? status : read_run(baseline, line, BEFORE);
    status = status ? status : read_run(engine, line, AFTER);
    status = status ? status : kp_write_report(engine, line);
    kprof_free(engine);
    return status;
}
