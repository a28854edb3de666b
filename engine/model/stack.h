/* A span's place in a flame graph: the request's method, fallback, engine call and rules above it.
 * A rule nested in itself stands once, and only the outermost rules stand at all, so that the
 * number of distinct stacks does not follow the depth of recursion. */
#ifndef KP_MODEL_STACK_H
#define KP_MODEL_STACK_H

#include "base/buffer.h"
#include "model/span.h"

/* Updates the span's stack_hash, inherited from its parent, once it is known what the span is. */
void kp_stack_enter(kprof_span *span);

/* Adds the frames from the root, each ended by a newline. A rule is "rule:" and its key. */
void kp_stack_write(const kprof_span *span, kp_buffer *out);

#endif
