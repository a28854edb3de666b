/* The formats of GHC and perf, and what their readers share. They give finished spans. */
#ifndef KP_READERS_HASKELL_H
#define KP_READERS_HASKELL_H

#include "input/reader.h"

enum { KP_MAX_STACK_BYTES = 1024 * 1024 }; /* of the names in one sample */

extern const kp_format kp_eventlog_format;
extern const kp_format kp_prof_text_format;
extern const kp_format kp_prof_json_format;
extern const kp_format kp_heap_format;
extern const kp_format kp_perf_script_format;
extern const kp_format kp_perf_stat_format;

/* A span of this reader's that lasts from `start` to `end` and has no children. */
kprof_span kp_reader_span(const kp_reader *reader, kp_kind kind, int64_t start, int64_t end);

/* Whether the user's choice of events, commands, threads and so on keeps the span. */
bool kp_reader_wants(const kp_reader *reader, const kprof_span *span);

/* Gives the span to the sink, if it is wanted. */
bool kp_reader_emit(const kp_reader *reader, const kprof_span *span);

static inline bool kp_reader_skip_line(kp_reader *reader, const char *cause) {
    return kp_reader_skip(reader, reader->account.lines, reader->account.lines, cause);
}

/* --from and --to, in nanoseconds from a source's start. It holds `from`, but not `to`. */
typedef struct kp_time_window {
    int64_t from, to;
} kp_time_window;

/* `start` is the source's, on its own clock. */
kp_time_window kp_reader_window(const kp_reader *reader, int64_t start);

static inline bool kp_window_holds(kp_time_window window, int64_t time) {
    return time >= window.from && time < window.to;
}

static inline int64_t kp_window_clamp(kp_time_window window, int64_t time) {
    return time < window.from ? window.from : time > window.to ? window.to : time;
}

typedef enum kp_source_clock {
    KP_CLOCK_NONE,
    KP_CLOCK_OF_PROGRAM,
    KP_CLOCK_OF_DAY
} kp_source_clock;

/* Tells the user if a source with such a clock cannot follow --from or --to. */
bool kp_reader_check_clock(const kp_reader *reader, kp_source_clock clock);

static inline bool kp_reader_extent(const kp_reader *reader, int64_t start, int64_t end) {
    const kp_sink *sink = &reader->settings->sink;
    return sink->extent(sink->self, reader, start, end);
}

/* Tells the report's reader something about this source. */
bool kp_reader_note(const kp_reader *reader, const char *format, ...) KP_PRINTF(2, 3);

/* Adds a frame to the text of a span's `stack`. */
void kp_stack_push(kp_buffer *stack, kp_text name);

/* Where the last frame of such a text starts. */
size_t kp_stack_last(kp_text stack);

#endif
