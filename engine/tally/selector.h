/* Which spans a tally or a callback wants. */
#ifndef KP_TALLY_SELECTOR_H
#define KP_TALLY_SELECTOR_H

#include "model/fields.h"

enum { KP_MOST_CONDITIONS = 8, KP_MOST_ALTERNATIVES = 16 };

/* A field must have one of these keys; with none listed, any key but 0. */
typedef struct kp_condition {
    kp_field field;
    size_t count;
    uint64_t keys[KP_MOST_ALTERNATIVES];
} kp_condition;

typedef struct kp_selector {
    kp_kinds kinds;
    kp_kinds inside; /* one of these must be around the span; 0 for no such demand */
    size_t count;
    kp_condition conditions[KP_MOST_CONDITIONS];
} kp_selector;

/* Allows `field` to have `value`: true stands for anything but nil and false, and a text for a rule
 * is its key. A field's values must be given one after the other. */
bool kp_selector_allow(kp_selector *selector, kp_field field, const kp_value *value,
                       kp_error *error);

static inline bool kp_condition_is_met(const kp_condition *condition, const kprof_span *span) {
    uint64_t key = kp_field_key(span, condition->field);
    bool met = condition->count == 0 && key != 0;
    for (size_t i = 0; i < condition->count; i++) {
        met |= condition->keys[i] == key;
    }
    return met;
}

/* The caller has tested the span's kind. */
static inline bool kp_selector_admits(const kp_selector *selector, const kprof_span *span) {
    for (size_t i = 0; i < selector->count; i++) {
        if (!kp_condition_is_met(&selector->conditions[i], span)) {
            return false;
        }
    }
    return selector->inside == 0 || (span->inside & selector->inside) != 0;
}

#endif
