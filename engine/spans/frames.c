#include "spans/frames.h"

#include <stddef.h>
#include <stdlib.h>

#include "spans/lines.h"

enum { LARGEST_SPARE_BUFFER = 64 * 1024 };

static void put_back(kp_frame_pool *pool, kp_frame *frame) {
    if (frame->kept_term.capacity + frame->kept_message.capacity > LARGEST_SPARE_BUFFER) {
        kp_buffer_free(&frame->kept_term);
        kp_buffer_free(&frame->kept_message);
    }
    frame->outer = pool->spare;
    pool->spare = frame;
    pool->spare_count++;
}

bool kp_frame_pool_reserve(kp_frame_pool *pool, size_t count) {
    while (pool->spare_count < count) {
        kp_frame *frame = calloc(1, sizeof *frame);
        if (!frame) {
            return kp_fail_memory(pool->profile->error);
        }
        put_back(pool, frame);
    }
    return true;
}

void kp_frame_pool_free(kp_frame_pool *pool) {
    while (pool->spare) {
        kp_frame *frame = pool->spare;
        pool->spare = frame->outer;
        kp_buffer_free(&frame->kept_message);
        kp_buffer_free(&frame->kept_term);
        kp_buffer_free(&frame->kept_reason);
        free(frame);
    }
    free(pool->rule_by_name);
    kp_buffer_free(&pool->scratch);
}

static kp_phase phase_of(const kp_request *request, kp_kind kind, const kp_frame *outer) {
    switch (kind) {
    case KP_KIND_STEP: return request->evidence->chatter ? KP_PHASE_STEPPING : KP_PHASE_OTHER;
    case KP_KIND_MATCH: return KP_PHASE_MATCH;
    case KP_KIND_CONDITION: return KP_PHASE_CONDITION;
    case KP_KIND_HOOK: return KP_PHASE_HOOK;
    case KP_KIND_SMT: return KP_PHASE_SMT;
    case KP_KIND_SOLVER: return KP_PHASE_SMT_STARTUP;
    case KP_KIND_LLVM: return KP_PHASE_LLVM;
    case KP_KIND_GC: return KP_PHASE_GC;
    case KP_KIND_CONTEXT:
    case KP_KIND_CACHE:
    case KP_KIND_WARNING: return outer ? (kp_phase)outer->span.phase : KP_PHASE_OTHER;
    default: return KP_PHASE_OTHER;
    }
}

kp_frame *kp_span_open(kp_request *request, kp_kind kind, size_t anchor) {
    kp_frame *frame = request->pool->spare;
    request->pool->spare = frame->outer;
    request->pool->spare_count--;
    /* A piece at a time, which compilers do with vector stores. Whole, it takes twice as long. */
    enum { FRESH = offsetof(kp_frame, kept_message), PIECE = 64 };
#pragma GCC unroll 16
    for (size_t at = 0; at < FRESH; at += PIECE) {
        memset((char *)frame + at, 0, FRESH - at < PIECE ? FRESH - at : PIECE);
    }

    kp_frame *outer = request->top;
    kprof_span *span = &frame->span;
    span->profile = request->profile;
    span->origin = &request->origin;
    span->id = ++request->profile->last_span_id;
    span->line = request->line;
    frame->began = span->start = span->end = request->time.charged;
    span->term_hash = request->term_hash;
    span->kind = (uint8_t)kind;
    span->phase = (uint8_t)phase_of(request, kind, outer);
    span->counted = true;
    frame->early_or_late = !kp_stretch_has(request->profile->stretch, request->time.stamp);
    span->continued = outer && (frame->early_or_late ||
                                (request->other_context && !(KP_KIND_BIT(kind) & KP_CALL_KINDS)));
    if (outer) {
        span->parent = &outer->span;
        span->depth = outer->span.depth + 1;
        span->inside = outer->span.inside | KP_KIND_BIT(outer->span.kind);
        span->stack_hash = outer->span.stack_hash;
        span->engine = outer->span.engine;
        span->method = outer->span.method;
        span->internal = outer->span.internal;
        frame->attempt = outer->attempt;
        span->rule = outer->attempt ? outer->attempt->span.rule : NULL;
    }
    frame->outer = outer;
    frame->anchor = anchor;
    request->top = frame;
    return frame;
}

void kp_span_announce(kp_request *request, const kp_frame *frame) {
    kp_profile *profile = request->profile;
    if ((profile->starts & KP_KIND_BIT(frame->span.kind)) && !frame->span.continued &&
        !request->left_out && profile->error->status == KPROF_OK) {
        kp_profile_start(profile, &frame->span);
    }
}

