#include "spans/lines.h"

#include "base/json.h"
#include "model/fields.h"

static kp_kind kind_of(uint32_t word) {
    return word == KP_WORD_REWRITE    ? KP_KIND_REWRITE
           : word == KP_WORD_FUNCTION ? KP_KIND_FUNCTION
                                      : KP_KIND_SIMPLIFICATION;
}

static bool describe(kp_frame_pool *pool, kp_rule *rule, kp_text text) {
    kp_rule_detail detail = kp_vocabulary_detail(text);
    kp_defined_rule known = {
        .label = detail.label, .file = detail.file, .line = detail.line, .column = detail.column};
    return kp_rules_describe(&pool->profile->rules, rule, &known, false, pool->profile->error);
}

static kp_rule *find_rule(kp_frame_pool *pool, kp_entry entry, const kp_message *detail) {
    kp_profile *profile = pool->profile;
    kp_kind kind = kind_of(entry.word);
    kp_text id =
        entry.value == KP_NO_VALUE ? KP_NO_TEXT : kp_names_text(&profile->names, entry.value);
    if (id.size == 0 || kp_text_equal(id, KP_UNKNOWN_RULE)) {
        kp_text text = detail ? kp_message_text(*detail, &pool->scratch) : KP_NO_TEXT;
        return kp_rules_get_unnamed(&profile->rules, text, kind, profile->error);
    }
    if (!KP_GROW(&pool->rule_by_name, &pool->rule_capacity, (size_t)entry.value + 1)) {
        kp_fail_memory(profile->error);
        return NULL;
    }
    return pool->rule_by_name[entry.value] =
               kp_rules_get(&profile->rules, id, kind, profile->error);
}

kp_rule *kp_rule_of(kp_frame_pool *pool, kp_entry entry, kp_engine engine,
                    const kp_message *detail) {
    kp_rule *rule = entry.value < pool->rule_capacity ? pool->rule_by_name[entry.value] : NULL;
    rule = rule ? rule : find_rule(pool, entry, detail);
    if (rule && detail && detail->form != KP_MESSAGE_JSON && !(rule->described & 1U << engine)) {
        rule->described |= (uint8_t)(1U << engine);
        if (!describe(pool, rule, kp_message_text(*detail, &pool->scratch))) {
            return NULL;
        }
    }
    if (pool->scratch.failed) {
        kp_fail_memory(pool->profile->error);
    }
    return rule;
}

/* Most attempts have none nested in them, so a rule is entered only once one does. */
static uint32_t open_attempts_of(kp_request *request, kp_frame *around, const kp_rule *rule) {
    if (!around->registered) {
        around->registered = true;
        if (!kp_index_put(&request->open_rules, around->span.rule->hash,
                          around->span.recursion + 1)) {
            kp_fail_memory(request->profile->error);
        }
    }
    uint32_t count = kp_index_get(&request->open_rules, rule->hash);
    return count == KP_ABSENT ? 0 : count;
}

void kp_attempt_open(kp_request *request, kp_entry entry, size_t anchor, const kp_message *detail) {
    kp_rule *rule = kp_rule_of(request->pool, entry, (kp_engine)request->top->span.engine, detail);
    if (!rule) {
        return;
    }
    rule->attempted = true;
    kp_frame *around = request->top->attempt;
    /* Booster restates a rewrite outside the step's term when it gives up on it. */
    bool restated =
        entry.word == KP_WORD_REWRITE && request->term_hash == 0 && request->stepping.step;
    kp_frame *frame = kp_span_open(request, kind_of(entry.word), anchor);
    kprof_span *span = &frame->span;
    frame->attempt = frame;
    span->rule = rule;
    span->outcome = KP_OUTCOME_UNKNOWN;
    span->counted = frame->awaits_line = detail && !restated;
    span->attempts = span->counted;
    if (entry.word == KP_WORD_REWRITE) {
        frame->outer->span.rewrites += span->counted;
    }
    if (around) {
        span->caller = around->span.rule;
        span->recursion = open_attempts_of(request, around, rule);
    }
    kp_stack_enter(span);
    kp_span_announce(request, frame);
}

static kp_frame *detach(kp_request *request) {
    kp_frame *frame = request->top;
    if (frame->registered && frame->span.recursion == 0) {
        kp_index_remove(&request->open_rules, frame->span.rule->hash);
    } else if (frame->registered &&
               !kp_index_put(&request->open_rules, frame->span.rule->hash, frame->span.recursion)) {
        kp_fail_memory(request->profile->error);
    }
    frame->span.phase = frame->span.matched ? KP_PHASE_APPLY : KP_PHASE_OTHER;
    return kp_span_detach(request);
}

static void note_applied(kp_request *request, const kp_frame *frame) {
    if (frame->span.kind != KP_KIND_REWRITE) {
        size_t at = request->recent_count++ % KP_RECENT_EQUATIONS;
        request->recent[at] = frame->span.rule;
        request->recent_ids[at] = frame->span.id;
    }
}

