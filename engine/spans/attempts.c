/* An attempt opens at its `detail` line, or uncounted at any other line under a rule that is not
 * open. A verdict line concludes it at once. Without one it ends when a line's context leaves it,
 * and its outcome is inferred only as far as the run's other lines show what the filter lets
 * through (kp_evidence): silence means nothing where the telling line would have been dropped.
 * A rewrite whose outcome depends on how its step ends is handed to steps.c. */
#include "spans/lines.h"

#include "model/fields.h"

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
    kp_engine engine = (kp_engine)request->top->span.engine;
    if (request->added_lemma && engine == KP_ENGINE_KORE) {
        kp_naming_tie(request, entry, detail);
    }
    kp_rule *rule = kp_rule_of(request->pool, entry, engine, detail);
    if (!rule) {
        return;
    }
    rule->attempted = true;
    request->kore_applied = detail ? NULL : request->kore_applied;
    kp_frame *around = request->top->attempt;
    /* Booster restates a rewrite outside the step's term when it gives up on it. */
    bool restated =
        entry.word == KP_WORD_REWRITE && request->term_hash == 0 && request->stepping.step;
    kp_frame *frame = kp_span_open(request, kp_attempt_kind(entry.word), anchor);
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
        kp_step_note_failure(request, span);
        if (span->kind != KP_KIND_REWRITE && span->engine == KP_ENGINE_BOOSTER) {
            kp_naming_note_failure(request, span->rule);
        }
    }
    kp_span_deliver(request, detach(request));
}

/* The solver's answer tells, and for a function also whether Booster goes on to its next equation.
 */
static kp_message_match settle_condition(const kp_frame *frame, kp_words words) {
    bool of_function = frame->span.kind == KP_KIND_FUNCTION;
    if (of_function ? words & KP_HAS(CONTINUE) : frame->refuted) {
        return (kp_message_match){KP_SAYS_CONDITION_FALSE,
                                  KP_TEXT("condition refuted by the solver"), KP_NO_TEXT};
    }
    kp_text reason = of_function || frame->queried ? KP_TEXT("condition undecided")
                                                   : KP_TEXT("condition false or undecided");
    return (kp_message_match){KP_SAYS_CONDITION_UNCLEAR, reason, KP_NO_TEXT};
}

static kp_outcome outcome_of(kp_meaning meaning) {
    switch (meaning) {
    case KP_SAYS_NO_MATCH: return KP_OUTCOME_NO_MATCH;
    case KP_SAYS_MATCH_UNCLEAR: return KP_OUTCOME_MATCH_UNCLEAR;
    case KP_SAYS_NOT_CONCRETE:
    case KP_SAYS_CONCRETENESS: return KP_OUTCOME_CONCRETENESS;
    case KP_SAYS_DEFINEDNESS: return KP_OUTCOME_DEFINEDNESS;
    case KP_SAYS_ENSURES_FALSE:
    case KP_SAYS_CONDITION_FALSE: return KP_OUTCOME_CONDITION_FALSE;
    case KP_SAYS_CONDITION_UNCLEAR: return KP_OUTCOME_CONDITION_UNCLEAR;
    default: return KP_OUTCOME_UNKNOWN;
    }
}

static void fail(kp_request *request, const kp_record *record, kp_meaning meaning, kp_text reason) {
    kprof_span *span = &request->top->span;
    /* Booster refuses an equation for a partial function, or for any variable, before it matches.
     */
    bool untold = meaning == KP_SAYS_NOTHING_KNOWN || meaning == KP_SAYS_NOT_CONCRETE ||
                  (meaning == KP_SAYS_DEFINEDNESS && span->kind != KP_KIND_REWRITE);
    if (!untold) {
        span->matched = meaning != KP_SAYS_NO_MATCH && meaning != KP_SAYS_MATCH_UNCLEAR;
    }
    conclude(request, record, outcome_of(meaning), reason);
}

void kp_attempt_fail(kp_request *request, const kp_record *record, kp_text reason) {
    fail(request, record, KP_SAYS_CONDITION_FALSE, reason);
}

