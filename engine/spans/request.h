/* A request from its first line to its last. */
#ifndef KP_SPANS_REQUEST_H
#define KP_SPANS_REQUEST_H

#include "spans/frames.h"

/* Begins a request at `first`, which the caller then passes to kp_request_follow. NULL on failure.
 */
kp_request *kp_request_begin(kp_frame_pool *pool, kp_evidence *evidence, const kp_origin *origin,
                             const kp_record *first);
bool kp_request_rename(kp_request *request, kp_text id);

/* `said` is what a line of the proxy's says, and NULL for any other line. */
bool kp_request_follow(kp_request *request, const kp_record *record, kp_line_time time,
                       const kp_message_match *said);

/* Whether the request may well be over, although no line says so. */
bool kp_request_is_at_rest(const kp_request *request);

/* Ends all its spans. `outlived` says that the log goes on to other things after its last line. */
bool kp_request_end(kp_request *request, bool outlived);

#endif
