#include "cli/perf_data.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/messages.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

/* Only a regular file is looked into: reading a pipe would take its bytes. */
static bool is_perf_data(const char *path) {
    struct stat status;
    char magic[8];
    bool regular = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int file = regular ? open(path, O_RDONLY) : -1;
    if (file < 0) {
        return false;
    }
    bool found = read(file, magic, sizeof magic) == sizeof magic &&
                 memcmp(magic, "PERFILE2", sizeof magic) == 0;
    close(file);
    return found;
}

/* Returns 0 or an error number. The header ties perf's clock to Unix time, where it can. */
static int start_perf(const char *path, int output, pid_t *child) {
    const char *words[] = {"perf", "script", "--header", "--input", path, NULL};
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure) {
        return failure;
    }
    failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure) {
        failure = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static kprof_status feed_all(kprof *engine, const char *name, int from) {
    char block[64 * 1024];
    kprof_status status = kprof_begin_input(engine, name);
    while (status == KPROF_OK) {
        ssize_t size = read(from, block, sizeof block);
        if (size > 0) {
            status = kprof_feed(engine, block, (size_t)size);
        } else if (size == 0 || errno != EINTR) {
            break;
        }
    }
    return status;
}

static bool succeeded(pid_t child) {
    int how = 0;
    while (waitpid(child, &how, 0) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return WIFEXITED(how) && WEXITSTATUS(how) == 0;
}

static kprof_status read_through_perf(kprof *engine, const char *path) {
    int ends[2];
    if (pipe(ends) != 0) {
        kp_say("%s: cannot run perf: %s", path, strerror(errno));
        return KPROF_ERROR_IO;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t child = 0;
    int failure = start_perf(path, ends[1], &child);
    close(ends[1]);
    kprof_status status = failure ? KPROF_ERROR_IO : feed_all(engine, path, ends[0]);
    close(ends[0]);
    if (failure) {
        kp_say("%s: cannot run perf: %s. Install it, or give kprof the output of `perf script`",
               path, strerror(failure));
    } else if (!succeeded(child) && status == KPROF_OK) {
        kp_say("%s: `perf script` failed", path);
        status = KPROF_ERROR_IO;
    }
    return status;
}

kprof_status kp_cli_read(kprof *engine, size_t count, const char *const *paths) {
    const char **others = calloc(count + 1, sizeof *others);
    if (!others) {
        kp_say("out of memory");
        return KPROF_ERROR_MEMORY;
    }
    size_t other_count = 0;
    kprof_status status = KPROF_OK;
    for (size_t i = 0; i < count && status == KPROF_OK; i++) {
        if (is_perf_data(paths[i])) {
            status = read_through_perf(engine, paths[i]);
        } else {
            others[other_count++] = paths[i];
        }
    }
    if (status == KPROF_OK && (other_count > 0 || count == 0)) {
        status = kprof_read(engine, other_count, others);
    }
    free(others);
    return status;
}
