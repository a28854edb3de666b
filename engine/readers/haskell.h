/* The formats of GHC and perf, and what their readers share. They give finished spans. */
#ifndef KP_READERS_HASKELL_H
#define KP_READERS_HASKELL_H

#include "input/reader.h"

enum { KP_MAX_STACK_BYTES = 1024 * 1024 }; /* of the names in one sample */

extern const kp_format kp_eventlog_format;
extern const kp_format kp_prof_text_format;
extern const kp_format kp_prof_json_format;
extern const kp_format kp_perf_script_format;
extern const kp_format kp_perf_stat_format;

/* A span of this reader's that lasts from `start` to `end` and has no children. */
kprof_span kp_reader_span(const kp_reader *reader, kp_kind kind, int64_t start, int64_t end);

static inline bool kp_reader_emit(const kp_reader *reader, const kprof_span *span) {
    return reader->settings->sink.span(reader->settings->sink.self, span);
}

static inline bool kp_reader_extent(const kp_reader *reader, int64_t start, int64_t end) {
    const kp_sink *sink = &reader->settings->sink;
    return sink->extent(sink->self, reader->source.name, start, end);
}

/* Tells the report's reader something about this source. */
bool kp_reader_note(const kp_reader *reader, const char *format, ...) KP_PRINTF(2, 3);

/* Adds a frame to the text of a span's `stack`. */
void kp_stack_push(kp_buffer *stack, kp_text name);

#endif
