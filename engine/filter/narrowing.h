/* Applies a selection to the lines that spans are built from. */
#ifndef KP_FILTER_NARROWING_H
#define KP_FILTER_NARROWING_H

#include "filter/selection.h"

enum { KP_NARROWING_REQUESTS = 64 };

/* The context of a request's last matching line. */
typedef struct kp_last_match {
    uint64_t request; /* a hash of its id and server */
    kp_entry *context;
    size_t depth, capacity;
} kp_last_match;

/* Zero-initialised, with the selection's `names` and `error` set, is ready. */
typedef struct kp_narrowing {
    kp_selection selection;
    kp_last_match last[KP_NARROWING_REQUESTS];
    size_t latest; /* the slot in `last` that was taken last */
} kp_narrowing;

/* False if the line is to be dropped, or on failure. A line that only fails the patterns is cut
 * down instead, so that it still ends the spans before it and its time is not charged to them. */
bool kp_narrowing_pass(kp_narrowing *narrowing, kp_record *record);
void kp_narrowing_free(kp_narrowing *narrowing);

#endif
