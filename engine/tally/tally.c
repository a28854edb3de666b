#include "tally/tally.h"

#include <stdlib.h>

#include "model/profile.h"

enum { LARGEST_KEPT_TERM = 32 * 1024 };

/* One index finds rows by their values and by their keys, so the two hashes start far apart. */
static const uint64_t BY_VALUE = 0x243F6A8885A308D3U, BY_KEY = 0x13198A2E03707344U;

kp_tally *kp_tally_new(kp_tally_list *list, const kp_tally_spec *spec) {
    kp_tally *tally =
        KP_GROW(&list->all, &list->capacity, list->count + 1) ? calloc(1, sizeof *tally) : NULL;
    if (tally) {
        tally->spec = *spec;
        for (int kind = 0; kind < KP_KIND_COUNT; kind++) {
            tally->nests_in[kind] = kp_spec_nests_in(spec, (kp_kind)kind);
        }
        list->all[list->count++] = tally;
    }
    return tally;
}

void kp_tally_list_free(kp_tally_list *list) {
    while (list->count > 0) {
        kp_tally *tally = list->all[--list->count];
        for (size_t i = 0; i < tally->count; i++) {
            kp_row_free(&tally->spec, tally->rows[i]);
        }
        kp_row_free(&tally->spec, tally->rest);
        free(tally->rows);
        kp_index_free(&tally->index);
        free(tally);
    }
    free(list->all);
    *list = (kp_tally_list){0};
}

kp_row *kp_tally_rest(kp_tally *tally) {
    return tally->rest = tally->rest ? tally->rest : kp_row_new(&tally->spec);
}

bool kp_tally_weigh(kp_tally *tally, kp_row *row) {
    tally->allowance->used -= row->bytes;
    row->bytes = kp_row_bytes(&tally->spec, row);
    tally->allowance->used += row->bytes;
    return kp_allowance_holds(tally->allowance);
}

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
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
    double a = (*(kp_row *const *)left)->seconds, b = (*(kp_row *const *)right)->seconds;
    return a != b ? (a < b) - (a > b) : commonest_first(left, right);
}

/* Folds away a half at a time, so that the sorting costs little for each row. */
static bool fold_lightest(kp_tally *tally) {
    const kp_tally_spec *spec = &tally->spec;
    kp_row *rest = kp_tally_rest(tally);
    if (!rest) {
        return false;
    }
    if (tally->bins) {
        kp_bins_empty(tally->bins);
    }
    for (size_t i = 0; i < tally->count && spec->by_time; i++) {
        kp_row *row = tally->rows[i];
        row->seconds =
            kp_cost_seconds(&row->cost[spec->own_time ? KP_PART_OWN : KP_PART_TOTAL], false);
    }
    qsort(tally->rows, tally->count, sizeof(kp_row *), longest_first);
    bool folded = true;
    while (tally->count > spec->limit / 2) {
        kp_row *row = tally->rows[--tally->count];
        kp_sum_add(&rest->count, row->count);
        kp_row_add_times(rest, row->cost, row->spans, row->timed, false);
        for (size_t i = 0; i < spec->measures.count; i++) {
            folded &= kp_measure_merge(&rest->measures[i], &row->measures[i]);
        }
        if (tally->allowance) {
            tally->allowance->used -= row->bytes;
        }
        kp_row_free(spec, row);
    }
    qsort(tally->rows, tally->count, sizeof(kp_row *), oldest_first);
    kp_index_clear(&tally->index);
    for (uint32_t i = 0; i < tally->count && !spec->each; i++) {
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
    bool full = tally->spec.limit > 0 && !tally->as_saved && tally->count >= tally->spec.limit;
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
    if (!whole ||
        (!tally->spec.each && !tally->as_saved && !kp_index_put(&tally->index, hash, at))) {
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
    kp_values_free(keys, tally->spec.by.count);
    if (at == KP_ABSENT || (!tally->spec.each && !kp_index_put(&tally->index, key, at)) ||
        (made && !keep_fields(tally->rows[at]->examples, &tally->spec.examples, span))) {
        return NULL;
    }
    return tally->rows[at];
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
    kp_sum_add(&row->count, !span->continued);
    kp_row_add_times(row, span->cost, 1, kp_span_is_timed(span), kp_tally_nests(tally, span));
    for (size_t i = 0; i < spec->measures.count; i++) {
        kp_value value = kp_field_value(span, spec->measures.fields[i]);
        double number = 0;
        if (kp_value_number(&value, &number) &&
            !kp_measure_add(&row->measures[i], number, spec->percentiles)) {
            return false;
        }
    }
    return (at != KP_ABSENT && !spec->percentiles) || kp_tally_weigh(tally, row);
}
