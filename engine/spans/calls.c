#include "spans/lines.h"

#include "model/fields.h"

void kp_request_learn_method(kp_request *request, kp_method method) {
    kprof_span *root = &request->root->span;
    if (method != KP_METHOD_NONE &&
        (root->method == KP_METHOD_NONE || root->method == KP_METHOD_SIMPLIFY)) {
        root->method = (uint8_t)method;
        root->stack_hash = method;
    }
}

static void end_call(kp_request *request) {
    const kprof_span *span = &request->call->span;
    kp_ledger *ledger = &request->ledger;
    int64_t *sum = span->engine == KP_ENGINE_KORE      ? &ledger->kore
                   : span->method == KP_METHOD_EXECUTE ? &ledger->executing
                                                       : &ledger->booster;
    *sum += request->time.charged - span->start;
    ledger->booster_called |= sum == &ledger->booster;
    request->call = NULL;
    request->path_depth = 0;
}

static void end_pass(kp_request *request) {
    kp_frame *pass = request->pass;
    const kp_evidence *seen = request->evidence;
    if (pass->span.reason.size == 0 && pass->finished && (seen->differences || seen->chatter) &&
        (request->narrated || seen->differences)) {
        pass->span.reason = KP_TEXT("unchanged");
    }
    if (pass->awaits_line) {
        pass->span.engine = KP_ENGINE_UNKNOWN;
        kp_stack_enter(&pass->span);
    }
    request->pass = NULL;
}

void kp_close_top(kp_request *request, kp_step_end how) {
    kp_frame *frame = request->top;
    if (frame->attempt == frame) {
        kp_attempt_leave(request);
        return;
    }
    if (frame == request->stepping.step) {
        kp_step_close(request, how);
        return;
    }
    if (frame == request->call) {
        end_call(request);
    } else if (frame == request->pass) {
        end_pass(request);
    } else if (frame == request->fallback) {
        request->fallback = NULL;
    }
    kp_span_close(request);
}

void kp_close_above(kp_request *request, const kp_frame *frame, kp_step_end how) {
    if (request->top != frame && request->top->awaits_line) {
        kp_request_charge(request);
    }
    while (request->top != frame) {
        kp_close_top(request, how);
    }
}

kp_frame *kp_call_holder(const kp_request *request) {
    return request->pass ? request->pass : request->fallback ? request->fallback : request->root;
}

static void inherit_cause(const kp_request *request, kprof_span *span) {
    if (request->fallback) {
        span->cause = request->fallback->span.cause;
        span->rule = request->fallback->span.rule;
    }
}

kp_frame *kp_call_open(kp_request *request, kp_engine engine, kp_method method, bool counted) {
    request->top->awaits_line = false;
    kp_frame *frame = request->call = kp_span_open(request, KP_KIND_CALL, 0);
    frame->span.engine = (uint8_t)engine;
    frame->span.method = (uint8_t)method;
    frame->span.counted = counted;
    inherit_cause(request, &frame->span);
    kp_stack_enter(&frame->span);
    if (engine == KP_ENGINE_BOOSTER && method == KP_METHOD_EXECUTE && counted) {
        kp_stepping *stepping = &request->stepping;
        stepping->before += stepping->before >= 0 ? stepping->in_call : 0;
        stepping->in_call = 0;
        stepping->numbered = false;
        stepping->cause = KP_CAUSE_NONE;
        stepping->aborter = stepping->blocker = NULL;
    }
    kp_span_announce(request, frame);
    return frame;
}

void kp_pass_open(kp_request *request) {
    kp_frame *frame = request->pass = kp_span_open(request, KP_KIND_PASS, 0);
    frame->span.method = KP_METHOD_SIMPLIFY;
    frame->span.internal = request->root->span.method == KP_METHOD_EXECUTE;
    frame->awaits_line = true;
    inherit_cause(request, &frame->span);
    request->ledger.booster = request->ledger.kore = 0;
    request->ledger.booster_called = false;
    kp_span_announce(request, frame);
}

