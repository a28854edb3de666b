/* A thread that reads, unpacks and parses its share of the files into a ring of blocks.
 *
 * The files are gone through once in each pass, and each file in each pass is a turn. Of N workers,
 * each has every Nth file, so taking their blocks turn by turn gives the files' own order. */
#ifndef KP_INPUT_WORKER_H
#define KP_INPUT_WORKER_H

#include <pthread.h>

#include "input/block.h"
#include "input/unpack.h"

enum { KP_RING_BLOCKS = 8 };

/* What the workers share. */
typedef struct kp_crew {
    pthread_mutex_t lock;
    pthread_cond_t has_news; /* a worker has filled a block, or gone on to a later turn */
    atomic_bool stop, survey_ended;
    kp_listing *listing;
    const kp_input_settings *settings;
    size_t size;
} kp_crew;

/* It fills block `filled`, and the caller's thread holds block `returned`. */
typedef struct kp_worker {
    kp_crew *crew;
    size_t first_file;
    pthread_t thread;
    pthread_cond_t has_room;
    size_t filled, returned, turn; /* under the crew's lock; `turn` ends as SIZE_MAX */
    _Atomic uint64_t skipped_source;

    /* The rest is its thread's own. */
    kp_unpacker unpacker;
    kp_pass pass;
    kp_listed_file *file;
    uint64_t sources;
    uint64_t bytes_before_file;
    size_t passed_over; /* of the file's sources that were taken early */
    const kp_line_parser *parser;
    void *parser_state; /* NULL if there is none */
    kp_block blocks[KP_RING_BLOCKS];
} kp_worker;

/* Starts a zeroed worker whose crew and first file are set. Gives 0, or pthread_create's error. */
int kp_worker_start(kp_worker *worker);

/* Ends a started worker of a crew that is told to stop. */
void kp_worker_end(kp_worker *worker);

#endif
