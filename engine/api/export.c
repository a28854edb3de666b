/* Exports for other viewers. */
#include "export/export.h"

#include "api/engine.h"
#include "kore/symbol.h"

static bool enter(kprof *engine, kp_stage latest, const char *function) {
    return kp_api_enter(engine, latest, function) &&
           (engine->exporter || kp_fail(&engine->error, KPROF_ERROR_USAGE,
                                        "%s must come after kprof_export_begin", function));
}

kprof_status kprof_export_begin(kprof *engine, kprof_export_format format) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    if (engine->exporter) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "an engine makes only one export");
    } else if ((unsigned)format > KPROF_EXPORT_PPROF) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "no format has the number %d", (int)format);
    } else {
        engine->exporter = kp_export_new(&engine->profile, format);
    }
    return kp_api_status(engine);
}

kprof_status kprof_export_set(kprof *engine, kprof_export_setting setting, int64_t value) {
    if (!enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    kp_export *export = engine->exporter;
    if (setting == KPROF_EXPORT_COLLAPSE_RECURSION) {
        export->filters.collapse_recursion = value != 0;
    } else if (setting == KPROF_EXPORT_ATTEMPTS) {
        export->by_attempts = value != 0;
    } else if (setting == KPROF_EXPORT_SUBJECT && value >= 0 && value <= KPROF_EXPORT_ACTIVITY) {
        export->wanted = (kprof_export_subject)value;
    } else if (setting == KPROF_EXPORT_COST &&
               (value == KPROF_EXPORT_BY_TIME || value == KPROF_EXPORT_BY_ALLOCATION)) {
        export->by_allocation = value == KPROF_EXPORT_BY_ALLOCATION;
    } else if (setting != KPROF_EXPORT_MAX_BYTES) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "export setting %d cannot be %lld", (int)setting,
                (long long)value);
    } else if (value < KP_EXPORT_LEAST_BYTES || value > KP_EXPORT_MOST_BYTES) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "an export's size must be from %d to %d bytes",
                KP_EXPORT_LEAST_BYTES, KP_EXPORT_MOST_BYTES);
    } else {
        export->max_bytes = (size_t)value;
    }
    return kp_api_status(engine);
}

kprof_status kprof_export_filter(kprof *engine, kprof_export_filter_kind kind, const char *text) {
    if (!enter(engine, KP_STAGE_SET_UP, __func__) || !KP_GIVEN(engine, text)) {
        return kp_api_status(engine);
    }
    kp_export_filters *filters = &engine->exporter->filters;
    if ((unsigned)kind >= KP_COUNT(filters->texts)) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "no filter has the number %d", (int)kind);
        return kp_api_status(engine);
    }
    /* Frames are unmangled, and a filter written for kore-prof is not. */
    kp_buffer plain = {0};
    kp_frame_unmangle(&plain, kp_text_of(text));
    if (plain.failed || kp_names_intern(&filters->texts[kind], kp_text_of(text)) == KP_ABSENT ||
        kp_names_intern(&filters->texts[kind], kp_buffer_text(&plain)) == KP_ABSENT) {
        kp_fail_memory(&engine->error);
    }
    kp_buffer_free(&plain);
    return kp_api_status(engine);
}

kprof_status kprof_export_render(kprof *engine, const void **bytes, size_t *size) {
    if (!enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, bytes) ||
        !KP_GIVEN(engine, size)) {
        return kp_api_status(engine);
    }
    if (engine->stage != KP_STAGE_FINISHED) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "%s must come after kprof_finish", __func__);
    } else if (kp_export_render(engine->exporter)) {
        *bytes = engine->exporter->out.at;
        *size = engine->exporter->out.size;
    }
    /* An export with nothing in it does not spoil the report. */
    return engine->error.status == KPROF_ERROR_MEMORY ? kp_api_leave(engine)
                                                      : kp_api_status(engine);
}

const char *kprof_export_note(const kprof *engine) {
    return engine && engine->exporter && engine->exporter->rendered ? engine->exporter->note.at
                                                                    : "";
}
