/* A tally at its limit folds away a half of its rows at a time, so that choosing them costs little
 * for each row. Those that stay keep their order. */
#include "tally/tally.h"

#include <stdlib.h>

#include "base/facts.h"

typedef struct weight {
    double seconds;
    int64_t count;
    size_t place;
} weight;

static bool is_lighter(const weight *a, const weight *b) {
    return a->seconds != b->seconds ? a->seconds < b->seconds
           : a->count != b->count   ? a->count < b->count
                                    : a->place < b->place;
}

static double seconds_of(const kp_tally_spec *spec, const kp_cost *cost) {
    return kp_cost_seconds(&cost[spec->own_time ? KP_PART_OWN : KP_PART_TOTAL], false);
}

static void swap(weight *a, weight *b) {
    weight held = *a;
    *a = *b;
    *b = held;
}

/* Moves the `wanted` lightest to the front, and the next behind them. Sorting takes five times as
 * long. */
static void select_lightest(weight *weights, size_t count, size_t wanted) {
    for (size_t low = 0, high = count; wanted < high && high - low > 1;) {
        swap(&weights[low + kp_hash_mix(low, high) % (high - low)], &weights[high - 1]);
        size_t pivot = low;
        for (size_t i = low; i < high - 1; i++) {
            if (is_lighter(&weights[i], &weights[high - 1])) {
                swap(&weights[i], &weights[pivot++]);
            }
        }
        swap(&weights[pivot], &weights[high - 1]);
        if (pivot < wanted) {
            low = pivot + 1;
        } else {
            high = pivot;
        }
    }
}

static bool move_to_rest(kp_tally *tally, kp_row *row) {
    kp_row *rest = tally->rest;
    kp_sum_add(&rest->count, row->count);
    kp_row_add_times(rest, row->cost, row->spans, row->timed, false);
    bool merged = true;
    for (size_t i = 0; i < tally->spec.measures.count; i++) {
        merged &= kp_measure_merge(&rest->measures[i], &row->measures[i]);
    }
    if (tally->allowance) {
        tally->allowance->used -= row->bytes;
    }
    kp_row_free(&tally->spec, row);
    return merged;
}

static bool keep(kp_tally *tally, kp_row *row) {
    uint32_t at = (uint32_t)tally->count++;
    tally->rows[at] = row;
    return tally->spec.each || (kp_index_put(&tally->index, row->hash, at) &&
                                kp_index_put(&tally->index, row->key, at));
}

/* Rows lie all over the memory, so those to come are fetched early. */
static kp_row *row_at(const kp_tally *tally, size_t place, size_t count) {
    enum { AHEAD = 8, CACHE_LINE = 64 };
    for (size_t at = 0; place + AHEAD < count && at < sizeof(kp_row); at += CACHE_LINE) {
        __builtin_prefetch((const char *)tally->rows[place + AHEAD] + at);
    }
    return tally->rows[place];
}

bool kp_tally_fold(kp_tally *tally) {
    const kp_tally_spec *spec = &tally->spec;
    size_t count = tally->count, dropped = count - spec->limit / 2;
    weight *weights = kp_tally_rest(tally) ? malloc(2 * count * sizeof *weights) : NULL;
    if (!weights) {
        return false;
    }
    if (tally->bins) {
        kp_bins_empty(tally->bins);
    }
    for (size_t i = 0; i < count; i++) {
        const kp_row *row = row_at(tally, i, count);
        weights[i] = (weight){spec->by_time ? seconds_of(spec, row->cost) : 0, row->count, i};
    }
    weight *chosen = memcpy(weights + count, weights, count * sizeof *weights);
    select_lightest(chosen, count, dropped);
    tally->least_seconds = dropped < count ? chosen[dropped].seconds : 0;
    kp_index_clear(&tally->index);
    tally->count = 0;
    bool folded = true;
    for (size_t i = 0; i < count; i++) {
        bool stays = dropped < count && !is_lighter(&weights[i], &chosen[dropped]);
        folded &= (stays ? keep : move_to_rest)(tally, row_at(tally, i, count));
    }
    free(weights);
    return folded;
}

bool kp_tally_would_fold(const kp_tally *tally, const kprof_span *span) {
    return tally->least_seconds > 0 && seconds_of(&tally->spec, span->cost) <= tally->least_seconds;
}
