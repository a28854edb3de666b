/* The proxy logs a `timing` line after each call of an engine, or pair of calls: so much time in
 * all, so much of it in Kore. The ledger holds what the calls since the last such line were charged
 * from gaps. At the next line the two are squared: the open call is stretched into the gap before
 * the line, or gives back some of its lead, the gap before its first line; and a call that logged
 * nothing is made from its duration.
 *
 * Booster's executing is timed only once, by the request's last line. So where nothing else shows
 * it, each unexplained stretch is noted as a claim, and the claims are granted at the end. Say that
 * 1.4 s pass before "SimplifyM 0.3 s", and 1.1 s more before "ExecuteM 2 s". The pass gets 0.3 s,
 * which leaves two claims of 1.1 s. Each is granted 1 s, and the proxy keeps 0.2 s.
 *
 * With timestamps no call gets more than the gaps have room for, so a request still runs from its
 * first line to its last. */
#include "spans/lines.h"

enum { MOST_CLAIMS = 65536 };

/* No measured duration is believed beyond this, nor a request's clock beyond the second. */
static const double LONGEST_SECONDS = 1e7;
static const int64_t LATEST = ((int64_t)1 << 62) + ((int64_t)1 << 60);

/* Until July 2024 durations were in microseconds, and the proxy's lines had no request entry. A log
 * folder's have none either, but it does not announce its requests. */
static bool looks_like_microseconds(const kp_request *request, const kp_record *record,
                                    double time) {
    bool by_proxy = record->context[0].word == KP_WORD_PROXY;
    if (record->message.form != KP_MESSAGE_JSON ||
        (by_proxy && (record->request.size > 0 || !request->announced))) {
        return false;
    }
    double elapsed = (double)(request->time.latest - request->root->span.start) / 1e9;
    return request->origin.timed ? time > 10 + 10 * elapsed : by_proxy && time >= 100;
}

static int64_t nanoseconds(kp_request *request, double time) {
    double seconds = request->evidence->microseconds ? time / 1e6 : time;
    seconds = seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS;
    return kp_least((int64_t)(seconds * 1e9 + 0.5), kp_most(0, LATEST - request->time.charged) / 2);
}

static void find_unit(kp_request *request, const kp_record *record, double time) {
    request->evidence->microseconds |= looks_like_microseconds(request, record, time);
    request->evidence->facts[KP_FACT_MICROSECOND_TIMINGS] += request->evidence->microseconds;
}

int64_t kp_timing_of_llvm(kp_request *request, const kp_record *record, kp_words words) {
    kp_timing timing;
    if (!(words & KP_HAS(TIMING)) || !(words & KP_HAS(LLVM)) ||
        !kp_vocabulary_timing(record->message, &timing)) {
        return -1;
    }
    find_unit(request, record, timing.time);
    int64_t time = nanoseconds(request, timing.time);
    request->time.until -= time;
    return time;
}

/* How much of `wanted` the gap before the current line has room for. */
static int64_t room_for(const kp_request *request, int64_t wanted) {
    wanted = kp_most(0, wanted);
    return request->origin.timed
               ? kp_least(wanted, kp_most(0, request->time.until - request->time.charged))
               : wanted;
}

/* Gives the part of a call's lead that was not the engine's to the span around it. */
static void trim_lead(kp_frame *call, int64_t excess) {
    kp_cost moved = kp_cost_take(&call->span.cost[KP_PART_OWN], kp_least(excess, call->lead));
    call->span.start += moved.raw;
    call->began += moved.raw;
    call->lead -= moved.raw;
    call->silent_work = kp_most(0, call->silent_work - moved.raw);
    kp_cost_add(&call->outer->span.cost[KP_PART_OWN], &moved);
}

