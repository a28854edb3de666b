#include "tally/tally.h"

#include <math.h>
#include <stdlib.h>

#include "model/profile.h"
#include "tally/bins.h"

enum { LARGEST_KEPT_TERM = 32 * 1024, BY_VALUE = 1, BY_KEY = 2 };

kp_tally *kp_tally_new(kp_text name, const kp_tally_spec *spec) {
    kp_tally *tally = calloc(1, sizeof *tally);
    char *copy = kp_text_copy(name);
    if (!tally || !copy) {
        free(tally);
        free(copy);
        return NULL;
    }
    tally->name = copy;
    tally->spec = *spec;
    tally->scale = 1;
    tally->nests_in = spec->each ? 0 : spec->selector.kinds;
    for (size_t i = 0; i < spec->by.count && spec->selector.kinds; i++) {
        kp_field field = spec->by.fields[i];
        tally->by_kind |= field == KP_FIELD_KIND;
        tally->by_identity |= !spec->each && (field == KP_FIELD_RULE || field == KP_FIELD_NAME);
    }
    return tally;
}

void kp_tally_free(kp_tally *tally) {
    if (!tally) {
        return;
    }
    for (size_t i = 0; i < tally->count; i++) {
        kp_row_free(&tally->spec, tally->rows[i]);
    }
    kp_row_free(&tally->spec, tally->rest);
    free(tally->rows);
    kp_index_free(&tally->index);
    free(tally->name);
    free(tally);
}

