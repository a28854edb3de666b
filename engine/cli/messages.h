/* What the command tells its user besides the report. */
#ifndef KP_CLI_MESSAGES_H
#define KP_CLI_MESSAGES_H

#include <kprof/kprof.h>

#define KP_FORMATTED(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { KP_EXIT_OK = 0, KP_EXIT_FAILURE = 1, KP_EXIT_USAGE = 2 };

/* Prints "kprof: ", the text and a line end on standard error. Control characters become '?'. */
void kp_say(const char *format, ...) KP_FORMATTED(1);

/* Says "cannot ACTION WHAT: " and what errno means. Returns false. */
bool kp_cannot(const char *action, const char *what);

/* Says the engine's error, if `status` is one, and gives the exit status for it. */
int kp_exit_status(const kprof *engine, kprof_status status);

/* Returns `memory`. If that is NULL the command ends, as it has nothing to go on with. */
void *kp_allocated(void *memory);

#endif
