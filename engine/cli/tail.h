/* Feeds an engine the whole lines of a file as it grows. */
#ifndef KP_CLI_TAIL_H
#define KP_CLI_TAIL_H

#include <sys/types.h>

#include "base/buffer.h"

/* Zero-initialised is closed. */
typedef struct kp_tail {
    const char *path; /* NULL while closed */
    int file;
    dev_t device;
    ino_t inode;
    bool is_pipe;
    bool at_end; /* of a pipe */
    off_t taken;
    bool fed; /* the engine has had a line of it */
    kp_buffer open_line;
} kp_tail;

/* `path` must outlive the tail; "-" is standard input. False if it cannot be opened. */
bool kp_tail_open(kp_tail *tail, const char *path);

/* Feeds what has been added, but for no longer than until it has caught up with the writer. */
kprof_status kp_tail_feed(kp_tail *tail, kprof *engine);

/* Whether nothing more will come: the file was deleted, replaced or emptied, or the pipe closed. */
bool kp_tail_ended(const kp_tail *tail);

/* Feeds a last line that has no end. */
kprof_status kp_tail_end_line(kp_tail *tail, kprof *engine);
void kp_tail_close(kp_tail *tail);

#endif
