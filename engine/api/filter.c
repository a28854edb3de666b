/* Narrowing, and reading the selected lines. */
#include <kprof/filter.h>

#include <stdlib.h>

#include "api/engine.h"
#include "readers/context_log.h"

/* NULL on failure. */
static kp_selection *selection_of(kprof *engine) {
    if (!engine->selection && (engine->selection = malloc(sizeof *engine->selection))) {
        *engine->selection =
            (kp_selection){.lexicon = &engine->profile.lexicon, .error = &engine->error};
    }
    if (!engine->selection) {
        kp_fail_memory(&engine->error);
    }
    return engine->selection;
}

static bool set_moment(kp_selection *selection, kp_moment *moment, const char *value) {
    kp_moment earlier = *moment;
    if (!kp_moment_parse(value, moment, selection->error)) {
        return false;
    }
    if (selection->from.kind == selection->to.kind &&
        selection->from.nanoseconds > selection->to.nanoseconds) {
        *moment = earlier;
        return kp_fail(selection->error, KPROF_ERROR_USAGE, "--from lies after --to");
    }
    return true;
}

static bool add_criterion(kprof *engine, kprof_criterion criterion, const char *value) {
    kp_selection *selection = engine->selection;
    switch (criterion) {
    case KPROF_BY_CONTEXT: return kp_selection_add_pattern(selection, value);
    case KPROF_BY_REQUEST: return kp_selection_add_request(selection, value);
    case KPROF_FROM: return set_moment(selection, &selection->from, value);
    case KPROF_TO: return set_moment(selection, &selection->to, value);
    case KPROF_BY_PROOF: return kp_api_narrow_to_proof(engine, value);
    }
    kp_fail(selection->error, KPROF_ERROR_USAGE, "no criterion has the number %d", (int)criterion);
    return false;
}

bool kp_api_note_narrowing(kprof *engine, const char *option, const char *value) {
    kp_buffer *narrowed = &engine->profile.narrowed;
    kp_buffer_printf(narrowed, "%s%s %s", narrowed->size > 0 ? " " : "", option, value);
    return !narrowed->failed || kp_fail_memory(&engine->error);
}

kprof_status kprof_narrow(kprof *engine, kprof_criterion criterion, const char *value) {
    static const char *const options[] = {"--context", "--request", "--from", "--to", "--proof"};
    kp_selection *selection =
        kp_api_enter(engine, KP_STAGE_SET_UP, __func__) && KP_GIVEN(engine, value)
            ? selection_of(engine)
            : NULL;
    if (selection && add_criterion(engine, criterion, value)) {
        engine->input.from = selection->from;
        engine->input.to = selection->to;
        kp_api_note_narrowing(engine, options[criterion], value);
    }
    return kp_api_status(engine);
}

const char *kprof_pattern_objection(const char *pattern) {
    kp_error error = {0};
    kp_pattern *parsed = pattern ? kp_pattern_new(pattern, &error) : NULL;
    const char *objection = parsed ? parsed->objection : NULL;
    kp_pattern_free(parsed);
    return objection;
}

typedef struct printer {
    kp_selection *selection;
    kprof_line_callback callback;
    void *user;
    bool stopped;
} printer;

static bool begin_source(void *self, const kp_source *source) {
    kp_selection_begin(((printer *)self)->selection, source);
    return true;
}

static bool print_record(void *self, const kp_record *record) {
    printer *lines = self;
    if (kp_selection_has(lines->selection, record) && !lines->stopped) {
        lines->stopped = !lines->callback(lines->user, record->raw.at, record->raw.size);
    }
    return lines->selection->error->status == KPROF_OK;
}

static bool end_source(void *self) {
    (void)self;
    return true;
}

static bool check_whole(void *self, const kp_input_row *account) {
    const printer *lines = self;
    return account->partial.size == 0 || lines->stopped ||
           kp_fail(lines->selection->error, KPROF_ERROR_INPUT, "%s was not read to its end: %s",
                   account->name.at, account->partial.at);
}

static bool goes_on(void *self, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return !((const printer *)self)->stopped;
}

kprof_status kprof_filter(kprof *engine, size_t count, const char *const *paths,
                          kprof_line_callback callback, void *user) {
    printer lines = {.callback = callback, .user = user};
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__) || !KP_GIVEN_TEXTS(engine, paths, count) ||
        !KP_GIVEN(engine, callback) || !(lines.selection = selection_of(engine))) {
        return kp_api_status(engine);
    }
    kp_sink sink = {.self = &lines,
                    .begin = begin_source,
                    .record = print_record,
                    .end = end_source,
                    .account = check_whole,
                    .progress = goes_on};
    kp_input_settings settings = {
        .sink = sink, .profile = &engine->profile, .formats = kp_log_formats};
    kp_input_read(&settings, count, paths);
    return kp_api_status(engine);
}
