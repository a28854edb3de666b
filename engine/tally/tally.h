/* A group-by over spans, or over what a script feeds it. */
#ifndef KP_TALLY_TALLY_H
#define KP_TALLY_TALLY_H

#include "base/index.h"
#include "tally/row.h"
#include "time/logger.h"

typedef struct kp_tally {
    char *name; /* equal names are equal tallies, also in saved profiles */
    kp_tally_spec spec;
    kp_row **rows;
    size_t count, capacity;
    kp_row *rest; /* what was folded away, with nil keys; NULL if nothing was */
    bool missing; /* a saved profile that was read does not have it */
    kp_index index;
    uint64_t rows_made;
    kp_kinds nests_in; /* a span inside one of these has given its time through that already */
    bool by_kind, by_identity;
    struct kp_bins *bins; /* that point to its rows, if any do */
    double scale;         /* of the logger's estimated cost; see kp_tally_settle */
} kp_tally;

/* NULL when out of memory. */
kp_tally *kp_tally_new(kp_text name, const kp_tally_spec *spec);
void kp_tally_free(kp_tally *tally);

/* The row with these keys, made if it is new; `made` says which. It is valid until the next call.
 * NULL when out of memory. */
kp_row *kp_tally_row(kp_tally *tally, const kp_value *keys, bool *made);

/* The row for what is folded away, made if there is none. NULL when out of memory. */
kp_row *kp_tally_rest(kp_tally *tally);

/* Counts a span of one of its kinds, if the selector admits it. False when out of memory. */
bool kp_tally_offer(kp_tally *tally, const kprof_span *span);

/* The row that a span has just been counted in. */
kp_row *kp_tally_row_of(const kp_tally *tally, const kprof_span *span);

/* Whether a span around this one has given the same time to the same row. */
bool kp_tally_nests(const kp_tally *tally, const kprof_span *span);

/* Adds a span's time to a row, and nothing else. */
void kp_row_add_time(const kp_tally *tally, kp_row *row, const kprof_span *span);

/* Each row's estimate is capped by its own time, and the cached clock gives some rows too little.
 * So that the rows of an `own_time` tally add up to the requests, this scales their estimates until
 * they make up `logging` nanoseconds. */
void kp_tally_settle(kp_tally *tally, const kp_rates *rates, double logging);

typedef struct kp_row_times {
    double seconds[KP_PART_COUNT];
    double raw, logging;
} kp_row_times;

kp_row_times kp_row_settle(const kp_tally *tally, const kp_row *row, const kp_rates *rates);

#endif
