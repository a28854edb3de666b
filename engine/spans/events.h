/* Engine lines that are neither a rule's nor the solver's: LLVM calls, hooks, caches, warnings, and
 * the progress of Booster's rewriting loop. */
#ifndef KP_SPANS_EVENTS_H
#define KP_SPANS_EVENTS_H

#include "spans/context.h"

/* `words` are the shape's without those that name the call. `llvm_time` is -1 unless this line
 * times an LLVM call. */
void kp_event_on_line(kp_request *request, const kp_record *record, const kp_shape *shape,
                      kp_words words, int64_t llvm_time);

#endif
