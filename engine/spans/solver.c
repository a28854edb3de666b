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
        if (!kp_text_starts(said.rest, KP_TEXT("Sat"))) {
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
    default: end(request, KP_KIND_SMT); break;
    }
}
