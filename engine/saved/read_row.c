#include "saved/line.h"
#include "saved/saved.h"

enum { LARGEST_BUCKET = 40000 };

static kp_value tagged_value(kp_saved_line *line, kp_text object) {
    kp_text tag = KP_NO_TEXT;
    kp_text content = KP_NO_TEXT;
    kp_json_next_member(&object, &tag, &content);
    kp_text text = kp_saved_text(line, content);
    if (kp_text_equal(tag, KP_TEXT("rule"))) {
        kp_rule *rule = kp_rules_find(&line->profile->rules, text);
        line->wrong |= !rule;
        return (kp_value){.type = rule ? KP_VALUE_RULE : KP_VALUE_NIL, .as.rule = rule};
    }
    for (size_t form = 0; form < KP_COUNT(kp_saved_term_names); form++) {
        if (kp_text_equal(tag, kp_text_of(kp_saved_term_names[form]))) {
            return (kp_value){KP_VALUE_TERM, (kp_message_form)form, {.text = text}};
        }
    }
    line->wrong = true;
    return (kp_value){0};
}

kp_value kp_saved_value(kp_saved_line *line, kp_text text) {
    if (text.size == 0 || kp_text_equal(text, KP_TEXT("null"))) {
        return (kp_value){0};
    }
    if (text.at[0] == '{') {
        return tagged_value(line, text);
    }
    if (text.at[0] == '"') {
        return (kp_value){.type = KP_VALUE_TEXT, .as.text = kp_saved_text(line, text)};
    }
    if (text.at[0] == 't' || text.at[0] == 'f') {
        return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = kp_saved_flag(line, text)};
    }
    if (memchr(text.at, '.', text.size) || memchr(text.at, 'e', text.size)) {
        return (kp_value){.type = KP_VALUE_NUMBER, .as.number = kp_saved_number(line, text)};
    }
    return (kp_value){.type = KP_VALUE_INTEGER,
                      .as.integer = kp_saved_integer(line, text, INT64_MIN, INT64_MAX)};
}

/* The next element of a list that must have one. */
static kp_text next_of(kp_saved_line *line, kp_text *list) {
    kp_text element = KP_NO_TEXT;
    if (!kp_json_next_element(list, &element)) {
        line->wrong = true;
        return KP_NO_TEXT;
    }
    return element;
}

static void read_values(kp_saved_line *line, const char *name, const kp_columns *columns,
                        int64_t serials, kp_value *values) {
    kp_text list = kp_saved_member(line, name);
    for (size_t i = 0; i < columns->count; i++) {
        values[i] = kp_saved_value(line, next_of(line, &list));
        if (columns->fields[i] == KP_FIELD_SERIAL && values[i].type == KP_VALUE_INTEGER) {
            kp_sum_add(&values[i].as.integer, serials);
        }
    }
}

static void read_buckets(kp_saved_line *line, kp_text list, kp_measure *measure) {
    for (kp_text pair; !line->wrong && kp_json_next_element(&list, &pair);) {
        int64_t index =
            kp_saved_integer(line, next_of(line, &pair), -LARGEST_BUCKET, LARGEST_BUCKET);
        kp_bucket bucket = {(int32_t)index, kp_saved_count(line, next_of(line, &pair))};
        line->failed |= !kp_measure_add_bucket(measure, bucket);
    }
}

static void read_measure(kp_saved_line *line, kp_text object, kp_measure *measure) {
    measure->count = kp_saved_count(line, kp_json_member(object, KP_TEXT("count")));
    measure->sum = kp_saved_number(line, kp_json_member(object, KP_TEXT("sum")));
    measure->min = kp_saved_number(line, kp_json_member(object, KP_TEXT("min")));
    measure->max = kp_saved_number(line, kp_json_member(object, KP_TEXT("max")));
    measure->first = kp_saved_number(line, kp_json_member(object, KP_TEXT("first")));
    measure->last = kp_saved_number(line, kp_json_member(object, KP_TEXT("last")));
    read_buckets(line, kp_json_member(object, KP_TEXT("buckets")), measure);
}

static void read_cost(kp_saved_line *line, kp_text list, kp_cost *cost) {
    int64_t *const amounts[] = {&cost->raw, &cost->logging, &cost->ticks, &cost->variance};
    for (size_t i = 0; i < KP_COUNT(amounts); i++) {
        *amounts[i] = kp_saved_integer(line, next_of(line, &list), INT64_MIN, INT64_MAX);
    }
}

static void read_amounts(kp_saved_line *line, const kp_tally_spec *spec, kp_row *row) {
    row->count = kp_saved_count_of(line, "count");
    row->spans = kp_saved_count_of(line, "spans");
    row->timed = kp_saved_count_of(line, "timed");
    for (int part = 0; part < KP_PART_COUNT; part++) {
        kp_text list = kp_saved_member(line, kp_saved_part_names[part]);
        if (list.size > 0) {
            read_cost(line, list, &row->cost[part]);
        }
    }
    kp_text measures = kp_saved_member(line, "measure");
    for (size_t i = 0; i < spec->measures.count; i++) {
        read_measure(line, next_of(line, &measures), &row->measures[i]);
    }
}

/* The columns of a fed tally hold what its script chose. Every attempt has a rule. */
static bool fit_their_fields(const kp_tally_spec *spec, const kp_columns *columns,
                             const kp_value *values) {
    kp_kinds kinds = spec->selector.kinds;
    bool fit = true;
    for (size_t i = 0; i < columns->count && kinds != 0; i++) {
        kp_field field = columns->fields[i];
        bool needs_rule = field == KP_FIELD_RULE && (kinds & ~KP_ATTEMPT_KINDS) == 0;
        fit &= field == KP_FIELD_COUNT || (kp_field_can_hold(field, &values[i]) &&
                                           (!needs_rule || values[i].type == KP_VALUE_RULE));
    }
    return fit;
}

kp_row *kp_saved_add_row(kp_saved_line *line, kp_tally *tally, bool is_rest, int64_t serials) {
    const kp_tally_spec *spec = &tally->spec;
    kp_value keys[KP_MOST_COLUMNS] = {0};
    kp_value examples[KP_MOST_COLUMNS] = {0};
    if (!is_rest) {
        read_values(line, "by", &spec->by, serials, keys);
        read_values(line, "example", &spec->examples, serials, examples);
        line->wrong |= !fit_their_fields(spec, &spec->by, keys) ||
                       !fit_their_fields(spec, &spec->examples, examples);
    }
    bool made = !tally->rest;
    kp_row *row = is_rest ? kp_tally_rest(tally) : kp_tally_row(tally, keys, &made);
    for (size_t i = 0; row && i < spec->examples.count; i++) {
        line->failed |= !kp_value_keep(&kp_row_examples(spec, row)[i], &examples[i]);
    }
    line->wrong |= !made;
    if (row && made) {
        read_amounts(line, spec, row);
    }
    return row;
}
