/* Reads an input and writes down all that the sink is given, for tests to compare. */
#ifndef KP_TESTS_TRANSCRIPT_H
#define KP_TESTS_TRANSCRIPT_H

#include "base/buffer.h"
#include "input/input.h"

/* Zero-initialise it, set the options, then feed or read once. */
typedef struct transcript {
    bool strict;
    size_t workers;
    const kp_format *const *formats;  /* their sink's `self` is the transcript */
    kprof_progress_callback progress; /* its `user` is the transcript */

    kp_buffer records;     /* "STAMP <REQUEST>[word][word value] MESSAGE\n", the message decoded */
    kp_buffer places;      /* "LINE/SERVER " for each record */
    kp_buffer sizes;       /* "BYTES " for each record */
    kp_buffer raws;        /* each record's raw text and a line feed */
    kp_buffer sources;     /* "(STEM)" for each source */
    kp_buffer summaries;   /* "FORMAT files=N lines=N records=N skipped=N[; TEXT]...\n" */
    size_t progress_calls; /* for the callback to count in */
    kp_error error;
    kp_profile profile;
} transcript;

/* Feeds a stream called "log" in chunks of that size. */
bool transcript_feed(transcript *self, kp_text bytes, size_t chunk);
bool transcript_read(transcript *self, size_t count, const char *const *paths);

bool transcript_equal(const transcript *a, const transcript *b);
void transcript_free(transcript *self);

#endif
