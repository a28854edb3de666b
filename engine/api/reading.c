/* From input to the finished profile. */
#include "api/engine.h"
#include "api/formats.h"
#include "spans/join.h"

static bool begin_source(void *self, const kp_source *source) {
    kprof *engine = self;
    engine->source_path = source->path ? source->path : source->name;
    if (engine->gate.begin) {
        engine->gate.begin(engine->gate.self, source);
    }
    return engine->error.status == KPROF_OK &&
           kp_tracer_begin(engine->tracer, kp_text_of(source->name), source->stem);
}

static bool take_record(void *self, const kp_record *record) {
    kprof *engine = self;
    if (!engine->gate.pass) {
        return kp_tracer_add(engine->tracer, record);
    }
    kp_record changed = *record;
    return engine->gate.pass(engine->gate.self, &changed) ? kp_tracer_add(engine->tracer, &changed)
                                                          : engine->error.status == KPROF_OK;
}

static bool end_source(void *self) {
    kprof *engine = self;
    bool ended = kp_tracer_end(engine->tracer);
    engine->source_path = NULL;
    return ended;
}

static bool take_summary(void *self, const kp_input_summary *summary) {
    kprof *engine = self;
    kp_input_row row = {.name = kp_text_of(summary->name),
                        .format = kp_text_of(summary->format),
                        .partial = kp_text_of(summary->partial),
                        .files = summary->files,
                        .lines = summary->lines,
                        .bytes = summary->bytes,
                        .records = summary->records,
                        .skipped_lines = summary->skipped_lines};
    _Static_assert((int)KP_SKIPPED_SHOWN <= KP_SKIPPED_LINES_KEPT, "the summary has them all");
    for (size_t i = 0; i < KP_SKIPPED_SHOWN; i++) {
        row.skipped[i] = kp_text_of(summary->skipped[i]);
    }
    engine->read_other_formats |=
        !kp_text_equal(row.format, KP_TEXT("json")) && !kp_text_equal(row.format, KP_TEXT("text"));
    /* A saved profile brings the rows of its own logs. */
    bool saved = kp_text_equal(row.format, KP_TEXT(KP_SAVED_FORMAT_NAME));
    return (saved && row.bytes == 0 && row.partial.size == 0) ||
           kp_profile_add_input(&engine->profile, &row);
}

static bool report_progress(void *self, uint64_t done, uint64_t total) {
    const kprof *engine = self;
    return !engine->progress || engine->progress(engine->progress_user, done, total);
}

bool kp_api_start_reading(kprof *engine) {
    if (engine->stage != KP_STAGE_SET_UP) {
        return true;
    }
    engine->stage = KP_STAGE_READING;
    engine->spans_wanted = (engine->profile.starts | engine->profile.ends) != 0;
    if ((engine->host && !kp_host_call(engine->host, "start", 0, NULL, NULL)) ||
        !kp_tallies_listen(&engine->tallies) || (engine->host && !kp_host_listen(engine->host))) {
        return false;
    }
    kp_input_settings settings = {
        .sink = {engine, begin_source, take_record, end_source, take_summary},
        .names = &engine->profile.names,
        .error = &engine->error,
        .formats = kp_formats(),
        .host = &engine->profile,
        .strict = engine->profile.strict,
        .progress = report_progress,
        .progress_user = engine};
    engine->tracer = kp_tracer_new(&engine->profile, kp_api_definition_named, engine);
    engine->input = kp_input_new(&settings);
    return (engine->tracer && engine->input) || kp_fail_memory(&engine->error);
}

static bool end_feeding(kprof *engine) {
    bool feeding = engine->feeding;
    engine->feeding = false;
    return !feeding || kp_input_end(engine->input);
}

static bool begin_feeding(kprof *engine, const char *name) {
    return engine->feeding = end_feeding(engine) && kp_input_begin(engine->input, name);
}

kprof_status kprof_read(kprof *engine, size_t count, const char *const *paths) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && end_feeding(engine)) {
        kp_input_read(engine->input, count, paths);
    }
    return kp_api_leave(engine);
}

kprof_status kprof_begin_input(kprof *engine, const char *name) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine)) {
        begin_feeding(engine, name ? name : "input");
    }
    return kp_api_leave(engine);
}

kprof_status kprof_feed(kprof *engine, const void *bytes, size_t size) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && (engine->feeding || begin_feeding(engine, "input"))) {
        kp_input_feed(engine->input, (kp_text){bytes, size});
    }
    return kp_api_leave(engine);
}

static bool has_something_to_profile(kprof *engine) {
    const kp_profile *profile = &engine->profile;
    if (profile->input_count == 0) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT, "no log was read");
    }
    const kp_input_row *input = &profile->inputs[0];
    if (profile->facts[KP_FACT_REQUESTS] > 0 || engine->read_other_formats) {
        return true;
    }
    if (profile->narrowed.size > 0) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT, "%s: no request is left after %s",
                       input->name.at, profile->narrowed.at);
    }
    return kp_fail(&engine->error, KPROF_ERROR_INPUT,
                   "%s: the log has only start-up lines, and no request%s%s.\n"
                   "Either the server ran without a filter such as --log-context 'request*', or "
                   "another one replaced the log: each deletes its log file when it starts. "
                   "`kprof record -- COMMAND` sets the filter and keeps every log.",
                   input->name.at, input->partial.size > 0 ? ": " : "", input->partial.at);
}

kprof_status kprof_finish(kprof *engine) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && end_feeding(engine) && has_something_to_profile(engine) &&
        kp_join_finish(&engine->profile) && kp_profile_finish(&engine->profile) && engine->host) {
        kp_host_call(engine->host, "finish", 0, NULL, NULL);
    }
    engine->stage = KP_STAGE_FINISHED;
    return kp_api_leave(engine);
}
