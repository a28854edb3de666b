/* A tally's declaration in a saved profile. */
#include "saved/line.h"

kp_kinds kp_saved_kinds(kp_text list) {
    kp_kinds kinds = 0;
    while (list.size > 0) {
        kp_kinds more = 0;
        kp_kinds_named(kp_take_field(&list, ','), &more, &(kp_error){0});
        kinds |= more;
    }
    return kinds;
}

void kp_saved_add_column(kp_saved_line *line, kp_columns *columns, kp_text name) {
    line->failed |= !kp_profile_text(line->profile, &name);
    line->wrong |= !line->failed && !kp_columns_add(columns, name);
}

bool kp_saved_add_condition(kp_saved_line *line, kp_selector *selector, kp_text field,
                            kp_value value) {
    kp_error error = {0};
    bool added = kp_field_named(field) != KP_FIELD_COUNT && value.type != KP_VALUE_TERM &&
                 kp_selector_allow(selector, kp_field_named(field), value, line->profile, &error);
    line->failed |= error.status == KPROF_ERROR_MEMORY;
    return added;
}

static void read_columns(kp_saved_line *line, const char *member, kp_columns *columns) {
    kp_text list = kp_saved_member(line, member);
    for (kp_text name; kp_json_next_element(&list, &name);) {
        kp_saved_add_column(line, columns, kp_saved_text(line, name));
    }
}

bool kp_saved_declaration(kp_saved_line *line, kp_tally_spec *spec) {
    *spec = (kp_tally_spec){.fed = kp_saved_text_of(line, "fed"),
                            .limit = (size_t)kp_saved_count_of(line, "limit"),
                            .by_time = kp_saved_flag_of(line, "keep_longest"),
                            .own_time = kp_saved_flag_of(line, "own_time"),
                            .each = kp_saved_flag_of(line, "each"),
                            .percentiles = kp_saved_flag_of(line, "percentiles"),
                            .base = kp_saved_flag_of(line, "base")};
    line->failed |= !kp_profile_text(line->profile, &spec->fed);
    spec->selector.kinds = kp_saved_kinds(kp_saved_text_of(line, "of"));
    spec->selector.inside = kp_saved_kinds(kp_saved_text_of(line, "inside"));
    read_columns(line, "by", &spec->by);
    read_columns(line, "measure", &spec->measures);
    read_columns(line, "example", &spec->examples);
    bool known = true;
    kp_text where = kp_saved_member(line, "where");
    for (kp_text field, values, value; kp_json_next_member(&where, &field, &values);) {
        while (kp_json_next_element(&values, &value)) {
            known &=
                kp_saved_add_condition(line, &spec->selector, field, kp_saved_value(line, value));
        }
    }
    return known;
}
