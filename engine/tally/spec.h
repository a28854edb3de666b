/* What a tally groups, by what, and what it keeps of each group. */
#ifndef KP_TALLY_SPEC_H
#define KP_TALLY_SPEC_H

#include "base/buffer.h"
#include "tally/selector.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* measure.c: a summary of many numbers, in bounded memory. */

/* The numbers within about 2% of each other: index 0 is zero, and ±(20000 + round(16 log2 |x|)) is
 * any other. */
typedef struct kp_bucket {
    int32_t index;
    int64_t count;
} kp_bucket;

/* Zero-initialised is empty. */
typedef struct kp_measure {
    int64_t count;
    double sum, min, max, first, last;
    kp_bucket *buckets; /* by index; only where percentiles are wanted */
    size_t bucket_count, bucket_capacity;
} kp_measure;

/* These return false when out of memory. `value` must be finite. */
bool kp_measure_add(kp_measure *measure, double value, bool percentiles);
bool kp_measure_add_bucket(kp_measure *measure, kp_bucket more);
bool kp_measure_merge(kp_measure *measure, const kp_measure *later);

/* The value that `share` of the numbers do not exceed. */
double kp_measure_percentile(const kp_measure *measure, double share);
void kp_measure_free(kp_measure *measure);

enum { KP_MOST_COLUMNS = 32 };

typedef struct kp_columns {
    size_t count;
    kp_text names[KP_MOST_COLUMNS];   /* they live as long as the profile */
    kp_field fields[KP_MOST_COLUMNS]; /* KP_FIELD_COUNT for a name that is no span's field */
} kp_columns;

typedef struct kp_tally_spec {
    kp_text fed; /* the name of one that a script feeds, whose selector has no kinds */
    kp_selector selector;
    kp_columns by, measures, examples;
    size_t limit;     /* of rows; past it the lightest are folded away. 0 for none */
    bool by_time;     /* lightest means least time, not lowest count */
    bool own_time;    /* its rows show their spans' own time, so that they add up */
    bool each;        /* a row for each span, even where keys are equal */
    bool percentiles; /* of the measures */
    bool base;        /* nested spans give all their time too; its keys say which those are */
} kp_tally_spec;

/* False if there are too many. */
bool kp_columns_add(kp_columns *columns, kp_text name);

/* The column's position, or `count`. */
size_t kp_columns_find(const kp_columns *columns, kp_text name);
bool kp_columns_have(const kp_columns *columns, kp_field field);

/* Whether both declare the same, in the same order and with the same limit. */
bool kp_specs_are_identical(const kp_tally_spec *a, const kp_tally_spec *b);

/* Time counts once: a span gives only its own and self time to a row that has the rest through a
 * span around it. This gives the kinds of such spans, or KP_ALL_KINDS if they are those of the same
 * rule or name. */
kp_kinds kp_spec_nests_in(const kp_tally_spec *spec, kp_kind kind);

static inline bool kp_is_nested(kp_kinds nests_in, kp_kinds inside, bool recursive) {
    return nests_in == KP_ALL_KINDS ? recursive : (inside & nests_in) != 0;
}

/* row.c: one row of a tally. All that it holds can be added to a row of another run. */

/* Its measures are followed by its examples, whose texts it owns, and by its keys, packed. It holds
 * no pointer to itself, so it may be moved. */
typedef struct kp_row {
    int64_t count;
    int64_t spans; /* that gave it their time */
    int64_t timed; /* those of them with timestamps or a measured duration */
    kp_cost cost[KP_PART_COUNT];
    size_t bytes;       /* as last weighed */
    uint64_t hash, key; /* by which its tally's index finds it; see tally.c */
    size_t size;        /* with all that follows */
    kp_measure measures[];
} kp_row;

/* Makes a row at the end of `store`, which may move. It copies the keys, which are nil if that is
 * NULL. NULL when out of memory. */
kp_row *kp_row_append(kp_buffer *store, const kp_tally_spec *spec, const kp_value *keys);

/* Frees what the row owns. */
void kp_row_release(const kp_tally_spec *spec, kp_row *row);

static inline kp_value *kp_row_examples(const kp_tally_spec *spec, const kp_row *row) {
    return (kp_value *)(void *)(row->measures + spec->measures.count);
}

/* Unpacks the keys. Their texts stay in the row. */
void kp_row_keys(const kp_tally_spec *spec, const kp_row *row, kp_value keys[KP_MOST_COLUMNS]);

/* About what it takes of memory, with its places in a list and an index. */
size_t kp_row_bytes(const kp_tally_spec *spec, const kp_row *row);

/* Adds the times of `spans` spans, `timed` of which have one. See kp_spec_nests_in for `nested`. */
void kp_row_add_times(kp_row *row, const kp_cost cost[KP_PART_COUNT], int64_t spans, int64_t timed,
                      bool nested);

#endif
