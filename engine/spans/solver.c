/* Booster starts its solver for each request and again for each query, and logs every stage. A span
 * of either kind opens at its first line and ends at its answer, or at the first line that is not
 * its own. The last answer stays on the attempt, whose verdict alone does not say whether the
 * condition was false. Kore logs only the queries that got no answer, after they end. */
#include "spans/lines.h"

static kp_frame *begin(kp_request *request, kp_kind kind, size_t anchor, kp_text name) {
    kp_frame *frame = kp_span_open(request, kind, anchor);
    request->path_depth = anchor; /* ending the span before this one has cut the path short */
    frame->span.name = name;
    frame->awaits_line = true;
    if (kind == KP_KIND_SMT) {
        frame->span.number = request->retries;
        request->retries = 0;
        if (frame->attempt) {
            frame->attempt->saw_false = frame->attempt->refuted = false;
            frame->attempt->queried = true;
        }
    }
    kp_span_announce(request, frame);
    return frame;
}

static void end(kp_request *request, kp_kind kind) {
    if (request->top->span.kind == kind) {
        request->top->span.end_line = request->line;
        kp_span_close(request);
    }
}

/* "(Sat,Unknown \"timeout\")" becomes "(Sat,Unknown)", so that answers can be counted. */
static void end_query(kp_request *request, kp_text answers) {
    kp_frame *frame = request->top;
    kp_buffer *plain = &frame->kept_reason;
    kp_buffer_truncate(plain, 0);
    bool quoted = false;
    for (size_t i = 0; i < answers.size; i++) {
        quoted ^= answers.at[i] == '"';
        if (!quoted && !strchr("\\\" ", answers.at[i])) {
            kp_buffer_add_byte(plain, answers.at[i]);
        }
    }
    if (plain->failed) {
        kp_fail_memory(request->profile->error);
    }
    frame->span.reason = kp_buffer_text(plain);
    if (frame->attempt) {
        frame->attempt->refuted = kp_vocabulary_refuted(frame->span.reason);
    }
    end(request, KP_KIND_SMT);
}

static kp_frame *query(kp_request *request, size_t anchor, kp_text name) {
    end(request, KP_KIND_SOLVER);
    return request->top->span.kind == KP_KIND_SMT ? request->top
                                                  : begin(request, KP_KIND_SMT, anchor, name);
}

bool kp_solver_failed_kore(const kp_record *record, const kp_shape *shape) {
    return (shape->words & KP_HAS(SMT)) && (shape->words & (KP_HAS(WARN) | KP_HAS(ERROR))) &&
           kp_vocabulary_match(KP_SPEAKER_OBSTACLE, record->message.text).meaning ==
               KP_SAYS_QUERY_UNANSWERED;
}

void kp_solver_on_kore_failure(kp_request *request, const kp_record *record) {
    kp_text name = KP_TEXT("check");
    if (request->profile->overlay) { /* an eventlog has counted and timed the query itself */
        kp_request_charge(request);
        name = KP_TEXT("time-out");
    }
    kp_frame *frame = begin(request, KP_KIND_SMT, request->path_depth, name);
    frame->span.reason = kp_vocabulary_match(KP_SPEAKER_OBSTACLE, record->message.text).reason;
    if (record->message.form != KP_MESSAGE_JSON) {
        frame->span.message = record->message;
    }
    kp_request_charge(request);
    frame->anchor = 0;
    end(request, KP_KIND_SMT);
}

/* A line after a query, on what its answer means for the attempt. */
static void on_remark(kp_request *request, const kp_record *record, const kp_message_match *said) {
    end(request, KP_KIND_SMT);
    kp_frame *attempt = request->top->attempt;
    if (!attempt) {
        return;
    }
    if (said->meaning == KP_SAYS_QUERY_INTERPRETED) {
        attempt->refuted = kp_vocabulary_refuted(said->rest);
    } else if (said->meaning != KP_SAYS_QUERY_UNDECIDED) {
        kp_attempt_note_obstacle(attempt, record->message);
    } else if (attempt->span.kind == KP_KIND_REWRITE && !request->stepping.guarded &&
               request->top->span.kind == KP_KIND_CONDITION) {
        request->stepping.guarded = attempt->span.rule;
    }
}

void kp_solver_on_line(kp_request *request, const kp_record *record, size_t anchor) {
    request->evidence->facts[KP_FACT_SMT_LINES]++;
    request->evidence->chatter = true;
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_SOLVER, record->message.text);
    switch (said.meaning) {
    case KP_SAYS_SOLVER_STARTS:
        end(request, KP_KIND_SMT);
        if (request->top->span.kind != KP_KIND_SOLVER) {
            begin(request, KP_KIND_SOLVER, anchor, said.reason);
        }
        break;
    case KP_SAYS_SOLVER_PREPARES: break;
    case KP_SAYS_SOLVER_READY: end(request, KP_KIND_SOLVER); break;
    case KP_SAYS_QUERY_BEGINS:
        end(request, KP_KIND_SMT);
        query(request, anchor, said.reason);
        break;
    case KP_SAYS_QUERY_PREDICATES: {
        kp_frame *frame = query(request, anchor, said.reason);
        frame->span.message = kp_request_keep(request, &frame->kept_message,
                                              (kp_message){said.rest, record->message.form});
        break;
    }
    case KP_SAYS_QUERY_PREMISES:
        query(request, anchor, KP_TEXT("implication"));
        if (!kp_vocabulary_premises_hold(said.rest)) {
            end_query(request, said.rest);
        }
        break;
    case KP_SAYS_QUERY_RESULT:
        query(request, anchor, KP_TEXT("implication"));
        end_query(request, said.rest);
        break;
    case KP_SAYS_QUERY_RETRY:
        end(request, KP_KIND_SMT);
        request->retries = 1;
        break;
    default: on_remark(request, record, &said); break;
    }
}
