/* What the command tells its user besides the report. */
#ifndef KP_CLI_MESSAGES_H
#define KP_CLI_MESSAGES_H

#include "base/error.h"

/* Prints "kprof: ", the text and a line end on standard error. Control characters become '?'. */
void kp_say(const char *format, ...) KP_PRINTF(1, 2);

#endif
