/* Stopping in order a server that missed the wrapper, and so has no escort. */
#ifndef KP_CLI_RECORD_INTERCEPTION_H
#define KP_CLI_RECORD_INTERCEPTION_H

#include <sys/types.h>

/* Has the descendant of `command` that writes to `log` get SIGINT in place of SIGTERM. It does
 * nothing where the system does not allow that. */
void kp_intercept_termination(pid_t command, const char *log);

#endif
