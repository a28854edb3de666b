/* The base table while a log is read. Most spans differ only in their times, so those that agree in
 * every bounded field are added up in one bin, with one look-up. A tally over such fields is a view
 * of the bins, and gets their sums when it is read. Only other tallies see each span. */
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
    bool labelled; /* some tally tells the labels on origins apart */
} kp_bins;

/* Counts a span in each of `tallies` that wants it. False when out of memory. */
bool kp_bins_add(kp_bins *bins, const kprof_span *span, kp_tally *const *tallies, size_t count);

/* Brings the tallies up to date. It must be called before their rows are read or folded. */
void kp_bins_empty(kp_bins *bins);
void kp_bins_free(kp_bins *bins);

#endif
