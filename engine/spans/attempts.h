/* Rule attempts: how they begin, what their verdicts mean, and what follows where a verdict is not
 * logged. */
#ifndef KP_SPANS_ATTEMPTS_H
#define KP_SPANS_ATTEMPTS_H

#include "spans/frames.h"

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

#endif
