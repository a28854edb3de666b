/* pyk ends a server with SIGTERM, which kills it with the end of its log still in a buffer. On
 * SIGINT it writes everything out. The wrapper cannot stay to translate, because pyk needs the
 * server under the wrapper's process id. So the server starts with SIGTERM blocked, and its child,
 * the escort, watches /proc for that signal to be pending and then sends SIGINT. A second SIGINT
 * would kill the server outright, so the escort sends none if their process group got one. */
#include "cli/record/escort.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/process.h"

/* Stamps on the log's clock; a small buffer, since servers share one allowance of locked memory. */
#define PERF_RECORD                                                                                \
    "perf", "record", "--quiet", "-k", "realtime", "-F", "499", "-m", "32", "-N", "-o"

enum { MOST_DESCRIPTORS = 1024 };

static bool read_field(const char *path, const char *name, int base, long long *value) {
    FILE *file = fopen(path, "r");
    bool found = false;
    for (char line[256]; file && !found && fgets(line, sizeof line, file);) {
        found = kp_starts(line, name);
        *value = found ? strtoll(line + strlen(name), NULL, base) : 0;
    }
    if (file) {
        fclose(file);
    }
    return found;
}

bool kp_escort_possible(void) {
    long long pending = 0;
    return read_field("/proc/self/status", "ShdPnd:", 16, &pending);
}

static bool is_told_to_stop(pid_t server) {
    kp_path status;
    long long pending = 0;
    kp_path_printf(status, "/proc/%ld/status", (long)server);
    return read_field(status, "ShdPnd:", 16, &pending) && (pending >> (SIGTERM - 1) & 1);
}

static volatile sig_atomic_t group_interrupted;

static void note_interrupt(int number) {
    group_interrupted = number;
}

/* The prover waits until the server's output is closed, by us too. */
static void let_go_of_files(int kept) {
    int nothing = open("/dev/null", O_RDWR);
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        if (descriptor <= STDERR_FILENO) {
            dup2(nothing, descriptor);
        } else if (descriptor != kept) {
            close(descriptor);
        }
    }
}

/* perf writes its header once it is attached. Threads that start later are sampled too. */
static void start_perf(kp_child *perf, pid_t server, char *samples) {
    char id[32];
    struct stat status;
    snprintf(id, sizeof id, "%ld", (long)server);
    kp_child_start(perf, (char *[]){PERF_RECORD, samples, "-p", id, NULL}, STDOUT_FILENO);
    for (int left = KP_STOP_SECONDS * KP_PAUSES_A_SECOND;
         left > 0 && !kp_child_ended(perf) && (stat(samples, &status) != 0 || status.st_size == 0);
         left--) {
        kp_pause();
    }
}

static void escort(pid_t server, char *samples, int ready) {
    kp_child perf = {0};
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    signal(SIGHUP, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    let_go_of_files(ready);
    if (samples) {
        start_perf(&perf, server, samples);
    }
    close(ready);
    while (getppid() == server && !is_told_to_stop(server)) {
        kp_pause();
    }
    for (int pauses = 0; getppid() == server; pauses++) {
        if (pauses == 0 && !group_interrupted) {
            kill(server, SIGINT);
        } else if (pauses == KP_STOP_SECONDS * KP_PAUSES_A_SECOND) {
            kill(server, SIGKILL);
        }
        kp_pause();
    }
    if (!kp_child_ended(&perf)) {
        kill(perf.pid, SIGINT);
        kp_child_wait(&perf);
    }
}

void kp_escort_start(char *samples) {
    int ready[2];
    if (!kp_escort_possible() || !kp_pipe(ready)) {
        return;
    }
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    sigprocmask(SIG_BLOCK, &terminate, NULL);
    signal(SIGINT, SIG_DFL); /* a shell has its background jobs ignore it */
    pid_t server = getpid();
    pid_t child = fork();
    if (child == 0) {
        escort(server, samples, ready[1]);
        _exit(0);
    }
    if (child < 0) {
        sigprocmask(SIG_UNBLOCK, &terminate, NULL);
    }
    close(ready[1]);
    for (char byte; read(ready[0], &byte, 1) < 0 && errno == EINTR;) {
    }
    close(ready[0]);
}

bool kp_perf_works(const char *work) {
    kp_path samples;
    kp_child perf;
    long long paranoia = 0;
    kp_path_printf(samples, "%s/trial.perf.data", work);
    if (!kp_escort_possible()) {
        kp_say("--perf needs Linux");
    } else if (!kp_child_start(&perf, (char *[]){PERF_RECORD, samples, "true", NULL},
                               STDERR_FILENO)) {
        kp_say("--perf: cannot run perf: %s. Debian has it in linux-perf, and Ubuntu in "
               "linux-tools-generic",
               strerror(errno));
    } else if (kp_child_wait(&perf) == 0) {
        return true;
    } else if (read_field("/proc/sys/kernel/perf_event_paranoid", "", 10, &paranoia) &&
               paranoia > 2) {
        kp_say(
            "--perf: perf cannot sample here. kernel.perf_event_paranoid is %lld; to sample your "
            "own programs, run `sudo sysctl kernel.perf_event_paranoid=2`",
            paranoia);
    } else {
        kp_say("--perf: perf cannot sample here; `perf record -k realtime true` shows why. In a "
               "container it needs --cap-add PERFMON, and it has to suit the running kernel");
    }
    return false;
}
