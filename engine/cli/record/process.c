#include "cli/record/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __GLIBC__
extern char **environ;
#endif

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
static struct sigaction earlier[KP_COUNT(passed_on)];
static volatile sig_atomic_t caught;
static volatile sig_atomic_t receiver;

static void on_signal(int number, siginfo_t *origin, void *context) {
    (void)context;
    if (number == SIGCHLD) {
        return; /* caught only so that it cuts a pause short */
    }
    caught = number;
    /* The terminal's keys reach the child by themselves, and a second Ctrl-C would end a server
     * before it has written out its log. */
    bool from_keys = origin->si_pid == 0 && origin->si_code != SI_USER && number != SIGHUP;
    if (receiver > 0 && !from_keys) {
        int saved = errno;
        kill(receiver, number);
        errno = saved;
    }
}

void kp_signals_catch(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < KP_COUNT(passed_on); i++) {
        sigaction(passed_on[i], NULL, &earlier[i]);
        bool under_nohup = passed_on[i] == SIGHUP && earlier[i].sa_handler == SIG_IGN;
        if (!under_nohup) {
            sigaction(passed_on[i], &action, NULL);
        }
    }
}

void kp_signals_restore(void) {
    for (size_t i = 0; i < KP_COUNT(passed_on); i++) {
        sigaction(passed_on[i], &earlier[i], NULL);
    }
}

int kp_signals_caught(void) {
    return caught;
}

static int spawn(pid_t *pid, char *const *words, bool quiet) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure != 0) {
        return failure;
    }
    failure = quiet ? posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) : 0;
    if (failure == 0) {
        failure = posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool kp_child_start(kp_child *child, const kp_strings *command, bool quiet, kp_error *error) {
    *child = (kp_child){.status = 1};
    if (command->failed) {
        return kp_fail_memory(error);
    }
    int failure = spawn(&child->pid, command->at, quiet);
    if (failure != 0) {
        *child = (kp_child){0, failure == ENOENT ? KP_STATUS_NOT_FOUND : KP_STATUS_NOT_RUNNABLE};
        return kp_fail(error, KPROF_ERROR_IO, "cannot run %s: %s", command->at[0],
                       strerror(failure));
    }
    receiver = child->pid;
    if (caught) {
        kill(child->pid, caught);
    }
    return true;
}

bool kp_child_ended(kp_child *child) {
    int how = 0;
    if (child->pid != 0 && waitpid(child->pid, &how, WNOHANG) != 0) {
        receiver = 0;
        child->pid = 0;
        child->status = WIFSIGNALED(how) ? KP_STATUS_SIGNALLED + WTERMSIG(how) : WEXITSTATUS(how);
    }
    return child->pid == 0;
}

bool kp_child_wait(kp_child *child, int seconds) {
    for (int64_t pauses = 0; !kp_child_ended(child); pauses++) {
        if (seconds > 0 && pauses >= (int64_t)seconds * KP_PAUSES_A_SECOND) {
            return false;
        }
        kp_pause();
    }
    return true;
}

void kp_pause(void) {
    poll(NULL, 0, 1000 / KP_PAUSES_A_SECOND);
}