static void on_failure(kp_request *request, const kp_record *record, kp_speaker speaker,
                       kp_words words) {
    bool by_kore = request->top->span.engine == KP_ENGINE_KORE;
    request->evidence->facts[by_kore ? KP_FACT_KORE_FAILURE_LINES : KP_FACT_FAILURE_LINES]++;
    *(by_kore ? &request->evidence->kore_failures : &request->evidence->failures) = true;
    kp_message_match said = kp_vocabulary_match(speaker, record->message.text);
    if (said.meaning == KP_SAYS_CONDITION_UNPROVED) {
        said = settle_condition(request->top, words);
    } else if (said.meaning == KP_SAYS_REQUIREMENT_UNMET) {
        bool is_false = kp_vocabulary_requirement_is_false(said.rest);
        said.meaning = is_false ? KP_SAYS_CONDITION_FALSE : KP_SAYS_CONDITION_UNCLEAR;
        said.reason = is_false ? KP_TEXT("condition false") : KP_TEXT("condition undecided");
    }
    fail(request, record, said.meaning, said.reason);
}

static void rename_top(kp_request *request, kp_rule *rule) {
    if (rule && !request->top->registered) {
        rule->attempted = true;
        request->top->span.rule = rule;
    }
}

/* Where Booster was stuck or branched, it is Kore's one rule that tells what the step was. */
static void note_kore_rewrite(kp_request *request, kp_rule *rule) {
    kp_frame *fallback = request->fallback;
    if (fallback &&
        (fallback->span.cause == KP_CAUSE_STUCK || fallback->span.cause == KP_CAUSE_BRANCHING)) {
        bool only = fallback->kore_rewrites++ == 0 || fallback->span.rule == rule;
        fallback->span.rule = only ? rule : NULL;
    }
}

static void on_kore_success(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    kprof_span *span = &frame->span;
    request->evidence->facts[KP_FACT_KORE_SUCCESS_LINES]++;
    if (span->kind == KP_KIND_REWRITE) {
        rename_top(request, kp_rule_of_kore_rewrite(request->pool, span->rule, record->message));
        note_kore_rewrite(request, span->rule);
        return;
    }
    request->evidence->kore_successes = true;
    kp_message label;
    bool labelled = kp_vocabulary_labelled_result(record->message, &label, &span->term);
    if (labelled) {
        rename_top(request, kp_rule_with_label(request->pool, span->rule, label));
    } else if (words & KP_HAS(KORE_TERM)) {
        span->term = record->message;
    }
    request->kore_applied = labelled ? NULL : span->rule;
    request->kore_applied_id = record->context[frame->anchor - 1].value;
}

bool kp_attempt_on_repeat(kp_request *request, const kp_record *record, kp_entry entry) {
    kp_rule *rule = request->kore_applied;
    if (!rule || entry.value != request->kore_applied_id ||
        rule->kind != kp_attempt_kind(entry.word)) {
        return false;
    }
    kp_message label;
    kp_message result;
    if (kp_vocabulary_labelled_result(record->message, &label, &result)) {
        kp_rule_with_label(request->pool, rule, label);
    } else if (request->evidence->facts[KP_FACT_KORE_LINES] == 0) {
        return false; /* without `detail` lines, this may as well be its next application */
    }
    request->kore_applied = NULL;
    return true;
}

static void on_booster_success(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    kp_evidence *evidence = request->evidence;
    bool of_rewrite = frame->span.kind == KP_KIND_REWRITE;
    evidence->facts[of_rewrite ? KP_FACT_REWRITE_SUCCESS_LINES : KP_FACT_EQUATION_SUCCESS_LINES]++;
    *(of_rewrite ? &evidence->rewrite_successes : &evidence->equation_successes) = true;
    if (words & KP_HAS(KORE_TERM)) {
        frame->span.term = record->message;
        kp_attempt_note_result(frame->outer->attempt, record->message);
    }
}

