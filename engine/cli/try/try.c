/* `kprof try`. A first replay as recorded shows which flags can matter. Then the trials take turns,
 * so that a busy spell of the machine does not fall on one of them alone. Those that kept the
 * answers and helped are tried together; if that changes an answer, the least helpful is dropped
 * and the rest are tried again. The shipped report `try` gets the measurements as its options, and
 * writes them up. */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/process.h"
#include "cli/record/recording.h"
#include "cli/try/trial.h"

enum { USUAL_REPEATS = 3 };

typedef struct plan {
    kp_bench bench;
    size_t repeats;
    bool users_own;   /* the trials, which may then save time without saving calls */
    kp_trial *trials; /* the first is the run as recorded */
    size_t count;
    kp_strings paths;   /* of the user's definitions */
    kp_strings results; /* the report's options */
} plan;

static const struct {
    const char *flags;
    unsigned saves;      /* a set of kinds of call */
    const char *without; /* why it cannot matter if Kore had no such call */
} promising[] = {
    {"--no-post-exec-simplify", 1 << KP_CALL_PASS_AFTER, "Kore simplified no result of an execute"},
    {"--no-fallback-simplify", 1 << KP_CALL_PASS_BEFORE,
     "Kore simplified no state before a fallback"},
    {"--fallback-on Aborted", 1 << KP_CALL_SECOND_OPINION,
     "no fallback was for a stuck or branching state"},
    {KP_ASSUME_DEFINED, 1 << KP_CALL_IMPLIES, "Kore got no implies request"},
    {KP_BOOSTER_ONLY, ~(1U << KP_CALL_OTHER | 1U << KP_CALL_IMPLIES),
     "Kore neither simplified nor made a step"},
};

static kp_trial *add_trial(plan *self, const char *flags) {
    self->trials = kp_allocated(realloc(self->trials, (self->count + 1) * sizeof *self->trials));
    kp_trial *trial = &self->trials[self->count++];
    *trial = (kp_trial){0};
    kp_strings_split(&trial->flags, flags);
    return trial;
}

/* For the caller to free. */
static char *name_of(const kp_trial *trial) {
    kp_strings words = {0};
    kp_strings_add_all(&words, trial->flags.count, trial->flags.at);
    if (trial->definition) {
        kp_strings_printf(&words, "--definition %s", trial->definition);
    }
    if (words.count == 0) {
        kp_strings_add(&words, "as recorded");
    }
    return kp_strings_join(&words, " ");
}

static bool add_users_trials(plan *self, const kp_command_line *line) {
    for (const kp_given *given = line->given; given < line->given + line->count; given++) {
        struct stat status;
        if (given->option == KP_OPTION_WITH) {
            add_trial(self, given->value);
        } else if (given->option == KP_OPTION_EDITED) {
            bool is_folder = stat(given->value, &status) == 0 && S_ISDIR(status.st_mode);
            kp_strings_printf(&self->paths, "%s%s%s", given->value[0] == '-' ? "./" : "",
                              given->value, is_folder ? "/definition.kore" : "");
            const char *path = self->paths.at[self->paths.count - 1];
            add_trial(self, NULL)->definition = path;
            if (stat(path, &status) != 0) {
                return kp_cannot("read", path);
            }
        }
    }
    return true;
}

static void add_promising_trials(plan *self) {
    unsigned called = 0;
    for (unsigned kind = 0; kind < KP_CALL_KINDS_COUNT; kind++) {
        called |= self->trials[0].replays[0].calls[kind] > 0 ? 1U << kind : 0;
    }
    for (size_t i = 0; i < KP_LENGTH(promising); i++) {
        if (called & promising[i].saves) {
            add_trial(self, promising[i].flags);
        } else {
            kp_strings_printf(&self->results, "--skipped=%s: %s", promising[i].flags,
                              promising[i].without);
        }
    }
}

/* Brings the trial up to `count` replays. */
static void replay(plan *self, kp_trial *trial, size_t count) {
    while (trial->count < count && !trial->failed && !kp_signals_caught()) {
        char *name = name_of(trial);
        kp_say("replay %zu: %s", trial->count + 1, name);
        free(name);
        kp_trial_replay(&self->bench, trial);
    }
}

/* An answer that differs between replays as recorded is blamed on no trial. */
static kp_difference difference_of(const plan *self, const kp_trial *trial, size_t request) {
    bool is_unstable = trial != self->trials && self->trials[0].differences[request] != KP_SAME;
    return trial->count == 0 || is_unstable ? KP_SAME : trial->differences[request];
}

static bool kept_answers(const plan *self, const kp_trial *trial) {
    bool kept = trial->count > 0 && !trial->failed;
    for (size_t i = 0; kept && i < kprof_bug_report_count(self->bench.report); i++) {
        kept = difference_of(self, trial, i) == KP_SAME;
    }
    return kept;
}

static bool helped(const plan *self, const kp_trial *trial) {
    const kp_trial *plain = self->trials;
    return kept_answers(self, trial) &&
           (kp_kore_calls(trial->replays) < kp_kore_calls(plain->replays) ||
            (self->users_own && trial->most_seconds < plain->least_seconds));
}

