/* A signal does not tell whether it was sent to one process or to its group, and a second SIGINT
 * would end a server before it has written out its log. So an idle `cat` stands in the group as a
 * witness: if a signal ends it too, the child has had that signal as well. */
#include "cli/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __GLIBC__
extern char **environ;
#endif

enum { WITNESS_PAUSES = 3 };

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
static struct sigaction earlier[KP_LENGTH(passed_on)];
static volatile sig_atomic_t caught;
static volatile sig_atomic_t to_pass_on;
static pid_t witness;          /* 0 if there is none */
static int witness_input = -1; /* it ends when this closes */

static void on_signal(int number) {
    if (number != SIGCHLD) { /* which is caught only so that it cuts a pause short */
        caught = to_pass_on = number;
    }
}

bool kp_pipe(int ends[2]) {
    return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

/* Gives the command our descriptor `ours` as its descriptor `theirs`. Returns an error number. */
static int spawn(pid_t *pid, char *const *words, int ours, int theirs) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure != 0) {
        return failure;
    }
    failure = posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    if (failure == 0) {
        failure = posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static void call_witness(void) {
    int ends[2];
    if (kp_pipe(ends)) {
        witness_input = ends[1];
        witness = spawn(&witness, (char *[]){"cat", NULL}, ends[0], STDIN_FILENO) ? 0 : witness;
        close(ends[0]);
    }
}

/* Whether a signal has ended the witness. A group's signal is sent to all of it before any of it
 * runs, but a sender may also signal us first and then the group, so it gets a moment. */
static bool dismiss_witness(int pauses) {
    int how = 0;
    for (; pauses > 0; pauses--) {
        kp_pause();
    }
    close(witness_input);
    witness_input = -1;
    while (witness > 0 && waitpid(witness, &how, 0) < 0 && errno == EINTR) {
    }
    witness = 0;
    return WIFSIGNALED(how);
}

static void pass_signal_on(pid_t child) {
    int number = to_pass_on;
    bool reached_group = dismiss_witness(WITNESS_PAUSES);
    to_pass_on = 0;
    call_witness();
    if (!reached_group || getpgid(child) != getpgrp()) {
        kill(child, number);
    }
}

void kp_signals_catch(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < KP_LENGTH(passed_on); i++) {
        sigaction(passed_on[i], NULL, &earlier[i]);
        bool under_nohup = passed_on[i] == SIGHUP && earlier[i].sa_handler == SIG_IGN;
        if (!under_nohup) {
            sigaction(passed_on[i], &action, NULL);
        }
    }
    call_witness();
}

void kp_signals_restore(void) {
    for (size_t i = 0; i < KP_LENGTH(passed_on); i++) {
        sigaction(passed_on[i], &earlier[i], NULL);
    }
    caught = to_pass_on = 0;
    dismiss_witness(0);
}

int kp_signals_caught(void) {
    return caught;
}

bool kp_child_start(kp_child *child, char *const *words, int output) {
    *child = (kp_child){0};
    errno = spawn(&child->pid, words, output, STDOUT_FILENO);
    if (errno != 0) {
        *child = (kp_child){0, errno == ENOENT ? KP_STATUS_NOT_FOUND : KP_STATUS_NOT_RUNNABLE};
        return false;
    }
    if (caught) {
        to_pass_on = 0;
        kill(child->pid, caught);
    }
    return true;
}

static bool reap(kp_child *child, int options) {
    int how = 0;
    pid_t ended = child->pid != 0 ? waitpid(child->pid, &how, options) : 0;
    if (ended > 0 || (ended < 0 && errno != EINTR)) {
        child->pid = 0;
        child->status = WIFSIGNALED(how) ? KP_STATUS_SIGNALLED + WTERMSIG(how) : WEXITSTATUS(how);
    } else if (child->pid != 0 && to_pass_on) {
        pass_signal_on(child->pid);
    }
    return child->pid == 0;
}

bool kp_child_ended(kp_child *child) {
    return reap(child, WNOHANG);
}

int kp_child_wait(kp_child *child) {
    while (!reap(child, witness_input >= 0 ? WNOHANG : 0)) { /* a wait would hold signals up */
        kp_pause();
    }
    return child->status;
}

void kp_pause(void) {
    poll(NULL, 0, 1000 / KP_PAUSES_A_SECOND);
}
