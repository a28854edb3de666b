/* What each sort of line does to a request's spans, file by file. */
#ifndef KP_SPANS_LINES_H
#define KP_SPANS_LINES_H

#include "model/fields.h"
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

/* naming.c: which rule a line means. What gives a rule gives NULL on failure. */

kp_kind kp_attempt_kind(uint32_t word);

/* The rule that a context entry names; `detail` is its line's message, if this is that line. */
kp_rule *kp_rule_of(kp_frame_pool *pool, kp_entry entry, kp_engine engine,
                    const kp_message *detail);

/* Kore names a rewrite only when it succeeds, so until then the entry gives just a guess. */
kp_rule *kp_rule_of_kore_rewrite(kp_frame_pool *pool, kp_rule *guess, kp_message name);

/* The equation that Kore has called `rule` by its place, and now gives the label of. */
kp_rule *kp_rule_with_label(kp_frame_pool *pool, kp_rule *rule, kp_message label);

/* Notes an equation that failed in Booster. */
void kp_naming_note_failure(kp_request *request, kp_rule *rule);

/* Makes a `detail` line of Kore's stand for the request's `added_lemma`, if it must be that. */
void kp_naming_tie(kp_request *request, kp_entry entry, const kp_message *detail);

/* attempts.c: rule attempts: how they begin, what their verdicts mean, and what follows where a
 * verdict is not logged. */

/* Opens the attempt that a rule's context entry stands for. */
void kp_attempt_open(kp_request *request, kp_entry entry, size_t anchor, const kp_message *detail);

/* Reads a line that stands directly under the attempt on top. `first` is the first word there. */
void kp_attempt_on_line(kp_request *request, const kp_record *record, uint32_t first,
                        kp_words words);

/* Reads a success under `entry` that only says again what Kore has applied. False for any other. */
bool kp_attempt_on_repeat(kp_request *request, const kp_record *record, kp_entry entry);

/* Ends the attempt on top with a verdict that is logged outside it. */
void kp_attempt_fail(kp_request *request, const kp_record *record, kp_text reason);

/* Takes a detached rewrite with no line under it for one that did not match, if the log can tell.
 */
bool kp_attempt_infer_mismatch(kp_request *request, kp_frame *frame);

/* Ends the attempt on top, which the log has left without a verdict. */
void kp_attempt_leave(kp_request *request);

/* Notes what a function, hook, cache or LLVM call inside `attempt` evaluated to. */
void kp_attempt_note_result(kp_frame *attempt, kp_message term);

/* Notes why the solver did not decide the condition of `attempt`, if the message says so. */
void kp_attempt_note_obstacle(kp_frame *attempt, kp_message message);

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

/* Settles the step's rewrites, and leaves it open. */
void kp_step_decide(kp_request *request, kp_step_end how);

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

/* Whether the line says that the solver gave Kore no answer. */
bool kp_solver_failed_kore(const kp_record *record, const kp_shape *shape);

/* Makes the query that such a line tells of. The gap before the line must not be charged yet. */
void kp_solver_on_kore_failure(kp_request *request, const kp_record *record);

/* events.c: engine lines that are neither a rule's nor the solver's: LLVM calls, hooks, caches,
 * warnings, and the progress of Booster's rewriting loop. */

/* `words` are the shape's without those that name the call. `llvm_time` is -1 unless this line
 * times an LLVM call. */
void kp_event_on_line(kp_request *request, const kp_record *record, const kp_shape *shape,
                      kp_words words, int64_t llvm_time);

/* proxy.c: the proxy's account of a request: when it calls which engine, and why it falls back. */

void kp_proxy_on_line(kp_request *request, const kp_record *record, kp_words words,
                      const kp_message_match *said);

/* calls.c: the spans above an engine's own contexts: calls, simplification passes and fallbacks.
 * The proxy announces them where its lines are logged; elsewhere they follow from the engines'
 * lines. */

/* Ends the spans above `frame`. The gap goes to the innermost if that is still waiting for a line.
 * `how` is for the step, should one be among them. */
void kp_close_above(kp_request *request, const kp_frame *frame, kp_step_end how);

/* Ends the span on top, whatever its kind. */
void kp_close_top(kp_request *request, kp_step_end how);

/* The innermost of the open pass, fallback and request. */
kp_frame *kp_call_holder(const kp_request *request);

/* Makes sure that a call of this engine is open, ending and beginning what that implies. */
void kp_call_enter(kp_request *request, kp_engine engine, kp_method method);

/* Opens a call on top, and nothing else. */
kp_frame *kp_call_open(kp_request *request, kp_engine engine, kp_method method, bool counted);

void kp_pass_open(kp_request *request);

/* Opens a fallback. If a pass is on top, that was its first part. */
void kp_fallback_open(kp_request *request);

/* Notes a method seen in the request. Execute outranks the simplifications inside it. */
void kp_request_learn_method(kp_request *request, kp_method method);

/* handovers.c: calls of Kore, what each was for, and the silence that opens it. */

/* Takes each call, pass and fallback that has just been detached. */
void kp_handover_note_end(kp_request *request, kp_frame *frame);

/* Delivers the server's silences that wait. */
void kp_silences_deliver(kp_evidence *evidence, kp_profile *profile);
void kp_kore_calls_free(kp_kore_call *calls);

/* timing.c: durations that the server measured itself. They outrank gaps, and in a log without
 * timestamps they are all that moves the clock. */

/* The nanoseconds that an LLVM `timing` line reports, which are kept out of the gap before it; -1
 * for any other line. */
int64_t kp_timing_of_llvm(kp_request *request, const kp_record *record, kp_words words);

/* Reads one of the proxy's `timing` lines. */
void kp_timing_on_line(kp_request *request, const kp_record *record, kp_words words,
                       const kp_timing *timing);

/* Accounts for a postponed SimplifyM line, now that the request is known to be of `method`. */
void kp_timing_resume(kp_request *request, kp_method method);

/* At the end of a request: what no `timing` line has settled is taken as Booster's. */
void kp_timing_finish(kp_request *request);

/* request.c: a request from its first line to its last. */

/* Begins a request at `first`, which the caller then passes to kp_request_follow. NULL on failure.
 */
kp_request *kp_request_begin(kp_frame_pool *pool, kp_evidence *evidence, const kp_origin *origin,
                             uint64_t ordinal, const kp_record *first);
bool kp_request_rename(kp_request *request, kp_text id);

/* `said` is what a line of the proxy's says, and NULL for any other line. */
bool kp_request_follow(kp_request *request, const kp_record *record, kp_line_time time,
                       const kp_message_match *said);

/* Whether the request may well be over, although no line says so. */
bool kp_request_is_at_rest(const kp_request *request);

/* Ends all its spans. `outlived` says that the log goes on to other things after its last line. */
bool kp_request_end(kp_request *request, bool outlived);

/* join.c: lays eventlogs and perf's samples over a request's time. */

/* Charges the time up to `until` to the span on top, less the GC pauses and Kore's solver calls in
 * it, which become its children. The samples in that time are delivered with where they fell. */
void kp_join_charge(kp_request *request, int64_t until);

/* Where the stretch that starts at the clock ends: where the next pause or solver call begins or
 * ends, else at `until`. */
int64_t kp_join_next_edge(const kp_request *request, int64_t until);

/* After the last log: delivers the samples outside all requests, and says what could not be joined.
 * It does nothing for a profile without an overlay. */
bool kp_join_finish(kp_profile *profile);

#endif
