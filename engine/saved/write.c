#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "saved/saved.h"

const char *const kp_saved_part_names[KP_PART_COUNT] = {
    [KP_PART_TOTAL] = "total", [KP_PART_OWN] = "own",   [KP_PART_SELF] = "self",
    [KP_PART_MATCH] = "match", [KP_PART_SMT] = "smt",   [KP_PART_CONDITION] = "condition",
    [KP_PART_LLVM] = "llvm",   [KP_PART_KORE] = "kore", [KP_PART_GC] = "gc"};

const char *const kp_saved_term_names[KP_MESSAGE_JSON + 1] = {[KP_MESSAGE_PLAIN] = "printed_term",
                                                              [KP_MESSAGE_ESCAPED] = "escaped_term",
                                                              [KP_MESSAGE_JSON] = "json_term"};

static void add(kp_buffer *out, const char *text) {
    kp_buffer_add(out, kp_text_of(text));
}

/* Begins an element, or a member if it has a name. */
static void begin(kp_buffer *out, const char *name) {
    const char *last = out->size > 0 ? &out->at[out->size - 1] : "\n";
    if (*last != '{' && *last != '[' && *last != '\n') {
        add(out, ",");
    }
    if (name) {
        add(out, "\"");
        add(out, name);
        add(out, "\":");
    }
}

static void open_member(kp_buffer *out, const char *name, const char *bracket) {
    begin(out, name);
    add(out, bracket);
}

static void add_integers(kp_buffer *out, const char *name, const int64_t *integers, size_t count) {
    open_member(out, name, "[");
    for (size_t i = 0; i < count; i++) {
        begin(out, NULL);
        kp_buffer_add_integer(out, integers[i]);
    }
    add(out, "]");
}

/* A member that is zero, false or empty is left out. */
static void add_count(kp_buffer *out, const char *name, int64_t count) {
    if (count != 0) {
        begin(out, name);
        kp_buffer_add_integer(out, count);
    }
}

static void add_flag(kp_buffer *out, const char *name, bool flag) {
    if (flag) {
        open_member(out, name, "true");
    }
}

static void add_text(kp_buffer *out, const char *name, kp_text text) {
    if (text.size > 0) {
        begin(out, name);
        kp_json_quote(out, text);
    }
}

/* With a point or an exponent unless it is `whole`, which tells it from an integer. */
static void add_number(kp_buffer *out, double number, bool whole) {
    char text[40];
    snprintf(text, sizeof text, "%.17g", isfinite(number) ? number : copysign(1e308, number));
    kp_buffer_printf(out, "%s%s", text, whole || strpbrk(text, ".e") ? "" : ".0");
}

static void add_value(kp_buffer *out, const kp_value *value) {
    begin(out, NULL);
    switch (value->type) {
    case KP_VALUE_NIL: add(out, "null"); return;
    case KP_VALUE_BOOLEAN: add(out, value->as.integer ? "true" : "false"); return;
    case KP_VALUE_INTEGER: kp_buffer_add_integer(out, value->as.integer); return;
    case KP_VALUE_NUMBER: add_number(out, value->as.number, false); return;
    case KP_VALUE_TEXT: kp_json_quote(out, value->as.text); return;
    case KP_VALUE_TERM:
    case KP_VALUE_RULE: break;
    }
    bool is_rule = value->type == KP_VALUE_RULE;
    add(out, "{");
    begin(out, is_rule ? "rule" : kp_saved_term_names[value->form]);
    kp_json_quote(out, is_rule ? value->as.rule->key : value->as.text);
    add(out, "}");
}

static void add_values(kp_buffer *out, const char *name, const kp_value *values, size_t count) {
    if (count > 0) {
        open_member(out, name, "[");
        for (size_t i = 0; i < count; i++) {
            add_value(out, &values[i]);
        }
        add(out, "]");
    }
}

