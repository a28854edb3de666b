/* One server, from its start to its end: finds the request that each line belongs to. */
#ifndef KP_SPANS_RUN_H
#define KP_SPANS_RUN_H

#include "spans/frames.h"

/* What a log's runs share with their owner. */
typedef struct kp_run_setting {
    kp_frame_pool *pool;
    kp_text file;
    kp_text stem; /* the id of a request that its lines do not name */
    bool (*definition_named)(void *self, kp_text path);
    void *self;
} kp_run_setting;

typedef struct kp_run kp_run;

/* `setting` must outlive the run. NULL when out of memory. */
kp_run *kp_run_new(const kp_run_setting *setting);
void kp_run_free(kp_run *run);

bool kp_run_follow(kp_run *run, const kp_record *record);

/* Ends its requests. Lines after this are another run's. */
bool kp_run_end(kp_run *run);

/* Whether this is the first line that a server writes. */
bool kp_record_starts_run(const kp_record *record);

#endif
