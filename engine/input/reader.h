/* The one interface between input and formats. A format recognises a source by its name or its
 * first bytes. It then gets a reader, is pushed the source's lines or bytes, gives records or spans
 * to the sink, and keeps an account of what it read and skipped. A function that returns false has
 * filled the profile's error. */
#ifndef KP_INPUT_READER_H
#define KP_INPUT_READER_H

#include <kprof/haskell.h>

#include "base/moment.h"
#include "model/profile.h"

/* One file, archive member or fed stream. */
typedef struct kp_source {
    const char *name; /* for messages: "run.jsonl", "logs.tar:haskell-log/7.jsonl" */
    const char *path; /* of the file on disk; NULL for a pipe or fed bytes */
    kp_text stem;     /* the base name without its endings; in a log folder, the request's id */
    kp_text head;     /* its first 4 KiB, or less if that is all or they start a JSON log */
    bool is_member;   /* of a folder or an archive, so it may be of no known format */
    size_t member_at; /* where the name inside an archive starts; 0 outside one */
} kp_source;

typedef struct kp_reader kp_reader;

/* The part of reading a line that needs no earlier line, and so is done on a worker's thread. */
typedef struct kp_line_parser {
    void *(*open)(kp_lexicon *lexicon);                          /* NULL when out of memory */
    bool (*parse)(void *state, kp_text line, kp_record *record); /* false leaves it to `line` */
    void (*release)(void *state);
    /* On the caller's thread, in place of the format's `line`, and with the same result. */
    bool (*take)(kp_reader *reader, const kp_record *record);
} kp_line_parser;

typedef struct kp_format {
    const char *name;
    size_t size; /* of its state, which starts with a kp_reader and is zeroed at first */
    kp_span_source source;
    bool before_logs; /* such sources are read first, so that logs can be joined to them */
    bool is_log;      /* a source in which it finds no record is then not of this format */
    /* May be called on another thread, with only the source's name and head. */
    bool (*recognises)(const kp_source *source);
    /* One of these two is set. A line comes without its line end. */
    bool (*bytes)(kp_reader *reader, kp_text bytes);
    bool (*line)(kp_reader *reader, kp_text line);
    /* These may be NULL. */
    const kp_line_parser *parser; /* for a source that starts as a JSON log */
    bool (*open)(kp_reader *reader);
    bool (*finish)(kp_reader *reader);
    void (*release)(kp_reader *reader);
} kp_format;

typedef enum kp_appetite { KP_WANTS_MORE, KP_WANTS_NEXT_SOURCE, KP_WANTS_NOTHING } kp_appetite;

typedef struct kp_sink {
    void *self;
    /* From context logs. The source is valid from `begin` to `end`. */
    bool (*begin)(void *self, const kp_source *source);
    bool (*record)(void *self, const kp_record *record);
    bool (*end)(void *self);
    /* From other formats. One with a clock tells at its end what time it covers. */
    bool (*span)(void *self, const kprof_span *span);
    bool (*extent)(void *self, const kp_reader *reader, int64_t start, int64_t end);
    /* After each input: a path given by the user, with all that is in it, or a fed stream. */
    bool (*account)(void *self, const kp_input_row *account);
    bool (*listed)(void *self, const char *path); /* before any file is read; may be NULL */
    kprof_progress_callback progress;
    /* Only in a survey, which has no accounts. `surveyed` comes before any log is read in full. */
    kp_appetite (*appetite)(void *self);
    bool (*surveyed)(void *self);
} kp_sink;

typedef struct kp_proofs kp_proofs;
typedef enum kp_client_verdict {
    KP_OTHER_LINE,
    KP_CLIENT_LINE,
    KP_CLIENT_NAMES_PROOF
} kp_client_verdict;

typedef struct kp_input_settings {
    kp_sink sink;
    kp_profile *profile;
    const kp_format *const *formats; /* ends in NULL; the last takes what no other recognises */
    /* Where given, only the cost-centre samples between messages that start so are kept. */
    kp_text start_marker, end_marker;
    kp_names choices[KPROF_SAMPLES_ANNOTATE + 1]; /* by kprof_sample_choice */
    kp_moment from, to;                           /* for the formats that give spans */
    unsigned tools;                               /* that may be started */
    size_t workers;                               /* 0 for one on each core */
    /* The rest may be NULL. A survey is a first reading of the logs that are files. */
    const struct kp_input_settings *survey;
    kp_proofs *proofs;
    /* Takes pyk's own lines out of a log. It is told to `learn` from each line only once. */
    bool (*client_line)(kp_proofs *proofs, const kp_reader *reader, kp_text line, bool learn,
                        kp_client_verdict *verdict);
} kp_input_settings;

struct kp_reader {
    const kp_format *format;
    const kp_input_settings *settings;
    kp_error *error;
    kp_source source;
    kp_origin origin;     /* of the spans that it makes */
    kp_buffer pending;    /* bytes that wait for the rest of their line or event */
    bool unterminated;    /* the current line is the last, and has no line end */
    kp_input_row account; /* `lines` includes the current one; the format counts `records` */
    kp_names texts;       /* of the account */
    uint64_t last_skipped_line;
};

/* Sets an empty `place` to "NAME:LINE: cause", kept in `texts`. `line` may be 0. */
bool kp_describe(kp_names *texts, kp_text *place, const char *name, uint64_t line,
                 const char *cause);

#define KP_PROOFS_FORMAT_NAME "proofs"
#define KP_CLIENT_FORMAT_NAME "pyk"
#define KP_BUG_REPORT_FORMAT_NAME "bug report"
bool kp_is_left_by_prover(kp_text format);

/* Adds a source's account to its input's, whose texts are the profile's. */
bool kp_account_add(kp_profile *profile, kp_input_row *sum, const kp_input_row *part);

/* Counts these lines as skipped, each once. */
bool kp_reader_skip(kp_reader *reader, uint64_t first, uint64_t last, const char *cause);

/* In strict mode, fails if a line was skipped. It waits for the first record, so that a file of
 * another kind gets its own message. */
bool kp_reader_check_strictly(const kp_reader *reader);

/* Says why the source is not read to its end, unless that is known already. `line` may be 0. */
bool kp_reader_mark_partial(kp_reader *reader, uint64_t line, const char *cause);

/* The same, but in strict mode it fails. */
bool kp_reader_give_up(kp_reader *reader, uint64_t line, const char *cause);

/* Fails because the source has more than `limit` of `what`. `line` may be 0. */
bool kp_reader_over_limit(const kp_reader *reader, uint64_t line, const char *what, size_t limit);
bool kp_reader_line_too_long(const kp_reader *reader, uint64_t line);

/* Adds to `pending`, for a format that is read whole. */
bool kp_reader_gather(kp_reader *reader, kp_text bytes);

#endif
