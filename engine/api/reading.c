/* From input to the finished profile. */
#include "api/engine.h"
#include "input/detection.h"
#include "join/pairing.h"
#include "proofs/proofs.h"
#include "readers/context_log.h"
#include "readers/haskell.h"
#include "spans/lines.h"

const kp_format *const kp_formats[] = {&kp_proof_format,
                                       &kp_kcfg_format,
                                       &kp_bug_report_format,
                                       &kp_saved_format,
                                       &kp_eventlog_format,
                                       &kp_prof_text_format,
                                       &kp_prof_json_format,
                                       &kp_heap_format,
                                       &kp_perf_script_format,
                                       &kp_perf_stat_format,
                                       &kp_log_array_format,
                                       &kp_log_format,
                                       NULL};

static kp_proofs *proofs_of(kprof *engine) {
    return engine->proofs = engine->proofs ? engine->proofs : kp_proofs_new(&engine->profile);
}

bool kp_api_narrow_to_proof(kprof *engine, const char *pattern) {
    return proofs_of(engine) && kp_proofs_select(engine->proofs, pattern);
}

static bool begin_source(void *self, const kp_source *source) {
    kprof *engine = self;
    engine->source_path = source->path ? source->path : source->name;
    if (engine->selection) {
        kp_selection_begin(engine->selection, source);
    }
    return engine->error.status == KPROF_OK &&
           kp_tracer_begin(engine->tracer, kp_text_of(source->name), source->stem);
}

static bool take_record(void *self, const kp_record *record) {
    kprof *engine = self;
    if (record->request.size == 0 && record->depth == 1) {
        kp_meaning said = kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text).meaning;
        engine->is_loading =
            said == KP_SAYS_LOADING || (engine->is_loading && said != KP_SAYS_SERVING);
    }
    if (!engine->selection) {
        return kp_tracer_add(engine->tracer, record);
    }
    kp_record marked = *record;
    kp_selection_mark(engine->selection, &marked);
    engine->profile.stretch = engine->selection->stretch;
    return engine->error.status == KPROF_OK && kp_tracer_add(engine->tracer, &marked);
}

static bool end_source(void *self) {
    kprof *engine = self;
    bool ended = kp_tracer_end(engine->tracer);
    engine->source_path = NULL;
    return ended;
}

static bool take_span(void *self, const kprof_span *span) {
    kp_overlay *overlay = kp_overlay_of(&((kprof *)self)->profile);
    return overlay && kp_overlay_add(overlay, span);
}

static bool take_extent(void *self, const kp_reader *reader, int64_t start, int64_t end) {
    kprof *engine = self;
    kp_overlay *overlay = kp_overlay_of(&engine->profile);
    kp_recording read = {.name = kp_text_of(reader->source.name),
                         .source = reader->format->source,
                         .start = start,
                         .end = end};
    read.has_own_log = kp_names_find(&engine->run_names, kp_run_name(read.name)) != KP_ABSENT;
    return overlay && kp_overlay_end_recording(overlay, &read);
}

static bool take_path(void *self, const char *path) {
    kprof *engine = self;
    return !kp_is_named_like_a_log(kp_text_of(path)) ||
           kp_names_intern(&engine->run_names, kp_run_name(kp_text_of(path))) != KP_ABSENT ||
           kp_fail_memory(&engine->error);
}

static bool take_account(void *self, const kp_input_row *account) {
    kprof *engine = self;
    engine->read_other_formats |= !kp_text_equal(account->format, KP_TEXT("json")) &&
                                  !kp_text_equal(account->format, KP_TEXT("text")) &&
                                  !kp_is_left_by_prover(account->format);
    /* A saved profile brings the rows of its own logs. */
    bool saved = kp_text_equal(account->format, KP_TEXT(KP_SAVED_FORMAT_NAME));
    return (saved && account->bytes == 0 && account->partial.size == 0) ||
           kp_profile_add_input(&engine->profile, account);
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
    engine->input.sink = (kp_sink){.self = engine,
                                   .begin = begin_source,
                                   .record = take_record,
                                   .end = end_source,
                                   .span = take_span,
                                   .extent = take_extent,
                                   .account = take_account,
                                   .listed = take_path,
                                   .progress = report_progress};
    engine->input.profile = &engine->profile;
    engine->input.formats = kp_formats;
    if (!proofs_of(engine)) {
        return false;
    }
    kp_proofs_attach(engine->proofs, &engine->input, kp_log_formats);
    engine->tracer = kp_tracer_new(&engine->profile, kp_api_definition_named, engine);
    return engine->tracer || kp_fail_memory(&engine->error);
}

