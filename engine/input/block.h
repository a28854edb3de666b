/* The next bytes of a source, with what a worker has made of them. */
#ifndef KP_INPUT_BLOCK_H
#define KP_INPUT_BLOCK_H

#include <stdalign.h>

#include "input/intake.h"
#include "input/listing.h"

enum { KP_BLOCK_BYTES = 256 * 1024, KP_BLOCK_LINES = 4096 };

/* What is read before the logs, a survey of the logs, and then all in the files' order. */
typedef enum kp_pass { KP_PASS_EARLY, KP_PASS_SURVEY, KP_PASS_MAIN, KP_PASS_COUNT } kp_pass;

/* One that belongs to no source tells of its file's fault. */
typedef struct kp_block {
    const kp_listed_file *file;
    size_t turn;      /* see worker.h */
    uint64_t source;  /* counted from 1 by each worker; 0 for none */
    kp_buffer name;   /* in a source's first block */
    size_t member_at; /* likewise */
    bool is_first;
    bool is_last;
    kp_pass pass;
    uint64_t progress; /* bytes of files read so far */
    size_t size;
    size_t line_count;
    bool is_parsed;
    kp_error fault;                     /* in a last block: why it came early */
    uint32_t line_ends[KP_BLOCK_LINES]; /* the places of the first line feeds */
    kp_record *records[KP_BLOCK_LINES]; /* for each of those lines, or NULL */
    char bytes[KP_BLOCK_BYTES];
    alignas(kp_record) char parsed[KP_BLOCK_BYTES]; /* what `records` point to */
} kp_block;

void kp_block_find_lines(kp_block *block);

/* Takes off what follows its last line end, to start the next block. */
kp_text kp_block_cut_tail(kp_block *block);

/* Parses the lines that `parser` can, as far as there is room. */
void kp_block_parse(kp_block *block, const kp_line_parser *parser, void *state);

static inline kp_piece kp_block_piece(const kp_block *block) {
    return (kp_piece){{block->bytes, block->size},
                      block->line_ends,
                      block->is_parsed ? block->records : NULL,
                      block->line_count};
}

#endif
