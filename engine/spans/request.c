#include "spans/request.h"

#include <stdlib.h>

#include "spans/calls.h"
#include "spans/context.h"
#include "spans/proxy.h"
#include "spans/timing.h"

/* Bytes of a line around its context and message, and of one entry. */
enum { USUAL_FRAMING = 100, USUAL_ENTRY = 20 };

bool kp_request_rename(kp_stream *stream, kp_text id) {
    stream->origin.request =
        kp_stream_keep(stream, &stream->id, (kp_message){id, KP_MESSAGE_PLAIN}).text;
    return !stream->id.failed;
}

kp_stream *kp_request_begin(kp_workshop *shop, kp_evidence *evidence, kp_text file, kp_text id,
                            const kp_record *first) {
    kp_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        kp_fail_memory(shop->profile->error);
        return NULL;
    }
    stream->shop = shop;
    stream->profile = shop->profile;
    stream->evidence = evidence;
    stream->origin.file = file;
    stream->origin.serial = (uint64_t)++shop->profile->facts[KP_FACT_REQUESTS];
    stream->origin.timed = first->stamp != KP_NO_STAMP;
    stream->stamp = stream->clock = stream->origin.timed ? first->stamp : 0;
    stream->line = first->line;
    stream->stepping.before = -1;
    if (!kp_request_rename(stream, id) || !kp_workshop_reserve(shop, KP_FRAMES_FOR_A_LINE)) {
        kp_stream_free(stream);
        return NULL;
    }
    stream->request = kp_stream_open(stream, KP_KIND_REQUEST, 0);
    stream->request->span.engine = KP_ENGINE_PROXY;
    kp_stream_announce(stream, stream->request);
    return stream;
}

static bool is_boosters(const kp_record *record) {
    return record->depth > 0 && record->context[0].word == KP_WORD_BOOSTER;
}