/* Ends the open call so that it lasts `time`, as far as the gaps at its ends allow. */
static void fit_call(kp_request *request, int64_t time, int64_t reserved) {
    kp_frame *call = request->call;
    kp_close_above(request, call, KP_STEP_UNTOLD);
    int64_t missing = time - (request->time.charged - call->span.start);
    int64_t added = kp_most(0, room_for(request, kp_most(0, missing) + reserved) - reserved);
    kp_request_charge_to(request, request->time.charged + added);
    trim_lead(call, kp_most(0, -missing));
    call->span.measured = true;
    kp_close_top(request, KP_STEP_UNTOLD);
}

/* A call of which only the duration is logged, or the rest of one whose lines came earlier. */
static void add_call(kp_request *request, kp_engine engine, kp_method method, int64_t time,
                     bool counted) {
    if (time > 0) {
        kp_call_open(request, engine, method, counted)->span.measured = true;
        kp_request_charge_to(request, request->time.charged + time);
        kp_close_top(request, KP_STEP_UNTOLD);
    }
}

/* Squares the calls since the last `timing` line with what this one measured. */
static void square(kp_request *request, kp_method method, int64_t booster, int64_t kore) {
    kp_ledger *ledger = &request->ledger;
    if (request->call && request->call->span.engine == KP_ENGINE_KORE) {
        fit_call(request, kore - ledger->kore, 0);
    } else if (request->call) {
        fit_call(request, booster - ledger->booster, kp_most(0, kore - ledger->kore));
    }
    int64_t for_kore = room_for(request, kore - ledger->kore);
    int64_t for_booster = room_for(request, for_kore + kp_most(0, booster - ledger->booster));
    add_call(request, KP_ENGINE_BOOSTER, method, for_booster - for_kore, !ledger->booster_called);
    add_call(request, KP_ENGINE_KORE, method, for_kore, ledger->kore == 0);
    ledger->booster = ledger->kore = 0;
    ledger->booster_called = false;
    kp_request_charge(request);
}

static void claim_stretch(kp_request *request, int64_t until) {
    kp_ledger *ledger = &request->ledger;
    int64_t start = request->time.charged;
    int64_t own = request->top->span.cost[KP_PART_OWN].raw;
    kp_request_charge_to(request, until);
    bool undivided =
        request->top->span.cost[KP_PART_OWN].raw - own == request->time.charged - start;
    if (request->top != request->root || request->narrated || request->time.charged == start ||
        !undivided || ledger->claim_count >= MOST_CLAIMS) {
        return;
    }
    if (KP_GROW(&ledger->claims, &ledger->claim_capacity, ledger->claim_count + 1)) {
        ledger->claims[ledger->claim_count++] = (kp_stretch){start, request->time.charged};
    } else {
        kp_fail_memory(request->profile->error);
    }
}

/* Where the proxy does not say when Booster executes, that was in the time which the next `timing`
 * line leaves unexplained. How much of it is known only at the request's last line. */
static void claim_time_before(kp_request *request, int64_t explained) {
    int64_t until = request->time.until - explained;
    do {
        claim_stretch(request, kp_join_next_edge(request, until));
    } while (request->time.charged < until);
}

static void grant_claims(kp_request *request, int64_t time) {
    kp_ledger *ledger = &request->ledger;
    int64_t claimed = 0;
    for (size_t i = 0; i < ledger->claim_count; i++) {
        claimed += ledger->claims[i].to - ledger->claims[i].from;
    }
    double share = claimed > time ? (double)kp_most(0, time) / (double)claimed : 1;
    int64_t now = request->time.charged;
    bool counted = ledger->executing == 0;
    for (size_t i = 0; i < ledger->claim_count; i++) {
        int64_t length = ledger->claims[i].to - ledger->claims[i].from;
        int64_t granted = kp_least(length, (int64_t)(share * (double)length));
        request->time.charged = ledger->claims[i].from;
        kp_frame *call = kp_call_open(request, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE, false);
        call->span.counted = counted && i == 0;
        call->span.measured = true;
        call->span.cost[KP_PART_OWN] =
            kp_cost_take(&request->root->span.cost[KP_PART_OWN], granted);
        request->time.charged += granted;
        kp_close_top(request, KP_STEP_UNTOLD);
    }
    request->time.charged = now;
    ledger->claim_count = 0;
}

