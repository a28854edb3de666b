/* Runs a span reader over bytes, and writes down what it gives, a line for each span or note. */
#ifndef KP_TESTS_SPAN_LISTING_H
#define KP_TESTS_SPAN_LISTING_H

#include "readers/haskell.h"

typedef struct span_listing {
    /* Set before the run. */
    kp_kinds kinds; /* to write down; 0 for all */
    size_t chunk;   /* bytes in each feed; 0 for all at once */
    bool strict;
    const char *start_marker, *end_marker;
    /* Filled by it. Notes, skipped lines and the reason for a partial read end the text. */
    kp_buffer text;
    kp_error error;
    kp_profile profile;
    uint64_t spans;
} span_listing;

/* A span's line is "NAME|STACK|TRACK|MODULE|LOCATION|REASON START-END own OWN #NUMBER xWEIGHT
 * PERIOD EVENT +-SPREAD BYTES B", with ';' between frames, without the figures that are zero, and
 * with a last word for `recursion` and `cut`. The source is called "input". */
bool list_spans(span_listing *result, const kp_format *type, kp_text bytes);

/* The reader must give the same in chunks of any size, and survive every prefix of the file. */
void assert_reads_in_any_chunks(const kp_format *type, const char *path);

/* The listing of `bytes` must be `expected`. */
void assert_listing(span_listing *result, const kp_format *type, kp_text bytes,
                    const char *expected);

/* Reading must fail with `status`, and the message must hold `cause`. */
void assert_reader_refuses(span_listing *result, const kp_format *type, kp_text bytes,
                           kprof_status status, const char *cause);

#endif
