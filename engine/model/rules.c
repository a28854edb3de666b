/* An id is a hash of a rule's body, so several rules can have one. The first that is met has the id
 * as its key; the others, its twins, hang on it in a list and have "ID:KIND:NAME". A rule without
 * an id has "UNKNOWN:NAME".
 *
 * A name that fits none of an id's rules need not mean a twin: a definition from another build has
 * the same rule on another line. But one engine in one run has one name for each rule. So such a
 * name goes to the first rule that its namer has not named in this round, and only if there is
 * none, to a new one. */
#include "model/rules.h"

#include <stdlib.h>

#include "base/limits.h"
#include "model/fields.h"

enum { MOST_TWINS = 64, MAX_TEXT_BYTES = 256 * 1024 * 1024 };

/* Stands in by_short_id where several ids begin alike. */
#define AMBIGUOUS (KP_ABSENT - 1)

static kp_text short_id(kp_text id) {
    return kp_text_first(id, KP_SHORT_ID);
}

static bool is_unnamed(kp_text key) {
    return kp_text_starts(key, KP_UNKNOWN_RULE);
}

/* What stands before the first colon. */
static kp_text id_in(kp_text key) {
    return kp_take_field(&key, ':');
}

static bool is_id(kp_text key) {
    return !is_unnamed(key) && id_in(key).size == key.size;
}

static bool keep(kp_rules *rules, kp_text *field, kp_text text, kp_error *error) {
    if (rules->texts.bytes > MAX_TEXT_BYTES) {
        return kp_fail(error, KPROF_ERROR_LIMIT, "rules' ids and labels take more than %d bytes",
                       MAX_TEXT_BYTES);
    }
    if (!kp_names_keep(&rules->texts, &text)) {
        return kp_fail_memory(error);
    }
    *field = text;
    return true;
}

kp_rule *kp_rules_find(const kp_rules *rules, kp_text key) {
    uint32_t at = kp_index_get(&rules->by_key, kp_text_hash(key));
    if (at != KP_ABSENT) {
        return rules->all[at];
    }
    at = is_id(key) ? kp_index_get(&rules->by_short_id, kp_text_hash(short_id(key))) : KP_ABSENT;
    bool found =
        at < AMBIGUOUS && (key.size == KP_SHORT_ID || rules->all[at]->id.size == KP_SHORT_ID);
    return found ? rules->all[at] : NULL;
}

static bool enter_short_id(kp_rules *rules, const kp_rule *rule) {
    uint64_t hash = kp_text_hash(short_id(rule->id));
    bool taken = kp_index_get(&rules->by_short_id, hash) != KP_ABSENT;
    return kp_index_put(&rules->by_short_id, hash, taken ? AMBIGUOUS : (uint32_t)rules->count - 1);
}

static void hang_on(kp_rule *rule, kp_rule *twin) {
    twin->id = rule->id;
    for (size_t count = 1; rule->twin && count < MOST_TWINS; count++) {
        rule = rule->twin;
    }
    rule->twin = rule->twin ? rule->twin : twin;
}

