/* From paths or fed bytes to records: folders, archives, encodings, line framing, detection. */
#ifndef KP_INPUT_INPUT_H
#define KP_INPUT_INPUT_H

#include "base/error.h"
#include "base/names.h"
#include "base/record.h"

/* One file, archive member or fed stream. Valid from the sink's `begin` to its `end`. */
typedef struct kp_source {
    const char *name; /* for messages: "run.jsonl", "logs.tar:haskell-log/7.jsonl" */
    const char *path; /* of the file on disk; NULL for a pipe or fed bytes */
    kp_text stem;     /* the base name without its endings; in a log folder, the request's id */
} kp_source;

enum { KP_SKIPPED_LINES_KEPT = 5 };

/* What became of one input: a path given by the user, with all that is in it, or a fed stream. */
typedef struct kp_input_summary {
    const char *name;
    const char *format; /* of its first source that was read: "json", "text" or a kp_format's */
    uint64_t files;
    uint64_t lines;
    uint64_t bytes; /* after decompression */
    uint64_t records;
    uint64_t skipped_lines;
    /* The first few, each as "FILE:LINE: cause"; the rest are NULL. */
    const char *skipped[KP_SKIPPED_LINES_KEPT];
    const char *partial; /* why it was not read to its end (cut, damaged, stopped), or NULL */
} kp_input_summary;

/* Receives context logs. A function that returns false has filled the error. */
typedef struct kp_sink {
    void *self;
    bool (*begin)(void *self, const kp_source *source);
    bool (*record)(void *self, const kp_record *record);
    bool (*end)(void *self);
    bool (*summary)(void *self, const kp_input_summary *summary); /* after each input's last end */
} kp_sink;

/* A reader of something other than context logs. It gets a source's decompressed bytes. */
typedef struct kp_format {
    const char *name;
    /* `head` is the first 4 KiB, or the whole source if that is shorter. */
    bool (*recognises)(kp_text head);
    /* NULL on failure, with the error filled. `host` is kp_input_settings.host. */
    void *(*open)(void *host, const kp_source *source);
    bool (*feed)(void *reader, kp_text bytes);
    /* At the end of the source. Adds to the summary's lines, records and skipped lines; texts it
     * sets there are copied before `close`. */
    bool (*finish)(void *reader, kp_input_summary *summary);
    void (*close)(void *reader);
    bool
        before_logs; /* kp_input_read takes such inputs first, so that logs can be joined to them */
} kp_format;

typedef struct kp_input_settings {
    kp_sink sink;
    kp_names *names; /* seeded with the vocabulary */
    kp_error *error;
    const kp_format *const *formats; /* ends in NULL; asked before the context formats */
    void *host;
    bool strict;
    kprof_progress_callback progress; /* may be NULL */
    void *progress_user;
} kp_input_settings;

typedef struct kp_input kp_input;

/* The settings are copied. NULL when out of memory. */
kp_input *kp_input_new(const kp_input_settings *settings);
void kp_input_free(kp_input *input);

/* Reads files, folders, archives and "-". The sink is called on the caller's thread. An input with
 * no record in it is an error that names the cause and the next step. */
bool kp_input_read(kp_input *input, size_t count, const char *const *paths);

/* A stream pushed by the caller in chunks of any size. */
bool kp_input_begin(kp_input *input, const char *name);
bool kp_input_feed(kp_input *input, kp_text bytes);
bool kp_input_end(kp_input *input);

#endif
