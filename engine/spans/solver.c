#include "spans/solver.h"

static kp_frame *begin(kp_stream *stream, kp_kind kind, size_t anchor, kp_text name) {
    kp_frame *frame = kp_stream_open(stream, kind, anchor);
    stream->path_depth = anchor; /* ending the span before this one has cut the path short */
    frame->span.name = name;
    frame->awaits_line = true;
    if (kind == KP_KIND_SMT) {
        frame->span.number = stream->retries;
        stream->retries = 0;
        if (frame->attempt) {
            frame->attempt->saw_false = frame->attempt->refuted = false;
        }
    }
    kp_stream_announce(stream, frame);
    return frame;
}

static void end(kp_stream *stream, kp_kind kind) {
    if (stream->top->span.kind == kind) {
        stream->top->span.end_line = stream->line;
        kp_stream_close(stream);
    }
}

/* "(Sat,Unknown \"timeout\")" becomes "(Sat,Unknown)", so that answers can be counted. */
static void end_query(kp_stream *stream, kp_text answers) {
    kp_frame *frame = stream->top;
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
        kp_fail_memory(stream->profile->error);
    }
    frame->span.reason = kp_buffer_text(plain);
    if (frame->attempt) {
        frame->attempt->refuted = kp_vocabulary_refuted(frame->span.reason);
    }
    end(stream, KP_KIND_SMT);
}

static kp_frame *query(kp_stream *stream, size_t anchor, kp_text name) {
    end(stream, KP_KIND_SOLVER);
    return stream->top->span.kind == KP_KIND_SMT ? stream->top
                                                 : begin(stream, KP_KIND_SMT, anchor, name);
}

void kp_solver_hear(kp_stream *stream, const kp_record *record, size_t anchor) {
    stream->profile->facts[KP_FACT_SMT_LINES]++;
    stream->evidence->chatter = true;
    kp_saying saying = kp_vocabulary_hear(KP_SPEAKER_SOLVER, record->message.text);
    switch (saying.meaning) {
    case KP_SAYS_SOLVER_STARTS:
        end(stream, KP_KIND_SMT);
        if (stream->top->span.kind != KP_KIND_SOLVER) {
            begin(stream, KP_KIND_SOLVER, anchor, saying.reason);
        }
        break;
    case KP_SAYS_SOLVER_PREPARES: break;
    case KP_SAYS_SOLVER_READY: end(stream, KP_KIND_SOLVER); break;
    case KP_SAYS_QUERY_BEGINS:
        end(stream, KP_KIND_SMT);
        query(stream, anchor, saying.reason);
        break;
    case KP_SAYS_QUERY_PREDICATES: {
        kp_frame *frame = query(stream, anchor, saying.reason);
        frame->span.message = kp_stream_keep(stream, &frame->kept_message,
                                             (kp_message){saying.rest, record->message.form});
        break;
    }
    case KP_SAYS_QUERY_PREMISES:
        query(stream, anchor, KP_TEXT("implication"));
        if (!kp_text_starts(saying.rest, KP_TEXT("Sat"))) {
            end_query(stream, saying.rest);
        }
        break;
    case KP_SAYS_QUERY_RESULT:
        query(stream, anchor, KP_TEXT("implication"));
        end_query(stream, saying.rest);
        break;
    case KP_SAYS_QUERY_RETRY:
        end(stream, KP_KIND_SMT);
        stream->retries = 1;
        break;
    default: end(stream, KP_KIND_SMT); break;
    }
}