static kp_rule *add(kp_rules *rules, kp_text key, kp_kind kind, kp_error *error) {
    if (rules->count >= KP_MAX_RULES) {
        kp_fail(error, KPROF_ERROR_LIMIT, "more than %d distinct rules", KP_MAX_RULES);
        return NULL;
    }
    kp_rule known = {.hash = kp_text_hash(key), .kind = (uint8_t)kind, .table = rules};
    if (!keep(rules, &known.key, key, error)) {
        return NULL;
    }
    known.id = is_unnamed(key) ? KP_UNKNOWN_RULE : known.key;
    kp_rule *first = is_id(key) || is_unnamed(key) ? NULL : kp_rules_find(rules, id_in(key));
    uint32_t at = (uint32_t)rules->count;
    kp_rule *rule =
        KP_GROW(&rules->all, &rules->capacity, rules->count + 1) ? malloc(sizeof *rule) : NULL;
    if (rule) {
        *rule = known;
        rules->all[rules->count++] = rule;
        if (first) {
            hang_on(first, rule);
        }
        if (kp_index_put(&rules->by_key, rule->hash, at) &&
            (!is_id(key) || enter_short_id(rules, rule))) {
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
    if (key.size > rule->id.size && is_id(key)) {
        if (!keep(rules, &rule->id, key, error)) {
            return NULL;
        }
        for (kp_rule *twin = rule->twin; twin; twin = twin->twin) {
            twin->id = rule->id;
        }
    }
    return rule;
}

static kp_defined_rule read_detail(kp_text text) {
    kp_rule_detail said = kp_vocabulary_detail(text);
    return (kp_defined_rule){
        .label = said.label, .file = said.file, .line = said.line, .column = said.column};
}

static void add_name(kp_buffer *key, const kp_defined_rule *known) {
    if (known->label.size > 0) {
        kp_buffer_add_byte(key, ':');
        kp_buffer_add(key, known->label);
    } else if (known->file.size > 0) {
        kp_buffer_add_byte(key, ':');
        kp_buffer_add(key, kp_file_name(known->file));
        kp_buffer_printf(key, ":%u", (unsigned)known->line);
    }
}

/* Frees the key. */
static kp_rule *get_built(kp_rules *rules, kp_buffer *key, kp_kind kind, kp_error *error) {
    kp_rule *rule = NULL;
    if (key->failed) {
        kp_fail_memory(error);
    } else {
        rule = kp_rules_get(rules, kp_buffer_text(key), kind, error);
    }
    kp_buffer_free(key);
    return rule;
}

static bool labels_differ(const kp_rule *rule, const kp_defined_rule *known) {
    return rule->label.size > 0 && known->label.size > 0 &&
           !kp_text_equal(rule->label, known->label);
}

/* The engines shorten paths differently, so only the files' names are compared. */
static bool is_same(const kp_rule *rule, const kp_defined_rule *known) {
    if (labels_differ(rule, known)) {
        return false;
    }
    if (rule->file.size > 0 && known->file.size > 0) {
        return rule->line == known->line &&
               kp_text_equal(kp_file_name(rule->file), kp_file_name(known->file));
    }
    return known->label.size > 0 ? rule->label.size > 0
                                 : known->file.size + rule->file.size + rule->label.size == 0;
}

static kp_rule *identify(kp_rules *rules, kp_rule *first, kp_kind kind,
                         const kp_defined_rule *known, kp_naming naming, kp_error *error) {
    kp_rule *unclaimed = NULL;
    for (kp_rule *rule = first; rule; rule = rule->twin) {
        if (rule->kind != kind) {
            continue;
        }
        if (is_same(rule, known)) {
            return rule;
        }
        if (!unclaimed && rule->named_in[naming.by] != naming.round &&
            (rule->defined || !labels_differ(rule, known))) {
            unclaimed = rule;
        }
    }
    if (unclaimed) {
        return unclaimed;
    }
    kp_buffer key = {0};
    kp_buffer_add(&key, first->key);
    kp_buffer_printf(&key, ":%s", kp_kind_names[kind]);
    add_name(&key, known);
    return get_built(rules, &key, kind, error);
}

bool kp_rules_note_detail(kp_rules *rules, kp_rule *rule, kp_text detail, kp_naming naming,
                          kp_error *error) {
    rule->named_in[naming.by] = naming.round;
    if (kp_text_equal(rule->detail[naming.by], detail)) {
        return true;
    }
    kp_defined_rule known = read_detail(detail);
    return keep(rules, &rule->detail[naming.by], detail, error) &&
           kp_rules_describe(rules, rule, &known, false, error);
}

kp_rule *kp_rules_get_twin(kp_rules *rules, kp_rule *first, kp_kind kind, kp_text detail,
                           kp_naming naming, kp_error *error) {
    for (kp_rule *rule = first; rule; rule = rule->twin) {
        /* Without twins, a name from an earlier round means the same rule again. */
        if (rule->kind == kind && (rule->named_in[naming.by] == naming.round || !first->twin) &&
            kp_text_equal(rule->detail[naming.by], detail)) {
            rule->named_in[naming.by] = naming.round;
            return rule;
        }
    }
    kp_defined_rule known = read_detail(detail);
    kp_rule *rule = identify(rules, first, kind, &known, naming, error);
    return rule && kp_rules_note_detail(rules, rule, detail, naming, error) ? rule : NULL;
}

kp_rule *kp_rules_get_kind(kp_rules *rules, kp_rule *first, kp_kind kind, kp_error *error) {
    for (kp_rule *rule = first; rule; rule = rule->twin) {
        if (rule->kind == kind) {
            return rule;
        }
    }
    return identify(rules, first, kind, &(kp_defined_rule){0}, (kp_naming){0}, error);
}

static kp_buffer unnamed_key(kp_text detail, kp_kind kind) {
    kp_defined_rule known = read_detail(detail);
    kp_buffer key = {0};
    kp_buffer_add(&key, KP_UNKNOWN_RULE);
    add_name(&key, &known);
    if (kp_vocabulary_detail(detail).added) { /* each module that is added counts its lines anew */
        kp_buffer_printf(&key, ":%u", (unsigned)known.column);
    } else if (key.size == KP_UNKNOWN_RULE.size && kind != KP_KIND_REWRITE) {
        kp_buffer_printf(&key, "::%s", kp_kind_names[kind]);
    }
    return key;
}

static kp_rule *find_called(const kp_rules *rules, const kp_buffer *key) {
    uint32_t at = kp_index_get(&rules->by_alias, kp_text_hash(kp_buffer_text(key)));
    return at != KP_ABSENT ? rules->all[at] : kp_rules_find(rules, kp_buffer_text(key));
}

kp_rule *kp_rules_find_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error) {
    kp_buffer key = unnamed_key(detail, kind);
    if (key.failed) {
        kp_fail_memory(error);
    }
    kp_rule *rule = key.failed ? NULL : find_called(rules, &key);
    kp_buffer_free(&key);
    return rule;
}

kp_rule *kp_rules_get_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error) {
    kp_rule *rule = kp_rules_find_unnamed(rules, detail, kind, error);
    if (rule) {
        return rule;
    }
    kp_buffer key = unnamed_key(detail, kind);
    return get_built(rules, &key, kind, error);
}