static void combine(plan *self) {
    size_t *members = kp_allocated(calloc(self->count + 1, sizeof *members)); /* fastest first */
    size_t count = 0;
    for (size_t i = 1; i < self->count; i++) {
        if (helped(self, &self->trials[i])) {
            size_t at = count++;
            for (; at > 0 &&
                   self->trials[members[at - 1]].least_seconds > self->trials[i].least_seconds;
                 at--) {
                members[at] = members[at - 1];
            }
            members[at] = i;
        }
    }
    for (bool kept = false; count > 1 && !kept && !kp_signals_caught(); count--) {
        kp_trial *together = add_trial(self, NULL);
        for (size_t i = count; i-- > 0;) { /* so the fastest has the last word */
            const kp_trial *member = &self->trials[members[i]];
            kp_flags_override(&together->flags, &member->flags);
            together->definition = member->definition ? member->definition : together->definition;
        }
        replay(self, together, self->repeats);
        kept = kept_answers(self, together);
    }
    free(members);
}

static void measure(plan *self) {
    replay(self, self->trials, 1);
    if (self->trials[0].count == 0) {
        return;
    }
    self->users_own = self->count > 1;
    if (self->users_own) {
        kp_strings_add(&self->results, "--users-own");
    } else {
        add_promising_trials(self);
    }
    for (size_t round = 1; round <= self->repeats; round++) {
        for (size_t i = 0; i < self->count; i++) {
            replay(self, &self->trials[i], round);
        }
    }
    replay(self, self->trials, 2); /* it takes two to tell an unstable answer */
    combine(self);
}

static void add_results(plan *self, size_t number) {
    const kp_trial *trial = &self->trials[number - 1];
    char *name = name_of(trial);
    kp_strings_printf(&self->results, "--trial=%s %s", trial->failed ? "failed" : "ran", name);
    free(name);
    for (const kp_measurement *run = trial->replays; run < trial->replays + trial->count; run++) {
        kp_strings_printf(&self->results, "--replay=%zu %.6f %zu %zu", number, run->seconds,
                          kp_kore_calls(run), run->errors);
    }
    for (size_t i = 0; i < kprof_bug_report_count(self->bench.report); i++) {
        kp_difference difference = difference_of(self, trial, i);
        const char *request = NULL;
        if (difference != KP_SAME && kprof_bug_report_request(self->bench.report, i, &request)) {
            kp_strings_printf(&self->results, "--difference=%zu %s %s", number,
                              difference == KP_OTHER_STATE ? "state" : "outcome", request);
        }
    }
}

static int write_results(kprof *engine, kp_command_line *line, plan *self) {
    kp_strings_printf(&self->results, "--requests=%zu", kprof_bug_report_count(self->bench.report));
    for (size_t number = 1; number <= self->count; number++) {
        add_results(self, number);
    }
    kp_strings_add_all(&line->rest, self->results.count, self->results.at);
    int status = kp_set_up(engine, line, "try");
    if (status == KP_EXIT_OK) {
        status = kp_exit_status(engine, kp_read_logs(engine, 1, (char *[]){self->bench.first_log}));
    }
    return status ? status : kp_write_report(engine, line);
}

/* KORE_RPC_OPTS joins the command, so that a trial can replace a flag of it. */
static bool open_bench(kp_bench *bench, const char *tarball, const kp_strings *server) {
    kp_path_printf(bench->definition, "%s/definition.kore", bench->work);
    bench->report = kp_replay_open(tarball, bench->definition, bench->work);
    if (!bench->report) {
        return false;
    }
    kp_replay_server_program(bench->report, server, false, &bench->server);
    kp_strings_split(&bench->server, getenv("KORE_RPC_OPTS"));
    unsetenv("KORE_RPC_OPTS");
    return kp_replay_server_arguments(bench->report, bench->definition, bench->work,
                                      &bench->server);
}

static void free_plan(plan *self) {
    for (size_t i = 0; i < self->count; i++) {
        kp_strings_free(&self->trials[i].flags);
        free(self->trials[i].differences);
    }
    free(self->trials);
    free(self->bench.answers);
    kprof_bug_report_free(self->bench.report);
    kp_strings_free(&self->bench.server);
    kp_strings_free(&self->paths);
    kp_strings_free(&self->results);
}

static int try(kprof *engine, kp_command_line *line, plan *self, const kp_strings *server) {
    add_trial(self, NULL);
    if (!add_users_trials(self, line) || !kp_temporary_folder_make(self->bench.work)) {
        return KP_EXIT_FAILURE;
    }
    kp_signals_catch();
    if (open_bench(&self->bench, line->operands.at[0], server)) {
        measure(self);
    }
    int signal = kp_signals_caught();
    kp_signals_restore();
    int status = self->trials[0].count > 0 ? write_results(engine, line, self) : KP_EXIT_FAILURE;
    kp_folder_remove(self->bench.work);
    return signal                   ? KP_STATUS_SIGNALLED + signal
           : self->trials[0].failed ? KP_EXIT_FAILURE
                                    : status;
}

int kp_command_try(kprof *engine, kp_command_line *line) {
    const kp_given *repeats = kp_option_given(line, KP_OPTION_REPEAT);
    if (line->operands.count != 1) {
        return kp_wrong_usage(line, "give one tarball, as --bug-report wrote it");
    }
    if (repeats && (repeats->number < 1 || repeats->number > KP_MOST_REPEATS)) {
        return kp_wrong_usage(line, "--repeat is from 1 to %d", KP_MOST_REPEATS);
    }
    plan self = {.repeats = repeats ? (size_t)repeats->number : USUAL_REPEATS};
    kp_strings server = line->rest; /* and so not the scripts' options */
    line->rest = (kp_strings){0};
    kprof *rehearsal = kp_allocated(kprof_new()); /* a mistake shows before the long replays */
    int status = kp_set_up(rehearsal, line, "try");
    kprof_free(rehearsal);
    status = status ? status : try(engine, line, &self, &server);
    free_plan(&self);
    kp_strings_free(&server);
    return status;
}