static void on_success(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    if (frame->span.engine == KP_ENGINE_KORE) {
        on_kore_success(request, record, words);
    } else {
        /* A rewrite with no successor is logged as a success, even where no real one is. */
        kp_text text = words & KP_HAS(KORE_TERM) ? KP_NO_TEXT : record->message.text;
        kp_message_match said = kp_vocabulary_match(KP_SPEAKER_RULE, text);
        if (said.meaning == KP_SAYS_ENSURES_FALSE) {
            fail(request, record, said.meaning, said.reason);
            return;
        }
        on_booster_success(request, record, words);
    }
    frame->span.matched = true;
    note_applied(request, frame);
    conclude(request, record, KP_OUTCOME_APPLIED, KP_NO_TEXT);
}

static void on_abort(kp_request *request, const kp_record *record, uint32_t stage) {
    kp_frame *frame = request->top;
    request->evidence->facts[KP_FACT_ABORT_LINES]++;
    if (stage == KP_WORD_MATCH) {
        frame->span.cause = KP_CAUSE_MATCH;
        fail(request, record, KP_SAYS_MATCH_UNCLEAR, KP_TEXT("remainder left"));
    } else if (stage == KP_WORD_DEFINEDNESS) {
        frame->span.cause = KP_CAUSE_DEFINEDNESS;
        fail(request, record, KP_SAYS_DEFINEDNESS, KP_TEXT("partial function"));
    } else {
        frame->span.cause = KP_CAUSE_CONSTRAINT;
        fail(request, record, KP_SAYS_CONDITION_UNCLEAR,
             frame->obstacle.size > 0 ? frame->obstacle : KP_TEXT("condition undecided"));
    }
}

static void on_match(kp_request *request, const kp_record *record, kp_words words) {
    kp_frame *frame = request->top;
    kp_evidence *evidence = request->evidence;
    bool of_rewrite = frame->span.kind == KP_KIND_REWRITE;
    if (words & KP_HAS(FAILURE)) {
        evidence->rewrite_mismatches |= of_rewrite;
        on_failure(request, record, KP_SPEAKER_MATCHER, words);
    } else if (words & KP_HAS(INDETERMINATE)) {
        fail(request, record, KP_SAYS_MATCH_UNCLEAR, KP_TEXT("remainder left"));
    } else if (words & KP_HAS(ERROR)) {
        frame->span.cause = KP_CAUSE_MATCH;
        fail(request, record, KP_SAYS_MATCH_UNCLEAR, KP_TEXT("error in matching"));
    } else if (words & KP_HAS(SUCCESS)) {
        evidence->facts[KP_FACT_MATCHED_LINES] += !frame->match_logged;
        evidence->rewrite_matches |= of_rewrite;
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
        on_failure(request, record, KP_SPEAKER_RULE, words);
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

/* Every match that does not fail is logged under its attempt. So where those lines are let through
 * and failures are not, a rewrite with no line at all did not match, and did nothing else. */
bool kp_attempt_infer_mismatch(kp_request *request, kp_frame *frame) {
    kp_evidence *seen = request->evidence;
    if (!frame->awaits_line || !seen->rewrite_matches || seen->rewrite_mismatches) {
        return false;
    }
    kprof_span *span = &frame->span;
    span->outcome = KP_OUTCOME_NO_MATCH;
    span->reason = KP_TEXT("did not match");
    span->inferred = true;
    span->phase = KP_PHASE_MATCH;
    span->cost[KP_PART_MATCH] = span->cost[KP_PART_OWN];
    seen->facts[KP_FACT_FAILURE_LINES]++;
    return true;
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
    const kp_evidence *seen = request->evidence;
    /* Until a match is logged, it is not known what a rewrite without a line means. */
    bool may_be_mismatch = frame->awaits_line && seen->chatter && !seen->rewrite_mismatches;
    if (open_question && span->kind == KP_KIND_REWRITE &&
        (span->matched || (may_be_mismatch && !kp_attempt_infer_mismatch(request, frame)))) {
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

void kp_attempt_note_obstacle(kp_frame *attempt, kp_message message) {
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_OBSTACLE, message.text);
    if (attempt && said.meaning == KP_SAYS_QUERY_UNANSWERED) {
        attempt->obstacle = said.reason;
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