static void add_measure(kp_buffer *out, const kp_measure *measure) {
    static const char *const names[] = {"sum", "min", "max", "first", "last"};
    const double numbers[] = {measure->sum, measure->min, measure->max, measure->first,
                              measure->last};
    open_member(out, NULL, "{");
    add_count(out, "count", measure->count);
    for (size_t i = 0; i < KP_COUNT(names); i++) {
        if (numbers[i] != 0) {
            begin(out, names[i]);
            add_number(out, numbers[i], true);
        }
    }
    if (measure->bucket_count > 0) {
        open_member(out, "buckets", "[");
        for (size_t i = 0; i < measure->bucket_count; i++) {
            const kp_bucket *bucket = &measure->buckets[i];
            add_integers(out, NULL, (int64_t[]){bucket->index, bucket->count}, 2);
        }
        add(out, "]");
    }
    add(out, "}");
}

static void write_row(kp_buffer *out, const char *kind, const kp_tally_spec *spec,
                      const kp_row *row, size_t key_count) {
    kp_value keys[KP_MOST_COLUMNS];
    kp_row_keys(spec, row, keys);
    add(out, "{");
    open_member(out, kind, "{");
    add_values(out, "by", keys, key_count);
    add_count(out, "count", row->count);
    add_count(out, "spans", row->spans);
    add_count(out, "timed", row->timed);
    for (int part = 0; part < KP_PART_COUNT; part++) {
        const kp_cost *cost = &row->cost[part];
        if (cost->raw != 0 || cost->variance != 0) {
            const int64_t amounts[] = {cost->raw, cost->logging, cost->ticks, cost->variance};
            add_integers(out, kp_saved_part_names[part], amounts, KP_COUNT(amounts));
        }
    }
    if (spec->measures.count > 0) {
        open_member(out, "measure", "[");
        for (size_t i = 0; i < spec->measures.count; i++) {
            add_measure(out, &row->measures[i]);
        }
        add(out, "]");
    }
    add_values(out, "example", kp_row_examples(spec, row), spec->examples.count);
    add(out, "}}\n");
}

static void add_names(kp_buffer *out, const char *name, const kp_columns *columns) {
    open_member(out, name, "[");
    for (size_t i = 0; i < columns->count; i++) {
        begin(out, NULL);
        kp_json_quote(out, columns->names[i]);
    }
    add(out, "]");
}

static void add_kinds(kp_buffer *out, const char *name, kp_kinds kinds) {
    open_member(out, name, "\"");
    kp_kinds_write(kinds, out);
    add(out, "\"");
}

static void write_declaration(kp_buffer *out, const kp_tally *tally) {
    const kp_tally_spec *spec = &tally->spec;
    add(out, "{\"tally\":{");
    add_text(out, "fed", spec->fed);
    add_kinds(out, "of", spec->selector.kinds);
    add_kinds(out, "inside", spec->selector.inside);
    open_member(out, "where", "{");
    for (size_t i = 0; i < spec->selector.count; i++) {
        const kp_condition *condition = &spec->selector.conditions[i];
        add_values(out, kp_field_names[condition->field], condition->values, condition->count);
    }
    add(out, "}");
    add_names(out, "by", &spec->by);
    add_names(out, "measure", &spec->measures);
    add_names(out, "example", &spec->examples);
    add_count(out, "limit", (int64_t)spec->limit);
    add_flag(out, "keep_longest", spec->by_time);
    add_flag(out, "own_time", spec->own_time);
    add_flag(out, "each", spec->each);
    add_flag(out, "percentiles", spec->percentiles);
    add_flag(out, "base", spec->base);
    add_count(out, "unsaved", tally->unsaved);
    add(out, "}}\n");
}

static void write_rule(kp_buffer *out, const kp_rule *rule) {
    add(out, "{\"rule\":{");
    add_text(out, "key", rule->key);
    add_text(out, "id", kp_text_equal(rule->id, rule->key) ? KP_NO_TEXT : rule->id);
    add_text(out, "kind", kp_text_of(kp_kind_names[rule->kind]));
    add_text(out, "label", rule->label);
    add_text(out, "file", rule->file);
    add_count(out, "line", rule->line);
    add_count(out, "column", rule->column);
    add_count(out, "end_line", rule->end_line);
    add_text(out, "module", rule->module);
    add_text(out, "head", rule->head);
    add_text(out, "attributes", rule->attributes);
    add_text(out, "title", rule->title);
    add_text(out, "partial", rule->partial);
    add_flag(out, "defined", rule->defined);
    add_flag(out, "attempted", rule->attempted);
    add(out, "}}\n");
}

