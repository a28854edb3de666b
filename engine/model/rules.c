#include "model/rules.h"

#include <stdlib.h>

#include "base/limits.h"
#include "model/fields.h"

enum { SHORT_ID = 7, MAX_TEXT_BYTES = 256 * 1024 * 1024 };

/* Stands in by_short_id where several ids begin alike. */
#define AMBIGUOUS (KP_ABSENT - 1)

static kp_text short_id(kp_text id) {
    return (kp_text){id.at, id.size < SHORT_ID ? id.size : SHORT_ID};
}

static bool is_unnamed(kp_text key) {
    return kp_text_starts(key, KP_UNKNOWN_RULE);
}

static bool keep(kp_rules *rules, kp_text *field, kp_text text, kp_error *error) {
    if (rules->texts.bytes > MAX_TEXT_BYTES) {
        return kp_fail(error, KPROF_ERROR_LIMIT, "rules' ids and labels take more than %d bytes",
                       MAX_TEXT_BYTES);
    }
    uint32_t number = kp_names_intern(&rules->texts, text);
    if (number == KP_ABSENT) {
        return kp_fail_memory(error);
    }
    *field = kp_names_text(&rules->texts, number);
    return true;
}

kp_rule *kp_rules_find(const kp_rules *rules, kp_text key) {
    uint32_t at = kp_index_get(&rules->by_key, kp_text_hash(key));
    if (at != KP_ABSENT) {
        return rules->all[at];
    }
    at = is_unnamed(key) ? KP_ABSENT
                         : kp_index_get(&rules->by_short_id, kp_text_hash(short_id(key)));
    bool found = at < AMBIGUOUS && (key.size == SHORT_ID || rules->all[at]->id.size == SHORT_ID);
    return found ? rules->all[at] : NULL;
}

static bool enter_short_id(kp_rules *rules, const kp_rule *rule) {
    uint64_t hash = kp_text_hash(short_id(rule->id));
    bool taken = kp_index_get(&rules->by_short_id, hash) != KP_ABSENT;
    return kp_index_put(&rules->by_short_id, hash, taken ? AMBIGUOUS : (uint32_t)rules->count - 1);
}

static kp_rule *add(kp_rules *rules, kp_text key, kp_kind kind, kp_error *error) {
    if (rules->count >= KP_MAX_RULES) {
        kp_fail(error, KPROF_ERROR_LIMIT, "more than %d distinct rules", KP_MAX_RULES);
        return NULL;
    }
    kp_rule known = {.hash = kp_text_hash(key), .kind = (uint8_t)kind};
    if (!keep(rules, &known.key, key, error)) {
        return NULL;
    }
    known.id = is_unnamed(key) ? KP_UNKNOWN_RULE : known.key;
    uint32_t at = (uint32_t)rules->count;
    kp_rule *rule =
        KP_GROW(&rules->all, &rules->capacity, rules->count + 1) ? malloc(sizeof *rule) : NULL;
    if (rule) {
        *rule = known;
        rules->all[rules->count++] = rule;
        if (kp_index_put(&rules->by_key, rule->hash, at) &&
            (is_unnamed(key) || enter_short_id(rules, rule))) {
            return rule;
        }
    }
    kp_fail_memory(error);
    return NULL;
}

kp_rule *kp_rules_get(kp_rules *rules, kp_text key, kp_kind kind, kp_error *error) {
    kp_rule *rule = kp_rules_find(rules, key);
    if (!rule) {
        return add(rules, key, kind, error);
    }
    bool longer = key.size > rule->id.size && !is_unnamed(key);
    return !longer || keep(rules, &rule->id, key, error) ? rule : NULL;
}

kp_rule *kp_rules_get_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error) {
    kp_rule_detail said = kp_vocabulary_detail(detail);
    kp_buffer key = {0};
    kp_buffer_add(&key, KP_UNKNOWN_RULE);
    if (said.label.size > 0) {
        kp_buffer_add_byte(&key, ':');
        kp_buffer_add(&key, said.label);
    } else if (said.file.size > 0) {
        /* The engines shorten paths differently, so only the base name is in the key. */
        kp_text base = said.file;
        for (const char *slash; (slash = kp_text_find(base, KP_TEXT("/")));) {
            base = kp_text_from(base, (size_t)(slash - base.at) + 1);
        }
        kp_buffer_add_byte(&key, ':');
        kp_buffer_add(&key, base);
        kp_buffer_printf(&key, ":%u", (unsigned)said.line);
    }
    kp_rule *rule = NULL;
    if (key.failed) {
        kp_fail_memory(error);
    } else {
        rule = kp_rules_get(rules, kp_buffer_text(&key), kind, error);
    }
    kp_buffer_free(&key);
    return rule;
}

static bool fill(kp_rules *rules, kp_text *field, kp_text text, bool overrule, kp_error *error) {
    return text.size == 0 || (field->size > 0 && !overrule) || keep(rules, field, text, error);
}

static bool place(kp_rules *rules, kp_rule *rule, const kp_defined_rule *known, kp_error *error) {
    rule->line = known->line;
    rule->column = known->column;
    rule->end_line = known->end_line;
    kp_buffer location = {0};
    kp_buffer_add(&location, known->file);
    if (known->line > 0) {
        kp_buffer_printf(&location, ":%u:%u", (unsigned)known->line, (unsigned)known->column);
    }
    bool kept = location.failed
                    ? kp_fail_memory(error)
                    : keep(rules, &rule->file, known->file, error) &&
                          keep(rules, &rule->location, kp_buffer_text(&location), error);
    kp_buffer_free(&location);
    return kept;
}

bool kp_rules_describe(kp_rules *rules, kp_rule *rule, const kp_defined_rule *known, bool overrule,
                       kp_error *error) {
    if (known->file.size > 0 && (overrule || rule->file.size == 0) &&
        !place(rules, rule, known, error)) {
        return false;
    }
    const char *dot = kp_text_find(known->label, KP_TEXT("."));
    kp_text module =
        known->module.size == 0 && dot ? kp_text_between(known->label.at, dot) : known->module;
    return fill(rules, &rule->label, known->label, overrule, error) &&
           fill(rules, &rule->module, module, overrule, error) &&
           fill(rules, &rule->head, known->head, overrule, error) &&
           fill(rules, &rule->attributes, known->attributes, overrule, error);
}

bool kp_rules_define(kp_rules *rules, const kp_defined_rule *defined, kp_error *error) {
    kp_kind kind = kp_kind_named(defined->kind);
    if (defined->id.size == 0 || kind == KP_KIND_COUNT) {
        return true;
    }
    kp_rule *rule = kp_rules_get(rules, defined->id, kind, error);
    if (!rule) {
        return false;
    }
    rule->defined = true;
    return kp_rules_describe(rules, rule, defined, true, error);
}

void kp_rules_free(kp_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->all[i]);
    }
    free(rules->all);
    kp_index_free(&rules->by_key);
    kp_index_free(&rules->by_short_id);
    kp_names_free(&rules->texts);
    *rules = (kp_rules){0};
}

kp_text kp_rule_name(const kp_rule *rule) {
    if (rule->label.size > 0) {
        return rule->label;
    }
    return rule->location.size > 0 ? rule->location : short_id(rule->id);
}

bool kp_rule_is_called(const kp_rule *rule, kp_text name) {
    kp_text label = rule->label;
    return kp_text_equal(rule->key, name) || kp_text_equal(kp_rule_name(rule), name) ||
           (label.size > name.size && kp_text_ends(label, name) &&
            label.at[label.size - name.size - 1] == '.');
}
