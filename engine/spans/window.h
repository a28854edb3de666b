/* Puts lines back in the order of their stamps. With several runtime threads, each has its own
 * buffer, and blocks of one request's lines reach the file up to a second late. */
#ifndef KP_SPANS_WINDOW_H
#define KP_SPANS_WINDOW_H

#include "model/profile.h"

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
