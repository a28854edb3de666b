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
        tally->has_bounded_keys = true;
        for (const kp_field *key = spec->by.fields; key < spec->by.fields + spec->by.count; key++) {
            tally->has_bounded_keys &= *key != KP_FIELD_COUNT && kp_field_is_bounded(*key);
            if (tally->has_bounded_keys) {
                kp_likeness_tell_apart(&tally->likeness, *key);
            }
        }
        list->all[list->count++] = tally;
    }
    return tally;
}

void kp_tally_list_free(kp_tally_list *list) {
    while (list->count > 0) {
        kp_tally *tally = list->all[--list->count];
        for (size_t i = 0; i < tally->count; i++) {
            kp_row_release(&tally->spec, kp_tally_row_at(tally, i));
        }
        if (tally->rest) {
            kp_row_release(&tally->spec, tally->rest);
        }
        free(tally->rest);
        kp_buffer_free(&tally->store);
        free(tally->starts);
        kp_index_free(&tally->waiting);
        kp_index_free(&tally->index);
        kp_buffer_free(&tally->made_keys);
        free(tally);
    }
    free(list->all);
    *list = (kp_tally_list){0};
}

kp_row *kp_tally_rest(kp_tally *tally) {
    kp_buffer its_own = {0};
    return tally->rest = tally->rest ? tally->rest : kp_row_append(&its_own, &tally->spec, NULL);
}

bool kp_tally_weigh(kp_tally *tally, kp_row *row) {
    tally->allowance->used -= row->bytes;
    row->bytes = kp_row_bytes(&tally->spec, row);
    tally->allowance->used += row->bytes;
    return kp_allowance_holds(tally->allowance);
}

/* The row's position, or KP_ABSENT when out of memory. */
static uint32_t place_of(kp_tally *tally, const kp_value *keys, bool *made) {
    bool is_indexed = !tally->spec.each && !tally->as_saved;
    uint64_t hash = BY_VALUE;
    for (size_t i = 0; i < tally->spec.by.count && is_indexed; i++) {
        hash = kp_hash_mix(hash, kp_value_hash(&keys[i]));
    }
    uint32_t at = kp_index_get(&tally->index, hash);
    *made = at == KP_ABSENT;
    if (!*made) {
        return at;
    }
    bool full = tally->spec.limit > 0 && !tally->as_saved && tally->count >= tally->spec.limit;
    if ((full && !kp_tally_fold(tally)) ||
        !KP_GROW(&tally->starts, &tally->capacity, tally->count + 1)) {
        return KP_ABSENT;
    }
    at = (uint32_t)tally->count;
    tally->starts[at] = tally->store.size;
    kp_row *row = kp_row_append(&tally->store, &tally->spec, keys);
    if (!row || (is_indexed && !kp_index_put(&tally->index, hash, at))) {
        return KP_ABSENT;
    }
    row->key = row->hash = hash;
    tally->count++;
    return at;
}

kp_row *kp_tally_row(kp_tally *tally, const kp_value *keys, bool *made) {
    uint32_t at = place_of(tally, keys, made);
    return at == KP_ABSENT ? NULL : kp_tally_row_at(tally, at);
}

static kp_value value_to_keep(const kprof_span *span, kp_field field) {
    kp_value value = kp_field_value(span, field);
    bool too_large = value.type == KP_VALUE_TERM && value.as.text.size > LARGEST_KEPT_TERM;
    return too_large ? (kp_value){0} : value;
}

/* A text that lies in the profile's scratch buffer would be lost to the next key's. */
static bool read_keys(kp_tally *tally, const kprof_span *span, kp_value *keys) {
    kp_buffer *texts = &tally->made_keys;
    kp_buffer_truncate(texts, 0);
    for (size_t i = 0; i < tally->spec.by.count; i++) {
        keys[i] = value_to_keep(span, tally->spec.by.fields[i]);
        if (keys[i].type == KP_VALUE_TEXT && keys[i].as.text.at == span->profile->scratch.at) {
            kp_buffer_add(texts, keys[i].as.text);
            keys[i].as.text.at = NULL;
        }
    }
    const char *next = texts->at;
    for (size_t i = 0; i < tally->spec.by.count && !texts->failed; i++) {
        if (keys[i].type == KP_VALUE_TEXT && !keys[i].as.text.at) {
            keys[i].as.text.at = next;
            next += keys[i].as.text.size;
        }
    }
    return !texts->failed;
}

/* Values are dear to make, so a row is found by them once, and by its fields' keys after that. */
static kp_row *meet_keys(kp_tally *tally, const kprof_span *span, uint64_t key) {
    const kp_tally_spec *spec = &tally->spec;
    kp_value keys[KP_MOST_COLUMNS];
    bool made = false;
    uint32_t at = read_keys(tally, span, keys) ? place_of(tally, keys, &made) : KP_ABSENT;
    if (at == KP_ABSENT || (!spec->each && !kp_index_put(&tally->index, key, at))) {
        return NULL;
    }
    kp_row *row = kp_tally_row_at(tally, at);
    row->key = key;
    for (size_t i = 0; i < spec->examples.count && made; i++) {
        kp_value example = value_to_keep(span, spec->examples.fields[i]);
        if (!kp_value_keep(&kp_row_examples(spec, row)[i], &example)) {
            return NULL;
        }
    }
    return kp_tally_weigh(tally, row) ? row : NULL;
}

static uint64_t key_of(const kp_tally *tally, const kprof_span *span) {
    if (tally->has_bounded_keys && kp_has_likeness(span)) {
        return kp_likeness_of(&tally->likeness, span);
    }
    uint64_t key = BY_KEY;
    for (size_t i = 0; i < tally->spec.by.count; i++) {
        key = kp_hash_mix(key, kp_field_key(span, tally->spec.by.fields[i]));
    }
    return key;
}

static kp_row *row_for(kp_tally *tally, const kprof_span *span) {
    uint64_t key = tally->spec.each ? 0 : key_of(tally, span);
    uint32_t at = kp_index_get(&tally->index, key);
    return at != KP_ABSENT                         ? kp_tally_row_at(tally, at)
           : kp_tally_turns_away(tally, span, key) ? tally->rest
                                                   : meet_keys(tally, span, key);
}

kp_row *kp_tally_count(kp_tally *tally, const kprof_span *span) {
    const kp_tally_spec *spec = &tally->spec;
    kp_row *row = row_for(tally, span);
    if (!row) {
        return NULL;
    }
    kp_sum_add(&row->count, !span->continued);
    kp_row_add_times(row, span->cost, 1, kp_span_is_timed(span), kp_tally_nests(tally, span));
    for (size_t i = 0; i < spec->measures.count; i++) {
        kp_value value = kp_field_value(span, spec->measures.fields[i]);
        double number = 0;
        if (kp_value_number(&value, &number) &&
            !kp_measure_add(&row->measures[i], number, spec->percentiles)) {
            return NULL;
        }
    }
    return !spec->percentiles || kp_tally_weigh(tally, row) ? row : NULL;
}
