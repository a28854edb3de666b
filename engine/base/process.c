#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

/* Another worker may be starting a child too, which must not inherit this one's channel. */
#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif

/* Returns 0 or an error number. A group of its own keeps a terminal's Ctrl-C from the child, which
 * would else look like its failure. */
static int spawn(pid_t *id, const char *const *words, const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    int failure = posix_spawnattr_init(&attributes);
    if (failure) {
        return failure;
    }
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    failure = posix_spawnp(id, words[0], actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static int spawn_on(int channel, pid_t *id, const char *const *words, bool quiet) {
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) {
        return failure;
    }
    bool ready = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO) == 0 &&
                 posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO) == 0 &&
                 (!quiet || posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
                                                             O_WRONLY, 0) == 0);
    failure = ready ? spawn(id, words, &actions) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool kp_process_start(kp_process *process, const char *const *words, bool quiet) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t id = 0;
    FILE *channel = fdopen(ends[0], "r");
    int failure = channel ? spawn_on(ends[1], &id, words, quiet) : ENOMEM;
    close(ends[1]);
    if (failure == 0) {
        *process = (kp_process){.id = id, .channel = channel};
    } else if (channel) {
        fclose(channel);
    } else {
        close(ends[0]);
    }
    errno = failure;
    return failure == 0;
}

bool kp_process_send(const kp_process *process, kp_text bytes) {
    return send(fileno(process->channel), bytes.at, bytes.size, MSG_NOSIGNAL) ==
           (ssize_t)bytes.size;
}

bool kp_process_line(kp_process *process, kp_text *line) {
    ssize_t size = getline(&process->line, &process->line_capacity, process->channel);
    *line = (kp_text){process->line, size > 0 ? (size_t)size : 0};
    line->size -= kp_text_ends(*line, KP_TEXT("\n"));
    return size > 0;
}

bool kp_process_end(kp_process *process, bool read_whole) {
    if (!process->channel) {
        return false;
    }
    if (!read_whole) {
        kill(process->id, SIGKILL);
    }
    fclose(process->channel);
    free(process->line);
    int how = 0;
    while (waitpid(process->id, &how, 0) < 0 && errno == EINTR) {
    }
    *process = (kp_process){0};
    return WIFEXITED(how) && WEXITSTATUS(how) == 0;
}
