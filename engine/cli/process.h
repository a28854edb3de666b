/* Running one child at a time, and passing signals on to it. */
#ifndef KP_CLI_PROCESS_H
#define KP_CLI_PROCESS_H

#include <sys/types.h>

#include "cli/strings.h"

enum { KP_STATUS_NOT_RUNNABLE = 126, KP_STATUS_NOT_FOUND = 127, KP_STATUS_SIGNALLED = 128 };

typedef struct kp_child {
    pid_t pid;  /* 0 unless it runs */
    int status; /* as a shell gives it, once the child has ended or failed to start */
} kp_child;

/* Between these two, the signals that would end kprof go to its child, unless they were sent to
 * the whole process group and have reached it already. */
void kp_signals_catch(void);
void kp_signals_restore(void);

/* The last signal caught, or 0. */
int kp_signals_caught(void);

/* A pipe that commands do not inherit. */
bool kp_pipe(int ends[2]);

/* Starts a command found on PATH, with its standard output at the descriptor `output`. After a
 * failure errno says why. */
bool kp_child_start(kp_child *child, char *const *words, int output);

/* Whether the child has ended. It does not wait, but it passes signals on. */
bool kp_child_ended(kp_child *child);

/* Waits for the child's end, and returns its status. */
int kp_child_wait(kp_child *child);

/* Sleeps for a moment, or until a signal comes. */
enum { KP_PAUSES_A_SECOND = 50 };
void kp_pause(void);

#endif