kp_row *kp_tally_rest(kp_tally *tally) {
    return tally->rest = tally->rest ? tally->rest : kp_row_new(&tally->spec);
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int64_t work_in(const kp_row *row) {
    kp_cost cost = row->cost[KP_PART_TOTAL];
    kp_cost_subtract(&cost, &(kp_cost){.raw = cost.logging});
    return cost.raw;
}

static int oldest_first(const void *left, const void *right) {
    return compare((int64_t)(*(kp_row *const *)left)->order,
                   (int64_t)(*(kp_row *const *)right)->order);
}

static int commonest_first(const void *left, const void *right) {
    int order = compare((*(kp_row *const *)right)->count, (*(kp_row *const *)left)->count);
    return order != 0 ? order : -oldest_first(left, right);
}

static int longest_first(const void *left, const void *right) {
    int order = compare(work_in(*(kp_row *const *)right), work_in(*(kp_row *const *)left));
    return order != 0 ? order : commonest_first(left, right);
}

/* Folds away a half at a time, so that the sorting costs little for each row. */
static bool fold_lightest(kp_tally *tally) {
    kp_row *rest = kp_tally_rest(tally);
    if (!rest) {
        return false;
    }
    if (tally->bins) {
        kp_bins_empty(tally->bins);
    }
    qsort(tally->rows, tally->count, sizeof(kp_row *),
          tally->spec.by_time ? longest_first : commonest_first);
    bool folded = true;
    while (tally->count > tally->spec.limit / 2) {
        kp_row *row = tally->rows[--tally->count];
        folded &= kp_row_merge(&tally->spec, rest, row);
        kp_row_free(&tally->spec, row);
    }
    qsort(tally->rows, tally->count, sizeof(kp_row *), oldest_first);
    kp_index_clear(&tally->index);
    for (uint32_t i = 0; i < tally->count && !tally->spec.each; i++) {
        folded &= kp_index_put(&tally->index, tally->rows[i]->hash, i);
    }
    return folded;
}

/* The row's position, or KP_ABSENT when out of memory. */
static uint32_t place_of(kp_tally *tally, const kp_value *keys, bool *made) {
    uint64_t hash = BY_VALUE;
    for (size_t i = 0; i < tally->spec.by.count; i++) {
        hash = kp_hash_mix(hash, kp_value_hash(&keys[i]));
    }
    uint32_t at = kp_index_get(&tally->index, hash);
    *made = at == KP_ABSENT;
    if (!*made) {
        return at;
    }
    bool full = tally->spec.limit > 0 && tally->count >= tally->spec.limit;
    if ((full && !fold_lightest(tally)) ||
        !KP_GROW(&tally->rows, &tally->capacity, tally->count + 1)) {
        return KP_ABSENT;
    }
    kp_row *row = kp_row_new(&tally->spec);
    bool whole = row != NULL;
    for (size_t i = 0; i < tally->spec.by.count && whole; i++) {
        whole = kp_value_keep(&row->keys[i], &keys[i]);
    }
    at = (uint32_t)tally->count;
    if (!whole || (!tally->spec.each && !kp_index_put(&tally->index, hash, at))) {
        kp_row_free(&tally->spec, row);
        return KP_ABSENT;
    }
    row->hash = hash;
    row->order = tally->rows_made++;
    tally->rows[tally->count++] = row;
    return at;
}

kp_row *kp_tally_row(kp_tally *tally, const kp_value *keys, bool *made) {
    uint32_t at = place_of(tally, keys, made);
    return at == KP_ABSENT ? NULL : tally->rows[at];
}

static bool keep_fields(kp_value *kept, const kp_columns *columns, const kprof_span *span) {
    for (size_t i = 0; i < columns->count; i++) {
        kp_value value = kp_field_value(span, columns->fields[i]);
        if (value.type == KP_VALUE_TERM && value.as.text.size > LARGEST_KEPT_TERM) {
            continue;
        }
        if (!kp_value_keep(&kept[i], &value)) {
            return false;
        }
    }
    return true;
}

/* Values are dear to make, so a row is found by them once, and by its fields' keys after that. */
static kp_row *meet_keys(kp_tally *tally, const kprof_span *span, uint64_t key) {
    kp_value keys[KP_MOST_COLUMNS] = {0};
    bool made = false;
    uint32_t at =
        keep_fields(keys, &tally->spec.by, span) ? place_of(tally, keys, &made) : KP_ABSENT;
    kp_values_free(keys, KP_MOST_COLUMNS);
    if (at == KP_ABSENT || (!tally->spec.each && !kp_index_put(&tally->index, key, at)) ||
        (made && !keep_fields(tally->rows[at]->examples, &tally->spec.examples, span))) {
        return NULL;
    }
    return tally->rows[at];
}

bool kp_tally_nests(const kp_tally *tally, const kprof_span *span) {
    if (tally->by_identity) {
        return span->recursion > 0;
    }
    return span->inside & tally->nests_in &
           (tally->by_kind ? KP_KIND_BIT(span->kind) : KP_ALL_KINDS);
}

void kp_row_add_time(const kp_tally *tally, kp_row *row, const kprof_span *span) {
    kp_times times = {.spans = 1, .ticks = span->ticks, .own_ticks = span->own_ticks};
    memcpy(times.cost, span->cost, sizeof times.cost);
    kp_row_add_times(&tally->spec, row, &times, kp_span_is_timed(span),
                     kp_tally_nests(tally, span));
}

static uint64_t key_of(const kp_tally_spec *spec, const kprof_span *span) {
    uint64_t key = BY_KEY;
    for (size_t i = 0; i < spec->by.count; i++) {
        key = kp_hash_mix(key, kp_field_key(span, spec->by.fields[i]));
    }
    return key;
}

kp_row *kp_tally_row_of(const kp_tally *tally, const kprof_span *span) {
    return tally->rows[kp_index_get(&tally->index, key_of(&tally->spec, span))];
}

bool kp_tally_offer(kp_tally *tally, const kprof_span *span) {
    const kp_tally_spec *spec = &tally->spec;
    /* An eventlog's own spans lie outside requests; joined, they come a second time. */
    if ((spec->own_time && span->source != KP_SOURCE_LOG) ||
        !kp_selector_admits(&spec->selector, span)) {
        return true;
    }
    uint64_t key = key_of(spec, span);
    uint32_t at = kp_index_get(&tally->index, key);
    kp_row *row = at == KP_ABSENT ? meet_keys(tally, span, key) : tally->rows[at];
    if (!row) {
        return false;
    }
    kp_sum_add(&row->count, 1);
    kp_row_add_time(tally, row, span);
    for (size_t i = 0; i < spec->measures.count; i++) {
        kp_value value = kp_field_value(span, spec->measures.fields[i]);
        double number = 0;
        if (kp_value_number(&value, &number) &&
            !kp_measure_add(&row->measures[i], number, spec->percentiles)) {
            return false;
        }
    }
    return true;
}

static double logging_at(const kp_tally *tally, const kp_rates *rates, double scale) {
    double sum = tally->rest ? kp_logging_of(rates, &tally->rest->cost[KP_PART_TOTAL], scale) : 0;
    for (size_t i = 0; i < tally->count; i++) {
        sum += kp_logging_of(rates, &tally->rows[i]->cost[KP_PART_TOTAL], scale);
    }
    return sum;
}

void kp_tally_settle(kp_tally *tally, const kp_rates *rates, double logging) {
    const kp_selector *selector = &tally->spec.selector;
    if (!tally->spec.own_time || selector->count > 0 || selector->inside != 0) {
        return;
    }
    double low = 0;
    double high = 1;
    for (int i = 0; i < 20 && logging_at(tally, rates, high) < logging; i++) {
        low = high;
        high *= 2;
    }
    for (int i = 0; i < 44; i++) {
        double middle = (low + high) / 2;
        *(logging_at(tally, rates, middle) < logging ? &low : &high) = middle;
    }
    tally->scale = high;
}

kp_row_times kp_row_settle(const kp_tally *tally, const kp_row *row, const kp_rates *rates) {
    const kp_cost *total = &row->cost[KP_PART_TOTAL];
    kp_row_times times = {.raw = (double)total->raw / 1e9};
    if (tally->spec.own_time) {
        times.logging = kp_logging_of(rates, total, tally->scale) / 1e9;
        times.seconds[KP_PART_TOTAL] = fmax(0, times.raw - times.logging);
        return times;
    }
    kp_kinds kinds = tally->spec.selector.kinds;
    bool attempts = kinds != 0 && (kinds & ~KP_ATTEMPT_KINDS) == 0;
    kp_settle(rates, row->cost, attempts ? KP_KIND_REWRITE : KP_KIND_REQUEST, times.seconds);
    times.logging = fmax(0, times.raw - times.seconds[KP_PART_TOTAL] -
                                (attempts ? times.seconds[KP_PART_GC] : 0));
    return times;
}