static kp_work work_before(const kp_stream *stream, const kp_record *record,
                           const kp_shape *shape) {
    const kp_written *before = &stream->written;
    const kp_words failed_match = KP_HAS(MATCH) | KP_HAS(FAILURE);
    const kp_words in_step = KP_HAS(BOOSTER) | KP_HAS(EXECUTE) | KP_HAS(TERM);
    if (!before->by_booster || !is_boosters(record)) {
        return before->by_booster && before->gap.structured > 0 ? KP_WORK_SLIGHT : KP_WORK_ANY;
    }
    size_t around = shape->tail - 1;
    bool next_rule = shape->words == KP_HAS(DETAIL) && shape->tail == before->tail &&
                     shape->tail > 1 && around <= stream->path_depth &&
                     stream->path[around - 1].value == record->context[around - 1].value;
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
static void open_gap(kp_stream *stream, const kp_record *record, const kp_shape *shape) {
    kp_gap *gap = &stream->written.gap;
    stream->previous_line = stream->line;
    stream->line = record->line;
    stream->unpaid.structured += gap->structured;
    stream->unpaid.plain += gap->plain;
    if (!stream->origin.timed) {
        /* Only calls have times here, so that is where the logger's cost has to be. Of Kore's it is
         * a share too small to put a guess against a measurement. */
        if (stream->call && stream->call->span.engine == KP_ENGINE_BOOSTER) {
            kp_cost_add(&stream->call->span.cost[KP_PART_OWN], &stream->unpaid);
        }
        stream->unpaid = (kp_cost){0};
        stream->until = stream->clock;
        return;
    }
    gap->time = record->stamp > stream->stamp ? record->stamp - stream->stamp : 0;
    gap->rule = gap->structured > 0 && stream->top->span.rule ? stream->top->span.rule->hash : 0;
    gap->work = work_before(stream, record, shape);
    stream->until = stream->stamp += gap->time;
    if (kp_logger_observe(&stream->shop->logger, stream->profile->facts, gap)) {
        stream->gap_is_logging = true;
        stream->unpaid = (kp_cost){0};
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

static bool is_comment(const kp_saying *saying) {
    return saying &&
           (saying->meaning == KP_SAYS_PASS_DIFFERENCE || saying->meaning == KP_SAYS_NOTHING_KNOWN);
}

/* More work after the line that seemed the last: the simplification was part of something more,
 * or another client uses the same id. */
static void carry_on(kp_stream *stream) {
    if (stream->ledger.postponed) {
        kp_timing_resume(stream, KP_METHOD_EXECUTE);
    } else if (stream->request->span.method != KP_METHOD_SIMPLIFY && !stream->mixed) {
        stream->mixed = true;
        stream->profile->facts[KP_FACT_MIXED_REQUESTS]++;
    }
    stream->finished = false;
}

bool kp_request_follow(kp_stream *stream, const kp_record *record, const kp_saying *saying) {
    kp_profile *profile = stream->profile;
    if (!kp_workshop_reserve(stream->shop, KP_FRAMES_FOR_A_LINE)) {
        return false;
    }
    kp_shape shape = kp_shape_of(record);
    if ((stream->finished || stream->ledger.postponed) &&
        (!is_comment(saying) || (shape.words & KP_HAS(TIMING)))) {
        carry_on(stream);
    }
    open_gap(stream, record, &shape);
    weigh_line(&stream->written, record, &shape);
    if (!saying) {
        kp_context_follow(stream, record, &shape);
    } else if (!stream->ledger.postponed || saying->meaning == KP_SAYS_PASS_DIFFERENCE) {
        stream->term_hash = 0;
        kp_proxy_hear(stream, record, shape.words, saying);
    }
    if (profile->wants_lines && profile->error->status == KPROF_OK) {
        kp_line line = {record, &stream->origin, &stream->top->span, shape.words};
        kp_profile_line(profile, &line);
    }
    return profile->error->status == KPROF_OK;
}

bool kp_request_is_at_rest(const kp_stream *stream) {
    const kp_evidence *seen = stream->evidence;
    const kp_frame *attempt = stream->top->attempt;
    if (stream->finished || stream->ledger.postponed) {
        return true;
    }
    if (stream->narrated) {
        return !stream->call && !stream->fallback;
    }
    /* An attempt that is left open says nothing where verdicts are not logged. */
    bool awaits_verdict = attempt && attempt->span.counted &&
                          (attempt->span.engine == KP_ENGINE_KORE
                               ? seen->kore_failures
                               : seen->failures && attempt->span.kind != KP_KIND_REWRITE);
    return !awaits_verdict;
}

bool kp_request_end(kp_stream *stream, bool outlived) {
    if (!kp_workshop_reserve(stream->shop, KP_FRAMES_FOR_A_LINE)) {
        return false;
    }
    if (stream->ledger.postponed) {
        kp_timing_resume(stream, KP_METHOD_SIMPLIFY);
    }
    /* Without the proxy's lines, nothing would show a shutdown or a next request. */
    bool could_be_over = !stream->evidence->timing && (outlived || !stream->evidence->proxy);
    bool complete = stream->finished || (could_be_over && kp_request_is_at_rest(stream));
    stream->previous_line = stream->line;
    stream->until = stream->origin.timed ? stream->stamp : stream->clock;
    kp_stream_charge(stream);
    for (kp_frame *frame = stream->top; frame; frame = frame->outer) {
        frame->span.cut = !complete && !frame->finished;
    }
    kp_close_above(stream, stream->request, KP_STEP_UNTOLD);
    kp_timing_finish(stream);
    kprof_span *span = &stream->request->span;
    const kp_stepping *stepping = &stream->stepping;
    bool may_step = span->method == KP_METHOD_EXECUTE || span->method == KP_METHOD_NONE;
    bool told = stepping->before >= 0 && !stream->mixed;
    span->steps = told ? stepping->before + stepping->in_call : may_step ? -1 : 0;
    kp_stream_close(stream);
    return stream->profile->error->status == KPROF_OK;
}
