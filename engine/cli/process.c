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

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD};
static struct sigaction earlier[KP_LENGTH(passed_on)];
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
    for (size_t i = 0; i < KP_LENGTH(passed_on); i++) {
        sigaction(passed_on[i], NULL, &earlier[i]);
        bool under_nohup = passed_on[i] == SIGHUP && earlier[i].sa_handler == SIG_IGN;
        if (!under_nohup) {
            sigaction(passed_on[i], &action, NULL);
        }
    }
}

void kp_signals_restore(void) {
    for (size_t i = 0; i < KP_LENGTH(passed_on); i++) {
        sigaction(passed_on[i], &earlier[i], NULL);
    }
    caught = 0;
}

int kp_signals_caught(void) {
    return caught;
}

static int spawn(pid_t *pid, char *const *words, int output) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure != 0) {
        return failure;
    }
    failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (failure == 0) {
        failure = posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool kp_child_start(kp_child *child, char *const *words, int output) {
    *child = (kp_child){0};
    errno = spawn(&child->pid, words, output);
    if (errno != 0) {
        *child = (kp_child){0, errno == ENOENT ? KP_STATUS_NOT_FOUND : KP_STATUS_NOT_RUNNABLE};
        return false;
    }
    receiver = child->pid;
    if (caught) {
        kill(child->pid, caught);
    }
    return true;
}

int kp_child_read(kp_child *child, char *const *words) {
    int ends[2];
    if (pipe(ends) != 0) {
        return -1;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    if (!kp_child_start(child, words, ends[1])) {
        close(ends[0]);
        ends[0] = -1;
    }
    close(ends[1]);
    return ends[0];
}

static bool reap(kp_child *child, int options) {
    int how = 0;
    pid_t ended = child->pid != 0 ? waitpid(child->pid, &how, options) : 0;
    if (ended > 0 || (ended < 0 && errno != EINTR)) {
        receiver = 0;
        child->pid = 0;
        child->status = WIFSIGNALED(how) ? KP_STATUS_SIGNALLED + WTERMSIG(how) : WEXITSTATUS(how);
    }
    return child->pid == 0;
}

bool kp_child_ended(kp_child *child) {
    return reap(child, WNOHANG);
}

int kp_child_wait(kp_child *child) {
    while (!reap(child, 0)) {
    }
    return child->status;
}

void kp_pause(void) {
    poll(NULL, 0, 1000 / KP_PAUSES_A_SECOND);
}
