/* What terminals, CI services and pyk add to a server's lines. */
#ifndef KP_READERS_DECORATION_H
#define KP_READERS_DECORATION_H

#include "input/detection.h"

/* The line without terminal escape sequences, in `scratch` if it had any. */
kp_text kp_without_colours(kp_text line, kp_buffer *scratch);

/* Takes all up to pyk's "[PID=n][stde] " off the line. Returns n, or 0 if it is not there. */
uint32_t kp_take_server_prefix(kp_text *line);

/* Takes the time that a CI service wrote before the line. False if there is none. */
bool kp_take_clock_prefix(kp_text *line);

#endif
