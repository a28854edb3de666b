#include "tally/spec.h"

#include <stdlib.h>

#include "base/facts.h"

kp_row *kp_row_new(const kp_tally_spec *spec) {
    size_t values = spec->by.count + spec->examples.count;
    kp_row *row = calloc(1, sizeof *row + values * sizeof(kp_value) +
                                spec->measures.count * sizeof(kp_measure));
    if (row) {
        row->keys = (kp_value *)(void *)(row + 1);
        row->examples = row->keys + spec->by.count;
        row->measures = (kp_measure *)(void *)(row->keys + values);
    }
    return row;
}

void kp_row_free(const kp_tally_spec *spec, kp_row *row) {
    if (row) {
        kp_values_free(row->keys, spec->by.count + spec->examples.count);
        for (size_t i = 0; i < spec->measures.count; i++) {
            kp_measure_free(&row->measures[i]);
        }
        free(row);
    }
}

size_t kp_row_bytes(const kp_tally_spec *spec, const kp_row *row) {
    enum { PLACES = 96 };
    size_t bytes = sizeof *row + PLACES;
    for (const kp_value *value = row->keys; value < row->examples + spec->examples.count; value++) {
        bool has_text = value->type == KP_VALUE_TEXT || value->type == KP_VALUE_TERM;
        bytes += sizeof *value + (has_text ? value->as.text.size : 0);
    }
    for (size_t i = 0; i < spec->measures.count; i++) {
        bytes += sizeof(kp_measure) + row->measures[i].bucket_capacity * sizeof(kp_bucket);
    }
    return bytes;
}

void kp_row_add_times(kp_row *row, const kp_cost cost[KP_PART_COUNT], int64_t spans, int64_t timed,
                      bool nested) {
    kp_sum_add(&row->spans, spans);
    kp_sum_add(&row->timed, timed);
    for (int part = nested ? KP_PART_OWN : 0; part < (nested ? KP_PART_SELF + 1 : KP_PART_COUNT);
         part++) {
        kp_cost_add(&row->cost[part], &cost[part]);
    }
}
