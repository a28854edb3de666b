/* A group-by over spans, or over what a script feeds it. */
#ifndef KP_TALLY_TALLY_H
#define KP_TALLY_TALLY_H

#include "base/index.h"
#include "tally/spec.h"

/* A set of kp_part. */
typedef unsigned kp_parts;
#define KP_PART_BIT(part) (1U << (part))
#define KP_ALL_PARTS (KP_PART_BIT(KP_PART_COUNT) - 1)
#define KP_LAST_VALUES KP_PART_BIT(KP_PART_COUNT) /* of measures; it goes with the parts */

/* The bytes that rows take, which count against the scripts' cap. `most` is 0 for no cap. */
typedef struct kp_allowance {
    size_t used, most;
} kp_allowance;

static inline bool kp_allowance_holds(const kp_allowance *allowance) {
    return allowance->most == 0 || allowance->used <= allowance->most;
}

/* likeness.c: a hash of chosen bounded fields that is far cheaper than their values. */

/* Their names and reasons are texts that stay where they are, so addresses can stand for them. */
#define KP_BINNED_KINDS                                                                            \
    (KP_ATTEMPT_KINDS | KP_KIND_BIT(KP_KIND_MATCH) | KP_KIND_BIT(KP_KIND_CONDITION) |              \
     KP_KIND_BIT(KP_KIND_HOOK))

/* Zero-initialised takes in no field. */
typedef struct kp_likeness {
    uint64_t factors[KP_FIELD_COUNT];
} kp_likeness;

void kp_likeness_tell_apart(kp_likeness *likeness, kp_field field);

static inline bool kp_has_likeness(const kprof_span *span) {
    return (KP_KIND_BIT(span->kind) & KP_BINNED_KINDS) && span->source == KP_SOURCE_LOG;
}

uint64_t kp_likeness_of(const kp_likeness *likeness, const kprof_span *span);

typedef struct kp_tally {
    kp_tally_spec spec;
    kp_buffer store; /* its rows, one behind the other, in the order they came */
    size_t *starts;  /* of those */
    size_t count, capacity;
    kp_row *rest;     /* what was folded away, with nil keys; NULL if nothing was */
    bool missing;     /* a saved profile that was read cannot give its rows, */
    kp_parts unsaved; /* or these parts of their times */
    bool (*always_nil)(kp_field field); /* in a source whose release lacked it; may be NULL */
    bool as_saved;                      /* a source: its rows stay as they come */
    kp_index index;
    kp_buffer made_keys; /* the texts of one span's */
    bool has_bounded_keys;
    kp_likeness likeness; /* of those */
    double least_seconds; /* of the rows that the last folding kept */
    kp_index waiting;     /* microseconds, by the keys that have too few for a row */
    kp_kinds nests_in[KP_KIND_COUNT];
    struct kp_bins *bins;    /* that add to its rows, if any do */
    kp_allowance *allowance; /* NULL in a saved profile that is being read */
} kp_tally;

typedef struct kp_tally_list {
    kp_tally **all;
    size_t count, capacity;
} kp_tally_list;

/* Makes a tally at the end of the list, which owns it. NULL when out of memory. */
kp_tally *kp_tally_new(kp_tally_list *list, const kp_tally_spec *spec);
void kp_tally_list_free(kp_tally_list *list);

static inline kp_row *kp_tally_row_from(const kp_tally *tally, size_t start) {
    return (kp_row *)(void *)(tally->store.at + start);
}

static inline kp_row *kp_tally_row_at(const kp_tally *tally, size_t position) {
    return kp_tally_row_from(tally, tally->starts[position]);
}

/* The row with these keys, made if it is new; `made` says which. It is valid until the next call.
 * NULL when out of memory. */
kp_row *kp_tally_row(kp_tally *tally, const kp_value *keys, bool *made);

/* Call it when a row has grown. False if the rows now take more than their allowance. */
bool kp_tally_weigh(kp_tally *tally, kp_row *row);

/* The row for what is folded away, made if there is none. NULL when out of memory. */
kp_row *kp_tally_rest(kp_tally *tally);

static inline bool kp_tally_admits(const kp_tally *tally, const kprof_span *span) {
    /* An eventlog's own spans lie outside requests; joined, they come a second time. */
    return (!tally->spec.own_time || span->source == KP_SOURCE_LOG) &&
           kp_selector_admits(&tally->spec.selector, span);
}

/* Counts a span that it admits, and gives its row. NULL when out of memory or allowance. */
kp_row *kp_tally_count(kp_tally *tally, const kprof_span *span);

/* fold.c: moves the lighter half of the rows into the rest. False when out of memory. */
bool kp_tally_fold(kp_tally *tally);

/* Whether a span whose key has no row goes to the rest at once. False when out of memory too. */
bool kp_tally_turns_away(kp_tally *tally, const kprof_span *span, uint64_t key);

static inline bool kp_tally_nests(const kp_tally *tally, const kprof_span *span) {
    return kp_is_nested(tally->nests_in[span->kind], span->inside, span->recursion > 0);
}

/* Adds what `sources` hold of the view's spans, and marks in it what they cannot give. False when
 * out of memory. */
bool kp_view_fill(kp_tally *view, const kp_tally_list *sources);

/* bins.c: sums of the spans that are alike, while a log is read. */

typedef struct kp_bin kp_bin;

/* Zero-initialised is empty. */
typedef struct kp_bins {
    kp_bin **all;
    size_t count, capacity;
    kp_index index;
    kp_bin *last;         /* that was added to */
    kp_likeness likeness; /* that the spans in one bin share; set it before adding any */
} kp_bins;

static inline bool kp_bins_can_share(kp_field field) {
    return kp_field_is_bounded(field) && !kp_field_is_wide(field);
}

/* Counts a span in each of `tallies` that wants it. False when out of memory. */
bool kp_bins_add(kp_bins *bins, const kprof_span *span, kp_tally *const *tallies, size_t count);

/* Brings the tallies up to date. It must be called before their rows are read or folded. */
void kp_bins_empty(kp_bins *bins);
void kp_bins_free(kp_bins *bins);

#endif
