/* What each sort of line does to a request's spans. */
#ifndef KP_SPANS_LINES_H
#define KP_SPANS_LINES_H

#include "spans/frames.h"

/* context.c: lines of Booster and Kore: opens and closes spans as their contexts change. */

/* What a context ends in. */
typedef struct kp_shape {
    size_t tail;    /* the position after the innermost rule or hook; 0 if there is none */
    kp_words words; /* the known words from there on */
    uint32_t first; /* the first of them; KP_WORD_COUNT if there is none */
    size_t terms;   /* the number of `term` entries among them */
} kp_shape;

kp_shape kp_shape_of(const kp_record *record);

void kp_context_follow(kp_request *request, const kp_record *record, const kp_shape *shape);

/* attempts.c: rule attempts: how they begin, what their verdicts mean, and what follows where a
 * verdict is not logged. */

/* The rule that a context entry names; `detail` is its line's message, if this is that line. NULL
 * on failure. */
kp_rule *kp_rule_of(kp_frame_pool *pool, kp_entry entry, kp_engine engine,
                    const kp_message *detail);

/* Opens the attempt that a rule's context entry stands for. */
void kp_attempt_open(kp_request *request, kp_entry entry, size_t anchor, const kp_message *detail);

/* Reads a line that stands directly under the attempt on top. `first` is the first word there. */
void kp_attempt_on_line(kp_request *request, const kp_record *record, uint32_t first,
                        kp_words words);

/* Ends the attempt on top, which the log has left without a verdict. */
void kp_attempt_leave(kp_request *request);

/* Notes what a function, hook, cache or LLVM call inside `attempt` evaluated to. */
void kp_attempt_note_result(kp_frame *attempt, kp_message term);

/* The equation that was applied most often of late; NULL if none was. */
kp_rule *kp_busiest_equation(const kp_request *request);

/* steps.c: Booster's steps, and what a step's end tells of the rewrites in it that got no verdict.
 */

typedef enum kp_step_end {
    KP_STEP_UNTOLD,
    KP_STEP_TAKEN,    /* exactly one rule applied */
    KP_STEP_BRANCHED, /* two or more did */
    KP_STEP_FAILED
} kp_step_end;

/* Opens a step on top of the call. */
void kp_step_open(kp_request *request, bool counted);

/* Ends the step, which must be on top. */
void kp_step_close(kp_request *request, kp_step_end how);

/* Holds a detached rewrite back until the step ends. */
void kp_step_defer(kp_request *request, kp_frame *frame);

/* Notes an attempt that failed, since it may be why Booster falls back. */
void kp_step_note_failure(kp_request *request, const kprof_span *attempt);
void kp_step_note_abort(kp_request *request, kp_cause cause, kp_rule *rule, kp_message reason);

/* solver.c: Booster's `smt` lines, as solver starts and queries. */

/* `anchor` is the depth of the line's context up to its `smt` entry. */
void kp_solver_on_line(kp_request *request, const kp_record *record, size_t anchor);

/* events.c: engine lines that are neither a rule's nor the solver's: LLVM calls, hooks, caches,
 * warnings, and the progress of Booster's rewriting loop. */

/* `words` are the shape's without those that name the call. `llvm_time` is -1 unless this line
 * times an LLVM call. */
void kp_event_on_line(kp_request *request, const kp_record *record, const kp_shape *shape,
                      kp_words words, int64_t llvm_time);

/* proxy.c: the proxy's account of a request: when it calls which engine, and why it falls back. */

void kp_proxy_on_line(kp_request *request, const kp_record *record, kp_words words,
                      const kp_message_match *said);

#endif
