/* A rule with an id is found by that, and among its twins by its `detail` line. One sent by
 * add-module has no id: Booster gives its label, and Kore only its place in the request. The two
 * are tied where Kore gives the label too, as it does on a success since 2026. Otherwise they are
 * tied by order: Kore simplifies what Booster has left, so it meets the lemmas that failed there.
 * If just one such lemma is still without a place when Kore names a new place, that is its. */
#include "spans/lines.h"

#include "base/json.h"

kp_kind kp_attempt_kind(uint32_t word) {
    return word == KP_WORD_REWRITE    ? KP_KIND_REWRITE
           : word == KP_WORD_FUNCTION ? KP_KIND_FUNCTION
                                      : KP_KIND_SIMPLIFICATION;
}

static kp_naming naming_of(const kp_profile *profile, kp_engine engine) {
    kp_namer by = engine == KP_ENGINE_KORE      ? KP_NAMER_KORE
                  : engine == KP_ENGINE_BOOSTER ? KP_NAMER_BOOSTER
                                                : KP_NAMER_STARTUP;
    return (kp_naming){by, (uint32_t)profile->facts[KP_FACT_RUNS] + 1};
}

static bool was_named(const kp_profile *profile, const kp_rule *rule, kp_engine engine) {
    kp_naming naming = naming_of(profile, engine);
    return rule->named_in[naming.by] == naming.round;
}

static bool has_no_id(const kp_rule *rule) {
    return kp_text_equal(rule->id, KP_UNKNOWN_RULE);
}

static kp_text text_of(kp_frame_pool *pool, const kp_message *detail) {
    if (!detail || detail->form == KP_MESSAGE_JSON) {
        return KP_NO_TEXT;
    }
    kp_text text = kp_message_text(*detail, &pool->scratch);
    if (pool->scratch.failed) {
        kp_fail_memory(pool->profile->error);
    }
    return text;
}

/* The first rule with the entry's id; NULL if it has none, and on failure. */
static kp_rule *first_with_id(kp_frame_pool *pool, kp_entry entry) {
    if (entry.value < pool->rule_capacity && pool->rule_by_name[entry.value]) {
        return pool->rule_by_name[entry.value];
    }
    kp_profile *profile = pool->profile;
    kp_text id =
        entry.value == KP_NO_VALUE ? KP_NO_TEXT : kp_lexicon_text(&profile->lexicon, entry.value);
    if (id.size == 0 || kp_text_equal(id, KP_UNKNOWN_RULE)) {
        return NULL;
    }
    if (!KP_GROW(&pool->rule_by_name, &pool->rule_capacity, (size_t)entry.value + 1)) {
        kp_fail_memory(profile->error);
        return NULL;
    }
    return pool->rule_by_name[entry.value] =
               kp_rules_get(&profile->rules, id, kp_attempt_kind(entry.word), profile->error);
}

static kp_rule *named(kp_profile *profile, kp_rule *first, kp_kind kind, kp_engine engine,
                      kp_text detail) {
    kp_rules *rules = &profile->rules;
    kp_naming naming = naming_of(profile, engine);
    if (first) {
        return detail.size > 0
                   ? kp_rules_get_twin(rules, first, kind, detail, naming, profile->error)
                   : kp_rules_get_kind(rules, first, kind, profile->error);
    }
    kp_rule *rule = kp_rules_get_unnamed(rules, detail, kind, profile->error);
    return rule && kp_rules_note_detail(rules, rule, detail, naming, profile->error) ? rule : NULL;
}

kp_rule *kp_rule_of(kp_frame_pool *pool, kp_entry entry, kp_engine engine,
                    const kp_message *detail) {
    kp_rule *first = first_with_id(pool, entry);
    return named(pool->profile, first, kp_attempt_kind(entry.word), engine, text_of(pool, detail));
}

void kp_naming_note_failure(kp_request *request, kp_rule *rule) {
    if (has_no_id(rule) && !was_named(request->profile, rule, KP_ENGINE_KORE)) {
        request->several_added |= request->added_lemma && request->added_lemma != rule;
        request->added_lemma = rule;
    }
}

void kp_naming_tie(kp_request *request, kp_entry entry, const kp_message *detail) {
    kp_profile *profile = request->profile;
    const kp_rule *lemma = request->added_lemma;
    kp_text place = text_of(request->pool, detail);
    if (request->several_added || lemma->label.size == 0 ||
        lemma->kind != kp_attempt_kind(entry.word) || !kp_vocabulary_detail(place).added) {
        return;
    }
    /* An earlier server may have had another lemma in this place. */
    const kp_rule *known =
        kp_rules_find_unnamed(&profile->rules, place, (kp_kind)lemma->kind, profile->error);
    if (known && known != lemma &&
        (was_named(profile, known, KP_ENGINE_BOOSTER) ||
         was_named(profile, known, KP_ENGINE_KORE))) {
        return;
    }
    kp_rules_alias(&profile->rules, lemma, place, profile->error);
    request->added_lemma = NULL;
}

kp_rule *kp_rule_of_kore_rewrite(kp_frame_pool *pool, kp_rule *guess, kp_message name) {
    kp_profile *profile = pool->profile;
    kp_rule *first = has_no_id(guess) ? NULL : kp_rules_find(&profile->rules, guess->id);
    return named(profile, first, KP_KIND_REWRITE, KP_ENGINE_KORE, text_of(pool, &name));
}

kp_rule *kp_rule_with_label(kp_frame_pool *pool, kp_rule *rule, kp_message label) {
    kp_rules *rules = &pool->profile->rules;
    kp_error *error = pool->profile->error;
    kp_defined_rule known = {.label = kp_vocabulary_detail(text_of(pool, &label)).label};
    if (known.label.size == 0 || kp_text_equal(known.label, rule->label)) {
        return rule;
    }
    if (has_no_id(rule)) {
        kp_kind kind = (kp_kind)rule->kind;
        kp_text place = rule->detail[KP_NAMER_KORE];
        bool placed = kp_vocabulary_detail(place).file.size > 0;
        if (placed && rule->label.size == 0 &&
            !kp_rules_find_unnamed(rules, known.label, kind, error)) {
            kp_rules_alias(rules, rule, known.label, error);
        } else {
            rule = kp_rules_get_unnamed(rules, known.label, kind, error);
            if (rule && placed) {
                kp_rules_alias(rules, rule, place, error);
            }
        }
    }
    return rule && kp_rules_describe(rules, rule, &known, false, error) ? rule : NULL;
}
