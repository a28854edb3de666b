/* The logs that --follow knows of. Each is counted once, whatever becomes of its file. */
#ifndef KP_CLI_FOLLOWED_H
#define KP_CLI_FOLLOWED_H

#include "cli/strings.h"

/* Set the first two; zero the rest. */
typedef struct kp_followed {
    kprof *engine;
    const kp_strings *paths; /* of files, folders and pipes, which need not exist yet */
    struct kp_followed_file *files;
    size_t count;
    size_t feeding;   /* the place, from 1, of the log that the engine is being fed; 0 if none */
    size_t found;     /* the place of the file that was last looked up */
    bool looked;      /* at least once */
    bool left_some;   /* inputs that are no logs, and said so */
    bool pipe_ended;  /* so nothing more is to be expected */
    uint64_t changes; /* grows whenever there is something new to report */
} kp_followed;

/* Looks for changes, and gives the engine what it can take now. */
kprof_status kp_followed_catch_up(kp_followed *logs);

/* Sleeps for a moment, or until a pipe has more. */
void kp_followed_wait(const kp_followed *logs);

/* Gives the engine all the rest, and finishes it. */
kprof_status kp_followed_finish(kp_followed *logs);
void kp_followed_free(kp_followed *logs);

#endif
