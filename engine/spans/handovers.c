/* Before Kore looks at a request it starts z3 and simplifies all the definition's equations again,
 * and logs nothing meanwhile. So each call opens with a silence that is nearly constant for one
 * server. How much of a silence is that set-up shows only beside the server's other calls.
 *
 * So when a call of Kore ends, its silence is taken out of its own time and kept, with a copy of
 * the spans around it. When the pass or fallback around it has ended too, it is known what the call
 * was for: a `handover` span says so, and the silence starts to wait. A batch of silences is
 * delivered as `silence` spans when it is full or the server's run is over. */
#include <stdlib.h>

#include "model/fields.h"
#include "spans/lines.h"

enum { BATCH = 256, MOST_AROUND = 4 };

/* A silence of more than this many times the usual holds other work too. */
static const double LONGEST_SETUP = 2.5;

struct kp_kore_call {
    kp_kore_call *next;
    kprof_span handover;
    kprof_span around[MOST_AROUND]; /* the call, and the spans that it lies in */
    kp_origin origin;
    kp_buffer request_id, message;
    int64_t silence; /* its length by the clock; -1 if the call was not seen */
    int64_t work;    /* what was charged for it */
    bool wanted, in_pass;
};

void kp_kore_calls_free(kp_kore_call *calls) {
    while (calls) {
        kp_kore_call *call = calls;
        calls = call->next;
        kp_buffer_free(&call->request_id);
        kp_buffer_free(&call->message);
        free(call);
    }
}

static kp_kore_call *begin_handover(kp_request *request, const kp_frame *frame) {
    kp_kore_call *call = calloc(1, sizeof *call);
    if (!call) {
        kp_fail_memory(request->profile->error);
        return NULL;
    }
    kp_kore_call **end = &request->kore_calls;
    while (*end) {
        end = &(*end)->next;
    }
    *call = (kp_kore_call){.handover = frame->span, .silence = -1, .wanted = frame->wanted};
    kprof_span *span = &call->handover;
    span->engine = KP_ENGINE_KORE;
    span->cost[KP_PART_KORE] = span->cost[KP_PART_TOTAL];
    span->name = span->method == KP_METHOD_EXECUTE ? KP_TEXT("step")
                                                   : kp_text_of(kp_method_names[span->method]);
    span->steps = -1;
    return *end = call;
}

/* Only the work in it: the logging stays the call's. */
static kp_cost take_silence(kp_frame *frame, bool whole) {
    kp_cost *cost = frame->span.cost;
    int64_t work = cost[KP_PART_OWN].raw - cost[KP_PART_OWN].logging;
    kp_cost silence =
        kp_cost_take(&cost[KP_PART_OWN], whole ? work : kp_least(work, frame->silent_work));
    cost[KP_PART_SELF] = cost[KP_PART_OWN];
    return silence;
}

static void keep_silence(kp_request *request, kp_kore_call *call, kp_frame *frame) {
    bool whole = !frame->spoke || !request->origin.timed;
    call->silence =
        whole ? frame->span.end - frame->began : kp_most(0, frame->spoke_at - frame->began);
    call->work = take_silence(frame, whole).raw;
    call->origin = request->origin;
    call->origin.request = kp_request_keep(request, &call->request_id,
                                           (kp_message){request->origin.request, KP_MESSAGE_PLAIN})
                               .text;
    kprof_span *copy = call->around;
    for (const kprof_span *span = &frame->span; span; span = span->parent, copy++) {
        *copy = *span;
        copy->origin = &call->origin;
        copy->message = copy->term = (kp_message){0};
        copy->reason = KP_NO_TEXT;
        copy->parent = span->parent && copy + 1 < call->around + MOST_AROUND ? copy + 1 : NULL;
        if (!copy->parent) {
            break;
        }
    }
    call->around[0].start = frame->began;
    frame->span.awaits_child = true;
}

