#include <errno.h>
#include <kprof/saved.h>

#include "api/engine.h"
#include "base/compress.h"

static const char gatherer[] = "local kprof = require 'kprof'\n"
                               "local report = kprof.report { name = 'save' }\n"
                               "kprof.use 'profile'\n"
                               "kprof.use 'diff'\n"
                               "return report\n";

kprof_status kprof_prepare_save(kprof *engine) {
    if (kp_api_enter(engine, KP_STAGE_SET_UP, __func__) && engine->only_format) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "%s cannot follow kprof_set_only_format",
                __func__);
    }
    kprof_status status = kp_api_status(engine);
    if (status == KPROF_OK) {
        status = kprof_load_script_text(engine, "save", gatherer, sizeof gatherer - 1);
    }
    if (status != KPROF_OK) {
        return status;
    }
    engine->saved.to_be_saved |=
        kp_api_enter(engine, KP_STAGE_SET_UP, __func__) && kp_tallies_keep_base(&engine->tallies);
    return kp_api_leave(engine);
}

static bool can_save(kprof *engine, const char *function) {
    return (engine->stage == KP_STAGE_FINISHED && engine->saved.to_be_saved) ||
           kp_fail(&engine->error, KPROF_ERROR_USAGE,
                   "%s must come after kprof_prepare_save and kprof_finish", function);
}

static bool add_to_text(void *self, kp_text lines) {
    kp_buffer *text = self;
    kp_buffer_add(text, lines);
    return !text->failed;
}

kprof_status kprof_save(kprof *engine, const char **text, size_t *size) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, text)) {
        return kp_api_status(engine);
    }
    kp_buffer_truncate(&engine->text, 0);
    if (can_save(engine, __func__) &&
        !kp_saved_write(&engine->tallies, &engine->saved, add_to_text, &engine->text)) {
        kp_buffer_free(&engine->text);
        kp_fail_memory(&engine->error);
    }
    *text = kp_buffer_text(&engine->text).at;
    if (size) {
        *size = engine->text.size;
    }
    return kp_api_status(engine);
}

static bool write_plain(void *self, kp_text lines) {
    return fwrite(lines.at, 1, lines.size, self) == lines.size;
}

static bool add_to_compressor(void *self, kp_text lines) {
    return kp_compressor_add(self, lines);
}

static bool write_compressed(const kprof *engine, FILE *to) {
    enum { MANY_ROWS = 25000 }; /* past this, the smaller file is not worth seconds of waiting */
    size_t rows = 0;
    for (size_t i = 0; i < engine->tallies.list.count; i++) {
        rows += engine->tallies.list.all[i]->count;
    }
    kp_compressor compressor =
        kp_compressor_begin(rows > MANY_ROWS ? KPROF_ZSTD : KPROF_ZSTD_SMALL, to);
    bool written = kp_saved_write(&engine->tallies, &engine->saved, add_to_compressor, &compressor);
    return kp_compressor_end(&compressor) && written;
}

kprof_status kprof_save_to(kprof *engine, FILE *to, bool compressed) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, to) ||
        !can_save(engine, __func__)) {
        return kp_api_status(engine);
    }
    bool written = compressed ? write_compressed(engine, to)
                              : kp_saved_write(&engine->tallies, &engine->saved, write_plain, to) &&
                                    fflush(to) == 0;
    int cause = errno;
    if (!written) {
        kp_fail(&engine->error, KPROF_ERROR_IO, "cannot write the profile: %s", strerror(cause));
    }
    errno = cause;
    return kp_api_status(engine);
}

kprof_status kprof_compare_with(kprof *engine, kprof *baseline) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    if (!baseline || baseline == engine || baseline->stage != KP_STAGE_SET_UP || engine->host ||
        engine->baseline || baseline->baseline) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "%s takes another engine that has read nothing and has no baseline, and must come "
                "once, before any script",
                __func__);
    } else {
        engine->tallies.baseline = &baseline->tallies;
        engine->baseline = baseline;
        baseline->compared++;
    }
    return kp_api_status(engine);
}

typedef struct saved_source {
    kp_reader reader;
    kp_saved_reader *saved;
} saved_source;

static bool recognises(const kp_source *source) {
    kp_text head = source->head;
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
    if (engine->selection || engine->chooses_samples) {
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

static bool open_source(kp_reader *reader) {
    kprof *engine = reader->settings->sink.self;
    saved_source *self = (saved_source *)reader;
    engine->saved.definition_given = engine->definition_given;
    if (tallies_suffice(engine, &reader->source)) {
        self->saved = kp_saved_reader_new(&engine->tallies, &engine->saved, reader->source.name);
    }
    return self->saved != NULL;
}

static bool read_line(kp_reader *reader, kp_text line) {
    return kp_saved_reader_line(((saved_source *)reader)->saved, line);
}

static bool finish(kp_reader *reader) {
    reader->account.lines = reader->account.bytes = 0; /* the rows of its logs stand for it */
    return kp_saved_reader_finish(((saved_source *)reader)->saved);
}

static void release(kp_reader *reader) {
    saved_source *self = (saved_source *)reader;
    if (self->saved) {
        kp_saved_reader_free(self->saved);
    }
}

const kp_format kp_saved_format = {.name = KP_SAVED_FORMAT_NAME,
                                   .size = sizeof(saved_source),
                                   .recognises = recognises,
                                   .line = read_line,
                                   .open = open_source,
                                   .finish = finish,
                                   .release = release};
