#include "spans/calls.h"

#include "spans/attempts.h"
#include "spans/join.h"
#include "spans/stack.h"

kp_method kp_method_of(uint32_t word) {
    switch (word) {
    case KP_WORD_EXECUTE: return KP_METHOD_EXECUTE;
    case KP_WORD_SIMPLIFY: return KP_METHOD_SIMPLIFY;
    case KP_WORD_IMPLIES: return KP_METHOD_IMPLIES;
    case KP_WORD_GET_MODEL: return KP_METHOD_GET_MODEL;
    case KP_WORD_ADD_MODULE: return KP_METHOD_ADD_MODULE;
    default: return KP_METHOD_NONE;
    }
}

void kp_request_learn_method(kp_stream *stream, kp_method method) {
    kprof_span *request = &stream->request->span;
    if (method != KP_METHOD_NONE &&
        (request->method == KP_METHOD_NONE || request->method == KP_METHOD_SIMPLIFY)) {
        request->method = (uint8_t)method;
        request->stack_hash = method;
    }
}

static void end_call(kp_stream *stream) {
    const kprof_span *span = &stream->call->span;
    kp_ledger *ledger = &stream->ledger;
    int64_t *sum = span->engine == KP_ENGINE_KORE      ? &ledger->kore
                   : span->method == KP_METHOD_EXECUTE ? &ledger->executing
                                                       : &ledger->booster;
    *sum += stream->clock - span->start;
    ledger->booster_called |= sum == &ledger->booster;
    stream->call = NULL;
    stream->path_depth = 0;
}

static void end_pass(kp_stream *stream) {
    kp_frame *pass = stream->pass;
    const kp_evidence *seen = stream->evidence;
    if (pass->span.reason.size == 0 && pass->finished && (seen->differences || seen->chatter) &&
        (stream->narrated || seen->differences)) {
        pass->span.reason = KP_TEXT("unchanged");
    }
    if (pass->awaits_line) {
        pass->span.engine = KP_ENGINE_UNKNOWN;
        kp_stack_enter(&pass->span);
    }
    stream->pass = NULL;
}

void kp_close_top(kp_stream *stream, kp_step_end how) {
    kp_frame *frame = stream->top;
    if (frame->attempt == frame) {
        kp_attempt_leave(stream);
        return;
    }
    if (frame == stream->stepping.step) {
        kp_step_close(stream, how);
        return;
    }
    if (frame == stream->call) {
        end_call(stream);
    } else if (frame == stream->pass) {
        end_pass(stream);
    } else if (frame == stream->fallback) {
        stream->fallback = NULL;
    }
    kp_stream_close(stream);
}

void kp_close_above(kp_stream *stream, const kp_frame *frame, kp_step_end how) {
    if (stream->top != frame && stream->top->awaits_line) {
        kp_stream_charge(stream);
    }
    while (stream->top != frame) {
        kp_close_top(stream, how);
    }
}

kp_frame *kp_call_holder(const kp_stream *stream) {
    return stream->pass ? stream->pass : stream->fallback ? stream->fallback : stream->request;
}

static void inherit_cause(const kp_stream *stream, kprof_span *span) {
    if (stream->fallback) {
        span->cause = stream->fallback->span.cause;
        span->rule = stream->fallback->span.rule;
    }
}

kp_frame *kp_call_open(kp_stream *stream, kp_engine engine, kp_method method, bool counted) {
    stream->top->awaits_line = false;
    kp_frame *frame = stream->call = kp_stream_open(stream, KP_KIND_CALL, 0);
    frame->span.engine = (uint8_t)engine;
    frame->span.method = (uint8_t)method;
    frame->span.counted = counted;
    inherit_cause(stream, &frame->span);
    kp_stack_enter(&frame->span);
    if (engine == KP_ENGINE_BOOSTER && method == KP_METHOD_EXECUTE && counted) {
        kp_stepping *stepping = &stream->stepping;
        stepping->before += stepping->before >= 0 ? stepping->in_call : 0;
        stepping->in_call = 0;
        stepping->numbered = false;
        stepping->cause = KP_CAUSE_NONE;
        stepping->aborter = stepping->blocker = NULL;
    }
    kp_stream_announce(stream, frame);
    return frame;
}

void kp_pass_open(kp_stream *stream) {
    kp_frame *frame = stream->pass = kp_stream_open(stream, KP_KIND_PASS, 0);
    frame->span.method = KP_METHOD_SIMPLIFY;
    frame->span.internal = stream->request->span.method == KP_METHOD_EXECUTE;
    frame->awaits_line = true;
    inherit_cause(stream, &frame->span);
    stream->ledger.booster = stream->ledger.kore = 0;
    stream->ledger.booster_called = false;
    kp_stream_announce(stream, frame);
}