static bool end_feeding(kprof *engine) {
    bool ended = !engine->feeding || kp_feeding_finish(engine->feeding);
    kp_feeding_free(engine->feeding);
    engine->feeding = NULL;
    return ended;
}

static bool begin_feeding(kprof *engine, const char *name) {
    return end_feeding(engine) && (engine->feeding = kp_feeding_new(&engine->input, name));
}

kprof_status kprof_read(kprof *engine, size_t count, const char *const *paths) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__) ||
        !KP_GIVEN_TEXTS(engine, paths, count)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && end_feeding(engine)) {
        kp_input_read(&engine->input, count, paths);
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
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__) || !KP_GIVEN_BYTES(engine, bytes, size)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && (engine->feeding || begin_feeding(engine, "input"))) {
        kp_feeding_add(engine->feeding, (kp_text){bytes, size});
    }
    return kp_api_leave(engine);
}

/* An eventlog without events is only a loss beside other inputs, and alone it is an error. */
static bool has_records(const kp_profile *profile) {
    for (size_t i = 0; i < profile->input_count; i++) {
        if (profile->inputs[i].records > 0 || profile->inputs[i].partial.size == 0) {
            return true;
        }
    }
    return kp_fail(profile->error, KPROF_ERROR_INPUT, "%s", profile->inputs[0].partial.at);
}

static bool has_something_to_profile(kprof *engine) {
    const kp_profile *profile = &engine->profile;
    if (profile->input_count == 0) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT, "no log was read");
    }
    size_t proofs = 0;
    if (engine->error.status != KPROF_OK || !kp_proofs_finish(engine->proofs, &proofs)) {
        return false;
    }
    const kp_input_row *input = &profile->inputs[0];
    if (profile->facts[KP_FACT_REQUESTS] > 0 || engine->read_other_formats || proofs > 0) {
        return has_records(profile);
    }
    if (profile->narrowed.size > 0) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT, "%s: no request is left after %s",
                       input->name.at, profile->narrowed.at);
    }
    if (kp_text_equal(input->format, KP_TEXT(KP_BUG_REPORT_FORMAT_NAME))) {
        return kp_fail_without_records(input, KP_CONTENT_BUG_REPORT, &engine->error);
    }
    if (input->partial.size > 0) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT,
                       "%s: the log ends before its first request: %s.\n"
                       "`kprof record -- COMMAND` keeps every log whole.",
                       input->name.at, input->partial.at);
    }
    if (engine->is_loading) {
        return kp_fail(&engine->error, KPROF_ERROR_INPUT,
                       "%s: the log ends before the server was ready for requests.\n"
                       "It may have refused the definition or an option, and says why on its "
                       "standard error, which pyk shows with --verbose. Or the log's end was lost, "
                       "which `kprof record -- COMMAND` prevents.",
                       input->name.at);
    }
    return kp_fail(&engine->error, KPROF_ERROR_INPUT,
                   "%s: the log has only start-up lines, and no request.\n"
                   "Either the server ran without a filter such as --log-context \"request*\", or "
                   "another one replaced the log: each deletes its log file when it starts. "
                   "`kprof record -- COMMAND` sets the filter and keeps every log.",
                   input->name.at);
}

kprof_status kprof_finish(kprof *engine) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__)) {
        return kp_api_status(engine);
    }
    if (kp_api_start_reading(engine) && end_feeding(engine) && kp_tracer_finish(engine->tracer) &&
        has_something_to_profile(engine) && kp_join_finish(&engine->profile) &&
        kp_profile_finish(&engine->profile) && engine->host) {
        kp_host_call(engine->host, "finish", 0, NULL, NULL);
    }
    engine->stage = KP_STAGE_FINISHED;
    return kp_api_leave(engine);
}
