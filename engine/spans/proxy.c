#include "spans/proxy.h"

#include "spans/calls.h"
#include "spans/timing.h"

/* The gap before a line of the proxy's belongs to the engine that has just returned. */
static void end_call(kp_stream *stream, kp_step_end how) {
    kp_close_above(stream, stream->call ? stream->call : kp_call_holder(stream), how);
    if (!stream->pass || !stream->pass->finished || stream->call) {
        kp_stream_charge(stream);
    }
    kp_close_above(stream, kp_call_holder(stream), how);
}

static void return_to(kp_stream *stream, const kp_frame *frame) {
    end_call(stream, KP_STEP_UNTOLD);
    kp_stream_charge(stream);
    kp_close_above(stream, frame, KP_STEP_UNTOLD);
}

static void hear_execution(kp_stream *stream, kp_text rest) {
    return_to(stream, stream->request);
    kp_call_enter(stream, KP_ENGINE_BOOSTER, KP_METHOD_EXECUTE);
    int64_t steps = kp_vocabulary_steps(rest);
    stream->stepping.before = steps >= 0 ? steps : 0;
}

static void hear_booster_stop(kp_stream *stream, kp_text rest) {
    kp_stepping *stepping = &stream->stepping;
    kp_text name = KP_NO_TEXT;
    kp_halt halt = kp_vocabulary_halt(rest, &name);
    int64_t steps = kp_vocabulary_steps(rest);
    kp_step_end how = steps > stepping->in_call ? KP_STEP_TAKEN : KP_STEP_UNTOLD;
    if (halt == KP_HALT_ABORTED || halt == KP_HALT_STUCK || halt == KP_HALT_BRANCHING) {
        how = halt == KP_HALT_BRANCHING ? KP_STEP_BRANCHED : KP_STEP_FAILED;
    }
    end_call(stream, how);
    if (halt == KP_HALT_STUCK || halt == KP_HALT_BRANCHING) {
        kp_cause cause = halt == KP_HALT_STUCK ? KP_CAUSE_STUCK : KP_CAUSE_BRANCHING;
        kp_step_note_abort(stream, cause, NULL, (kp_message){0});
    }
    if (steps >= 0) {
        stepping->in_call = steps;
        stepping->before = stepping->before < 0 ? 0 : stepping->before;
    }
}

/* `steps` is -1 where the line does not say how far Kore got. */
static void hear_kore_stop(kp_stream *stream, kp_text rest, int64_t steps) {
    end_call(stream, KP_STEP_UNTOLD);
    kp_frame *fallback = stream->fallback;
    if (!fallback) {
        return;
    }
    kp_text name = KP_NO_TEXT;
    kp_halt halt = kp_vocabulary_halt(rest, &name);
    fallback->span.reason =
        kp_stream_keep(stream, &fallback->kept_reason, (kp_message){name, KP_MESSAGE_PLAIN}).text;
    fallback->span.steps = steps >= 0 ? steps : halt == KP_HALT_DEPTH_BOUND;
    fallback->finished = true;
    if (steps >= 0) {
        stream->stepping.in_call += steps;
        fallback->span.end_line = stream->line;
        return_to(stream, stream->request);
    }
}

static void hear_difference(kp_stream *stream, const kp_record *record) {
    stream->profile->facts[KP_FACT_DIFFERENCE_LINES]++;
    stream->evidence->differences = true;
    kp_text reason =
        kp_vocabulary_changed(record->message) ? KP_TEXT("changed") : KP_TEXT("unchanged");
    if (stream->ledger.postponed) {
        stream->ledger.postponed_reason = reason;
        return;
    }
    end_call(stream, KP_STEP_UNTOLD);
    /* Of a term's two forms, the printed one is what the server itself goes by. */
    if (stream->pass &&
        (record->message.form != KP_MESSAGE_JSON || !stream->pass->span.reason.at)) {
        stream->pass->span.reason = reason;
    }
}

static void hear_narration(kp_stream *stream, const kp_saying *saying) {
    stream->profile->facts[KP_FACT_NARRATION_LINES]++;
    stream->narrated = true;
    kp_request_learn_method(stream, KP_METHOD_EXECUTE);
    switch (saying->meaning) {
    case KP_SAYS_EXECUTE_BEGINS: hear_execution(stream, saying->rest); break;
    case KP_SAYS_BOOSTER_STOPPED: hear_booster_stop(stream, saying->rest); break;
    case KP_SAYS_FALLBACK_BEGINS:
        return_to(stream, stream->request);
        kp_fallback_open(stream);
        break;
    case KP_SAYS_PASS_BEGINS: {
        bool in_fallback = stream->fallback && !stream->fallback->finished;
        return_to(stream, in_fallback ? stream->fallback : stream->request);
        kp_pass_open(stream);
        break;
    }
    case KP_SAYS_KORE_STEP_BEGINS:
        end_call(stream, KP_STEP_UNTOLD);
        kp_stream_charge(stream);
        if (stream->fallback && stream->fallback->finished) {
            return_to(stream, stream->request);
        }
        kp_call_enter(stream, KP_ENGINE_KORE, KP_METHOD_EXECUTE);
        break;
    case KP_SAYS_KORE_STEPPED: hear_kore_stop(stream, KP_TEXT("DepthBound"), 1); break;
    case KP_SAYS_KORE_STOPPED:
        hear_kore_stop(stream, saying->rest, kp_vocabulary_steps(saying->rest));
        break;
    default: return_to(stream, stream->request); break;
    }
}

void kp_proxy_hear(kp_stream *stream, const kp_record *record, kp_words words,
                   const kp_saying *saying) {
    kp_timing timing;
    if ((words & KP_HAS(TIMING)) && kp_vocabulary_timing(record->message, &timing)) {
        kp_timing_hear(stream, record, words, &timing);
    } else if (saying->meaning == KP_SAYS_PASS_DIFFERENCE) {
        hear_difference(stream, record);
    } else if (saying->meaning == KP_SAYS_KORE_VERDICT) {
        hear_kore_stop(stream, saying->rest, -1);
    } else if (saying->meaning >= KP_SAYS_EXECUTE_BEGINS &&
               saying->meaning <= KP_SAYS_RESULT_BEGINS) {
        hear_narration(stream, saying);
    } else {
        end_call(stream, KP_STEP_UNTOLD);
    }
    if (!stream->ledger.postponed) {
        kp_stream_charge(stream);
    }
}
