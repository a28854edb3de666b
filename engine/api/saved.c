#include "api/saved.h"

#include <kprof/saved.h>

#include "api/engine.h"

static const char gatherer[] = "local kprof = require 'kprof'\n"
                               "local report = kprof.report { name = 'save' }\n"
                               "kprof.use 'profile'\n"
                               "require('kprof.diff.snapshot').gather(report)\n"
                               "return report\n";

kprof_status kprof_prepare_save(kprof *engine) {
    kprof_status status = kprof_load_script_text(engine, "save", gatherer, sizeof gatherer - 1);
    engine->saved.to_be_saved |= status == KPROF_OK;
    return status;
}

kprof_status kprof_save(kprof *engine, const char **text, size_t *size) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__)) {
        return kp_api_status(engine);
    }
    kp_buffer_truncate(&engine->text, 0);
    if (engine->stage != KP_STAGE_FINISHED || !engine->saved.to_be_saved) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "kprof_save must come after kprof_prepare_save and kprof_finish");
    } else if (!kp_saved_write(&engine->tallies, &engine->saved, &engine->text)) {
        kp_buffer_free(&engine->text);
        kp_fail_memory(&engine->error);
    }
    *text = kp_buffer_text(&engine->text).at;
    if (size) {
        *size = engine->text.size;
    }
    return kp_api_status(engine);
}

static bool recognises(kp_text head) {
    return kp_text_starts(head, KP_TEXT("{")) &&
           kp_text_starts(kp_text_trim(kp_text_from(head, 1)), KP_TEXT("\"" KP_SAVED_MARK "\""));
}

static bool refuse(kprof *engine, const kp_source *source, const char *who, const char *name) {
    return kp_fail(&engine->error, KPROF_ERROR_INPUT,
                   "%s is a saved profile, which has only tallies, but %s%s needs single spans or "
                   "lines: give the log itself",
                   source->name, who, name);
}

static bool tallies_suffice(kprof *engine, const kp_source *source) {
    if (engine->gate.self) {
        return refuse(engine, source, "narrowing", "");
    }
    if (engine->spans_wanted) {
        return refuse(engine, source, engine->exporter ? "an export" : "a span callback", "");
    }
    kp_buffer script = {0};
    bool suffice =
        !engine->host || (kp_host_call(engine->host, "needs_spans", 0, NULL, &script) &&
                          (script.size == 0 || refuse(engine, source, "the script ", script.at)));
    kp_buffer_free(&script);
    return suffice;
}

static void *open_reader(void *host, const kp_source *source) {
    kprof *engine = host;
    engine->saved.definition_given = engine->definition_given;
    return tallies_suffice(engine, source)
               ? kp_saved_reader_new(&engine->tallies, &engine->saved, source->name)
               : NULL;
}

static bool feed(void *reader, kp_text bytes) {
    return kp_saved_reader_feed(reader, bytes);
}

static bool finish(void *reader, kp_input_summary *summary) {
    summary->files = 1;
    summary->bytes = 0; /* the rows of its logs stand for it */
    return kp_saved_reader_finish(reader);
}

static void close_reader(void *reader) {
    kp_saved_reader_free(reader);
}

const kp_format kp_saved_format = {KP_SAVED_FORMAT_NAME, recognises, open_reader, feed, finish,
                                   close_reader,         false};