static kprof_span silence_in(const kprof_span *call, kp_phase phase, int64_t start, int64_t work) {
    kprof_span span = {.profile = call->profile,
                       .origin = call->origin,
                       .parent = call,
                       .id = ++call->profile->last_span_id,
                       .kind = KP_KIND_SILENCE,
                       .phase = (uint8_t)phase,
                       .engine = call->engine,
                       .method = call->method,
                       .internal = call->internal,
                       .counted = true,
                       .measured = call->measured,
                       .continued = call->continued,
                       .depth = call->depth + 1,
                       .inside = call->inside | KP_KIND_BIT(call->kind),
                       .stack_hash = call->stack_hash,
                       .line = call->line,
                       .end_line = call->line,
                       .start = start,
                       .end = start + work};
    span.cost[KP_PART_TOTAL].raw = span.cost[KP_PART_OWN].raw = span.cost[KP_PART_SELF].raw = work;
    span.cost[KP_PART_KORE].raw = call->engine == KP_ENGINE_BOOSTER ? 0 : work;
    return span;
}

/* Booster logs nothing until it has read the request into its own terms. */
static void end_booster_call(kp_request *request, kp_frame *frame) {
    if (frame->spoke && request->evidence->chatter && request->origin.timed && frame->wanted) {
        kprof_span span = silence_in(&frame->span, KP_PHASE_INTAKE, frame->span.start,
                                     take_silence(frame, false).raw);
        kp_budget_add(&request->evidence->budget, &span);
        kp_profile_emit_whole(request->profile, &span);
    }
}

static kp_kore_call *last_of(const kp_request *request) {
    kp_kore_call *call = request->kore_calls;
    while (call && call->next) {
        call = call->next;
    }
    return call;
}

static void end_kore_call(kp_request *request, kp_frame *frame) {
    kp_kore_call *call = last_of(request);
    if (call && !frame->span.counted) {
        kp_cost_add(&call->handover.cost[KP_PART_TOTAL], &frame->span.cost[KP_PART_TOTAL]);
        kp_cost_add(&call->handover.cost[KP_PART_KORE], &frame->span.cost[KP_PART_TOTAL]);
        call->handover.end = call->handover.start + call->handover.cost[KP_PART_TOTAL].raw;
    } else if (frame->span.counted && (call = begin_handover(request, frame))) {
        keep_silence(request, call, frame);
    }
}

/* Every pass calls Kore, unless the server's own timing says that it did not. */
static void end_pass(kp_request *request, kp_frame *frame) {
    kprof_span *pass = &frame->span;
    pass->name = pass->parent->kind == KP_KIND_FALLBACK ? KP_TEXT("pass_before")
                 : pass->internal                       ? KP_TEXT("pass_after")
                                                        : KP_TEXT("simplify");
    kp_kore_call *call = last_of(request);
    if ((!call || call->in_pass || call->handover.method != KP_METHOD_SIMPLIFY) &&
        request->evidence->proxy && !request->evidence->timing && !pass->cut &&
        (call = begin_handover(request, frame))) {
        call->handover.inferred = true;
        if (pass->engine == KP_ENGINE_UNKNOWN) {
            keep_silence(request, call, frame);
        }
    }
    for (call = request->kore_calls; call; call = call->next) {
        if (!call->in_pass && call->handover.method == KP_METHOD_SIMPLIFY) {
            call->in_pass = true;
            call->handover.name = pass->name;
            call->handover.reason = pass->reason;
            call->handover.message = kp_request_keep(request, &call->message, pass->message);
        }
    }
}

static void end_fallback(const kp_request *request, const kprof_span *fallback) {
    kp_text halt = fallback->reason;
    kp_halt by_kore = kp_vocabulary_halt(halt, &halt);
    bool confirmed = (by_kore == KP_HALT_STUCK && fallback->cause == KP_CAUSE_STUCK) ||
                     (by_kore == KP_HALT_BRANCHING && fallback->cause == KP_CAUSE_BRANCHING);
    for (kp_kore_call *call = request->kore_calls; call; call = call->next) {
        kprof_span *span = &call->handover;
        span->cause = fallback->cause;
        span->rule = fallback->rule;
        span->culprit = fallback->culprit;
        if (!call->in_pass) {
            span->steps = fallback->steps;
            span->reason = halt.size == 0 ? KP_NO_TEXT
                           : confirmed    ? KP_TEXT("unchanged")
                                          : KP_TEXT("changed");
        }
    }
}

