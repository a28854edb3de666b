/* One server, from its start to its end: finds the request that each line belongs to. */
#ifndef KP_SPANS_RUN_H
#define KP_SPANS_RUN_H

#include "spans/frames.h"

/* What a log's runs share with their owner. */
typedef struct kp_run_setting {
    kp_frame_pool *pool;
    kp_text file;
    kp_text stem; /* the id of a request that its lines do not name */
    size_t runs;  /* begun in the file */
    bool (*definition_named)(void *self, kp_text path);
    void *self;
} kp_run_setting;

typedef struct kp_run kp_run;

/* `setting` must outlive the run. NULL when out of memory. */
kp_run *kp_run_new(kp_run_setting *setting);
void kp_run_free(kp_run *run);

bool kp_run_follow(kp_run *run, const kp_record *record);

/* Ends its requests. Lines after this are another run's. */
bool kp_run_end(kp_run *run);

/* The same, unless the run may go on in the next file. */
bool kp_run_end_file(kp_run *run);

/* Whether this is the first line that a server writes. */
bool kp_record_starts_run(const kp_record *record);

/* window.c: puts lines back in the order of their stamps. */

typedef struct kp_held kp_held;
typedef struct kp_window_block kp_window_block;

typedef struct kp_window {
    kp_profile *profile;
    bool (*deliver)(void *self, const kp_record *record);
    void *self;
    kp_held *first, *last;
    kp_held *newest;          /* the last to arrive */
    kp_window_block *filling; /* where the next copy goes */
    kp_window_block *spare;
    size_t bytes;    /* of the chunks in use */
    size_t patience; /* steps that searches may still take, so that time stays linear */
    int64_t delivered;
} kp_window;

/* Takes a record with a stamp, and delivers those that are old enough. */
bool kp_window_add(kp_window *window, const kp_record *record);

/* Whether `stamp` lies too far back to belong to the same server run. */
bool kp_window_is_behind(const kp_window *window, int64_t stamp);

/* Delivers all that is held, and forgets the time. */
bool kp_window_flush(kp_window *window);
void kp_window_free(kp_window *window);

#endif
