/* One row of a tally. It keeps raw time and bytes, so that it can be added to a row of another run
 * and settled once the logger's rates are known. */
#ifndef KP_TALLY_ROW_H
#define KP_TALLY_ROW_H

#include "tally/measure.h"
#include "tally/selector.h"

enum { KP_MOST_COLUMNS = 12 };

/* For a fed tally only `count` is set. */
typedef struct kp_columns {
    size_t count;
    kp_field fields[KP_MOST_COLUMNS];
} kp_columns;

typedef struct kp_tally_spec {
    kp_selector selector; /* no kinds: a script feeds it */
    kp_columns by, measures, examples;
    size_t limit;     /* of rows; past it the lightest are folded away. 0 for none */
    bool by_time;     /* lightest means least time, not lowest count */
    bool own_time;    /* each span gives only its own time, so that the rows add up */
    bool each;        /* a row for each span, even where keys are equal */
    bool percentiles; /* of the measures */
} kp_tally_spec;

typedef struct kp_row {
    int64_t count;
    int64_t ticks;
    int64_t spans; /* that gave it their time */
    int64_t timed; /* those of them with timestamps or a measured duration */
    kp_cost cost[KP_PART_COUNT];
    kp_value *keys; /* these three have as many as the spec says; the row owns their texts */
    kp_value *examples;
    kp_measure *measures;
    uint64_t hash;
    uint64_t order; /* in which the rows were made */
} kp_row;

/* The times of one span, or of several. */
typedef struct kp_times {
    int64_t spans, ticks, own_ticks;
    kp_cost cost[KP_PART_COUNT];
} kp_times;

/* `nested` spans lie in others that have given their time to the row already. */
void kp_row_add_times(const kp_tally_spec *spec, kp_row *row, const kp_times *times, bool timed,
                      bool nested);

/* NULL when out of memory. */
kp_row *kp_row_new(const kp_tally_spec *spec);
void kp_row_free(const kp_tally_spec *spec, kp_row *row);

/* Adds counts, times and measures, but no keys or examples. False when out of memory. */
bool kp_row_merge(const kp_tally_spec *spec, kp_row *row, const kp_row *later);

/* Sets a key or example that is still nil to a copy of `value`. False when out of memory. */
bool kp_value_keep(kp_value *kept, const kp_value *value);
void kp_values_free(kp_value *values, size_t count);

#endif
