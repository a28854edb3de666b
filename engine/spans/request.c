#include "spans/lines.h"

#include <stdlib.h>

bool kp_request_rename(kp_request *request, kp_text id) {
    request->origin.request =
        kp_request_keep(request, &request->id, (kp_message){id, KP_MESSAGE_PLAIN}).text;
    return !request->id.failed;
}

kp_request *kp_request_begin(kp_frame_pool *pool, kp_evidence *evidence, const kp_origin *origin,
                             uint64_t ordinal, const kp_record *first) {
    kp_request *request = calloc(1, sizeof *request);
    if (!request) {
        kp_fail_memory(pool->profile->error);
        return NULL;
    }
    request->pool = pool;
    request->profile = pool->profile;
    request->evidence = evidence;
    request->origin = *origin;
    request->origin.serial = (uint64_t)++pool->profile->facts[KP_FACT_SERIALS];
    request->origin.timed = first->stamp != KP_NO_STAMP;
    request->time.stamp = request->time.latest = request->time.charged =
        request->origin.timed ? first->stamp : 0;
    request->line = first->line;
    request->stepping.before = -1;
    if (!kp_request_rename(request, origin->request) ||
        !kp_frame_pool_reserve(pool, KP_FRAMES_FOR_A_LINE)) {
        kp_request_free(request);
        return NULL;
    }
    const kp_labeller *labeller = &pool->profile->labeller;
    request->left_out = first->other_request ||
                        (labeller->label &&
                         !labeller->label(labeller->self, &request->origin, ordinal, first->stamp));
    request->root = kp_span_open(request, KP_KIND_REQUEST, 0);
    request->root->span.engine = KP_ENGINE_PROXY;
    kp_span_announce(request, request->root);
    return request;
}

static bool is_comment(const kp_message_match *said) {
    return said &&
           (said->meaning == KP_SAYS_PASS_DIFFERENCE || said->meaning == KP_SAYS_NOTHING_KNOWN);
}

/* More work after the line that seemed the last: the simplification was part of something more,
 * or another client uses the same id. */
static void carry_on(kp_request *request) {
    if (request->ledger.postponed) {
        kp_timing_resume(request, KP_METHOD_EXECUTE);
    } else if (request->root->span.method != KP_METHOD_SIMPLIFY && !request->mixed) {
        request->mixed = true;
        request->evidence->facts[KP_FACT_MIXED_REQUESTS]++;
    }
    request->finished = false;
}

bool kp_request_follow(kp_request *request, const kp_record *record, kp_line_time time,
                       const kp_message_match *said) {
    kp_profile *profile = request->profile;
    if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE)) {
        return false;
    }
    kp_shape shape = kp_shape_of(record);
    if ((request->finished || request->ledger.postponed) &&
        (!is_comment(said) || (shape.words & KP_HAS(TIMING)))) {
        carry_on(request);
    }
    kp_request_advance(request, record, time);
    if (!said) {
        kp_context_follow(request, record, &shape);
    } else if (!request->ledger.postponed || said->meaning == KP_SAYS_PASS_DIFFERENCE) {
        request->term_hash = 0;
        kp_proxy_on_line(request, record, shape.words, said);
    }
    int64_t steps = kp_most(0, request->stepping.before) + request->stepping.in_call;
    request->steps_early = record->stamp < profile->stretch.from ? steps : request->steps_early;
    request->steps_in_time = record->stamp <= profile->stretch.to ? steps : request->steps_in_time;
    bool selected = !request->left_out && !record->other_context &&
                    kp_stretch_has(profile->stretch, record->stamp);
    if (profile->wants_lines && selected && profile->error->status == KPROF_OK) {
        kp_line line = {record, &request->origin, &request->top->span, shape.words};
        kp_profile_line(profile, &line);
    }
    return profile->error->status == KPROF_OK;
}

bool kp_request_is_at_rest(const kp_request *request) {
    const kp_evidence *seen = request->evidence;
    const kp_frame *attempt = request->top->attempt;
    if (request->finished || request->ledger.postponed) {
        return true;
    }
    if (request->narrated) {
        return !request->call && !request->fallback;
    }
    /* An attempt that is left open says nothing where verdicts are not logged. */
    bool awaits_verdict = attempt && attempt->span.counted &&
                          (attempt->span.engine == KP_ENGINE_KORE
                               ? seen->kore_failures
                               : seen->failures && attempt->span.kind != KP_KIND_REWRITE);
    return !awaits_verdict;
}

bool kp_request_end(kp_request *request, bool outlived) {
    if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE)) {
        return false;
    }
    if (request->ledger.postponed) {
        kp_timing_resume(request, KP_METHOD_SIMPLIFY);
    }
    /* Without the proxy's lines, nothing would show a shutdown or a next request. */
    bool could_be_over = !request->evidence->timing && (outlived || !request->evidence->proxy);
    bool complete = request->finished || (could_be_over && kp_request_is_at_rest(request));
    request->previous_line = request->line;
    request->time.until = request->origin.timed ? request->time.latest : request->time.charged;
    kp_request_charge(request);
    for (kp_frame *frame = request->top; frame; frame = frame->outer) {
        frame->span.cut = !complete && !frame->finished;
    }
    kp_close_above(request, request->root, KP_STEP_UNTOLD);
    kp_timing_finish(request);
    kprof_span *span = &request->root->span;
    const kp_stepping *stepping = &request->stepping;
    bool may_step = span->method == KP_METHOD_EXECUTE || span->method == KP_METHOD_NONE;
    bool told = stepping->before >= 0 && !request->mixed;
    span->steps = told ? request->steps_in_time - request->steps_early : may_step ? -1 : 0;
    const kp_evidence *seen = request->evidence;
    /* A broad log without the proxy's lines goes on to the end of the work. */
    span->ending = request->finished || (complete && !seen->proxy && seen->chatter)
                       ? KP_ENDING_LOGGED
                   : complete ? KP_ENDING_UNLOGGED
                   : outlived ? KP_ENDING_CANCELLED
                              : KP_ENDING_LOST;
    if (span->ending != KP_ENDING_LOGGED) {
        span->slack_seconds =
            (double)kp_stretch_overlap(request->profile->stretch, request->time.charged,
                                       request->followed_at) /
            1e9;
    }
    kp_frame *root = kp_span_detach(request);
    kp_budget_add_request(&request->evidence->budget, span, root->began, !request->left_out);
    request->evidence->facts[KP_FACT_REQUESTS] += root->wanted;
    request->evidence->facts[KP_FACT_EXECUTES] += span->method == KP_METHOD_EXECUTE;
    kp_sum_add(&request->evidence->facts[KP_FACT_LOGGING],
               root->wanted ? span->cost[KP_PART_TOTAL].logging : 0);
    kp_span_deliver(request, root);
    return request->profile->error->status == KPROF_OK;
}
