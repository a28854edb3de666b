/* What the readers of eventlogs, .prof files and perf's output share: each is pushed bytes and
 * gives finished spans to a sink. */
#ifndef KP_READERS_READER_H
#define KP_READERS_READER_H

#include "base/buffer.h"
#include "input/input.h"
#include "model/span.h"

enum { KP_MAX_STACK_BYTES = 1024 * 1024 }; /* of the names in one sample */

/* A function that returns false has filled the error. */
typedef struct kp_span_sink {
    void *self;
    kp_profile *profile; /* only to be put in the spans */
    uint64_t *last_id;
    kp_error *error;
    bool strict;
    kp_kinds unwanted; /* a reader may leave these out */
    /* Where given, only the cost-centre samples between messages that start so are kept. */
    kp_text start_marker, end_marker;
    bool (*span)(void *self, const kprof_span *span);
    bool (*note)(void *self, const char *text);
    /* The time that a source with a clock covers; called once, at its end. */
    bool (*extent)(void *self, const char *name, int64_t start, int64_t end);
} kp_span_sink;

typedef struct kp_reader kp_reader;

typedef struct kp_reader_type {
    kp_span_source source;
    size_t size; /* of its state, which starts with a kp_reader and is zeroed at first */
    bool (*recognises)(kp_text head);
    /* One of these two is set. A line comes without its line end. */
    bool (*bytes)(kp_reader *reader, kp_text bytes);
    bool (*line)(kp_reader *reader, kp_text line);
    bool (*finish)(kp_reader *reader);  /* may be NULL */
    void (*release)(kp_reader *reader); /* may be NULL */
} kp_reader_type;

struct kp_reader {
    const kp_reader_type *type;
    kp_span_sink sink;
    kp_origin origin;
    const char *name;
    kp_buffer pending; /* bytes that wait for the rest of their line or event */
    uint64_t lines, records, skipped_lines;
    kp_buffer skipped[KP_SKIPPED_LINES_KEPT];
    const char *partial; /* why the source was not read to its end */
    kp_buffer named_partial;
};

extern const kp_reader_type kp_eventlog_reader;
extern const kp_reader_type kp_prof_text_reader;
extern const kp_reader_type kp_prof_json_reader;
extern const kp_reader_type kp_perf_script_reader;
extern const kp_reader_type kp_perf_stat_reader;

/* `name` must outlive the reader. NULL when out of memory, with the error filled. */
kp_reader *kp_reader_open(const kp_reader_type *type, const kp_span_sink *sink, const char *name);

/* These three fit kp_format. */
bool kp_reader_feed(void *reader, kp_text bytes);
bool kp_reader_finish(void *reader, kp_input_summary *summary);
void kp_reader_close(void *reader);

/* A span of this reader's that lasts from `start` to `end` and has no children. */
kprof_span kp_reader_span(const kp_reader *reader, kp_kind kind, int64_t start, int64_t end);

static inline bool kp_reader_emit(const kp_reader *reader, const kprof_span *span) {
    return reader->sink.span(reader->sink.self, span);
}

/* Tells the report's reader something about this source. */
bool kp_reader_note(const kp_reader *reader, const char *format, ...) KP_PRINTF(2, 3);

/* Counts the current line as skipped; in strict mode, fails. */
bool kp_reader_skip(kp_reader *reader, const char *cause);

/* Fails because the source has more than `limit` of `what`. */
bool kp_reader_over_limit(const kp_reader *reader, const char *what, size_t limit);

/* Adds a frame to the text of a span's `stack`. */
void kp_stack_push(kp_buffer *stack, kp_text name);

/* Take the next field, word between white space, or line off the front of `text`. */
kp_text kp_take_field(kp_text *text, char separator);
kp_text kp_take_word(kp_text *text);

static inline kp_text kp_take_line(kp_text *text) {
    return kp_take_field(text, '\n');
}

#endif
