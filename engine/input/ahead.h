/* A second thread that reads, unpacks and finds line ends ahead of the one that parses. */
#ifndef KP_INPUT_AHEAD_H
#define KP_INPUT_AHEAD_H

#include "input/listing.h"
#include "input/reader.h"

enum { KP_BLOCK_BYTES = 256 * 1024, KP_BLOCK_LINES = 4096 };

/* What is read before the logs, a survey of the logs, and then all in the files' order. */
typedef enum kp_pass { KP_PASS_EARLY, KP_PASS_SURVEY, KP_PASS_MAIN } kp_pass;

/* The next bytes of a source. One that belongs to no source tells of its file's fault. */
typedef struct kp_block {
    const kp_listed_file *file;
    uint64_t source;  /* counted from 1; 0 for none */
    kp_buffer name;   /* in a source's first block */
    size_t member_at; /* likewise */
    bool is_first;
    bool is_last;
    kp_pass pass;
    uint64_t progress; /* bytes of files read so far */
    size_t size;
    size_t line_count;
    kp_error fault;                     /* in a last block: why it came early */
    uint32_t line_ends[KP_BLOCK_LINES]; /* the places of the first line feeds */
    char bytes[KP_BLOCK_BYTES];
} kp_block;

typedef struct kp_ahead kp_ahead;

/* NULL on failure. */
kp_ahead *kp_ahead_start(kp_listing *listing, const kp_input_settings *settings);

/* Gives the last block back and waits a moment for the next. `*block` is NULL if none came in that
 * time. False when all is read. */
bool kp_ahead_next(kp_ahead *ahead, const kp_block **block);

/* Lets the thread pass over the rest of a source. Its last block still comes. */
void kp_ahead_skip(kp_ahead *ahead, uint64_t source);

/* Lets the thread go on to the main pass. */
void kp_ahead_end_survey(kp_ahead *ahead);

/* Ends the reading soon. Blocks with what was read until then still come. */
void kp_ahead_stop(kp_ahead *ahead);
void kp_ahead_free(kp_ahead *ahead);

#endif
