#include "cli/try/trial.h"

#include <kprof/span.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/record/flags.h"
#include "cli/record/session.h"

/* The proxy's own few lines show each call of Kore, and cost next to nothing. */
static const kp_preset calls_only = {
    "", "--log-context request*,proxy. --log-context request*,proxy,timing", false};

static const struct {
    const char *flag, *parameter, *methods;
} parameters[] = {{KP_ASSUME_DEFINED, "assume-defined", "\"implies\""},
                  {KP_BOOSTER_ONLY, "booster-only", "\"execute\" \"simplify\" \"implies\""}};

void kp_flags_override(kp_strings *flags, const kp_strings *more) {
    kp_strings kept = {0};
    bool replaced = false;
    for (size_t i = 0; i < flags->count; i++) {
        kp_path name;
        kp_path_printf(name, "%.*s", (int)strcspn(flags->at[i], "="), flags->at[i]);
        if (name[0] == '-' || name[0] == '+') { /* else it is the value of the one before */
            replaced = kp_starts(name, "--") && kp_strings_has(more, name);
        }
        if (!replaced) {
            kp_strings_add(&kept, flags->at[i]);
        }
    }
    kp_strings_add_all(&kept, more->count, more->at);
    kp_strings_free(flags);
    *flags = kept;
}

static void build_command(const kp_bench *bench, const kp_trial *trial, const char *log,
                          kp_strings *command) {
    kp_strings words = {0};
    kp_strings_add_all(&words, bench->server.count, bench->server.at);
    kp_flags_override(&words, &trial->flags);
    kp_strings compatible = {0};
    kp_flags_add_compatible(&compatible, &words);
    for (size_t i = 0; i < compatible.count; i++) {
        const char *word = compatible.at[i];
        if (strcmp(word, KP_ASSUME_DEFINED) != 0 && strcmp(word, KP_BOOSTER_ONLY) != 0) {
            kp_strings_add(command, word);
        }
    }
    if (kp_strings_has(command, "+RTS") && !kp_strings_has(command, "-RTS")) {
        kp_strings_add(command, "-RTS");
    }
    kp_strings_add(command, trial->definition ? trial->definition : bench->definition);
    kp_flags_add(command, &calls_only, log);
    kp_strings_free(&compatible);
    kp_strings_free(&words);
}

/* Adds the request with one of its parameters set to true, if it has parameters. */
static void add_with_parameter(kp_strings *forms, const char *request, const char *name) {
    size_t size = 0;
    size_t old_size = 0;
    const char *all = kprof_json_member(request, strlen(request), "params", &size);
    const char *old = all ? kprof_json_member(all, size, name, &old_size) : NULL;
    if (old) {
        kp_strings_printf(forms, "%.*strue%s", (int)(old - request), request, old + old_size);
    } else if (all && *all == '{') {
        bool is_empty = strspn(all + 1, " \t\r\n") + 2 == size;
        kp_strings_printf(forms, "%.*s{\"%s\":true%s%s", (int)(all - request), request, name,
                          is_empty ? "" : ",", all + 1);
    }
}

/* The last of `forms` is then the request to send. */
static void adapt(const kp_trial *trial, const char *request, kp_strings *forms) {
    size_t size = 0;
    const char *method = kprof_json_member(request, strlen(request), "method", &size);
    kp_strings_add(forms, request);
    for (size_t i = 0; i < KP_LENGTH(parameters); i++) {
        const char *methods = parameters[i].methods;
        if (kp_strings_has(&trial->flags, parameters[i].flag) &&
            memmem(methods, strlen(methods), method, size)) {
            add_with_parameter(forms, forms->at[forms->count - 1], parameters[i].parameter);
        }
    }
}

static bool ask(kp_session *session, const kp_trial *trial, const char *name, const char *request,
                kp_measurement *replay, kprof_answer_digest *digest) {
    kp_strings forms = {0};
    size_t size = 0;
    adapt(trial, request, &forms);
    double began = kp_now();
    char *answer = kp_session_ask(session, name, forms.at[forms.count - 1], &size);
    replay->seconds += kp_now() - began;
    kp_strings_free(&forms);
    if (!answer) {
        return false;
    }
    *digest = kprof_digest_answer(answer, size);
    replay->errors += kprof_json_member(answer, size, "error", &size) != NULL;
    free(answer);
    return true;
}

