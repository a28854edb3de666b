/* Tells formats apart by a source's first bytes. */
#ifndef KP_INPUT_DETECTION_H
#define KP_INPUT_DETECTION_H

#include "input/input.h"

/* Whether the source begins as the server begins a JSON record. More bytes cannot change that. */
bool kp_starts_json_log(kp_text head);
bool kp_starts_unstamped_log(kp_text head);
bool kp_starts_json_array(kp_text head);

/* Whether a text log's lines end in a carriage return alone. JSON needs no line ends. */
bool kp_ends_lines_in_returns(kp_text head);

/* The first of `formats` that recognises the source; NULL for a context log. */
const kp_format *kp_detect_format(const kp_format *const *formats, kp_text head);

/* Takes any byte order mark. Returns iconv's name for the source's kind of UTF-16, or NULL. */
const char *kp_take_encoding(kp_text *head);

#endif
