/* Nothing marks where a context opens or closes, so each line's context is compared with `path`,
 * the one that the open spans stand for. A span has an anchor, the length of the context that
 * opened it, and ends with the first line that shares less than that. Then spans open for the new
 * entries, and the line's last words choose who reads its message. The gap before the line is
 * charged once on the way: to a span that was still waiting for a line, else to the innermost that
 * the line is about. */
#include "spans/lines.h"

#define RULE_WORDS (KP_HAS(REWRITE) | KP_HAS(FUNCTION) | KP_HAS(SIMPLIFICATION))
#define CALL_WORDS                                                                                 \
    (KP_HAS(BOOSTER) | KP_HAS(KORE) | KP_HAS(EXECUTE) | KP_HAS(IMPLIES) | KP_HAS(GET_MODEL) |      \
     KP_HAS(ADD_MODULE))

static kp_words bit_of(uint32_t word) {
    return word < KP_WORD_COUNT ? (kp_words)1 << word : 0;
}

kp_shape kp_shape_of(const kp_record *record) {
    kp_shape shape = {record->depth, 0, KP_WORD_COUNT, 0};
    for (; shape.tail > 0; shape.tail--) {
        uint32_t word = record->context[shape.tail - 1].word;
        kp_words bit = bit_of(word);
        if (bit & (RULE_WORDS | KP_HAS(HOOK))) {
            break;
        }
        shape.words |= bit;
        shape.first = bit ? word : shape.first;
        shape.terms += word == KP_WORD_TERM;
    }
    return shape;
}

static bool is_under_rule(const kp_record *record, const kp_shape *shape) {
    return shape->tail > 0 && record->context[shape->tail - 1].word != KP_WORD_HOOK;
}

static bool starts_attempt(const kp_record *record, const kp_shape *shape) {
    return shape->words == KP_HAS(DETAIL) && is_under_rule(record, shape) &&
           !kp_vocabulary_is_bare_entry(record->message);
}

/* Whether the line speaks of the innermost attempt itself, and not of work in its condition. */
static bool is_verdict(const kp_record *record, const kp_shape *shape) {
    if (!is_under_rule(record, shape)) {
        return false;
    }
    switch (shape->first) {
    case KP_WORD_MATCH:
    case KP_WORD_FAILURE: return true;
    case KP_WORD_SUCCESS: return !(shape->words & KP_HAS(CACHED));
    case KP_WORD_DEFINEDNESS: return shape->words & KP_HAS(ABORT);
    default: return shape->words == (KP_HAS(CONSTRAINT) | KP_HAS(ABORT));
    }
}

static size_t shared_entries(const kp_request *request, const kp_record *record) {
    size_t most = request->path_depth < record->depth ? request->path_depth : record->depth;
    size_t count = 0;
    while (count < most &&
           memcmp(&request->path[count], &record->context[count], sizeof(kp_entry)) == 0) {
        count++;
    }
    return count;
}

/* Ends the spans whose entries this line no longer has. */
static void leave(kp_request *request, size_t shared, bool condition_ends_here) {
    kp_frame *staying = request->top;
    while (staying->anchor > shared) {
        if (condition_ends_here && staying->span.kind == KP_KIND_CONDITION &&
            staying->outer->anchor <= shared) {
            kp_close_above(request, staying, KP_STEP_UNTOLD);
            kp_request_charge(request);
        }
        staying = staying->outer;
    }
    kp_close_above(request, staying, KP_STEP_UNTOLD);
}

/* Matching is the time from an attempt's `detail` to the next line under it. If that line is
 * Booster's success, the filter has hidden where matching ended. */
static void end_matching(kp_request *request, const kp_shape *shape) {
    kp_frame *attempt = request->top;
    if (shape->first == KP_WORD_SUCCESS && shape->tail == attempt->anchor &&
        attempt->span.engine != KP_ENGINE_KORE) {
        return;
    }
    kp_frame *match = kp_span_open(request, KP_KIND_MATCH, 0);
    match->span.line = attempt->span.line;
    match->span.end_line = request->line;
    kp_span_announce(request, match);
    kp_request_charge(request);
    kp_span_close(request);
}

