#include "spans/timing.h"

#include "spans/calls.h"
#include "spans/join.h"

enum { MOST_CLAIMS = 65536 };

/* No measured duration is believed beyond this, nor a request's clock beyond the second. */
static const double LONGEST_SECONDS = 1e7;
static const int64_t LATEST = ((int64_t)1 << 62) + ((int64_t)1 << 60);

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t at_least_zero(int64_t value) {
    return value > 0 ? value : 0;
}

/* Until July 2024 durations were in microseconds, and the proxy's lines had no request entry. A log
 * folder's have none either, but it does not announce its requests. */
static bool looks_like_microseconds(const kp_stream *stream, const kp_record *record, double time) {
    bool by_proxy = record->context[0].word == KP_WORD_PROXY;
    if (record->message.form != KP_MESSAGE_JSON ||
        (by_proxy && (record->request.size > 0 || !stream->announced))) {
        return false;
    }
    double elapsed = (double)(stream->stamp - stream->request->span.start) / 1e9;
    return stream->origin.timed ? time > 10 + 10 * elapsed : by_proxy && time >= 100;
}

static int64_t nanoseconds(kp_stream *stream, double time) {
    double seconds = stream->evidence->microseconds ? time / 1e6 : time;
    seconds = seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS;
    return least((int64_t)(seconds * 1e9 + 0.5), at_least_zero(LATEST - stream->clock) / 2);
}

static void find_unit(kp_stream *stream, const kp_record *record, double time) {
    stream->evidence->microseconds |= looks_like_microseconds(stream, record, time);
    stream->profile->facts[KP_FACT_MICROSECOND_TIMINGS] += stream->evidence->microseconds;
}

int64_t kp_timing_of_llvm(kp_stream *stream, const kp_record *record, kp_words words) {
    kp_timing timing;
    if (!(words & KP_HAS(TIMING)) || !(words & KP_HAS(LLVM)) ||
        !kp_vocabulary_timing(record->message, &timing)) {
        return -1;
    }
    find_unit(stream, record, timing.time);
    int64_t time = nanoseconds(stream, timing.time);
    stream->until -= time;
    return time;
}

/* How much of `wanted` the gap before the current line has room for. */
static int64_t room_for(const kp_stream *stream, int64_t wanted) {
    wanted = at_least_zero(wanted);
    return stream->origin.timed ? least(wanted, at_least_zero(stream->until - stream->clock))
                                : wanted;
}

/* Gives the part of a call's lead that was not the engine's to the span around it. */
static void trim_lead(kp_frame *call, int64_t excess) {
    int64_t moved = least(excess, call->lead);
    call->span.start += moved;
    call->span.cost[KP_PART_OWN].raw -= moved;
    call->outer->span.cost[KP_PART_OWN].raw += moved;
}

/* Ends the open call so that it lasts `time`, as far as the gaps at its ends allow. */
static void fit_call(kp_stream *stream, int64_t time, int64_t reserved) {
    kp_frame *call = stream->call;
    kp_close_above(stream, call, KP_STEP_UNTOLD);
    int64_t missing = time - (stream->clock - call->span.start);
    int64_t added = at_least_zero(room_for(stream, at_least_zero(missing) + reserved) - reserved);
    kp_stream_charge_to(stream, stream->clock + added);
    trim_lead(call, at_least_zero(-missing));
    call->span.measured = true;
    kp_close_top(stream, KP_STEP_UNTOLD);
}

/* A call of which only the duration is logged, or the rest of one whose lines came earlier. */
static void add_call(kp_stream *stream, kp_engine engine, kp_method method, int64_t time,
                     bool counted) {
    if (time > 0) {
        kp_call_open(stream, engine, method, counted)->span.measured = true;
        kp_stream_charge_to(stream, stream->clock + time);
        kp_close_top(stream, KP_STEP_UNTOLD);
    }
}

/* Squares the calls since the last `timing` line with what this one measured. */
static void square(kp_stream *stream, kp_method method, int64_t booster, int64_t kore) {
    kp_ledger *ledger = &stream->ledger;
    if (stream->call && stream->call->span.engine == KP_ENGINE_KORE) {
        fit_call(stream, kore - ledger->kore, 0);
    } else if (stream->call) {
        fit_call(stream, booster - ledger->booster, at_least_zero(kore - ledger->kore));
    }
    int64_t for_kore = room_for(stream, kore - ledger->kore);
    int64_t for_booster = room_for(stream, for_kore + at_least_zero(booster - ledger->booster));
    add_call(stream, KP_ENGINE_BOOSTER, method, for_booster - for_kore, !ledger->booster_called);
    add_call(stream, KP_ENGINE_KORE, method, for_kore, ledger->kore == 0);
    ledger->booster = ledger->kore = 0;
    ledger->booster_called = false;
    kp_stream_charge(stream);
}

static void claim_stretch(kp_stream *stream, int64_t until) {
    kp_ledger *ledger = &stream->ledger;
    int64_t start = stream->clock;
    int64_t own = stream->top->span.cost[KP_PART_OWN].raw;
    kp_stream_charge_to(stream, until);
    bool undivided = stream->top->span.cost[KP_PART_OWN].raw - own == stream->clock - start;
    if (stream->top != stream->request || stream->narrated || stream->clock == start ||
        !undivided || ledger->claim_count >= MOST_CLAIMS) {
        return;
    }
    if (KP_GROW(&ledger->claims, &ledger->claim_capacity, ledger->claim_count + 1)) {
        ledger->claims[ledger->claim_count++] = (kp_claim){start, stream->clock};
    } else {
        kp_fail_memory(stream->profile->error);
    }
}