bool kp_rules_alias(kp_rules *rules, const kp_rule *rule, kp_text detail, kp_error *error) {
    kp_buffer key = unnamed_key(detail, (kp_kind)rule->kind);
    bool put = !key.failed && kp_index_put(&rules->by_alias, kp_text_hash(kp_buffer_text(&key)),
                                           kp_index_get(&rules->by_key, rule->hash));
    kp_buffer_free(&key);
    return put || kp_fail_memory(error);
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
    /* Where a later build has made the functions total, the earlier list must go. */
    rule->partial = overrule ? KP_NO_TEXT : rule->partial;
    const char *dot = kp_text_find(known->label, KP_TEXT("."));
    kp_text module =
        known->module.size == 0 && dot ? kp_text_between(known->label.at, dot) : known->module;
    return fill(rules, &rule->label, known->label, overrule, error) &&
           fill(rules, &rule->module, module, overrule, error) &&
           fill(rules, &rule->partial, known->partial, overrule, error) &&
           fill(rules, &rule->head, known->head, overrule, error) &&
           fill(rules, &rule->title, known->title, overrule, error) &&
           fill(rules, &rule->attributes, known->attributes, overrule, error);
}

bool kp_rules_define(kp_rules *rules, const kp_defined_rule *defined, kp_text path,
                     kp_error *error) {
    kp_kind kind = kp_kind_named(defined->kind);
    if (defined->id.size == 0 || kind == KP_KIND_COUNT) {
        return true;
    }
    kp_rule *rule = kp_rules_get(rules, defined->id, kind, error);
    kp_naming naming = {KP_NAMER_DEFINITION, rules->definitions};
    rule = rule ? identify(rules, rule, kind, defined, naming, error) : NULL;
    if (!rule) {
        return false;
    }
    rule->named_in[naming.by] = naming.round;
    rule->defined = true;
    rule->sides_in = path;
    return kp_rules_describe(rules, rule, defined, true, error);
}

bool kp_rules_keep_sides(kp_rules *rules, const kp_defined_rule *defined, kp_error *error) {
    kp_rule *rule = defined->id.size > 0 ? kp_rules_find(rules, defined->id) : NULL;
    for (; rule; rule = rule->twin) {
        for (size_t side = 0; side < KP_SIDE_COUNT; side++) {
            if (!fill(rules, &rule->sides[side], defined->sides[side], false, error)) {
                return false;
            }
        }
    }
    return true;
}

void kp_rules_free(kp_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->all[i]);
    }
    free(rules->all);
    kp_index_free(&rules->by_key);
    kp_index_free(&rules->by_short_id);
    kp_index_free(&rules->by_alias);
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
