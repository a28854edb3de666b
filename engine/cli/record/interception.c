/* Once a process runs, only a debugger can change the signals that it gets. So a thread of ours
 * attaches to the server's main thread, to which Linux hands a signal for the process. It lets
 * every signal through at once, but makes the first SIGTERM or SIGINT a SIGINT and drops the rest.
 * The server's other threads, which do the work, never stop for it. */
#include "cli/record/interception.h"

#ifdef __linux__
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/process.h"
#include "cli/record/escort.h"

enum { EVENT_SHIFT = 16 };

static void list(pid_t process, const char *pattern, kp_strings *paths) {
    kp_path path;
    glob_t found;
    kp_path_printf(path, "/proc/%ld/%s", (long)process, pattern);
    if (glob(path, GLOB_NOSORT, NULL, &found) == 0) {
        kp_strings_add_all(paths, found.gl_pathc, found.gl_pathv);
        globfree(&found);
    }
}

static bool has_open(pid_t process, const struct stat *file) {
    kp_strings descriptors = {0};
    bool found = false;
    list(process, "fd/*", &descriptors);
    for (size_t i = 0; i < descriptors.count; i++) {
        struct stat status;
        found |= stat(descriptors.at[i], &status) == 0 && kp_same_file(&status, file);
    }
    kp_strings_free(&descriptors);
    return found;
}

/* The highest process below `parent` that has the file open; 0 if there is none. */
static pid_t find_writer(pid_t parent, const struct stat *file) {
    kp_strings lists = {0};
    pid_t writer = 0;
    list(parent, "task/*/children", &lists);
    for (size_t i = 0; i < lists.count && !writer; i++) {
        FILE *children = fopen(lists.at[i], "r");
        for (char word[32]; children && !writer && fscanf(children, "%31s", word) == 1;) {
            pid_t child = (pid_t)strtol(word, NULL, 10);
            writer = has_open(child, file) ? child : find_writer(child, file);
        }
        if (children) {
            fclose(children);
        }
    }
    kp_strings_free(&lists);
    return writer;
}

static bool trace(long request, pid_t server, long signal) {
    return syscall(SYS_ptrace, request, (long)server, 0L, signal) == 0;
}

static void *intercept(void *argument) {
    pid_t server = *(pid_t *)argument;
    free(argument);
    bool interrupted = false;
    int pauses_left = KP_STOP_SECONDS * KP_PAUSES_A_SECOND;
    for (bool alive = trace(PTRACE_SEIZE, server, 0); alive;) {
        int how = 0;
        pid_t changed = waitpid(server, &how, __WALL | (interrupted ? WNOHANG : 0));
        int signal = WSTOPSIG(how);
        if (changed == 0 && --pauses_left == 0) {
            kill(server, SIGKILL);
        } else if (changed == 0) {
            kp_pause();
        } else if (changed < 0 || !WIFSTOPPED(how)) {
            alive = false;
        } else if (how >> EVENT_SHIFT) { /* stopped, as by Ctrl-Z, or continued */
            trace(signal == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, server, 0);
        } else if (signal == SIGTERM || signal == SIGINT) {
            trace(PTRACE_CONT, server, interrupted ? 0 : SIGINT);
            interrupted = true;
        } else {
            trace(PTRACE_CONT, server, signal);
        }
    }
    return NULL;
}

void kp_intercept_termination(pid_t command, const char *log) {
    struct stat file;
    pid_t *server = kp_allocated(malloc(sizeof *server));
    *server = command > 0 && stat(log, &file) == 0 ? find_writer(command, &file) : 0;
    sigset_t all;
    sigset_t usual;
    pthread_t thread;
    sigfillset(&all); /* our own signals are for the main thread */
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    if (*server > 0 && pthread_create(&thread, NULL, intercept, server) == 0) {
        pthread_detach(thread);
    } else {
        free(server);
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
#else
void kp_intercept_termination(pid_t command, const char *log) {
    (void)command, (void)log;
}
#endif
