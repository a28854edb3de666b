/* Puts an eventlog's events in time order. Each capability writes its own blocks, and a quiet one
 * writes its first event only at exit, so nothing can be merged before the end. Events wait in
 * memory while they are few, and else in a temporary file. */
#ifndef KP_READERS_EVENTLOG_SPOOL_H
#define KP_READERS_EVENTLOG_SPOOL_H

#include "base/buffer.h"

enum { KP_NO_CAPABILITY = -1 };

typedef struct kp_event {
    int64_t time; /* nanoseconds */
    int capability;
    uint16_t type;
    kp_text body; /* at most UINT16_MAX bytes */
} kp_event;

/* Zero-initialised is empty. */
typedef struct kp_spool {
    struct kp_spool_lane *lanes; /* by capability, plus one */
    size_t lane_capacity;
    kp_buffer memory; /* the first chunks */
    int file;         /* the others, when `spilled` */
    bool spilled;
    size_t size; /* of all chunks */
} kp_spool;

bool kp_spool_add(kp_spool *spool, const kp_event *event, kp_error *error);

/* Hands over every event: those of one capability as they were added, the rest by time. */
bool kp_spool_merge(kp_spool *spool, bool (*each)(void *user, const kp_event *event), void *user,
                    kp_error *error);
void kp_spool_free(kp_spool *spool);

#endif
