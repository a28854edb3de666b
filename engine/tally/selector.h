/* Which spans a tally or a callback wants. */
#ifndef KP_TALLY_SELECTOR_H
#define KP_TALLY_SELECTOR_H

#include "model/fields.h"

enum { KP_MOST_CONDITIONS = 8, KP_MOST_ALTERNATIVES = 16 };

/* A field must have one of these values. Their texts are the profile's. */
typedef struct kp_condition {
    kp_field field;
    size_t code_offset; /* as from kp_field_code_offset */
    uint64_t codes;     /* if that is not 0: a bit for each code that is allowed */
    size_t count;
    kp_value values[KP_MOST_ALTERNATIVES];
} kp_condition;

typedef struct kp_selector {
    kp_kinds kinds;
    kp_kinds inside; /* one of these must be around the span; 0 for no such demand */
    size_t count;
    kp_condition conditions[KP_MOST_CONDITIONS];
} kp_selector;

/* Allows `field` to have `value`: true stands for anything but nil and false, and false for those
 * two. A rule is given by its key or name. A field's values must be given one after the other. */
bool kp_selector_allow(kp_selector *selector, kp_field field, kp_value value, kp_profile *profile,
                       kp_error *error);

bool kp_condition_allows(const kp_condition *condition, const kp_value *value);

static inline bool kp_condition_is_met(const kp_condition *condition, const kprof_span *span) {
    if (condition->code_offset > 0) {
        return condition->codes >> ((const uint8_t *)span)[condition->code_offset] & 1;
    }
    kp_value value = kp_field_value(span, condition->field);
    return kp_condition_allows(condition, &value);
}

/* Whether the selector asks at least as much as `condition` does. */
bool kp_selector_implies(const kp_selector *selector, const kp_condition *condition);

/* The caller has tested the span's kind. */
bool kp_selector_admits(const kp_selector *selector, const kprof_span *span);

#endif