static void write_input(kp_buffer *out, const kp_input_row *input) {
    add(out, "{\"input\":{");
    add_text(out, "name", input->name);
    add_text(out, "format", input->format);
    add_count(out, "files", (int64_t)input->files);
    add_count(out, "lines", (int64_t)input->lines);
    add_count(out, "bytes", (int64_t)input->bytes);
    add_count(out, "records", (int64_t)input->records);
    add_count(out, "skipped_lines", (int64_t)input->skipped_lines);
    add_text(out, "partial", input->partial);
    open_member(out, "skipped", "[");
    for (size_t i = 0; i < KP_SKIPPED_SHOWN; i++) {
        add_text(out, NULL, input->skipped[i]);
    }
    add(out, "]}}\n");
}

static void add_facts(kp_buffer *out, const int64_t *facts) {
    open_member(out, "facts", "{");
    for (size_t i = 0; i < KP_FACT_COUNT; i++) {
        add_count(out, kp_fact_names[i], facts[i]);
    }
    add(out, "}}}\n");
}

static void write_profile(kp_buffer *out, const kp_profile *profile) {
    add(out, "{\"profile\":{");
    add_text(out, "definition", profile->definition);
    add_text(out, "narrowed", kp_buffer_text(&profile->narrowed));
    open_member(out, "notes", "[");
    for (size_t i = 0; i < profile->notes.count; i++) {
        add_text(out, NULL, profile->notes.texts[i]);
    }
    add(out, "]");
    add_facts(out, profile->facts);
}

/* Whole lines gather in `lines`, and are passed on a batch at a time. */
typedef struct writer {
    kp_buffer lines;
    uint64_t checksum;
    kp_saved_sink sink;
    void *self;
    bool refused;
} writer;

static void pass_on(writer *to) {
    for (kp_text lines = kp_buffer_text(&to->lines); lines.size > 0;) {
        to->checksum = kp_saved_checksum(to->checksum, kp_take_line(&lines));
    }
    to->refused =
        to->refused || to->lines.failed || !to->sink(to->self, kp_buffer_text(&to->lines));
    kp_buffer_truncate(&to->lines, 0);
}

static void write_tally(writer *to, const kp_tally *tally) {
    enum { BATCH_BYTES = 64 * 1024 };
    const kp_tally_spec *spec = &tally->spec;
    write_declaration(&to->lines, tally);
    for (size_t i = 0; i < tally->count && !to->refused; i++) {
        write_row(&to->lines, "row", spec, kp_tally_row_at(tally, i), spec->by.count);
        if (to->lines.size >= BATCH_BYTES) {
            pass_on(to);
        }
    }
    if (tally->rest) {
        write_row(&to->lines, "rest", spec, tally->rest, 0);
    }
}

bool kp_saved_write(const kp_tallies *tallies, const kp_saved_state *state, kp_saved_sink sink,
                    void *self) {
    writer to = {.sink = sink, .self = self};
    kp_buffer *out = &to.lines;
    const kp_profile *profile = tallies->profile;
    kp_buffer_printf(out, "{\"" KP_SAVED_MARK "\":%d,\"written_by\":\"%s\"}\n", KP_SAVED_VERSION,
                     KP_VERSION);
    write_profile(out, profile);
    for (size_t i = 0; i < profile->input_count; i++) {
        write_input(out, &profile->inputs[i]);
    }
    for (size_t i = 0; i < profile->server_count; i++) {
        add(out, "{\"server\":{");
        add_text(out, "name", profile->servers[i].name);
        add_facts(out, profile->servers[i].facts);
    }
    for (size_t i = 0; i < profile->rules.count; i++) {
        write_rule(out, profile->rules.all[i]);
    }
    /* A tally that covers only some of the inputs would pass for the whole. */
    bool read_logs = profile->input_count > state->inputs;
    for (size_t i = 0; i < tallies->list.count - (read_logs ? state->undeclared : 0); i++) {
        if (!tallies->list.all[i]->missing) {
            write_tally(&to, tallies->list.all[i]);
        }
    }
    pass_on(&to);
    kp_buffer_printf(out, "{\"checksum\":\"%016" PRIx64 "\"}\n{\"end\":true}\n", to.checksum);
    pass_on(&to);
    if (out->failed) {
        kp_fail_memory(profile->error);
    }
    kp_buffer_free(out);
    return !to.refused;
}
