#include "api/formats.h"

#include "api/saved.h"
#include "join/overlay.h"

static void *open_reader(const kp_reader_type *type, void *host, const kp_source *source) {
    kp_overlay *overlay = kp_overlay_of(host);
    if (!overlay) {
        return NULL;
    }
    kp_span_sink sink = kp_overlay_sink(overlay);
    return kp_reader_open(type, &sink, source->name);
}

/* Defines NAME_format for kp_NAME_reader. */
#define SPAN_FORMAT(name, title, joins)                                                            \
    static bool recognises_##name(kp_text head) {                                                  \
        return kp_##name##_reader.recognises(head);                                                \
    }                                                                                              \
    static void *open_##name(void *host, const kp_source *source) {                                \
        return open_reader(&kp_##name##_reader, host, source);                                     \
    }                                                                                              \
    static const kp_format name##_format = {(title),        recognises_##name, open_##name,        \
                                            kp_reader_feed, kp_reader_finish,  kp_reader_close,    \
                                            (joins)}

SPAN_FORMAT(eventlog, "eventlog", true);
SPAN_FORMAT(prof_text, "prof", false);
SPAN_FORMAT(prof_json, "prof", false);
SPAN_FORMAT(perf_script, "perf", true);
SPAN_FORMAT(perf_stat, "perf-stat", false);

const kp_format *const *kp_formats(void) {
    static const kp_format *const formats[] = {&kp_saved_format,
                                               &eventlog_format,
                                               &prof_text_format,
                                               &prof_json_format,
                                               &perf_script_format,
                                               &perf_stat_format,
                                               NULL};
    return formats;
}