/* The span's message is the line's own, so the attempt ends while the line is at hand. */
static void conclude(kp_request *request, const kp_record *record, kp_outcome outcome,
                     kp_text reason) {
    kprof_span *span = &request->top->span;
    span->outcome = (uint8_t)outcome;
    span->reason = reason;
    span->end_line = record->line;
    if (outcome != KP_OUTCOME_APPLIED) {
        span->message = record->message;
        /* Booster refuses an equation for definedness before it matches. */
        bool untold = outcome == KP_OUTCOME_UNKNOWN ||
                      (outcome == KP_OUTCOME_DEFINEDNESS && span->kind != KP_KIND_REWRITE);
        span->matched = untold
                            ? span->matched
                            : outcome != KP_OUTCOME_NO_MATCH && outcome != KP_OUTCOME_MATCH_UNCLEAR;
        kp_step_note_failure(request, span);
    }
    kp_span_deliver(request, detach(request));
}

static void on_failure(kp_request *request, const kp_record *record, kp_speaker speaker) {
    bool by_kore = request->top->span.engine == KP_ENGINE_KORE;
    request->evidence->facts[by_kore ? KP_FACT_KORE_FAILURE_LINES : KP_FACT_FAILURE_LINES]++;
    *(by_kore ? &request->evidence->kore_failures : &request->evidence->failures) = true;
    kp_message_match said = kp_vocabulary_match(speaker, record->message.text);
    kp_outcome outcome = KP_OUTCOME_UNKNOWN;
    switch (said.meaning) {
    case KP_SAYS_NO_MATCH: outcome = KP_OUTCOME_NO_MATCH; break;
    case KP_SAYS_MATCH_UNCLEAR: outcome = KP_OUTCOME_MATCH_UNCLEAR; break;
    case KP_SAYS_CONCRETENESS: outcome = KP_OUTCOME_CONCRETENESS; break;
    case KP_SAYS_DEFINEDNESS: outcome = KP_OUTCOME_DEFINEDNESS; break;
    case KP_SAYS_CONDITION_FALSE: outcome = KP_OUTCOME_CONDITION_FALSE; break;
    case KP_SAYS_CONDITION_UNCLEAR: outcome = KP_OUTCOME_CONDITION_UNCLEAR; break;
    case KP_SAYS_CONDITION_UNPROVED:
        outcome = request->top->refuted ? KP_OUTCOME_CONDITION_FALSE : KP_OUTCOME_CONDITION_UNCLEAR;
        said.reason = request->top->refuted ? KP_TEXT("condition refuted by the solver")
                                            : KP_TEXT("condition undecided");
        break;
    default: break;
    }
    conclude(request, record, outcome, said.reason);
}

/* Kore names a rewrite only when it succeeds, and since 2026 an equation's label too. */
static void on_name(kp_request *request, const kp_record *record) {
    kprof_span *span = &request->top->span;
    kp_message name = record->message;
    if (name.form == KP_MESSAGE_JSON) {
        kp_text label = kp_json_member(name.text, KP_TEXT("label"));
        span->term = (kp_message){kp_json_member(name.text, KP_TEXT("result")), KP_MESSAGE_JSON};
        name = (kp_message){kp_json_string_body(label), KP_MESSAGE_ESCAPED};
    } else if (span->kind != KP_KIND_REWRITE) {
        return;
    }
    kp_text text = kp_message_text(name, &request->pool->scratch);
    kp_rule *rule = span->rule;
    if (kp_text_equal(rule->key, KP_UNKNOWN_RULE) && !request->top->registered) {
        rule = kp_rules_get_unnamed(&request->profile->rules, text, (kp_kind)span->kind,
                                    request->profile->error);
    }
    if (rule && describe(request->pool, rule, text)) {
        rule->attempted = true;
        span->rule = rule;
    }
}

static void on_success(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    kp_evidence *evidence = request->evidence;
    int64_t *facts = request->evidence->facts;
    if (frame->span.engine == KP_ENGINE_KORE) {
        facts[KP_FACT_KORE_SUCCESS_LINES]++;
        evidence->kore_successes |= frame->span.kind != KP_KIND_REWRITE;
    } else if (frame->span.kind == KP_KIND_REWRITE) {
        facts[KP_FACT_REWRITE_SUCCESS_LINES]++;
        evidence->rewrite_successes = true;
    } else {
        facts[KP_FACT_EQUATION_SUCCESS_LINES]++;
        evidence->equation_successes = true;
    }
    if (frame->span.engine == KP_ENGINE_KORE &&
        (!(words & KP_HAS(KORE_TERM)) || kp_text_starts(record->message.text, KP_TEXT("{\"l")))) {
        on_name(request, record);
    } else if (words & KP_HAS(KORE_TERM)) {
        frame->span.term = record->message;
        kp_attempt_note_result(frame->outer->attempt, record->message);
    }
    frame->span.matched = true;
    note_applied(request, frame);
    conclude(request, record, KP_OUTCOME_APPLIED, KP_NO_TEXT);
}

