/* Booster's log seldom says that a rewrite applied, or that its condition was false. So a rewrite
 * without a verdict is held back until its step ends. The end tells how many rules applied: one for
 * a step, at least two for a branching, none for a failure. If exactly so many are left that did
 * not evaluate a condition to `false`, they are those; otherwise their outcomes stay unknown. */
#include "spans/lines.h"

enum { MOST_UNDECIDED = 4096 };

void kp_step_open(kp_request *request, bool counted) {
    kp_stepping *stepping = &request->stepping;
    kp_frame *frame = stepping->step = kp_span_open(request, KP_KIND_STEP, 0);
    stepping->obstructed = stepping->remainder = false;
    stepping->guarded = NULL;
    frame->span.counted = counted;
    frame->span.number = (stepping->before > 0 ? stepping->before : 0) + stepping->in_call;
    kp_span_announce(request, frame);
}

static void infer(kp_frame *frame, kp_outcome outcome, bool inferred) {
    frame->span.outcome = (uint8_t)outcome;
    frame->span.inferred = inferred;
    if (outcome == KP_OUTCOME_CONDITION_FALSE) {
        frame->span.reason = KP_TEXT("condition false");
    }
}

/* A rewrite whose condition simplifies to `false` logs nothing. Where successes are logged, that
 * is all that silence can mean. Elsewhere it may also have applied, and the step's end says how
 * many did. */
static void decide(kp_request *request, kp_step_end how) {
    const kp_stepping *stepping = &request->stepping;
    size_t candidates = 0;
    for (const kp_frame *frame = stepping->undecided; frame; frame = frame->outer) {
        candidates += frame->span.matched && !frame->saw_false;
    }
    size_t applied = how == KP_STEP_BRANCHED ? 2 : how == KP_STEP_TAKEN || stepping->remainder;
    bool none_applied = how == KP_STEP_FAILED && !stepping->obstructed && !stepping->remainder;
    for (kp_frame *frame = stepping->undecided; frame; frame = frame->outer) {
        if (!frame->span.matched) {
            kp_attempt_infer_mismatch(request, frame);
        } else if (request->evidence->rewrite_successes) {
            infer(frame, KP_OUTCOME_CONDITION_FALSE, false);
        } else if (!frame->match_logged || candidates < applied) {
            continue;
        } else if (frame->saw_false || none_applied) {
            infer(frame, KP_OUTCOME_CONDITION_FALSE, !frame->saw_false);
        } else if (candidates == applied) {
            infer(frame, KP_OUTCOME_APPLIED, true);
        }
    }
}

static void deliver_undecided(kp_request *request) {
    kp_stepping *stepping = &request->stepping;
    kp_frame *oldest_first = NULL;
    while (stepping->undecided) {
        kp_frame *frame = stepping->undecided;
        stepping->undecided = frame->outer;
        frame->outer = oldest_first;
        oldest_first = frame;
    }
    stepping->undecided_count = 0;
    while (oldest_first) {
        kp_frame *frame = oldest_first;
        oldest_first = frame->outer;
        kp_span_deliver(request, frame);
    }
}

void kp_step_decide(kp_request *request, kp_step_end how) {
    decide(request, how);
    deliver_undecided(request);
}

void kp_step_close(kp_request *request, kp_step_end how) {
    kp_stepping *stepping = &request->stepping;
    kp_step_decide(request, how);
    stepping->step->span.steps = how == KP_STEP_TAKEN;
    stepping->step = NULL;
    if (how == KP_STEP_TAKEN) {
        stepping->cause = KP_CAUSE_NONE;
        stepping->aborter = stepping->blocker = NULL;
    }
    kp_span_close(request);
}

void kp_step_defer(kp_request *request, kp_frame *frame) {
    kp_stepping *stepping = &request->stepping;
    size_t most = frame->span.matched ? MOST_UNDECIDED : MOST_UNDECIDED / 2;
    if (!stepping->step || stepping->undecided_count >= most) {
        kp_span_deliver(request, frame);
        return;
    }
    /* Whatever stood between the two may end before this is delivered. */
    frame->span.parent = &stepping->step->span;
    frame->outer = stepping->undecided;
    stepping->undecided = frame;
    stepping->undecided_count++;
}

void kp_step_note_abort(kp_request *request, kp_cause cause, kp_rule *rule, kp_message reason) {
    kp_stepping *stepping = &request->stepping;
    stepping->cause = cause;
    stepping->aborter = rule;
    stepping->reason = kp_request_keep(request, &stepping->kept, reason);
}

void kp_step_note_failure(kp_request *request, const kprof_span *attempt) {
    if (attempt->cause == KP_CAUSE_BREAK) {
        request->stepping.blocker = attempt->rule;
    } else if (attempt->cause != KP_CAUSE_NONE) {
        kp_step_note_abort(request, (kp_cause)attempt->cause, attempt->rule, attempt->message);
    }
    if (attempt->kind == KP_KIND_REWRITE && attempt->outcome != KP_OUTCOME_NO_MATCH &&
        attempt->outcome != KP_OUTCOME_CONDITION_FALSE) {
        request->stepping.obstructed = true;
    }
}