/* Where the proxy does not say when Booster executes, that was in the time which the next `timing`
 * line leaves unexplained. How much of it is known only at the request's last line. */
static void claim_time_before(kp_stream *stream, int64_t explained) {
    int64_t until = stream->until - explained;
    do {
        claim_stretch(stream, kp_join_next_edge(stream, until));
    } while (stream->clock < until);
}

static void grant_claims(kp_stream *stream, int64_t time) {
    kp_ledger *ledger = &stream->ledger;
    int64_t claimed = 0;
    for (size_t i = 0; i < ledger->claim_count; i++) {
        claimed += ledger->claims[i].end - ledger->claims[i].start;
    }
    double share = claimed > time ? (double)at_least_zero(time) / (double)claimed : 1;
    int64_t now = stream->clock;
    bool counted = ledger->executing == 0;
    for (size_t i = 0; i < ledger->claim_count; i++) {
        int64_t length = ledger->claims[i].end - ledger->claims[i].start;
        int64_t granted = least(length, (int64_t)(share * (double)length));
        stream->request->span.cost[KP_PART_OWN].raw -= granted;
        stream->clock = ledger->claims[i].start;
        kp_frame *call = kp_call_open(stream, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE, false);
        call->span.counted = counted && i == 0;
        call->span.measured = true;
        call->span.cost[KP_PART_OWN].raw = granted;
        stream->clock += granted;
        kp_close_top(stream, KP_STEP_UNTOLD);
    }
    stream->clock = now;
    ledger->claim_count = 0;
}

static void hear_simplification(kp_stream *stream, int64_t booster, int64_t kore) {
    if (!stream->pass || stream->pass->finished) {
        bool in_fallback = stream->fallback && !stream->fallback->finished;
        kp_close_above(stream, in_fallback ? stream->fallback : stream->request, KP_STEP_UNTOLD);
        if (stream->request->span.method == KP_METHOD_EXECUTE) {
            claim_time_before(stream, booster + kore);
        }
        kp_pass_open(stream);
    }
    square(stream, KP_METHOD_SIMPLIFY, booster, kore);
    stream->pass->finished = true;
    stream->finished = stream->request->span.method == KP_METHOD_SIMPLIFY;
}

static void hear_kore_step(kp_stream *stream, int64_t kore) {
    const kp_frame *call = stream->call;
    if (!call || call->span.engine != KP_ENGINE_KORE || call->span.method != KP_METHOD_EXECUTE) {
        kp_request_learn_method(stream, KP_METHOD_EXECUTE);
        bool another = stream->fallback && stream->fallback->finished;
        kp_close_above(stream, another ? stream->request : kp_call_holder(stream), KP_STEP_UNTOLD);
        if (stream->fallback) {
            kp_close_above(stream, stream->fallback, KP_STEP_UNTOLD);
        } else if (stream->pass) {
            kp_fallback_open(stream);
        } else {
            claim_time_before(stream, kore);
            kp_fallback_open(stream);
        }
        stream->fallback->finished = true;
        stream->ledger.kore = 0;
        kp_stream_charge_to(stream, stream->until - kore);
    }
    square(stream, KP_METHOD_EXECUTE, 0, kore);
}

/* ExecuteM includes Kore's steps, which have had lines of their own, and not the passes. */
static void hear_execution(kp_stream *stream, int64_t booster) {
    kp_ledger *ledger = &stream->ledger;
    kp_close_above(stream, stream->request, KP_STEP_UNTOLD);
    claim_time_before(stream, 0);
    grant_claims(stream, booster - ledger->executing);
    if (!stream->origin.timed) {
        add_call(stream, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE, booster - ledger->executing, false);
    }
}

void kp_timing_hear(kp_stream *stream, const kp_record *record, kp_words words,
                    const kp_timing *timing) {
    stream->profile->facts[KP_FACT_TIMING_LINES]++;
    stream->evidence->timing = true;
    find_unit(stream, record, timing->time);
    int64_t kore = nanoseconds(stream, timing->kore_time);
    int64_t booster = at_least_zero(nanoseconds(stream, timing->time) - kore);
    kp_method method = kp_method_of(timing->method);
    if (words & KP_HAS(KORE)) {
        hear_kore_step(stream, kore + booster);
    } else if (method == KP_METHOD_SIMPLIFY && stream->request->span.method == KP_METHOD_NONE) {
        kp_ledger *ledger = &stream->ledger;
        ledger->postponed = true;
        ledger->postponed_stamp = stream->until;
        ledger->postponed_booster = booster;
        ledger->postponed_kore = kore;
    } else if (method == KP_METHOD_SIMPLIFY) {
        hear_simplification(stream, booster, kore);
    } else {
        kp_request_learn_method(stream, method);
        if (method == KP_METHOD_EXECUTE) {
            hear_execution(stream, booster);
        } else {
            if (!stream->call || stream->pass || stream->fallback) {
                kp_close_above(stream, stream->request, KP_STEP_UNTOLD);
            }
            square(stream, method, booster, kore);
        }
        stream->finished = true;
    }
}

void kp_timing_resume(kp_stream *stream, kp_method method) {
    kp_ledger *ledger = &stream->ledger;
    ledger->postponed = false;
    stream->until = ledger->postponed_stamp;
    kp_request_learn_method(stream, method);
    hear_simplification(stream, ledger->postponed_booster, ledger->postponed_kore);
    stream->pass->span.reason = ledger->postponed_reason;
}

void kp_timing_finish(kp_stream *stream) {
    grant_claims(stream, INT64_MAX);
}
