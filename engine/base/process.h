/* Another program, started with a list of arguments and never through a shell. */
#ifndef KP_BASE_PROCESS_H
#define KP_BASE_PROCESS_H

#include <stdio.h>
#include <sys/types.h>

#include "base/buffer.h"

/* Zero-initialised is none. */
typedef struct kp_process {
    pid_t id;
    FILE *channel; /* a socket that is both its input and its output */
    char *line;
    size_t line_capacity;
} kp_process;

/* Looks for `words[0]` on the PATH. Unless `quiet`, it may write to standard error. False with
 * errno set if it cannot start. */
bool kp_process_start(kp_process *process, const char *const *words, bool quiet);
bool kp_process_send(const kp_process *process, kp_text bytes);

/* Its next line of output, valid until the next call. False at the end. */
bool kp_process_line(kp_process *process, kp_text *line);

/* Waits for its end, and kills it first unless its output was `read_whole`. True if it exited
 * with 0. */
bool kp_process_end(kp_process *process, bool read_whole);

#endif
