/* One row of a tally. All that it holds can be added to a row of another run. */
#ifndef KP_TALLY_ROW_H
#define KP_TALLY_ROW_H

#include "tally/measure.h"
#include "tally/spec.h"

typedef struct kp_row {
    int64_t count;
    int64_t spans; /* that gave it their time */
    int64_t timed; /* those of them with timestamps or a measured duration */
    kp_cost cost[KP_PART_COUNT];
    kp_value *keys; /* these three have as many as the spec says; the row owns their texts */
    kp_value *examples;
    kp_measure *measures;
    uint64_t hash;
    uint64_t order; /* in which the rows were made */
} kp_row;

/* NULL when out of memory. */
kp_row *kp_row_new(const kp_tally_spec *spec);
void kp_row_free(const kp_tally_spec *spec, kp_row *row);

/* Adds the times of `spans` spans, `timed` of which have one. See kp_spec_nests_in for `nested`. */
void kp_row_add_times(kp_row *row, const kp_cost cost[KP_PART_COUNT], int64_t spans, int64_t timed,
                      bool nested);

#endif
