/* What a field, or a script, can give a tally. */
#ifndef KP_MODEL_VALUE_H
#define KP_MODEL_VALUE_H

#include "model/span.h"

typedef enum kp_value_type {
    KP_VALUE_NIL,
    KP_VALUE_BOOLEAN,
    KP_VALUE_INTEGER,
    KP_VALUE_NUMBER,
    KP_VALUE_TEXT,
    KP_VALUE_TERM,
    KP_VALUE_RULE
} kp_value_type;

typedef struct kp_value {
    kp_value_type type;
    kp_message_form form; /* of a term */
    union {
        int64_t integer; /* a boolean too */
        double number;
        kp_text text; /* a term too */
        kp_rule *rule;
    } as;
} kp_value;

static inline bool kp_value_is_set(const kp_value *value) {
    return value->type != KP_VALUE_NIL && (value->type != KP_VALUE_BOOLEAN || value->as.integer);
}

/* 0 for nil and false. Whole numbers hash alike, be they integers or not. */
uint64_t kp_value_hash(const kp_value *value);

/* The value as a number; false if it is none. */
bool kp_value_number(const kp_value *value, double *number);

/* Sets a value that is still nil to a copy that owns its text. False when out of memory. */
bool kp_value_keep(kp_value *kept, const kp_value *value);
void kp_values_free(kp_value *values, size_t count);

#endif
