#include "tally/selector.h"

#include "model/profile.h"

static bool check_choice(kp_field field, const kp_value *value, kp_error *error) {
    size_t count = 0;
    const char *const *choices = kp_field_choices(field, &count);
    bool known = count == 0 || value->type == KP_VALUE_BOOLEAN;
    kp_buffer list = {0};
    for (size_t i = 0; i < count && !known; i++) {
        kp_text choice = kp_text_of(choices[i]);
        known = value->type == KP_VALUE_TEXT && choices[i] && kp_text_equal(value->as.text, choice);
        kp_buffer_add(&list, list.size > 0 ? KP_TEXT(", ") : KP_NO_TEXT);
        kp_buffer_add(&list, choice);
    }
    if (!known) {
        kp_fail(error, list.failed ? KPROF_ERROR_MEMORY : KPROF_ERROR_USAGE,
                "a span's %s is one of: %s", kp_field_names[field], kp_buffer_text(&list).at);
    }
    kp_buffer_free(&list);
    return known;
}

static void work_out_codes(kp_condition *condition) {
    size_t count = 0;
    condition->code_offset = kp_field_code_offset(condition->field, &count);
    for (size_t code = 0; code < count; code++) {
        kprof_span span = {0};
        ((uint8_t *)&span)[condition->code_offset] = (uint8_t)code;
        kp_value value = kp_field_value(&span, condition->field);
        condition->codes |= (uint64_t)kp_condition_allows(condition, &value) << code;
    }
}

bool kp_selector_allow(kp_selector *selector, kp_field field, kp_value value, kp_profile *profile,
                       kp_error *error) {
    if (selector->count == 0 || selector->conditions[selector->count - 1].field != field) {
        if (selector->count == KP_MOST_CONDITIONS) {
            return kp_fail(error, KPROF_ERROR_USAGE, "at most %d fields can be tested",
                           KP_MOST_CONDITIONS);
        }
        selector->conditions[selector->count++] = (kp_condition){.field = field};
    }
    kp_condition *condition = &selector->conditions[selector->count - 1];
    if (condition->count == KP_MOST_ALTERNATIVES) {
        return kp_fail(error, KPROF_ERROR_USAGE, "at most %d values of %s can be listed",
                       KP_MOST_ALTERNATIVES, kp_field_names[field]);
    }
    if (value.type == KP_VALUE_RULE) {
        value = (kp_value){.type = KP_VALUE_TEXT, .as.text = value.as.rule->key};
    }
    if (value.type == KP_VALUE_TEXT && !kp_profile_text(profile, &value.as.text)) {
        return kp_fail_memory(error);
    }
    condition->values[condition->count++] = value;
    work_out_codes(condition);
    return check_choice(field, &value, error);
}

static bool fits(const kp_value *wanted, const kp_value *value) {
    if (wanted->type == KP_VALUE_BOOLEAN) {
        return kp_value_is_set(wanted) == kp_value_is_set(value);
    }
    if (wanted->type == KP_VALUE_TEXT && value->type == KP_VALUE_RULE) {
        return kp_rule_is_called(value->as.rule, wanted->as.text);
    }
    if (wanted->type == KP_VALUE_TEXT && value->type == KP_VALUE_TEXT) {
        return kp_text_equal(wanted->as.text, value->as.text);
    }
    return kp_value_hash(wanted) == kp_value_hash(value);
}

bool kp_condition_allows(const kp_condition *condition, const kp_value *value) {
    for (size_t i = 0; i < condition->count; i++) {
        if (fits(&condition->values[i], value)) {
            return true;
        }
    }
    return false;
}

bool kp_selector_implies(const kp_selector *selector, const kp_condition *condition) {
    bool implied = false;
    for (const kp_condition *own = selector->conditions;
         own < selector->conditions + selector->count && !implied; own++) {
        implied = own->field == condition->field;
        for (size_t i = 0; i < own->count && implied; i++) {
            implied = kp_condition_allows(condition, &own->values[i]);
        }
    }
    return implied;
}

bool kp_selector_admits(const kp_selector *selector, const kprof_span *span) {
    for (size_t i = 0; i < selector->count; i++) {
        if (!kp_condition_is_met(&selector->conditions[i], span)) {
            return false;
        }
    }
    return selector->inside == 0 || (span->inside & selector->inside) != 0;
}