static void open_plain(kp_request *request, kp_kind kind, uint32_t name, size_t anchor) {
    kp_frame *frame = kp_span_open(request, kind, anchor);
    if (name != KP_NO_VALUE) {
        frame->span.name = kp_lexicon_text(&request->profile->lexicon, name);
    }
    kp_span_announce(request, frame);
}

/* Where no `depth` lines are logged, a rewrite on another term shows that a step has begun. */
static void find_step(kp_request *request, bool counted) {
    kp_stepping *stepping = &request->stepping;
    const kprof_span *call = request->call ? &request->call->span : NULL;
    if (!call || call->engine != KP_ENGINE_BOOSTER || call->method != KP_METHOD_EXECUTE ||
        request->term_hash == 0) {
        return;
    }
    if (stepping->step && stepping->numbered) {
        stepping->step->span.term_hash = request->term_hash;
        return;
    }
    if (stepping->step && request->top == stepping->step &&
        stepping->step->span.term_hash != request->term_hash) {
        kp_step_close(request, KP_STEP_UNTOLD);
    }
    if (request->top == request->call) {
        kp_step_open(request, counted);
    }
}

/* A hook, and the first step of a condition, are logged after the work, so they get the gap
 * before the line. An attempt is logged before. */
static void open_entry(kp_request *request, kp_entry entry, size_t anchor,
                       const kp_message *detail) {
    switch (entry.word) {
    case KP_WORD_REWRITE:
    case KP_WORD_FUNCTION:
    case KP_WORD_SIMPLIFICATION:
        kp_request_charge(request);
        if (entry.word == KP_WORD_REWRITE) {
            find_step(request, detail != NULL);
        }
        kp_attempt_open(request, entry, anchor, detail);
        break;
    case KP_WORD_CONSTRAINT:
        if (request->top->attempt) {
            request->top->attempt->span.matched = true;
        }
        open_plain(request, KP_KIND_CONDITION, KP_NO_VALUE, anchor);
        break;
    case KP_WORD_HOOK: open_plain(request, KP_KIND_HOOK, entry.value, anchor); break;
    case KP_WORD_UNIFY: open_plain(request, KP_KIND_MATCH, KP_NO_VALUE, anchor); break;
    default: open_plain(request, KP_KIND_CONTEXT, entry.word, anchor); break;
    }
}

static bool makes_span(uint32_t word) {
    return word >= KP_WORD_COUNT ||
           (bit_of(word) & (RULE_WORDS | KP_HAS(HOOK) | KP_HAS(CONSTRAINT) | KP_HAS(UNIFY) |
                            KP_HAS(SIMPLIFY) | KP_HAS(INTERNALISE)));
}

static uint32_t term_hash_before(const kp_record *record, size_t position) {
    while (position > 0) {
        if (record->context[--position].word == KP_WORD_TERM) {
            return record->context[position].value + 1;
        }
    }
    return 0;
}

/* Opens spans for the entries from `from` to `to`. False if the rest of the context is the
 * definedness analysis, which names rules but does not try them. */
static bool enter(kp_request *request, const kp_record *record, size_t from, size_t to,
                  const kp_message *detail) {
    request->term_hash = term_hash_before(record, from);
    for (size_t i = from; i < to; i++) {
        kp_entry entry = record->context[i];
        if (bit_of(entry.word) & (KP_HAS(CEIL) | KP_HAS(INFO))) {
            return false;
        }
        if (entry.word == KP_WORD_TERM) {
            request->term_hash = entry.value + 1;
            kp_frame *top = request->top;
            if (top->span.kind == KP_KIND_CONDITION && top->span.line == request->line &&
                top->anchor == i) {
                top->span.term_hash = request->term_hash;
            }
        } else if (makes_span(entry.word)) {
            if (!kp_frame_pool_reserve(request->pool, KP_FRAMES_FOR_A_LINE)) {
                return false;
            }
            open_entry(request, entry, i + 1, i + 1 == to ? detail : NULL);
            if (request->profile->error->status != KPROF_OK) {
                return false;
            }
        }
        request->path[i] = entry;
        request->path_depth = i + 1;
    }
    return true;
}

