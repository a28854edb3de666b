#include "spans/request.h"

#include <stdlib.h>

#include "spans/calls.h"
#include "spans/context.h"
#include "spans/proxy.h"
#include "spans/timing.h"

/* Bytes of a line around its context and message, and of one entry. */
enum { USUAL_FRAMING = 100, USUAL_ENTRY = 20 };

bool kp_request_rename(kp_request *request, kp_text id) {
    request->origin.request =
        kp_request_keep(request, &request->id, (kp_message){id, KP_MESSAGE_PLAIN}).text;
    return !request->id.failed;
}

kp_request *kp_request_begin(kp_frame_pool *pool, kp_evidence *evidence, kp_text file, kp_text id,
                             const kp_record *first) {
    kp_request *request = calloc(1, sizeof *request);
    if (!request) {
        kp_fail_memory(pool->profile->error);
        return NULL;
    }
    request->pool = pool;
    request->profile = pool->profile;
    request->evidence = evidence;
    request->origin.file = file;
    request->origin.serial = (uint64_t)++pool->profile->facts[KP_FACT_REQUESTS];
    request->origin.timed = first->stamp != KP_NO_STAMP;
    request->stamp = request->clock = request->origin.timed ? first->stamp : 0;
    request->line = first->line;
    request->stepping.before = -1;
    if (!kp_request_rename(request, id) || !kp_frame_pool_reserve(pool, KP_FRAMES_FOR_A_LINE)) {
        kp_request_free(request);
        return NULL;
    }
    request->root = kp_span_open(request, KP_KIND_REQUEST, 0);
    request->root->span.engine = KP_ENGINE_PROXY;
    kp_span_announce(request, request->root);
    return request;
}

static bool is_boosters(const kp_record *record) {
    return record->depth > 0 && record->context[0].word == KP_WORD_BOOSTER;
}

static kp_work work_before(const kp_request *request, const kp_record *record,
                           const kp_shape *shape) {
    const kp_written *before = &request->written;
    const kp_words failed_match = KP_HAS(MATCH) | KP_HAS(FAILURE);
    const kp_words in_step = KP_HAS(BOOSTER) | KP_HAS(EXECUTE) | KP_HAS(TERM);
    if (!before->by_booster || !is_boosters(record)) {
        return before->by_booster && before->gap.structured > 0 ? KP_WORK_SLIGHT : KP_WORK_ANY;
    }
    size_t around = shape->tail - 1;
    bool next_rule = shape->words == KP_HAS(DETAIL) && shape->tail == before->tail &&
                     shape->tail > 1 && around <= request->path_depth &&
                     request->path[around - 1].value == record->context[around - 1].value;
    bool concluded = (before->words & failed_match) == failed_match ||
                     before->words == (KP_HAS(SUCCESS) | KP_HAS(TERM) | KP_HAS(KORE_TERM));
    bool is_rewrite = next_rule && record->context[around].word == KP_WORD_REWRITE;
    if ((next_rule && concluded && (is_rewrite || (before->words & KP_HAS(FAILURE)))) ||
        (before->words == (in_step | KP_HAS(KORE_TERM)) && shape->words == in_step)) {
        return KP_WORK_NONE;
    }
    bool matching = before->words == KP_HAS(DETAIL) && shape->first == KP_WORD_MATCH;
    return matching || before->gap.structured > 0 ? KP_WORK_SLIGHT : KP_WORK_ANY;
}

/* A line is stamped first and encoded after, so its cost lies in the gap that follows it. */
static void open_gap(kp_request *request, const kp_record *record, const kp_shape *shape) {
    kp_gap *gap = &request->written.gap;
    request->previous_line = request->line;
    request->line = record->line;
    request->unpaid.structured += gap->structured;
    request->unpaid.plain += gap->plain;
    if (!request->origin.timed) {
        /* Only calls have times here, so that is where the logger's cost has to be. Of Kore's it is
         * a share too small to put a guess against a measurement. */
        if (request->call && request->call->span.engine == KP_ENGINE_BOOSTER) {
            kp_cost_add(&request->call->span.cost[KP_PART_OWN], &request->unpaid);
        }
        request->unpaid = (kp_cost){0};
        request->until = request->clock;
        return;
    }
    gap->time = record->stamp > request->stamp ? record->stamp - request->stamp : 0;
    gap->rule = gap->structured > 0 && request->top->span.rule ? request->top->span.rule->hash : 0;
    gap->work = work_before(request, record, shape);
    request->until = request->stamp += gap->time;
    if (kp_logger_observe(&request->pool->logger, request->profile->facts, gap)) {
        request->gap_is_logging = true;
        request->unpaid = (kp_cost){0};
    }
    gap->ends_tick = gap->time == 0;
}

static void weigh_line(kp_written *written, const kp_record *record, const kp_shape *shape) {
    bool is_term = record->message.form == KP_MESSAGE_JSON ||
                   (shape->words & (KP_HAS(KORE_TERM) | KP_HAS(SUBSTITUTION)));
    /* Not the message's own size, which changes when a log is saved with other spacing. */
    int64_t size = record->bytes - USUAL_FRAMING - USUAL_ENTRY * (int64_t)record->depth;
    written->gap.structured = is_term && size >= KP_LARGE_TERM ? size : 0;
    written->gap.plain = record->bytes - written->gap.structured;
    written->words = shape->words;
    written->tail = shape->tail;
    written->by_booster = is_boosters(record);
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
        request->profile->facts[KP_FACT_MIXED_REQUESTS]++;
    }
    request->finished = false;
}

bool kp_request_follow(kp_request *request, const kp_record *record, const kp_message_match *said) {
    kp_profile *profile = request->profile;
    if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE)) {
        return false;
    }
    kp_shape shape = kp_shape_of(record);
    if ((request->finished || request->ledger.postponed) &&
        (!is_comment(said) || (shape.words & KP_HAS(TIMING)))) {
        carry_on(request);
    }
    open_gap(request, record, &shape);
    weigh_line(&request->written, record, &shape);
    if (!said) {
        kp_context_follow(request, record, &shape);
    } else if (!request->ledger.postponed || said->meaning == KP_SAYS_PASS_DIFFERENCE) {
        request->term_hash = 0;
        kp_proxy_on_line(request, record, shape.words, said);
    }
    if (profile->wants_lines && profile->error->status == KPROF_OK) {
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
    request->until = request->origin.timed ? request->stamp : request->clock;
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
    span->steps = told ? stepping->before + stepping->in_call : may_step ? -1 : 0;
    kp_span_close(request);
    return request->profile->error->status == KPROF_OK;
}
