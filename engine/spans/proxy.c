/* The proxy narrates an `execute`: Booster runs and stops; a fallback simplifies the state in a
 * pass and lets Kore take one step; and so on until a result, whose states get a pass each. Each of
 * these lines ends the spans that it shows to be over and opens the next. A pass or fallback stays
 * open after its engine returns, since the lines that say what came of it follow later. */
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

/* A request's reason is why it halted: that of the last engine to stop, unless more work follows.
 */
static void note_halt(kp_request *request, kp_text name) {
    kp_frame *root = request->root;
    root->span.reason =
        kp_request_keep(request, &root->kept_reason, (kp_message){name, KP_MESSAGE_PLAIN}).text;
}

static void on_execution(kp_request *request, kp_text rest) {
    note_halt(request, KP_NO_TEXT);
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
    note_halt(request, name);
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
    kp_text name = KP_NO_TEXT;
    kp_halt halt = kp_vocabulary_halt(rest, &name);
    note_halt(request, halt == KP_HALT_DEPTH_BOUND ? KP_NO_TEXT : name);
    kp_frame *fallback = request->fallback;
    if (!fallback) {
        return;
    }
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
    kp_ledger *ledger = &request->ledger;
    kp_text *reason = &ledger->postponed_reason;
    kp_message *message = &ledger->postponed_message;
    kp_buffer *kept = &ledger->kept_message;
    if (!ledger->postponed) {
        end_call(request, KP_STEP_UNTOLD);
        if (!request->pass) {
            return;
        }
        reason = &request->pass->span.reason;
        message = &request->pass->span.message;
        kept = &request->pass->kept_message;
    }
    /* Of the two forms, the printed one is what the server itself goes by. */
    if (record->message.form != KP_MESSAGE_JSON || message->text.size == 0) {
        bool changed = kp_vocabulary_changed(record->message);
        *reason = changed ? KP_TEXT("changed") : KP_TEXT("unchanged");
        *message = kp_request_keep(request, kept, record->message);
        request->stepping.result_changed |= changed;
    }
}

static void end_pass_as(kp_request *request, kp_text reason) {
    end_call(request, KP_STEP_UNTOLD);
    if (request->pass) {
        request->pass->span.reason = reason;
    }
}

/* A pass that gave #Bottom changed the answer, even if it was Booster's half that did. */
static void on_vacuous(kp_request *request, const kp_message_match *said) {
    end_pass_as(request, KP_TEXT("changed"));
    note_halt(request, said->reason);
    kp_frame *fallback = request->fallback;
    if (fallback && !fallback->finished) {
        fallback->span.reason = said->reason;
        fallback->span.steps = 0;
        fallback->span.end_line = request->line;
    }
    return_to(request, request->root);
    request->finished = said->meaning == KP_SAYS_ENDS_VACUOUS;
}

/* The line follows the last of a result's passes, and does not say which gave #Bottom, nor how
 * many. If one next state is left, more lines follow, and the reason given here goes again. */
static void on_pruned(kp_request *request) {
    enum { STATE_AND_TWO_BRANCHES = 3 };
    if (!request->stepping.result_changed) {
        end_pass_as(request, KP_TEXT("changed"));
    }
    return_to(request, request->root);
    kp_text name = KP_NO_TEXT;
    if (kp_vocabulary_halt(request->root->span.reason, &name) == KP_HALT_CUT_POINT) {
        note_halt(request, kp_vocabulary_halt_name(KP_HALT_VACUOUS));
    } else {
        bool none_left = request->stepping.result_passes == STATE_AND_TWO_BRANCHES;
        note_halt(request, none_left ? kp_vocabulary_halt_name(KP_HALT_STUCK) : KP_NO_TEXT);
    }
}

/* `asked` names the method. Kore then does all of it, and no line says what that changed. */
static void on_giving_up(kp_request *request, kp_text asked) {
    kp_method method = kp_method_of(kp_lexicon_find(&request->profile->lexicon, asked));
    kp_request_learn_method(request, method);
    if (method == KP_METHOD_SIMPLIFY && !request->pass) {
        kp_call_enter(request, KP_ENGINE_BOOSTER, method);
    }
    end_pass_as(request, KP_TEXT("unknown"));
    if (request->root->span.method == method) {
        request->root->span.cause = KP_CAUSE_UNKNOWN;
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
        note_halt(request, KP_NO_TEXT);
        kp_fallback_open(request);
        break;
    case KP_SAYS_PASS_BEGINS: {
        bool in_fallback = request->fallback && !request->fallback->finished;
        return_to(request, in_fallback ? request->fallback : request->root);
        kp_pass_open(request);
        request->stepping.result_passes++;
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
    case KP_SAYS_KORE_STEPPED:
        on_kore_stop(request, kp_vocabulary_halt_name(KP_HALT_DEPTH_BOUND), 1);
        break;
    case KP_SAYS_KORE_STOPPED:
        on_kore_stop(request, said->rest, kp_vocabulary_steps(said->rest));
        break;
    case KP_SAYS_KORE_EXECUTES:
        return_to(request, request->root);
        kp_call_open(request, KP_ENGINE_KORE, KP_METHOD_EXECUTE, true);
        break;
    case KP_SAYS_ENDS_VACUOUS:
    case KP_SAYS_RESULT_VACUOUS: on_vacuous(request, said); break;
    case KP_SAYS_RESULT_PRUNED: on_pruned(request); break;
    default:
        return_to(request, request->root);
        request->stepping.result_passes = 0;
        request->stepping.result_changed = false;
        break;
    }
}

void kp_proxy_on_line(kp_request *request, const kp_record *record, kp_words words,
                      const kp_message_match *said) {
    kp_timing timing;
    if ((words & KP_HAS(TIMING)) && kp_vocabulary_timing(record->message, &timing)) {
        kp_timing_on_line(request, record, words, &timing);
    } else if (said->meaning == KP_SAYS_PASS_DIFFERENCE) {
        on_difference(request, record);
    } else if (said->meaning == KP_SAYS_BOOSTER_GAVE_UP) {
        on_giving_up(request, said->reason);
    } else if (said->meaning == KP_SAYS_PASS_FAILED) {
        end_pass_as(request, KP_TEXT("unknown"));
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
