/* Where every source's spans go, and what all of them share. */
#ifndef KP_MODEL_PROFILE_H
#define KP_MODEL_PROFILE_H

#include "base/buffer.h"
#include "base/facts.h"
#include "base/lexicon.h"
#include "model/rules.h"

/* A line of a context log, with what the span builder knows of it. */
typedef struct kp_line {
    const kp_record *record;
    const kp_origin *origin;
    const kprof_span *span; /* the innermost one open at this line; NULL outside requests */
    kp_words words;         /* the known words after the innermost rule or hook */
} kp_line;

/* Each function may be NULL. One that returns false has filled the profile's error. */
typedef struct kp_listener {
    void *self;
    kp_kinds starts; /* the kinds that `start` wants */
    kp_kinds ends;
    bool adds_time;       /* so it wants the spans that are `continued` too */
    bool ignores_results; /* it does not read what an applied rewrite gave */
    bool (*start)(void *self, const kprof_span *span);
    bool (*end)(void *self, const kprof_span *span);
    bool (*line)(void *self, const kp_line *line);
    bool (*finish)(void *self); /* all spans have ended */
    void (*release)(void *self);
} kp_listener;

/* Names the proof and node of a request as it begins. `ordinal` counts a server's requests from 1;
 * 0 stands for the server's own time. False leaves the request out. */
typedef struct kp_labeller {
    void *self;
    bool (*label)(void *self, kp_origin *origin, uint64_t ordinal, int64_t stamp);
} kp_labeller;

/* A stretch of time, with both its ends. */
typedef struct kp_stretch {
    int64_t from, to;
} kp_stretch;

static inline bool kp_stretch_has(kp_stretch stretch, int64_t time) {
    return time >= stretch.from && time <= stretch.to;
}

static inline int64_t kp_stretch_overlap(kp_stretch stretch, int64_t start, int64_t end) {
    int64_t from = kp_most(start, stretch.from), to = kp_least(end, stretch.to);
    return to > from ? to - from : 0;
}

typedef struct kp_overlay kp_overlay;

enum { KP_SKIPPED_SHOWN = 5 };

/* What became of one input. Its texts are the profile's, from kp_profile_text. */
typedef struct kp_input_row {
    kp_text name;
    kp_text format;
    kp_text partial; /* why it was not read to its end; empty if it was */
    kp_text skipped[KP_SKIPPED_SHOWN];
    uint64_t files, lines, bytes, records, skipped_lines;
} kp_input_row;

/* What is known of one server's run. Its name is the profile's. */
typedef struct kp_server {
    kp_text name;
    int64_t facts[KP_FACT_COUNT];
} kp_server;

struct kp_profile {
    kp_error *error;
    kp_lexicon lexicon;
    kp_rules rules;
    kp_names notes; /* caveats for the top of the report, each once */
    int64_t facts[KP_FACT_COUNT];
    kp_server *servers; /* the facts are the sum of theirs, and of those of the readers */
    size_t server_count, server_capacity;
    kp_names texts;
    kp_input_row *inputs;
    size_t input_count, input_capacity;
    kp_text definition;   /* its path; empty if none is loaded */
    kp_buffer narrowed;   /* the options that left lines out */
    kp_stretch stretch;   /* of the log being read, that they leave in */
    kp_labeller labeller; /* its function may be NULL */
    kp_buffer saved_from; /* the names of the saved profiles that were read */
    bool raw_times;
    bool strict;
    kp_overlay *overlay; /* what eventlogs and perf add to context logs; may be NULL */
    kp_buffer scratch;   /* for fields that are made when asked for */
    uint64_t last_span_id;
    kp_listener *listeners;
    size_t listener_count, listener_capacity;
    kp_kinds starts, ends; /* that any listener wants */
    bool wants_lines, wants_results;
};

bool kp_profile_init(kp_profile *profile, kp_error *error);
void kp_profile_free(kp_profile *profile);

/* Adds a listener. Its `release` is called when the profile is freed, or at once on failure. */
bool kp_profile_listen(kp_profile *profile, const kp_listener *listener);

bool kp_profile_start(kp_profile *profile, const kprof_span *span);

/* Delivers a finished span. Its `profile` and `origin` must be set. */
bool kp_profile_emit(kp_profile *profile, const kprof_span *span);

/* The start and the end of a span that was never open. */
bool kp_profile_emit_whole(kp_profile *profile, const kprof_span *span);
bool kp_profile_line(kp_profile *profile, const kp_line *line);
bool kp_profile_finish(kp_profile *profile);

/* Adds a caveat, as a sentence. Only the first hundred are kept. */
bool kp_profile_note(kp_profile *profile, const char *format, ...) KP_PRINTF(2, 3);

/* Replaces `text` with a copy that lives as long as the profile. */
bool kp_profile_text(kp_profile *profile, kp_text *text);

/* Adds a copy. */
bool kp_profile_add_server(kp_profile *profile, kp_text name, const int64_t facts[KP_FACT_COUNT]);

/* Adds a row, with copies of its texts. */
bool kp_profile_add_input(kp_profile *profile, const kp_input_row *row);

#endif
