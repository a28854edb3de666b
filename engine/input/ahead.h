/* A second thread that reads, unpacks and finds line ends ahead of the one that parses. */
#ifndef KP_INPUT_AHEAD_H
#define KP_INPUT_AHEAD_H

#include "input/listing.h"
#include "input/reader.h"

enum { KP_BLOCK_BYTES = 256 * 1024, KP_BLOCK_LINES = 4096 };

/* The next bytes of a source. One that belongs to no source tells of its file's fault. */
typedef struct kp_block {
    const kp_listed_file *file;
    uint64_t source; /* counted from 1; 0 for none */
    kp_buffer name;  /* in a source's first block */
    bool in_archive; /* likewise */
    bool is_first;
    bool is_last;
    bool is_early;     /* read before the logs, out of the files' order */
    uint64_t progress; /* bytes of files read so far */
    size_t size;
    size_t line_count;
    kp_error fault;                     /* in a last block: why it came early */
    uint32_t line_ends[KP_BLOCK_LINES]; /* the places of the first line feeds */
    char bytes[KP_BLOCK_BYTES];
} kp_block;

typedef struct kp_ahead kp_ahead;

/* Starts reading: first the sources of `before_logs` formats, then all others. NULL on failure. */
kp_ahead *kp_ahead_start(kp_listing *listing, const kp_format *const *formats, kp_error *error);

/* Gives the last block back and waits a moment for the next. `*block` is NULL if none came in that
 * time. False when all is read. */
bool kp_ahead_next(kp_ahead *ahead, const kp_block **block);

/* Lets the thread pass over the rest of a source. Its last block still comes. */
void kp_ahead_skip(kp_ahead *ahead, uint64_t source);

/* Ends the reading soon. Blocks with what was read until then still come. */
void kp_ahead_stop(kp_ahead *ahead);
void kp_ahead_free(kp_ahead *ahead);

#endif
