/* Which eventlog, and which of perf's recordings, belongs to a server's log. */
#ifndef KP_JOIN_PAIRING_H
#define KP_JOIN_PAIRING_H

#include "join/overlay.h"

/* "run" for "logs/run.jsonl.zst", "run.eventlog" and "run.perf.data". */
kp_text kp_run_name(kp_text path);
bool kp_is_named_like_a_log(kp_text path);

/* The recording of that source for this stretch of the log at `path`, or NULL. */
kp_recording *kp_recording_for(kp_overlay *overlay, kp_span_source source, kp_text path,
                               int64_t from, int64_t to);

#endif
