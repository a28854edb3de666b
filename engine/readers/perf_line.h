/* The lines of `perf script`: one for each sample, then its call chain from the innermost frame.
 *
 *   COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [FRAME, where there is no chain]
 *     ADDRESS SYMBOL[+OFFSET] (OBJECT)
 *     [FILE:LINE]
 */
#ifndef KP_READERS_PERF_LINE_H
#define KP_READERS_PERF_LINE_H

#include "base/text.h"

#define KP_UNKNOWN_SYMBOL KP_TEXT("[unknown]")

typedef struct kp_perf_heading {
    kp_text command, thread, event, rest;
    int64_t time;   /* nanoseconds */
    int64_t period; /* 0 if it is not given */
    bool timed;
} kp_perf_heading;

typedef struct kp_perf_frame {
    uint64_t address, offset;
    kp_text symbol; /* KP_UNKNOWN_SYMBOL if perf has none */
    kp_text object; /* empty if it is not given */
    bool has_offset;
    bool is_inlined; /* into the next frame, which has its object */
} kp_perf_frame;

bool kp_perf_parse_heading(kp_text line, kp_perf_heading *heading);
bool kp_perf_parse_frame(kp_text line, kp_perf_frame *frame);

/* Takes "SECONDS.FRACTION" without the rounding of a double. */
bool kp_perf_take_time(kp_text *text, int64_t *time);

/* Takes up to 16 hex digits, after any "0x". */
bool kp_take_hex(kp_text *text, uint64_t *value);

#endif