static void hand_over(kp_request *request, kp_kore_call *call) {
    kprof_span *span = &call->handover;
    const kprof_span *root = &request->root->span;
    span->kind = KP_KIND_HANDOVER;
    span->id = ++request->profile->last_span_id;
    span->parent = root;
    span->depth = 1;
    span->inside = KP_KIND_BIT(KP_KIND_REQUEST);
    span->stack_hash = root->stack_hash;
    span->cause = span->cause != KP_CAUSE_NONE || span->internal ? span->cause : root->cause;
    span->cost[KP_PART_OWN] = span->cost[KP_PART_SELF] = (kp_cost){0};
    if (call->wanted) {
        kp_profile_emit_whole(request->profile, span);
    }
    kp_buffer_free(&call->message);
    kp_silences *waiting = &request->evidence->silences;
    call->next = NULL;
    if (call->silence < 0) {
        kp_kore_calls_free(call);
        return;
    }
    *(waiting->last ? &waiting->last->next : &waiting->first) = call;
    waiting->last = call;
    if (++waiting->count == BATCH) {
        kp_silences_deliver(request->evidence, request->profile);
    }
}

void kp_handover_note_end(kp_request *request, kp_frame *frame) {
    if (frame->span.kind == KP_KIND_CALL) {
        (frame->span.engine == KP_ENGINE_KORE ? end_kore_call : end_booster_call)(request, frame);
    } else if (frame->span.kind == KP_KIND_PASS) {
        end_pass(request, frame);
    } else if (frame->span.kind == KP_KIND_FALLBACK) {
        end_fallback(request, &frame->span);
    }
    while (frame->outer == request->root && request->kore_calls) {
        kp_kore_call *call = request->kore_calls;
        request->kore_calls = call->next;
        hand_over(request, call);
    }
}

static int by_length(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The lower quartile: work can lengthen any silence, and little can shorten one. A last batch that
 * is too small to tell goes by the one before. */
static int64_t usual_setup(kp_silences *waiting) {
    int64_t lengths[BATCH];
    size_t count = 0;
    for (const kp_kore_call *call = waiting->first; call; call = call->next) {
        lengths[count] = call->silence;
        count += call->silence > 0; /* else the log does not show its end */
    }
    if (count > 0 && (waiting->usual == 0 || count > BATCH / 8)) {
        qsort(lengths, count, sizeof *lengths, by_length);
        waiting->usual = lengths[(count - 1) / 4];
    }
    return waiting->usual;
}

static void deliver_part(kp_evidence *evidence, const kp_kore_call *call, kp_phase phase,
                         int64_t start, int64_t work, bool estimated) {
    kprof_span span = silence_in(&call->around[0], phase, start, work);
    span.engine = phase == KP_PHASE_SETUP ? (uint8_t)KP_ENGINE_KORE : span.engine;
    span.name = call->handover.name;
    span.reason = call->handover.reason;
    span.cause = call->handover.cause;
    span.rule = call->handover.rule;
    span.inferred = estimated;
    kp_budget_add(&evidence->budget, &span);
    kp_profile_emit_whole(span.profile, &span);
}

void kp_silences_deliver(kp_evidence *evidence, kp_profile *profile) {
    kp_silences *waiting = &evidence->silences;
    bool alone = waiting->count == 1 && waiting->usual == 0;
    int64_t usual = usual_setup(waiting);
    bool heard =
        evidence->facts[KP_FACT_KORE_LINES] + evidence->facts[KP_FACT_KORE_SUCCESS_LINES] > 0;
    for (const kp_kore_call *call = waiting->first; call && profile->error->status == KPROF_OK;
         call = call->next) {
        /* Where Kore's lines are hidden the whole call is silent, and only add-module is all
         * set-up. */
        bool exact = (heard && call->origin.timed) || call->handover.method == KP_METHOD_ADD_MODULE;
        int64_t start = call->around[0].start;
        int64_t length = exact && (double)call->silence <= LONGEST_SETUP * (double)usual
                             ? call->silence
                         : exact || !alone ? kp_least(call->silence, usual)
                                           : 0;
        int64_t setup =
            length == call->silence
                ? call->work
                : kp_least(call->work, kp_stretch_overlap(profile->stretch, start, start + length));
        if (call->wanted && setup < call->work) {
            deliver_part(evidence, call, KP_PHASE_OTHER, start + length, call->work - setup,
                         !exact);
        }
        if (call->wanted) {
            deliver_part(evidence, call, KP_PHASE_SETUP, kp_most(start, profile->stretch.from),
                         setup, !exact);
        }
    }
    kp_kore_calls_free(waiting->first);
    *waiting = (kp_silences){.usual = usual};
}