static bool send_requests(kp_bench *bench, const kp_trial *trial, const char *log,
                          kp_measurement *replay, kprof_answer_digest *answers) {
    kp_strings command = {0};
    kp_session session;
    build_command(bench, trial, log, &command);
    bool going = kp_session_open(&session, &command);
    for (size_t i = 0; going && i < kprof_bug_report_count(bench->report); i++) {
        const char *name = NULL;
        const char *request = kprof_bug_report_request(bench->report, i, &name);
        if (request && kp_is_whole_request(request)) {
            going = ask(&session, trial, name, request, replay, &answers[i]);
        } else {
            kp_say("%s is not a whole JSON-RPC request, so the proof cannot be replayed",
                   request ? name : "a member");
            going = false;
        }
    }
    kp_session_close(&session);
    kp_strings_free(&command);
    return going;
}

static bool has(const kprof_span *span, const char *field, const char *value) {
    const char *text = kprof_span_text(span, field);
    return text && strcmp(text, value) == 0;
}

static kp_call_kind kind_of(const kprof_span *call) {
    double internal = 0;
    if (kprof_span_number(call, "internal", &internal) && internal != 0) {
        return kprof_span_text(call, "cause") ? KP_CALL_PASS_BEFORE : KP_CALL_PASS_AFTER;
    }
    return has(call, "cause", "stuck") || has(call, "cause", "branching") ? KP_CALL_SECOND_OPINION
           : has(call, "method", "execute")                               ? KP_CALL_STEP
           : has(call, "method", "simplify")                              ? KP_CALL_SIMPLIFY
           : has(call, "method", "implies")                               ? KP_CALL_IMPLIES
                                                                          : KP_CALL_OTHER;
}

static bool count_call(void *replay, const kprof_span *call) {
    double counted = 1;
    kprof_span_number(call, "counted", &counted);
    ((kp_measurement *)replay)->calls[kind_of(call)] += counted != 0 && has(call, "engine", "kore");
    return true;
}

static bool count_calls(const char *log, kp_measurement *replay) {
    kprof *engine = kp_allocated(kprof_new());
    kprof_status status = kprof_on_span(engine, "call", count_call, replay);
    status = status ? status : kprof_read(engine, 1, &log);
    status = status ? status : kprof_finish(engine);
    bool counted = kp_exit_status(engine, status) == KP_EXIT_OK;
    kprof_free(engine);
    return counted;
}

static void compare(const kp_bench *bench, kp_trial *trial, const kprof_answer_digest *answers) {
    for (size_t i = 0; i < kprof_bug_report_count(bench->report); i++) {
        if (answers[i].outcome != bench->answers[i].outcome) {
            trial->differences[i] = KP_OTHER_OUTCOME;
        } else if (answers[i].state != bench->answers[i].state && !trial->differences[i]) {
            trial->differences[i] = KP_OTHER_STATE;
        }
    }
}

void kp_trial_replay(kp_bench *bench, kp_trial *trial) {
    size_t requests = kprof_bug_report_count(bench->report);
    kprof_answer_digest *answers = kp_allocated(calloc(requests, sizeof *answers));
    kp_measurement replay = {0};
    kp_path log;
    kp_path_printf(log, "%s/%s.jsonl", bench->work, bench->answers ? "later" : "first");
    remove(log);
    if (!trial->differences) {
        trial->differences = kp_allocated(calloc(requests, sizeof *trial->differences));
    }
    if (!send_requests(bench, trial, log, &replay, answers) || !count_calls(log, &replay)) {
        trial->failed = !kp_signals_caught();
        free(answers);
        return;
    }
    if (trial->count == 0 || replay.seconds < trial->least_seconds) {
        trial->least_seconds = replay.seconds;
    }
    if (replay.seconds > trial->most_seconds) {
        trial->most_seconds = replay.seconds;
    }
    trial->replays[trial->count++] = replay;
    if (bench->answers) {
        compare(bench, trial, answers);
        free(answers);
    } else {
        bench->answers = answers;
        kp_path_printf(bench->first_log, "%s", log);
    }
}

size_t kp_kore_calls(const kp_measurement *replay) {
    size_t sum = 0;
    for (size_t i = 0; i < KP_CALL_KINDS_COUNT; i++) {
        sum += replay->calls[i];
    }
    return sum;
}
