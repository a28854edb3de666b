#include "spans/events.h"

#include "spans/attempts.h"
#include "spans/calls.h"

static kp_frame *open_event(kp_stream *stream, kp_kind kind) {
    kp_frame *frame = kp_stream_open(stream, kind, 0);
    frame->span.end_line = stream->line;
    return frame;
}

static void close_event(kp_stream *stream) {
    kp_stream_announce(stream, stream->top);
    kp_stream_close(stream);
}

static void hear_llvm(kp_stream *stream, const kp_record *record, kp_words words, int64_t time) {
    if (time >= 0) {
        stream->profile->facts[KP_FACT_LLVM_LINES]++;
        kp_frame *frame = open_event(stream, KP_KIND_LLVM);
        frame->span.measured = true;
        frame->span.term = stream->llvm_term;
        kp_stream_announce(stream, frame);
        /* This may pass the line's cached stamp; the gaps after it are then shorter. */
        frame->span.cost[KP_PART_OWN].raw = time;
        stream->clock += time;
        kp_stream_close(stream);
        stream->llvm_term = (kp_message){0};
    } else if ((words & KP_HAS(KORE_TERM)) && (words & KP_HAS(SUCCESS))) {
        kp_attempt_note_result(stream->top->attempt, record->message);
    } else if (words & KP_HAS(KORE_TERM)) {
        stream->llvm_term = kp_stream_keep(stream, &stream->kept_llvm_term, record->message);
    }
}

static void hear_hook(kp_stream *stream, const kp_record *record, kp_words words) {
    if (stream->top->span.kind != KP_KIND_HOOK || !(words & (KP_HAS(SUCCESS) | KP_HAS(FAILURE)))) {
        return;
    }
    kprof_span *span = &stream->top->span;
    stream->profile->facts[KP_FACT_HOOK_LINES]++;
    span->end_line = stream->line;
    if (words & KP_HAS(SUCCESS)) {
        span->outcome = KP_OUTCOME_APPLIED;
        span->term = record->message;
        kp_attempt_note_result(stream->top->attempt, record->message);
    } else {
        span->outcome = KP_OUTCOME_NO_MATCH;
        span->message = record->message;
    }
    kp_stream_close(stream);
}

static void hear_cache(kp_stream *stream, const kp_record *record, const kp_shape *shape) {
    bool hit = shape->words & KP_HAS(SUCCESS);
    kp_saying saying = {KP_SAYS_NOTHING_KNOWN, KP_TEXT("hit"), KP_NO_TEXT};
    if (!hit) {
        saying = kp_vocabulary_hear(KP_SPEAKER_CACHE, record->message.text);
        if (saying.meaning != KP_SAYS_INVALIDATED) {
            return;
        }
    }
    kp_frame *frame = open_event(stream, KP_KIND_CACHE);
    frame->span.reason = saying.reason;
    for (size_t i = shape->tail; i < record->depth && frame->span.name.size == 0; i++) {
        kp_entry entry = record->context[i];
        if (entry.word == KP_WORD_TERM) {
            frame->span.term_hash = entry.value + 1;
        } else if (entry.word == KP_WORD_CACHED && entry.value != KP_NO_VALUE) {
            frame->span.name = kp_names_text(&stream->profile->names, entry.value);
        }
    }
    if (hit) {
        stream->profile->facts[KP_FACT_CACHE_LINES]++;
        frame->span.term = record->message;
        kp_attempt_note_result(frame->attempt, record->message);
    }
    close_event(stream);
}

static void hear_warning(kp_stream *stream, const kp_record *record) {
    kp_saying saying = kp_vocabulary_hear(KP_SPEAKER_WARNING, record->message.text);
    kp_frame *frame = open_event(stream, KP_KIND_WARNING);
    frame->span.reason = saying.reason;
    frame->span.message = record->message;
    if (saying.meaning == KP_SAYS_LOOP) {
        frame->span.culprit = kp_busiest_equation(stream);
        /* The exception passes through the equations around it, as far as a rewrite. */
        for (kp_frame *attempt = frame->attempt;
             attempt && !attempt->unwound && attempt->span.kind != KP_KIND_REWRITE;
             attempt = attempt->outer->attempt) {
            attempt->unwound = true;
        }
    }
    close_event(stream);
}