void kp_request_advance(kp_request *request, const kp_record *line, kp_line_time next) {
    kp_request_time *time = &request->time;
    const kprof_span *call = request->call ? &request->call->span : NULL;
    if (call && request->by_engine && !request->call->spoke) {
        request->call->spoke = true;
        request->call->spoke_at = time->latest;
        request->call->silent_work = call->cost[KP_PART_OWN].raw - call->cost[KP_PART_OWN].logging;
    }
    request->by_engine = line->depth > 0 && line->context[0].word != KP_WORD_PROXY;
    request->followed_at = 0;
    request->previous_line = request->line;
    request->line = line->line;
    request->other_context = line->other_context;
    if (request->origin.timed) {
        kp_cost_add(&time->owed,
                    &(kp_cost){.logging = time->line.logging, .variance = time->line.variance});
        time->owed.ticks = line->stamp > time->stamp;
        time->stamp = kp_most(time->stamp, line->stamp);
        time->latest = kp_most(time->latest, next.time);
    } else if (call && call->engine == KP_ENGINE_BOOSTER) {
        /* Only calls have times here, so that is where the logger's cost has to be. Of Kore's it is
         * a share too small to put a guess against a measurement. */
        kp_sum_add(call->method == KP_METHOD_EXECUTE ? &time->owed_by_execute : &time->owed.logging,
                   time->line.logging);
    }
    time->until = request->origin.timed ? time->latest : time->charged;
    time->line = next;
}

void kp_request_charge_to(kp_request *request, int64_t until) {
    if (request->profile->overlay && request->origin.timed && until > request->time.charged) {
        kp_join_charge(request, until);
    } else {
        kp_request_charge_whole(request, until);
    }
}

/* A line is stamped first and encoded after, so its cost opens the gap that follows it. */
void kp_request_charge_whole(kp_request *request, int64_t until) {
    kp_request_time *time = &request->time;
    kprof_span *span = &request->top->span;
    bool timed = request->origin.timed;
    int64_t *logging =
        timed || span->method != KP_METHOD_EXECUTE ? &time->owed.logging : &time->owed_by_execute;
    int64_t start = time->charged, end = kp_most(start, until);
    int64_t paid = timed || span->engine == KP_ENGINE_BOOSTER ? kp_least(end - start, *logging) : 0;
    kp_cost gap = {.raw = kp_stretch_overlap(request->profile->stretch, start, end),
                   .logging = kp_stretch_overlap(request->profile->stretch, start, start + paid),
                   .variance = time->owed.variance};
    gap.ticks = gap.raw > gap.logging ? time->owed.ticks : 0;
    *logging -= paid;
    time->owed.ticks -= gap.ticks;
    time->owed.variance = 0;
    time->charged = end;
    kp_cost_add(&span->cost[KP_PART_OWN], &gap);
}

/* The total, less what is accounted for elsewhere. */
static kp_cost without_outside_work(const kp_cost *cost) {
    kp_cost rest = cost[KP_PART_TOTAL];
    kp_cost_subtract(&rest, &cost[KP_PART_SMT]);
    kp_cost_subtract(&rest, &cost[KP_PART_LLVM]);
    kp_cost_subtract(&rest, &cost[KP_PART_GC]);
    return rest;
}

static void cut_into_parts(kp_frame *frame) {
    kp_cost *cost = frame->span.cost;
    kp_cost_add(&cost[KP_PART_TOTAL], &cost[KP_PART_OWN]);
    cost[KP_PART_SELF] = cost[KP_PART_OWN];
    frame->span.has_inner_parts |=
        !(KP_KIND_BIT(frame->span.kind) &
          (KP_ATTEMPT_KINDS | KP_KIND_BIT(KP_KIND_MATCH) | KP_KIND_BIT(KP_KIND_HOOK)));
    switch (frame->span.kind) {
    case KP_KIND_REWRITE:
    case KP_KIND_FUNCTION:
    case KP_KIND_SIMPLIFICATION:
        cost[KP_PART_SELF] = cost[KP_PART_TOTAL];
        kp_cost_subtract(&cost[KP_PART_SELF], &cost[KP_PART_GC]);
        kp_cost_subtract(&cost[KP_PART_SELF], &frame->nested);
        kp_cost_add(&frame->nested, &cost[KP_PART_SELF]);
        break;
    case KP_KIND_MATCH:
        cost[KP_PART_MATCH] = without_outside_work(cost);
        cost[KP_PART_CONDITION] = (kp_cost){0};
        break;
    case KP_KIND_CONDITION:
        cost[KP_PART_CONDITION] = without_outside_work(cost);
        cost[KP_PART_MATCH] = (kp_cost){0};
        break;
    case KP_KIND_SMT:
    case KP_KIND_SOLVER: kp_cost_add(&cost[KP_PART_SMT], &cost[KP_PART_OWN]); break;
    case KP_KIND_LLVM: cost[KP_PART_LLVM] = cost[KP_PART_TOTAL]; break;
    case KP_KIND_GC: cost[KP_PART_GC] = cost[KP_PART_TOTAL]; break;
    case KP_KIND_CALL:
        if (frame->span.engine == KP_ENGINE_KORE) {
            cost[KP_PART_KORE] = cost[KP_PART_TOTAL];
        }
        break;
    default: break;
    }
}

