/* Booster's steps, and what a step's end tells of the rewrites in it that got no verdict. */
#ifndef KP_SPANS_STEPS_H
#define KP_SPANS_STEPS_H

#include "spans/frames.h"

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

#endif