/* Enters the call, and gives the number of entries that name it. */
static size_t enter_call(kp_request *request, const kp_record *record) {
    uint32_t word = record->depth > 0 ? record->context[0].word : KP_WORD_COUNT;
    if (word != KP_WORD_BOOSTER && word != KP_WORD_KORE) {
        return 0;
    }
    kp_method method = record->depth > 1 ? kp_method_of(record->context[1].word) : KP_METHOD_NONE;
    kp_engine engine = word == KP_WORD_KORE ? KP_ENGINE_KORE : KP_ENGINE_BOOSTER;
    const kp_frame *call = request->call;
    if (!call || call->span.engine != engine || call->span.method != method) {
        kp_call_enter(request, engine, method);
    }
    return method == KP_METHOD_NONE ? 1 : 2;
}

static size_t position_of(const kp_record *record, size_t from, uint32_t word) {
    while (record->context[from].word != word) {
        from++;
    }
    return from;
}

static void count_attempt(kp_request *request) {
    const kprof_span *span = &request->top->span;
    kp_fact fact = span->engine == KP_ENGINE_KORE  ? KP_FACT_KORE_LINES
                   : span->kind == KP_KIND_REWRITE ? KP_FACT_REWRITE_LINES
                                                   : KP_FACT_EQUATION_LINES;
    request->evidence->facts[fact]++;
}

/* Booster tells of an equation's false `ensures` only after it has left the equation. */
static void on_late_verdict(kp_request *request, const kp_record *record, size_t shared) {
    kp_frame *attempt = request->top->attempt;
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_OBSTACLE, record->message.text);
    if (attempt && attempt->anchor > shared && said.meaning == KP_SAYS_ENSURES_FALSE) {
        kp_close_above(request, attempt, KP_STEP_UNTOLD);
        kp_request_charge(request);
        kp_attempt_fail(request, record, said.reason);
    }
}

void kp_context_follow(kp_request *request, const kp_record *record, const kp_shape *shape) {
    if (!KP_GROW(&request->path, &request->path_capacity, record->depth)) {
        kp_fail_memory(request->profile->error);
        return;
    }
    int64_t llvm_time = kp_timing_of_llvm(request, record, shape->words);
    size_t base = enter_call(request, record);
    size_t shared = shared_entries(request, record);
    if (shared < base) {
        memcpy(request->path, record->context, base * sizeof(kp_entry));
        request->path_depth = shared = base;
    }
    bool starts = starts_attempt(record, shape);
    bool verdict = is_verdict(record, shape);
    bool by_kore = request->top->span.engine == KP_ENGINE_KORE;
    if (by_kore && verdict && shape->first == KP_WORD_SUCCESS && shared < shape->tail &&
        kp_attempt_on_repeat(request, record, record->context[shape->tail - 1])) {
        kp_request_charge(request);
        return;
    }
    if (shape->words & KP_HAS(ABORT)) {
        on_late_verdict(request, record, shared);
    }
    bool unanswered = by_kore && kp_solver_failed_kore(record, shape);
    /* The words of a verdict or a `detail` make no spans, whatever new ones stand among them. */
    size_t depth = starts || verdict ? shape->tail : record->depth;
    size_t most = starts ? depth - 1 : depth;
    shared = shared < most ? shared : most;
    leave(request, shared, verdict && (by_kore || shape->first != KP_WORD_SUCCESS));
    request->path_depth = shared;
    if (request->top->awaits_line && request->top->attempt == request->top) {
        request->top->awaits_line = false;
        if (!unanswered) {
            end_matching(request, shape);
        }
    }
    bool entered = enter(request, record, shared, depth, starts ? &record->message : NULL);
    if (entered && unanswered) {
        kp_solver_on_kore_failure(request, record);
        return;
    }
    kp_request_charge(request);
    if (!entered) {
        return;
    }
    if (starts) {
        count_attempt(request);
    } else if (verdict) {
        kp_close_above(request, request->top->attempt, KP_STEP_UNTOLD);
        kp_attempt_on_line(request, record, shape->first, shape->words);
    } else if ((shape->words & KP_HAS(SMT)) && !by_kore) {
        kp_solver_on_line(request, record, position_of(record, shape->tail, KP_WORD_SMT) + 1);
    } else {
        kp_words inner = shape->words & ~CALL_WORDS;
        kp_event_on_line(request, record, shape, inner, llvm_time);
    }
}