static void end_step(kp_stream *stream, kp_step_end how) {
    kp_close_above(stream, stream->call, how);
    stream->path_depth = 0;
}

static void note_steps(kp_stream *stream, int64_t steps) {
    kp_stepping *stepping = &stream->stepping;
    if (steps >= 0) {
        stepping->before = stepping->before < 0 ? 0 : stepping->before;
        stepping->in_call = steps > stepping->in_call ? steps : stepping->in_call;
    }
}

static void hear_depth(kp_stream *stream, const kp_record *record) {
    stream->profile->facts[KP_FACT_DEPTH_LINES]++;
    stream->evidence->chatter = true;
    int64_t steps = kp_vocabulary_steps(record->message.text);
    end_step(stream, steps > stream->stepping.in_call ? KP_STEP_TAKEN : KP_STEP_UNTOLD);
    note_steps(stream, steps);
    stream->stepping.numbered = true;
    if (steps >= 0) {
        kp_step_open(stream, true);
    }
}

static void hear_stepper(kp_stream *stream, const kp_record *record) {
    stream->evidence->chatter = true;
    kp_saying saying = kp_vocabulary_hear(KP_SPEAKER_STEPPER, record->message.text);
    if (saying.meaning == KP_SAYS_NOTHING_KNOWN) {
        return;
    }
    end_step(stream, saying.meaning == KP_SAYS_STEP_TAKEN      ? KP_STEP_TAKEN
                     : saying.meaning == KP_SAYS_STEP_BRANCHED ? KP_STEP_BRANCHED
                                                               : KP_STEP_FAILED);
    note_steps(stream, kp_vocabulary_steps(record->message.text));
    if (saying.meaning == KP_SAYS_STEP_BRANCHED) {
        kp_step_note_abort(stream, KP_CAUSE_BRANCHING, NULL, (kp_message){0});
    }
}

/* The first term of a step is its configuration; it is logged again before a simplification. */
static void hear_configuration(kp_stream *stream, const kp_record *record) {
    kp_frame *step = stream->stepping.step;
    if (step && step->span.term.text.size == 0 && step->span.attempts == 0) {
        stream->profile->facts[KP_FACT_CONFIGURATION_LINES]++;
        step->span.term_hash = stream->term_hash;
        if (stream->profile->ends & KP_KIND_BIT(KP_KIND_STEP)) {
            step->span.term = kp_stream_keep(stream, &step->kept_term, record->message);
        }
    }
}

static void hear_rewriting(kp_stream *stream, const kp_record *record, const kp_shape *shape,
                           kp_words words) {
    if (words & KP_HAS(DEPTH)) {
        hear_depth(stream, record);
    } else if (words & KP_HAS(REMAINDER)) {
        stream->stepping.remainder = true;
        if (words & KP_HAS(ABORT)) {
            stream->profile->facts[KP_FACT_ABORT_LINES]++;
            kp_step_note_abort(stream, KP_CAUSE_REMAINDER, NULL, record->message);
        }
    } else if (words == (KP_HAS(TERM) | KP_HAS(KORE_TERM)) && shape->terms == 1) {
        hear_configuration(stream, record);
    } else if ((words & ~KP_HAS(TERM)) == 0) {
        hear_stepper(stream, record);
    }
}

void kp_event_hear(kp_stream *stream, const kp_record *record, const kp_shape *shape,
                   kp_words words, int64_t llvm_time) {
    const kprof_span *call = stream->call ? &stream->call->span : NULL;
    if (words & KP_HAS(CACHED)) {
        hear_cache(stream, record, shape);
    } else if (words & (KP_HAS(WARN) | KP_HAS(ERROR))) {
        hear_warning(stream, record);
    } else if (words & KP_HAS(LLVM)) {
        hear_llvm(stream, record, words, llvm_time);
    } else if (shape->tail > 0) {
        hear_hook(stream, record, words);
    } else if (call && call->engine == KP_ENGINE_BOOSTER && call->method == KP_METHOD_EXECUTE) {
        hear_rewriting(stream, record, shape, words);
    }
}
