/* --follow. An engine can finish only once, so each report comes from a forked copy of it. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/followed.h"
#include "cli/output.h"
#include "cli/process.h"

enum { RENEW_SECONDS = 2, MOST_TIME_SHARE = 4 };

/* In characters, without the sequences that set colours. */
static size_t width_of(const char *line, size_t size) {
    size_t width = 0;
    for (size_t i = 0; i < size; i++) {
        if (line[i] == '\033') {
            i += strcspn(line + i, "m");
        } else {
            width += (line[i] & 0xC0) != 0x80;
        }
    }
    return width;
}

/* How much of the text fits the terminal's window. */
static size_t screenful(const char *text, size_t size) {
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row < 2 || window.ws_col == 0) {
        return size;
    }
    size_t shown = 0;
    for (size_t rows = 0; shown < size;) {
        size_t length = strcspn(text + shown, "\n");
        size_t width = width_of(text + shown, length);
        if ((rows += 1 + (width ? width - 1 : 0) / window.ws_col) >= window.ws_row) {
            break;
        }
        shown += length + 1;
    }
    return shown < size ? shown : size;
}

static int write_report(kp_followed *logs, const kp_command_line *line) {
    const char *output = kp_option_value(line, KP_OPTION_OUTPUT);
    const char *text = NULL;
    size_t size = 0;
    kprof_status status = kp_followed_finish(logs);
    status = status ? status : kp_render_report(logs->engine, line, &text, &size);
    if (status == KPROF_ERROR_INPUT || status == KPROF_ERROR_IO) {
        return KP_EXIT_FAILURE; /* no request yet, or a file is half written */
    }
    if (status == KPROF_OK && kp_output_is_terminal(line)) {
        fputs("\033[H\033[2J", stdout);
        size = screenful(text, size);
    }
    return status ? kp_exit_status(logs->engine, status) : kp_output_whole(output, text, size);
}

static bool renew(kp_followed *logs, const kp_command_line *line) {
    fflush(stdout);
    kp_child child = {.pid = fork()};
    if (child.pid == 0) {
        _exit(write_report(logs, line));
    }
    return child.pid > 0 && kp_child_wait(&child) == KP_EXIT_OK;
}

static bool reader_has_gone(void) {
    struct pollfd watched = {.fd = STDOUT_FILENO};
    return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLERR | POLLHUP));
}

static kprof_status watch(kp_followed *logs, const kp_command_line *line) {
    const char *output = kp_option_value(line, KP_OPTION_OUTPUT);
    uint64_t reported = 0;
    time_t due = 0;
    kprof_status status = kp_followed_catch_up(logs);
    while (status == KPROF_OK && !kp_interrupted() && !logs->pipe_ended &&
           (output || !reader_has_gone())) {
        time_t began = time(NULL);
        if (logs->changes != reported && began >= due) {
            bool renewed = renew(logs, line);
            reported = renewed ? logs->changes : reported;
            due = began + (renewed ? RENEW_SECONDS : 1) + MOST_TIME_SHARE * (time(NULL) - began);
        }
        kp_followed_wait(logs);
        status = kp_followed_catch_up(logs);
    }
    return status;
}

kprof_status kp_follow(kprof *engine, const kp_command_line *line) {
    kp_followed logs = {.engine = engine, .paths = &line->operands};
    struct rlimit files; /* every plain log is held open */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    kp_catch_interrupts();
    kp_say("following %s%s; Ctrl-C ends it", line->operands.at[0],
           line->operands.count > 1 ? " and the others" : "");
    kprof_status status = watch(&logs, line);
    status = status ? status : kp_followed_finish(&logs);
    kp_followed_free(&logs);
    return status;
}
