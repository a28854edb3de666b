/* The spans above an engine's own contexts: calls, simplification passes and fallbacks. The proxy
 * announces them where its lines are logged; elsewhere they follow from the engines' lines. */
#ifndef KP_SPANS_CALLS_H
#define KP_SPANS_CALLS_H

#include "spans/lines.h"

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

kp_method kp_method_of(uint32_t word);

#endif
