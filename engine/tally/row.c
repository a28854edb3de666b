#include "tally/spec.h"

#include <stdlib.h>

#include "base/facts.h"

/* One allocation holds the row, its values and measures, and its keys' texts. */
kp_row *kp_row_new(const kp_tally_spec *spec, const kp_value *keys) {
    size_t values = spec->by.count + spec->examples.count;
    size_t size = sizeof(kp_row) + values * sizeof(kp_value);
    size += spec->measures.count * sizeof(kp_measure);
    size_t texts = 0;
    for (size_t i = 0; keys && i < spec->by.count; i++) {
        texts += kp_value_has_text(&keys[i]) ? keys[i].as.text.size + 1 : 0;
    }
    kp_row *row = malloc(size + texts);
    if (!row) {
        return NULL;
    }
    memset(row, 0, size + texts);
    row->keys = (kp_value *)(void *)(row + 1);
    row->examples = row->keys + spec->by.count;
    row->measures = (kp_measure *)(void *)(row->keys + values);
    char *place = (char *)row + size;
    for (size_t i = 0; keys && i < spec->by.count; i++) {
        row->keys[i] = keys[i];
        if (kp_value_has_text(&keys[i])) {
            row->keys[i].as.text.at = kp_put(&place, keys[i].as.text.at, keys[i].as.text.size);
            place++;
        }
    }
    return row;
}

void kp_row_free(const kp_tally_spec *spec, kp_row *row) {
    if (row) {
        kp_values_free(row->examples, spec->examples.count);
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
        bytes += sizeof *value + (kp_value_has_text(value) ? value->as.text.size : 0);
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