void kp_fallback_open(kp_request *request) {
    kp_frame *pass = request->pass;
    request->top = request->root;
    kp_frame *frame = request->fallback = kp_span_open(request, KP_KIND_FALLBACK, 0);
    kprof_span *span = &frame->span;
    const kp_stepping *stepping = &request->stepping;
    span->fallbacks = 1;
    span->steps = -1;
    span->cause = (uint8_t)(stepping->cause == KP_CAUSE_NONE ? KP_CAUSE_UNKNOWN : stepping->cause);
    span->rule = stepping->aborter;
    span->culprit = stepping->blocker;
    span->number = (stepping->before > 0 ? stepping->before : 0) + stepping->in_call;
    if (stepping->aborter || stepping->cause == KP_CAUSE_REMAINDER) {
        span->message = kp_request_keep(request, &frame->kept_message, stepping->reason);
    }
    kp_stack_enter(span);
    if (pass) {
        span->start = pass->span.start;
        span->line = pass->span.line;
    }
    kp_span_announce(request, frame);
    if (pass) {
        pass->outer = frame;
        pass->span.parent = span;
        pass->span.depth++;
        pass->span.inside |= KP_KIND_BIT(KP_KIND_FALLBACK);
        inherit_cause(request, &pass->span);
        request->top = pass;
        kp_close_top(request, KP_STEP_UNTOLD);
    }
}

/* Kore logs nothing while it loads a request or packs a result, and both take long. So a gap
 * between two calls is Kore's if either of them is. */
static void leave_call(kp_request *request, kp_engine next) {
    kp_frame *call = request->call;
    kp_close_above(request, call, KP_STEP_UNTOLD);
    const kp_request_time *time = &request->time;
    bool all = call->span.engine == KP_ENGINE_KORE && next != KP_ENGINE_KORE;
    kp_request_charge_to(request, time->charged + kp_least(time->until - time->charged,
                                                           all ? INT64_MAX : time->owed.logging));
    kp_close_top(request, KP_STEP_UNTOLD);
}

static void prepare_simplification(kp_request *request, kp_engine engine, kp_engine previous) {
    bool again = engine == KP_ENGINE_BOOSTER && previous == KP_ENGINE_KORE;
    if (request->pass && (request->pass->finished || again)) {
        kp_close_top(request, KP_STEP_UNTOLD);
    }
    if (!request->pass) {
        if (request->fallback && request->fallback->finished) {
            kp_close_top(request, KP_STEP_UNTOLD);
        }
        kp_pass_open(request);
    }
}

static void prepare_kore_step(kp_request *request) {
    if (request->fallback) {
        kp_close_above(request, request->fallback, KP_STEP_UNTOLD);
    } else {
        kp_fallback_open(request);
    }
    request->fallback->finished = true;
    request->ledger.kore = 0;
}

void kp_call_enter(kp_request *request, kp_engine engine, kp_method method) {
    kp_engine previous = request->call ? (kp_engine)request->call->span.engine : KP_ENGINE_NONE;
    if (request->call) {
        if (previous == engine &&
            (method == KP_METHOD_NONE || method == request->call->span.method)) {
            return;
        }
        leave_call(request, engine);
    } else {
        kp_close_above(request, kp_call_holder(request), KP_STEP_UNTOLD);
    }
    kp_request_learn_method(request, method);
    method = method == KP_METHOD_NONE ? (kp_method)kp_call_holder(request)->span.method : method;
    if (method == KP_METHOD_SIMPLIFY) {
        prepare_simplification(request, engine, previous);
    } else if (engine == KP_ENGINE_KORE && method == KP_METHOD_EXECUTE &&
               request->evidence->proxy) {
        prepare_kore_step(request);
    } else {
        kp_close_above(request, request->root, KP_STEP_UNTOLD);
    }
    kp_frame *call = kp_call_open(request, engine, method, true);
    /* Only the time before the call's first child can be taken from it again. */
    kp_request_charge_to(request, kp_join_next_edge(request, request->time.until));
    call->lead = call->span.cost[KP_PART_OWN].raw - call->span.cost[KP_PART_OWN].logging;
    kp_request_charge(request);
}
