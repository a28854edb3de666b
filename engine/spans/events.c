/* LLVM calls, cache hits and warnings are logged once, after the fact, so each is a span that opens
 * and ends at its line. The lines of Booster's rewriting loop end steps: a `depth` line stands
 * before every try at a step, and a count that has risen shows that the last try was taken. */
#include "spans/lines.h"

static kp_frame *open_event(kp_request *request, kp_kind kind) {
    kp_frame *frame = kp_span_open(request, kind, 0);
    frame->span.end_line = request->line;
    return frame;
}

static void close_event(kp_request *request) {
    kp_span_announce(request, request->top);
    kp_span_close(request);
}

static void on_llvm(kp_request *request, const kp_record *record, kp_words words, int64_t time) {
    if (time >= 0) {
        request->evidence->facts[KP_FACT_LLVM_LINES]++;
        kp_frame *frame = open_event(request, KP_KIND_LLVM);
        frame->span.measured = true;
        frame->span.term = request->llvm_term;
        kp_span_announce(request, frame);
        /* This may pass the line's cached stamp; the gaps after it are then shorter. */
        frame->span.cost[KP_PART_OWN].raw = time;
        request->time.charged += time;
        kp_span_close(request);
        request->llvm_term = (kp_message){0};
    } else if ((words & KP_HAS(KORE_TERM)) && (words & KP_HAS(SUCCESS))) {
        kp_attempt_note_result(request->top->attempt, record->message);
    } else if (words & KP_HAS(KORE_TERM)) {
        request->llvm_term = kp_request_keep(request, &request->kept_llvm_term, record->message);
    }
}

static void on_hook(kp_request *request, const kp_record *record, kp_words words) {
    if (request->top->span.kind != KP_KIND_HOOK || !(words & (KP_HAS(SUCCESS) | KP_HAS(FAILURE)))) {
        return;
    }
    kprof_span *span = &request->top->span;
    request->evidence->facts[KP_FACT_HOOK_LINES]++;
    span->end_line = request->line;
    if (words & KP_HAS(SUCCESS)) {
        span->outcome = KP_OUTCOME_APPLIED;
        span->term = record->message;
        kp_attempt_note_result(request->top->attempt, record->message);
    } else {
        span->outcome = KP_OUTCOME_NO_MATCH;
        span->message = record->message;
    }
    kp_span_close(request);
}

static void on_cache(kp_request *request, const kp_record *record, const kp_shape *shape) {
    bool hit = shape->words & KP_HAS(SUCCESS);
    kp_message_match said = {KP_SAYS_NOTHING_KNOWN, KP_TEXT("hit"), KP_NO_TEXT};
    if (!hit) {
        said = kp_vocabulary_match(KP_SPEAKER_CACHE, record->message.text);
        if (said.meaning != KP_SAYS_INVALIDATED) {
            return;
        }
    }
    kp_frame *frame = open_event(request, KP_KIND_CACHE);
    frame->span.reason = said.reason;
    for (size_t i = shape->tail; i < record->depth && frame->span.name.size == 0; i++) {
        kp_entry entry = record->context[i];
        if (entry.word == KP_WORD_TERM) {
            frame->span.term_hash = entry.value + 1;
        } else if (entry.word == KP_WORD_CACHED && entry.value != KP_NO_VALUE) {
            frame->span.name = kp_lexicon_text(&request->profile->lexicon, entry.value);
        }
    }
    if (hit) {
        request->evidence->facts[KP_FACT_CACHE_LINES]++;
        frame->span.term = record->message;
        kp_attempt_note_result(frame->attempt, record->message);
    }
    close_event(request);
}

static void on_warning(kp_request *request, const kp_record *record) {
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_WARNING, record->message.text);
    if (said.meaning == KP_SAYS_REPEATED) {
        return;
    }
    kp_frame *frame = open_event(request, KP_KIND_WARNING);
    frame->span.reason = said.reason;
    frame->span.message = record->message;
    if (said.meaning == KP_SAYS_LOOP) {
        frame->span.culprit = kp_busiest_equation(request);
        /* The exception passes through the equations around it, as far as a rewrite. */
        for (kp_frame *attempt = frame->attempt;
             attempt && !attempt->unwound && attempt->span.kind != KP_KIND_REWRITE;
             attempt = attempt->outer->attempt) {
            attempt->unwound = true;
        }
    }
    close_event(request);
}

static void end_step(kp_request *request, kp_step_end how) {
    kp_close_above(request, request->call, how);
    request->path_depth = 0;
}