static void hand_up(const kp_frame *frame, kp_frame *outer) {
    const kp_cost *cost = frame->span.cost;
    kp_cost *sum = outer->span.cost;
    kp_cost_add(&sum[KP_PART_TOTAL], &cost[KP_PART_TOTAL]);
    for (int part = KP_PART_SMT; part <= KP_PART_GC && frame->span.has_inner_parts; part++) {
        kp_cost_add(&sum[part], &cost[part]);
    }
    outer->span.has_inner_parts |= frame->span.has_inner_parts;
    if (frame->attempt != frame && outer->attempt) {
        kp_cost_add(&sum[KP_PART_MATCH], &cost[KP_PART_MATCH]);
        kp_cost_add(&sum[KP_PART_CONDITION], &cost[KP_PART_CONDITION]);
    }
    kp_cost_add(&outer->nested, &frame->nested);
    outer->holds_wanted = true;
    outer->span.attempts += frame->span.attempts;
    outer->span.fallbacks += frame->span.fallbacks;
}

static void narrow(const kp_request *request, kp_frame *frame) {
    kprof_span *span = &frame->span;
    kp_cost *own = &span->cost[KP_PART_OWN];
    kp_stretch stretch = request->profile->stretch;
    kp_cost_take(own, kp_most(0, own->raw - kp_stretch_overlap(stretch, span->start, span->end)));
    span->start = kp_least(kp_most(span->start, stretch.from), span->end);
    /* Its verdict selects it too. */
    span->continued &=
        frame->early_or_late || request->other_context || span->end_line != request->line;
    if (span->continued) {
        span->attempts -= frame->attempt == frame && span->counted;
        span->fallbacks -= span->kind == KP_KIND_FALLBACK;
        span->steps = kp_least(span->steps, 0);
    }
    bool selected = !span->continued && !frame->early_or_late;
    frame->wanted = !request->left_out &&
                    (selected || frame->holds_wanted || (frame->early_or_late && own->raw > 0));
}

kp_frame *kp_span_detach(kp_request *request) {
    kp_frame *frame = request->top;
    frame->span.end = request->time.charged;
    frame->wanted = true;
    if (request->profile->narrowed.size > 0 || request->left_out) {
        narrow(request, frame);
    }
    if (frame->span.end_line == 0) {
        frame->span.end_line =
            request->previous_line > frame->span.line ? request->previous_line : frame->span.line;
    }
    cut_into_parts(frame);
    if (frame->outer && frame->wanted) {
        hand_up(frame, frame->outer);
    } else if (frame->outer) {
        kp_cost_add(&frame->outer->span.cost[KP_PART_OWN], &frame->span.cost[KP_PART_TOTAL]);
    }
    /* A later line with the same entry opens a span anew. */
    if (frame->anchor > 0 && frame->anchor <= request->path_depth) {
        request->path_depth = frame->anchor - 1;
    }
    request->top = frame->outer;
    if ((KP_KIND_BIT(frame->span.kind) & KP_CALL_KINDS) && frame->outer &&
        request->profile->error->status == KPROF_OK) {
        kp_handover_note_end(request, frame);
    }
    if (frame->wanted) {
        kp_budget_add(&request->evidence->budget, &frame->span);
    }
    return frame;
}

void kp_span_deliver(kp_request *request, kp_frame *frame) {
    kp_profile *profile = request->profile;
    if ((profile->ends & KP_KIND_BIT(frame->span.kind)) && frame->wanted &&
        profile->error->status == KPROF_OK) {
        kp_profile_emit(profile, &frame->span);
    }
    put_back(request->pool, frame);
}

kp_message kp_request_keep(kp_request *request, kp_buffer *buffer, kp_message message) {
    kp_buffer_truncate(buffer, 0);
    kp_buffer_add(buffer, message.text);
    if (buffer->failed) {
        kp_fail_memory(request->profile->error);
    }
    return (kp_message){kp_buffer_text(buffer), message.form};
}

static void put_back_all(kp_frame_pool *pool, kp_frame *frame) {
    while (frame) {
        kp_frame *outer = frame->outer;
        put_back(pool, frame);
        frame = outer;
    }
}

void kp_request_free(kp_request *request) {
    put_back_all(request->pool, request->top);
    put_back_all(request->pool, request->stepping.undecided);
    kp_kore_calls_free(request->kore_calls);
    kp_buffer_free(&request->id);
    kp_buffer_free(&request->kept_llvm_term);
    kp_buffer_free(&request->stepping.kept);
    kp_buffer_free(&request->ledger.kept_message);
    kp_index_free(&request->open_rules);
    free(request->ledger.claims);
    free(request->path);
    free(request);
}
