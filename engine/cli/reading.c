/* Reading as a command does it: with a progress bar, and until an interrupt. */
#include "cli/commands.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/output.h"

enum { BAR_WIDTH = 30, INSISTING_TENTHS = 5 };
static const double FIRST_AFTER = 0.5;
static const double AGAIN_AFTER = 0.1;

static volatile sig_atomic_t interrupted; /* when, in tenths of a second; 0 if not */

static struct {
    bool on_terminal;
    bool shown;
    double began, due;
} bar;

double kp_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* A wrapper that forwards Ctrl-C makes it come twice at once. Only a later one ends the process. */
static void note_interrupt(int signal_number) {
    sig_atomic_t tenths = (sig_atomic_t)((int64_t)(kp_now() * 10) % 1000000 + 1);
    if (interrupted == 0) {
        interrupted = tenths;
    } else if (tenths - interrupted >= INSISTING_TENTHS || tenths < interrupted) {
        kp_end_by_signal(signal_number);
    }
}

void kp_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt};
    sigemptyset(&action.sa_mask);
    interrupted = 0;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool kp_interrupted(void) {
    return interrupted != 0;
}

static void draw(double time, uint64_t done, uint64_t total) {
    double megabytes = (double)done / 1e6;
    fputs("\r\033[K", stderr);
    if (total > 0 && done <= total) {
        double share = (double)done / (double)total;
        fputc('[', stderr);
        for (int i = 0; i < BAR_WIDTH; i++) {
            fputc(i < share * BAR_WIDTH ? '#' : '.', stderr);
        }
        fprintf(stderr, "] %3.0f%%  ", 100 * share);
    }
    fprintf(stderr, "%.0f MB read, %.0f MB/s", megabytes, megabytes / (time - bar.began));
}

static bool show_progress(void *user, uint64_t done, uint64_t total) {
    (void)user;
    double time = bar.on_terminal ? kp_now() : 0;
    if (bar.on_terminal && time >= bar.due) {
        draw(time, done, total);
        bar.shown = true;
        bar.due = time + AGAIN_AFTER;
    }
    return !interrupted;
}

kprof_status kp_read_logs(kprof *engine, size_t count, char *const *paths) {
    bar.on_terminal = isatty(STDERR_FILENO);
    bar.began = kp_now();
    bar.due = bar.began + FIRST_AFTER;
    kp_catch_interrupts();
    kprof_on_progress(engine, show_progress, NULL);
    kprof_status status = kprof_read(engine, count, (const char *const *)paths);
    if (bar.shown) {
        fputs("\r\033[K", stderr);
    }
    bar.shown = false;
    return status ? status : kprof_finish(engine);
}
