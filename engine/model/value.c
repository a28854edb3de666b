#include "model/span.h"

#include <stdlib.h>

#include "model/rules.h"

uint64_t kp_value_hash(const kp_value *value) {
    uint64_t bits = (uint64_t)value->as.integer;
    switch (value->type) {
    case KP_VALUE_NIL: return 0;
    case KP_VALUE_BOOLEAN: return bits;
    case KP_VALUE_RULE: return value->as.rule->hash;
    case KP_VALUE_TEXT:
    case KP_VALUE_TERM: return kp_text_hash(value->as.text);
    case KP_VALUE_NUMBER:
        if (fabs(value->as.number) < 1e18 && value->as.number == floor(value->as.number)) {
            bits = (uint64_t)(int64_t)value->as.number;
        }
        break;
    case KP_VALUE_INTEGER: break;
    }
    return kp_hash_mix(KP_VALUE_INTEGER, bits);
}

bool kp_value_number(const kp_value *value, double *result) {
    *result = value->type == KP_VALUE_NUMBER ? value->as.number : (double)value->as.integer;
    return value->type == KP_VALUE_BOOLEAN || value->type == KP_VALUE_INTEGER ||
           (value->type == KP_VALUE_NUMBER && isfinite(*result));
}

bool kp_value_keep(kp_value *kept, const kp_value *value) {
    if (kept->type != KP_VALUE_NIL) {
        return true;
    }
    kp_value copy = *value;
    if (kp_value_has_text(value)) {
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
        if (kp_value_has_text(&values[i])) {
            free((char *)values[i].as.text.at);
        }
    }
}
