#include "spans/lines.h"

/* The gap before a line of the proxy's belongs to the engine that has just returned. */
static void end_call(kp_request *request, kp_step_end how) {
    kp_close_above(request, request->call ? request->call : kp_call_holder(request), how);
    if (!request->pass || !request->pass->finished || request->call) {
        kp_request_charge(request);
    }
    kp_close_above(request, kp_call_holder(request), how);
}

static void return_to(kp_request *request, const kp_frame *frame) {
    end_call(request, KP_STEP_UNTOLD);
    kp_request_charge(request);
    kp_close_above(request, frame, KP_STEP_UNTOLD);
}

static void on_execution(kp_request *request, kp_text rest) {
    return_to(request, request->root);
    kp_call_enter(request, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE);
    int64_t steps = kp_vocabulary_steps(rest);
    request->stepping.before = steps >= 0 ? steps : 0;
}

static void on_booster_stop(kp_request *request, kp_text rest) {
    kp_stepping *stepping = &request->stepping;
    kp_text name = KP_NO_TEXT;
    kp_halt halt = kp_vocabulary_halt(rest, &name);
    int64_t steps = kp_vocabulary_steps(rest);
    kp_step_end how = steps > stepping->in_call ? KP_STEP_TAKEN : KP_STEP_UNTOLD;
    if (halt == KP_HALT_ABORTED || halt == KP_HALT_STUCK || halt == KP_HALT_BRANCHING) {
        how = halt == KP_HALT_BRANCHING ? KP_STEP_BRANCHED : KP_STEP_FAILED;
    }
    end_call(request, how);
    if (halt == KP_HALT_STUCK || halt == KP_HALT_BRANCHING) {
        kp_cause cause = halt == KP_HALT_STUCK ? KP_CAUSE_STUCK : KP_CAUSE_BRANCHING;
        kp_step_note_abort(request, cause, NULL, (kp_message){0});
    }
    if (steps >= 0) {
        stepping->in_call = steps;
        stepping->before = stepping->before < 0 ? 0 : stepping->before;
    }
}

/* `steps` is -1 where the line does not say how far Kore got. */
static void on_kore_stop(kp_request *request, kp_text rest, int64_t steps) {
    end_call(request, KP_STEP_UNTOLD);
    kp_frame *fallback = request->fallback;
    if (!fallback) {
        return;
    }
    kp_text name = KP_NO_TEXT;
    kp_halt halt = kp_vocabulary_halt(rest, &name);
    fallback->span.reason =
        kp_request_keep(request, &fallback->kept_reason, (kp_message){name, KP_MESSAGE_PLAIN}).text;
    fallback->span.steps = steps >= 0 ? steps : halt == KP_HALT_DEPTH_BOUND;
    fallback->finished = true;
    if (steps >= 0) {
        request->stepping.in_call += steps;
        fallback->span.end_line = request->line;
        return_to(request, request->root);
    }
}

static void on_difference(kp_request *request, const kp_record *record) {
    request->evidence->facts[KP_FACT_DIFFERENCE_LINES]++;
    request->evidence->differences = true;
    kp_text reason =
        kp_vocabulary_changed(record->message) ? KP_TEXT("changed") : KP_TEXT("unchanged");
    if (request->ledger.postponed) {
        request->ledger.postponed_reason = reason;
        return;
    }
    end_call(request, KP_STEP_UNTOLD);
    /* Of a term's two forms, the printed one is what the server itself goes by. */
    if (request->pass &&
        (record->message.form != KP_MESSAGE_JSON || !request->pass->span.reason.at)) {
        request->pass->span.reason = reason;
    }
}

static void on_narration(kp_request *request, const kp_message_match *said) {
    request->evidence->facts[KP_FACT_NARRATION_LINES]++;
    request->narrated = true;
    kp_request_learn_method(request, KP_METHOD_EXECUTE);
    switch (said->meaning) {
    case KP_SAYS_EXECUTE_BEGINS: on_execution(request, said->rest); break;
    case KP_SAYS_BOOSTER_STOPPED: on_booster_stop(request, said->rest); break;
    case KP_SAYS_FALLBACK_BEGINS:
        return_to(request, request->root);
        kp_fallback_open(request);
        break;
    case KP_SAYS_PASS_BEGINS: {
        bool in_fallback = request->fallback && !request->fallback->finished;
        return_to(request, in_fallback ? request->fallback : request->root);
        kp_pass_open(request);
        break;
    }
    case KP_SAYS_KORE_STEP_BEGINS:
        end_call(request, KP_STEP_UNTOLD);
        kp_request_charge(request);
        if (request->fallback && request->fallback->finished) {
            return_to(request, request->root);
        }
        kp_call_enter(request, KP_ENGINE_KORE, KP_METHOD_EXECUTE);
        break;
    case KP_SAYS_KORE_STEPPED: on_kore_stop(request, KP_TEXT("DepthBound"), 1); break;
    case KP_SAYS_KORE_STOPPED:
        on_kore_stop(request, said->rest, kp_vocabulary_steps(said->rest));
        break;
    default: return_to(request, request->root); break;
    }
}

void kp_proxy_on_line(kp_request *request, const kp_record *record, kp_words words,
                      const kp_message_match *said) {
    kp_timing timing;
    if ((words & KP_HAS(TIMING)) && kp_vocabulary_timing(record->message, &timing)) {
        kp_timing_on_line(request, record, words, &timing);
    } else if (said->meaning == KP_SAYS_PASS_DIFFERENCE) {
        on_difference(request, record);
    } else if (said->meaning == KP_SAYS_KORE_VERDICT) {
        on_kore_stop(request, said->rest, -1);
    } else if (said->meaning >= KP_SAYS_EXECUTE_BEGINS && said->meaning <= KP_SAYS_RESULT_BEGINS) {
        on_narration(request, said);
    } else {
        end_call(request, KP_STEP_UNTOLD);
    }
    if (!request->ledger.postponed) {
        kp_request_charge(request);
    }
}
