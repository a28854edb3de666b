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
    kp_row_release(&tally->spec, row);
    return merged;
}

static bool keep(kp_tally *tally, kp_row *row) {
    uint32_t at = (uint32_t)tally->count++;
    tally->starts[at] = tally->store.size;
    tally->store.size += row->size;
    const kp_row *moved = memmove(kp_tally_row_at(tally, at), row, row->size);
    return tally->spec.each || (kp_index_put(&tally->index, moved->hash, at) &&
                                kp_index_put(&tally->index, moved->key, at));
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
        const kp_row *row = kp_tally_row_at(tally, i);
        weights[i] = (weight){spec->by_time ? seconds_of(spec, row->cost) : 0, row->count, i};
    }
    weight *chosen = memcpy(weights + count, weights, count * sizeof *weights);
    select_lightest(chosen, count, dropped);
    tally->least_seconds = dropped < count ? chosen[dropped].seconds : 0;
    kp_index_clear(&tally->index);
    tally->count = tally->store.size = 0;
    bool folded = true;
    for (size_t i = 0; i < count; i++) {
        bool stays = dropped < count && !is_lighter(&weights[i], &chosen[dropped]);
        folded &= (stays ? keep : move_to_rest)(tally, kp_tally_row_at(tally, i));
    }
    free(weights);
    return folded;
}

/* Most new rows of a full tally would be folded away again, and making them is dear. So a key waits
 * until it has had more time than the lightest row that the last folding kept. A bin must have its
 * row at once. */
bool kp_tally_turns_away(kp_tally *tally, const kprof_span *span, uint64_t key) {
    if (tally->least_seconds == 0 || tally->bins) {
        return false;
    }
    double seconds = seconds_of(&tally->spec, span->cost);
    if (tally->spec.each) {
        return seconds <= tally->least_seconds;
    }
    uint32_t before = kp_index_get(&tally->waiting, key);
    if (before == KP_ABSENT && tally->waiting.count >= tally->spec.limit) {
        kp_index_clear(&tally->waiting);
    }
    double microseconds = 1e6 * seconds + (before == KP_ABSENT ? 0 : before);
    return microseconds <= fmin(1e6 * tally->least_seconds, KP_ABSENT - 1) &&
           kp_index_put(&tally->waiting, key, (uint32_t)microseconds);
}
