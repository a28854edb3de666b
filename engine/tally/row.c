#include "tally/row.h"

#include <stdlib.h>

#include "model/facts.h"

static bool has_text(const kp_value *value) {
    return value->type == KP_VALUE_TEXT || value->type == KP_VALUE_TERM;
}

bool kp_value_keep(kp_value *kept, const kp_value *value) {
    if (kept->type != KP_VALUE_NIL) {
        return true;
    }
    kp_value copy = *value;
    if (has_text(value)) {
        copy.as.text.at = kp_text_copy(value->as.text);
        if (!copy.as.text.at) {
            return false;
        }
    }
    *kept = copy;
    return true;
}

void kp_values_free(kp_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (has_text(&values[i])) {
            free((char *)values[i].as.text.at);
        }
    }
}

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

bool kp_row_merge(const kp_tally_spec *spec, kp_row *row, const kp_row *later) {
    kp_sum_add(&row->count, later->count);
    kp_sum_add(&row->ticks, later->ticks);
    kp_sum_add(&row->spans, later->spans);
    kp_sum_add(&row->timed, later->timed);
    for (int part = 0; part < KP_PART_COUNT; part++) {
        kp_cost_add(&row->cost[part], &later->cost[part]);
    }
    bool merged = true;
    for (size_t i = 0; i < spec->measures.count && merged; i++) {
        merged = kp_measure_merge(&row->measures[i], &later->measures[i]);
    }
    return merged;
}

void kp_row_add_times(const kp_tally_spec *spec, kp_row *row, const kp_times *times, bool timed,
                      bool nested) {
    kp_sum_add(&row->spans, times->spans);
    kp_sum_add(&row->timed, timed ? times->spans : 0);
    if (spec->own_time) {
        kp_sum_add(&row->ticks, times->own_ticks);
        kp_cost_add(&row->cost[KP_PART_TOTAL], &times->cost[KP_PART_OWN]);
    } else if (nested) {
        kp_cost_add(&row->cost[KP_PART_OWN], &times->cost[KP_PART_OWN]);
        kp_cost_add(&row->cost[KP_PART_SELF], &times->cost[KP_PART_SELF]);
    } else {
        kp_sum_add(&row->ticks, times->ticks);
        for (int part = 0; part < KP_PART_COUNT; part++) {
            kp_cost_add(&row->cost[part], &times->cost[part]);
        }
    }
}
