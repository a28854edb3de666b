/* Makes the tallies cheap for the spans that are many. Most of those differ only in their times, so
 * alike ones are added up in a bin, with one look-up, and the bin is given to the tallies later. */
#ifndef KP_TALLY_BINS_H
#define KP_TALLY_BINS_H

#include "tally/tally.h"

/* Their names and reasons are texts that stay where they are, so addresses can stand for them. */
#define KP_BINNED_KINDS                                                                            \
    (KP_ATTEMPT_KINDS | KP_KIND_BIT(KP_KIND_MATCH) | KP_KIND_BIT(KP_KIND_CONDITION) |              \
     KP_KIND_BIT(KP_KIND_HOOK))

typedef struct kp_bin kp_bin;

/* Zero-initialised is empty. */
typedef struct kp_bins {
    kp_bin **all;
    size_t count, capacity;
    kp_index index;
    kp_bin *last; /* that was added to */
} kp_bins;

/* Counts a span in each of `tallies` that wants it. False when out of memory. */
bool kp_bins_add(kp_bins *bins, const kprof_span *span, kp_tally *const *tallies, size_t count);

/* Brings the tallies up to date. It must be called before their rows are read or folded. */
void kp_bins_empty(kp_bins *bins);
void kp_bins_free(kp_bins *bins);

#endif