static void note_steps(kp_request *request, int64_t steps) {
    kp_stepping *stepping = &request->stepping;
    if (steps >= 0) {
        stepping->before = stepping->before < 0 ? 0 : stepping->before;
        stepping->in_call = steps > stepping->in_call ? steps : stepping->in_call;
    }
}

static void on_depth(kp_request *request, const kp_record *record) {
    request->evidence->facts[KP_FACT_DEPTH_LINES]++;
    request->evidence->chatter = true;
    kp_text text = record->message.text;
    if (kp_vocabulary_match(KP_SPEAKER_STEPPER, text).meaning == KP_SAYS_STEP_PUT_OFF) {
        /* Its figure is no depth, and the step that has just opened will open again. */
        if (request->stepping.step) {
            request->stepping.step->span.counted = false;
        }
        end_step(request, KP_STEP_UNTOLD);
        return;
    }
    int64_t steps = kp_vocabulary_steps(text);
    end_step(request, steps > request->stepping.in_call ? KP_STEP_TAKEN : KP_STEP_UNTOLD);
    note_steps(request, steps);
    request->stepping.numbered = true;
    if (steps >= 0) {
        kp_step_open(request, true);
    }
}

static void on_stepper(kp_request *request, const kp_record *record) {
    request->evidence->chatter = true;
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_STEPPER, record->message.text);
    kp_stepping *stepping = &request->stepping;
    int64_t steps = kp_vocabulary_steps(said.meaning ? record->message.text : KP_NO_TEXT);
    switch (said.meaning) {
    case KP_SAYS_STEP_TAKEN: end_step(request, KP_STEP_TAKEN); break;
    case KP_SAYS_STEP_FAILED: end_step(request, KP_STEP_FAILED); break;
    case KP_SAYS_STEP_BRANCHED:
        /* The step stays open, since simplifying its branches may leave only one. */
        if (stepping->step) {
            kp_close_above(request, stepping->step, KP_STEP_UNTOLD);
            kp_step_decide(request, KP_STEP_BRANCHED);
        }
        kp_step_note_abort(request, KP_CAUSE_BRANCHING, NULL, (kp_message){0});
        break;
    case KP_SAYS_STEP_PRUNED:
        end_step(request, KP_STEP_TAKEN);
        stepping->cause = KP_CAUSE_NONE;
        steps = stepping->in_call + 1;
        break;
    default: break;
    }
    note_steps(request, steps);
}

/* The first term of a step is its configuration; it is logged again before a simplification. */
static void on_configuration(kp_request *request, const kp_record *record) {
    kp_frame *step = request->stepping.step;
    if (step && step->span.term.text.size == 0 && step->span.attempts == 0) {
        request->evidence->facts[KP_FACT_CONFIGURATION_LINES]++;
        step->span.term_hash = request->term_hash;
        if (request->profile->ends & KP_KIND_BIT(KP_KIND_STEP)) {
            step->span.term = kp_request_keep(request, &step->kept_term, record->message);
        }
    }
}

static void on_rewriting(kp_request *request, const kp_record *record, const kp_shape *shape,
                         kp_words words) {
    if (words & KP_HAS(DEPTH)) {
        on_depth(request, record);
    } else if (words & KP_HAS(REMAINDER)) {
        request->stepping.remainder = true;
        if (words & KP_HAS(ABORT)) {
            request->evidence->facts[KP_FACT_ABORT_LINES]++;
            kp_step_note_abort(request, KP_CAUSE_REMAINDER, request->stepping.guarded,
                               record->message);
        }
    } else if (words == (KP_HAS(TERM) | KP_HAS(KORE_TERM)) && shape->terms == 1) {
        on_configuration(request, record);
    } else if ((words & ~KP_HAS(TERM)) == 0) {
        on_stepper(request, record);
    }
}

void kp_event_on_line(kp_request *request, const kp_record *record, const kp_shape *shape,
                      kp_words words, int64_t llvm_time) {
    const kprof_span *call = request->call ? &request->call->span : NULL;
    if (words & KP_HAS(CACHED)) {
        on_cache(request, record, shape);
    } else if (words & (KP_HAS(WARN) | KP_HAS(ERROR))) {
        on_warning(request, record);
    } else if (words & KP_HAS(LLVM)) {
        on_llvm(request, record, words, llvm_time);
    } else if (shape->tail > 0 && words == KP_HAS(ABORT)) {
        kp_attempt_note_obstacle(request->top->attempt, record->message);
    } else if (shape->tail > 0) {
        on_hook(request, record, words);
    } else if (call && call->engine == KP_ENGINE_BOOSTER && call->method == KP_METHOD_EXECUTE) {
        on_rewriting(request, record, shape, words);
    }
}
