/* Lays eventlogs and perf's samples over a request's time. */
#ifndef KP_SPANS_JOIN_H
#define KP_SPANS_JOIN_H

#include "spans/frames.h"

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