static void on_abort(kp_request *request, const kp_record *record, uint32_t stage) {
    kprof_span *span = &request->top->span;
    request->evidence->facts[KP_FACT_ABORT_LINES]++;
    if (stage == KP_WORD_MATCH) {
        span->cause = KP_CAUSE_MATCH;
        conclude(request, record, KP_OUTCOME_MATCH_UNCLEAR, KP_TEXT("remainder left"));
    } else if (stage == KP_WORD_DEFINEDNESS) {
        span->cause = KP_CAUSE_DEFINEDNESS;
        conclude(request, record, KP_OUTCOME_DEFINEDNESS,
                 KP_TEXT("partial function on the right side"));
    } else {
        span->cause = KP_CAUSE_CONSTRAINT;
        conclude(request, record, KP_OUTCOME_CONDITION_UNCLEAR, KP_TEXT("condition undecided"));
    }
}

static void on_match(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    if (words & KP_HAS(FAILURE)) {
        on_failure(request, record, KP_SPEAKER_MATCHER);
    } else if (words & KP_HAS(INDETERMINATE)) {
        conclude(request, record, KP_OUTCOME_MATCH_UNCLEAR, KP_TEXT("remainder left"));
    } else if (words & KP_HAS(SUCCESS)) {
        request->evidence->facts[KP_FACT_MATCHED_LINES] += !frame->match_logged;
        frame->span.matched = frame->match_logged = true;
    }
}

void kp_attempt_on_line(kp_request *request, const kp_record *record, uint32_t first,
                        kp_words words) {
    kp_frame *frame = request->top;
    if (words & KP_HAS(BREAK)) {
        frame->span.cause = KP_CAUSE_BREAK;
    }
    if (words & KP_HAS(ABORT)) {
        on_abort(request, record, first);
    } else if (first == KP_WORD_MATCH) {
        on_match(request, record, words);
    } else if (first == KP_WORD_SUCCESS) {
        on_success(request, record, words);
    } else if (first == KP_WORD_FAILURE && (words & KP_HAS(KORE_TERM))) {
        frame->span.term = kp_request_keep(request, &frame->kept_term, record->message);
    } else if (first == KP_WORD_FAILURE) {
        on_failure(request, record, KP_SPEAKER_RULE);
    }
}

/* Every way for an equation to fail is logged. So where failures are let through and successes
 * are not, one that matched and was heard of no more did apply. */
static bool must_have_applied(const kp_request *request, const kp_frame *frame) {
    const kp_evidence *seen = request->evidence;
    if (frame->span.engine == KP_ENGINE_KORE) {
        return seen->kore_failures && seen->chatter && !seen->kore_successes;
    }
    return frame->match_logged && seen->chatter && !seen->equation_successes;
}

void kp_attempt_leave(kp_request *request) {
    kp_frame *frame = request->top;
    kprof_span *span = &frame->span;
    bool open_question = span->counted && !span->cut && !frame->unwound && !request->mixed;
    if (open_question && span->kind != KP_KIND_REWRITE && must_have_applied(request, frame)) {
        span->outcome = KP_OUTCOME_APPLIED;
        span->matched = span->inferred = true;
        note_applied(request, frame);
    }
    detach(request);
    if (open_question && span->kind == KP_KIND_REWRITE && span->matched) {
        kp_step_defer(request, frame);
    } else {
        kp_span_deliver(request, frame);
    }
}

void kp_attempt_note_result(kp_frame *attempt, kp_message term) {
    if (attempt && attempt->span.kind == KP_KIND_REWRITE) {
        attempt->saw_false = kp_vocabulary_is_false(term);
    }
}

kp_rule *kp_busiest_equation(const kp_request *request) {
    size_t count =
        request->recent_count < KP_RECENT_EQUATIONS ? request->recent_count : KP_RECENT_EQUATIONS;
    /* Only those of the evaluation that warns; where it has none, those of the one around it. */
    const kprof_span *scope = request->top->span.parent;
    uint64_t newest =
        count > 0 ? request->recent_ids[(request->recent_count - 1) % KP_RECENT_EQUATIONS] : 0;
    while (scope->parent && scope->id > newest) {
        scope = scope->parent;
    }
    kp_rule *busiest = NULL;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        /* The later an application, the more it has to do with the loop. */
        double weight = 0;
        for (size_t age = 0; age < count; age++) {
            size_t at = (request->recent_count - 1 - age) % KP_RECENT_EQUATIONS;
            if (request->recent[at] == request->recent[i] && request->recent_ids[at] >= scope->id) {
                weight += 1.0 / (2.0 + (double)age);
            }
        }
        if (weight > most) {
            most = weight;
            busiest = request->recent[i];
        }
    }
    return busiest;
}