void kp_fallback_open(kp_stream *stream) {
    kp_frame *pass = stream->pass;
    stream->top = stream->request;
    kp_frame *frame = stream->fallback = kp_stream_open(stream, KP_KIND_FALLBACK, 0);
    kprof_span *span = &frame->span;
    const kp_stepping *stepping = &stream->stepping;
    span->fallbacks = 1;
    span->steps = -1;
    span->cause = (uint8_t)(stepping->cause == KP_CAUSE_NONE ? KP_CAUSE_UNKNOWN : stepping->cause);
    span->rule = stepping->aborter;
    span->culprit = stepping->blocker;
    span->number = (stepping->before > 0 ? stepping->before : 0) + stepping->in_call;
    if (stepping->aborter || stepping->cause == KP_CAUSE_REMAINDER) {
        span->message = kp_stream_keep(stream, &frame->kept_message, stepping->reason);
    }
    kp_stack_enter(span);
    if (pass) {
        span->start = pass->span.start;
        span->line = pass->span.line;
    }
    kp_stream_announce(stream, frame);
    if (pass) {
        pass->outer = frame;
        pass->span.parent = span;
        pass->span.depth++;
        pass->span.inside |= KP_KIND_BIT(KP_KIND_FALLBACK);
        inherit_cause(stream, &pass->span);
        stream->top = pass;
        kp_close_top(stream, KP_STEP_UNTOLD);
    }
}

/* Kore logs nothing while it loads a request or packs a result, and both take long. So a gap
 * between two calls is Kore's if either of them is. */
static void leave_call(kp_stream *stream, kp_engine next) {
    kp_frame *call = stream->call;
    kp_close_above(stream, call, KP_STEP_UNTOLD);
    if (stream->gap_is_logging || (call->span.engine == KP_ENGINE_KORE && next != KP_ENGINE_KORE)) {
        kp_stream_charge(stream);
    }
    kp_close_top(stream, KP_STEP_UNTOLD);
}

static void prepare_simplification(kp_stream *stream, kp_engine engine, kp_engine previous) {
    bool again = engine == KP_ENGINE_BOOSTER && previous == KP_ENGINE_KORE;
    if (stream->pass && (stream->pass->finished || again)) {
        kp_close_top(stream, KP_STEP_UNTOLD);
    }
    if (!stream->pass) {
        if (stream->fallback && stream->fallback->finished) {
            kp_close_top(stream, KP_STEP_UNTOLD);
        }
        kp_pass_open(stream);
    }
}

static void prepare_kore_step(kp_stream *stream) {
    if (stream->fallback) {
        kp_close_above(stream, stream->fallback, KP_STEP_UNTOLD);
    } else {
        kp_fallback_open(stream);
    }
    stream->fallback->finished = true;
    stream->ledger.kore = 0;
}

void kp_call_enter(kp_stream *stream, kp_engine engine, kp_method method) {
    kp_engine previous = stream->call ? (kp_engine)stream->call->span.engine : KP_ENGINE_NONE;
    if (stream->call) {
        if (previous == engine &&
            (method == KP_METHOD_NONE || method == stream->call->span.method)) {
            return;
        }
        leave_call(stream, engine);
    } else {
        kp_close_above(stream, kp_call_holder(stream), KP_STEP_UNTOLD);
    }
    kp_request_learn_method(stream, method);
    method = method == KP_METHOD_NONE ? (kp_method)kp_call_holder(stream)->span.method : method;
    if (method == KP_METHOD_SIMPLIFY) {
        prepare_simplification(stream, engine, previous);
    } else if (engine == KP_ENGINE_KORE && method == KP_METHOD_EXECUTE && stream->evidence->proxy) {
        prepare_kore_step(stream);
    } else {
        kp_close_above(stream, stream->request, KP_STEP_UNTOLD);
    }
    kp_frame *call = kp_call_open(stream, engine, method, true);
    /* Only the time before the call's first child can be taken from it again. */
    bool logging = stream->gap_is_logging;
    kp_stream_charge_to(stream, kp_join_next_edge(stream, stream->until));
    call->lead = call->span.cost[KP_PART_OWN].raw - call->span.cost[KP_PART_OWN].logging;
    stream->gap_is_logging = logging;
    kp_stream_charge(stream);
}
