/* Durations that the server measured itself. They outrank gaps, and in a log without timestamps
 * they are all that moves the clock. */
#ifndef KP_SPANS_TIMING_H
#define KP_SPANS_TIMING_H

#include "spans/frames.h"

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

#endif