static void on_simplification(kp_request *request, int64_t booster, int64_t kore) {
    if (!request->pass || request->pass->finished) {
        bool in_fallback = request->fallback && !request->fallback->finished;
        kp_close_above(request, in_fallback ? request->fallback : request->root, KP_STEP_UNTOLD);
        if (request->root->span.method == KP_METHOD_EXECUTE) {
            claim_time_before(request, booster + kore);
        }
        kp_pass_open(request);
    }
    square(request, KP_METHOD_SIMPLIFY, booster, kore);
    request->pass->finished = true;
    request->finished = request->root->span.method == KP_METHOD_SIMPLIFY;
}

static void on_kore_step(kp_request *request, int64_t kore) {
    const kp_frame *call = request->call;
    if (!call || call->span.engine != KP_ENGINE_KORE || call->span.method != KP_METHOD_EXECUTE) {
        kp_request_learn_method(request, KP_METHOD_EXECUTE);
        bool another = request->fallback && request->fallback->finished;
        kp_close_above(request, another ? request->root : kp_call_holder(request), KP_STEP_UNTOLD);
        if (request->fallback) {
            kp_close_above(request, request->fallback, KP_STEP_UNTOLD);
        } else if (request->pass) {
            kp_fallback_open(request);
        } else {
            claim_time_before(request, kore);
            kp_fallback_open(request);
        }
        request->fallback->finished = true;
        request->ledger.kore = 0;
        kp_request_charge_to(request, request->time.until - kore);
    }
    square(request, KP_METHOD_EXECUTE, 0, kore);
}

/* ExecuteM includes Kore's steps, which have had lines of their own, and not the passes. */
static void on_execution(kp_request *request, int64_t booster) {
    kp_ledger *ledger = &request->ledger;
    kp_close_above(request, request->root, KP_STEP_UNTOLD);
    claim_time_before(request, 0);
    grant_claims(request, booster - ledger->executing);
    if (!request->origin.timed) {
        add_call(request, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE, booster - ledger->executing, false);
    }
}

void kp_timing_on_line(kp_request *request, const kp_record *record, kp_words words,
                       const kp_timing *timing) {
    request->evidence->facts[KP_FACT_TIMING_LINES]++;
    request->evidence->timing = request->evidence->budget.has_proxy_times = true;
    find_unit(request, record, timing->time);
    int64_t kore = nanoseconds(request, timing->kore_time);
    int64_t booster = kp_most(0, nanoseconds(request, timing->time) - kore);
    kp_method method = kp_method_of(timing->method);
    if (words & KP_HAS(KORE)) {
        on_kore_step(request, kore + booster);
    } else if (method == KP_METHOD_SIMPLIFY && request->root->span.method == KP_METHOD_NONE) {
        kp_ledger *ledger = &request->ledger;
        ledger->postponed = true;
        ledger->postponed_stamp = request->time.until;
        ledger->postponed_booster = booster;
        ledger->postponed_kore = kore;
    } else if (method == KP_METHOD_SIMPLIFY) {
        on_simplification(request, booster, kore);
    } else {
        kp_request_learn_method(request, method);
        if (method == KP_METHOD_EXECUTE) {
            on_execution(request, booster);
        } else {
            if (!request->call || request->pass || request->fallback) {
                kp_close_above(request, request->root, KP_STEP_UNTOLD);
            }
            square(request, method, booster, kore);
        }
        request->finished = true;
    }
}

void kp_timing_resume(kp_request *request, kp_method method) {
    kp_ledger *ledger = &request->ledger;
    ledger->postponed = false;
    request->time.until = ledger->postponed_stamp;
    kp_request_learn_method(request, method);
    on_simplification(request, ledger->postponed_booster, ledger->postponed_kore);
    request->pass->span.reason = ledger->postponed_reason;
    request->pass->span.message = ledger->postponed_message;
}

void kp_timing_finish(kp_request *request) {
    grant_claims(request, INT64_MAX);
}
