#include "tally/spec.h"

#include <stdalign.h>

#include "base/facts.h"

/* Most keys are nil or a flag, so a packed key is one byte and only what its type needs besides:
 * a word for a number or a rule, and for a text its size and its bytes with a NUL. */
enum { TYPE_BITS = 4, WORD = sizeof(int64_t) };

static bool has_word(kp_value_type type) {
    return type != KP_VALUE_NIL && type != KP_VALUE_BOOLEAN;
}

static size_t packed_size(const kp_value *key) {
    return 1 + (has_word(key->type) ? sizeof(int64_t) : 0) +
           (kp_value_has_text(key) ? key->as.text.size + 1 : 0);
}

static void pack(char **place, const kp_value *key) {
    unsigned detail = key->type == KP_VALUE_BOOLEAN ? key->as.integer != 0 : key->form;
    *(*place)++ = (char)(detail << TYPE_BITS | key->type);
    if (kp_value_has_text(key)) {
        kp_put(place, &(uint64_t){key->as.text.size}, WORD);
        kp_put(place, key->as.text.at, key->as.text.size);
        *(*place)++ = '\0';
    } else if (has_word(key->type)) {
        kp_put(place, &key->as, WORD);
    }
}

static kp_value unpack(const char **place) {
    unsigned tag = (unsigned char)*(*place)++, detail = tag >> TYPE_BITS;
    kp_value key = {.type = (kp_value_type)(tag - (detail << TYPE_BITS))};
    if (!has_word(key.type)) {
        key.as.integer = detail;
        return key;
    }
    memcpy(&key.as, *place, WORD);
    *place += WORD;
    if (kp_value_has_text(&key)) {
        key.form = (kp_message_form)detail;
        key.as.text = (kp_text){*place, (size_t)key.as.integer};
        *place += key.as.text.size + 1;
    }
    return key;
}

static char *packed_keys(const kp_tally_spec *spec, const kp_row *row) {
    return (char *)(kp_row_examples(spec, row) + spec->examples.count);
}

kp_row *kp_row_append(kp_buffer *store, const kp_tally_spec *spec, const kp_value *keys) {
    size_t size = sizeof(kp_row) + spec->measures.count * sizeof(kp_measure) +
                  spec->examples.count * sizeof(kp_value);
    for (size_t i = 0; i < spec->by.count; i++) {
        size += keys ? packed_size(&keys[i]) : 1;
    }
    size += -size % alignof(kp_row);
    if (!kp_buffer_reserve(store, size)) {
        return NULL;
    }
    kp_row *row = memset(store->at + store->size, 0, size + 1);
    store->size += row->size = size;
    char *place = packed_keys(spec, row);
    for (size_t i = 0; keys && i < spec->by.count; i++) {
        pack(&place, &keys[i]);
    }
    return row;
}

void kp_row_release(const kp_tally_spec *spec, kp_row *row) {
    kp_values_free(kp_row_examples(spec, row), spec->examples.count);
    for (size_t i = 0; i < spec->measures.count; i++) {
        kp_measure_free(&row->measures[i]);
    }
}

void kp_row_keys(const kp_tally_spec *spec, const kp_row *row, kp_value keys[KP_MOST_COLUMNS]) {
    const char *place = packed_keys(spec, row);
    for (size_t i = 0; i < spec->by.count; i++) {
        keys[i] = unpack(&place);
    }
}

size_t kp_row_bytes(const kp_tally_spec *spec, const kp_row *row) {
    enum { PLACES = 96 };
    size_t bytes = row->size + PLACES;
    const kp_value *examples = kp_row_examples(spec, row);
    for (size_t i = 0; i < spec->examples.count; i++) {
        bytes += kp_value_has_text(&examples[i]) ? examples[i].as.text.size : 0;
    }
    for (size_t i = 0; i < spec->measures.count; i++) {
        bytes += row->measures[i].bucket_capacity * sizeof(kp_bucket);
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
