#include "tally/selector.h"

static bool key_of(kp_field field, const kp_value *value, uint64_t *key, kp_error *error) {
    size_t count = 0;
    const char *const *choices = kp_field_choices(field, &count);
    *key = kp_value_hash(value);
    if (!choices || value->type == KP_VALUE_BOOLEAN) {
        return true;
    }
    kp_buffer known = {0};
    for (*key = 0; *key < count; ++*key) {
        kp_text choice = kp_text_of(choices[*key]);
        if (value->type == KP_VALUE_TEXT && choice.size > 0 &&
            kp_text_equal(value->as.text, choice)) {
            kp_buffer_free(&known);
            return true;
        }
        kp_buffer_add(&known, known.size > 0 ? KP_TEXT(", ") : KP_NO_TEXT);
        kp_buffer_add(&known, choice);
    }
    kp_fail(error, known.failed ? KPROF_ERROR_MEMORY : KPROF_ERROR_USAGE,
            "a span's %s is one of: %s", kp_field_names[field], kp_buffer_text(&known).at);
    kp_buffer_free(&known);
    return false;
}

bool kp_selector_allow(kp_selector *selector, kp_field field, const kp_value *value,
                       kp_error *error) {
    if (selector->count == 0 || selector->conditions[selector->count - 1].field != field) {
        if (selector->count == KP_MOST_CONDITIONS) {
            return kp_fail(error, KPROF_ERROR_USAGE, "at most %d fields can be tested",
                           KP_MOST_CONDITIONS);
        }
        selector->conditions[selector->count++] = (kp_condition){.field = field};
    }
    kp_condition *condition = &selector->conditions[selector->count - 1];
    bool is_flag = field > KP_FIELD_CAUSE && field <= KP_FIELD_MEASURED;
    if (value->type == KP_VALUE_BOOLEAN && value->as.integer && !is_flag) {
        return true;
    }
    if (condition->count == KP_MOST_ALTERNATIVES) {
        return kp_fail(error, KPROF_ERROR_USAGE, "at most %d values of %s can be listed",
                       KP_MOST_ALTERNATIVES, kp_field_names[field]);
    }
    return key_of(field, value, &condition->keys[condition->count++], error);
}
