/* --follow. An engine can finish only once and be fed only one stream at a time. So it is fed one
 * growing log, and reads each finished one once. For a report, a forked copy reads the other
 * growing logs from their start, and finishes. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/process.h"

enum { LOOK_MILLISECONDS = 100, RENEW_SECONDS = 2, MOST_TIME_SHARE = 4 };
enum { BLOCK = 1024 * 1024, PIPE_WAIT_MILLISECONDS = 5, PIPE_READS = 200 };

typedef struct follower {
    kprof *engine;
    const kp_command_line *line;
    kp_strings waiting; /* the logs that are neither being fed nor finished */
    kp_strings taken;   /* those that are */
    const char *path;   /* of the log being fed, or NULL */
    int file;
    bool is_pipe, at_end;
    off_t fed;
    uint64_t progress; /* changes whenever there is something new to report */
} follower;

static bool is_compressed(const char *path) {
    static const char *const endings[] = {".zst", ".gz", ".xz", ".bz2", ".zip", ".tar"};
    bool found = false;
    for (size_t i = 0; i < KP_LENGTH(endings); i++) {
        found |= kp_ends(path, endings[i]);
    }
    return found;
}

static bool is_pipe(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* A server deletes and remakes its log, so a plain path may come again. `kprof record` compresses a
 * finished log, which must not count a second time. */
static bool is_waiting(const follower *self, const char *path, bool in_folder) {
    kp_path other;
    if (in_folder && !strstr(kp_base_name(path), ".jsonl")) {
        return false;
    }
    if (!is_compressed(path)) {
        kp_path_printf(other, "%s.zst", path);
        bool superseded = in_folder && access(other, F_OK) == 0;
        return !superseded && (!self->path || strcmp(path, self->path) != 0);
    }
    kp_path_printf(other, "%.*s", (int)strlen(path) - (kp_ends(path, ".zst") ? 4 : 0), path);
    return !kp_strings_has(&self->taken, path) && !kp_strings_has(&self->taken, other);
}

static void consider(void *user, const char *path, bool in_folder) {
    follower *self = user;
    struct stat status = {0};
    bool has_bytes = is_pipe(path) || (stat(path, &status) == 0 && status.st_size > 0);
    if (has_bytes && is_waiting(self, path, in_folder)) {
        kp_strings_add(&self->waiting, path);
        self->progress += (uint64_t)status.st_size;
    }
}

static void look_around(follower *self) {
    kp_strings_free(&self->waiting);
    self->progress = (uint64_t)self->taken.count << 48;
    for (size_t i = 0; i < self->line->operands.count; i++) {
        kprof_list_files(self->line->operands.at[i], consider, self); /* it may come yet */
    }
}

/* Reads the finished logs, or with `all` every log that is waiting. */
static kprof_status read_waiting(follower *self, bool all) {
    kprof_status status = KPROF_OK;
    for (size_t i = 0; i < self->waiting.count && status == KPROF_OK; i++) {
        const char *path = self->waiting.at[i];
        if ((all || is_compressed(path)) && !is_pipe(path) && is_waiting(self, path, false)) {
            kp_strings_add(&self->taken, path);
            status = kprof_read(self->engine, 1, &path);
        }
    }
    return status;
}

static void open_next(follower *self) {
    for (size_t i = 0; i < self->waiting.count && !self->path; i++) {
        const char *path = self->waiting.at[i];
        if (is_waiting(self, path, false) &&
            (self->file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY)) >= 0) {
            kp_strings_add(&self->taken, path);
            self->path = self->taken.at[self->taken.count - 1];
            self->is_pipe = is_pipe(path);
            self->fed = 0;
        }
    }
}

static bool has_more(const follower *self, int reads) {
    struct pollfd watched = {.fd = self->file, .events = POLLIN};
    return !self->is_pipe || (reads < PIPE_READS && poll(&watched, 1, PIPE_WAIT_MILLISECONDS) > 0);
}

/* Feeds what has been added, until it has caught up with the writer. Unless `to_end`, a line that
 * is being written stays in its file, where a report does not take it for a cut one. */
static kprof_status feed(follower *self, bool to_end) {
    static char block[BLOCK];
    kprof_status status = KPROF_OK;
    bool going = true;
    for (int reads = 0; going && has_more(self, reads); reads++) {
        ssize_t size = self->is_pipe ? read(self->file, block, BLOCK)
                                     : pread(self->file, block, BLOCK, self->fed);
        self->at_end = self->is_pipe && size <= 0;
        going = self->is_pipe ? size > 0 : size == BLOCK;
        while (!going && !to_end && size > 0 && block[size - 1] != '\n') {
            size--;
        }
        if (size > 0) {
            status = self->fed > 0 ? KPROF_OK : kprof_begin_input(self->engine, self->path);
            status = status ? status : kprof_feed(self->engine, block, (size_t)size);
            self->fed += size;
        }
        going &= status == KPROF_OK && !kp_interrupted();
    }
    return status;
}

/* Whether the file being fed was deleted, replaced or emptied. */
static bool has_ended(const follower *self) {
    struct stat held;
    struct stat named;
    return fstat(self->file, &held) != 0 || stat(self->path, &named) != 0 ||
           !kp_same_file(&held, &named) || held.st_size < self->fed;
}

static kprof_status catch_up(follower *self) {
    kprof_status status = KPROF_OK;
    if (self->path && !self->is_pipe && has_ended(self)) {
        status = feed(self, true);
        close(self->file);
        self->path = NULL;
    }
    look_around(self);
    if (status == KPROF_OK && !self->path) {
        status = read_waiting(self, false);
        open_next(self);
    }
    status = status == KPROF_OK && self->path ? feed(self, false) : status;
    self->progress += (uint64_t)self->fed;
    return status;
}

/* How much of the text fits the terminal's window. */
static size_t screenful(const char *text, size_t size) {
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row < 2 || window.ws_col == 0) {
        return size;
    }
    size_t shown = 0;
    for (size_t rows = 0; shown < size;) {
        size_t width = strcspn(text + shown, "\n");
        if ((rows += 1 + width / window.ws_col) >= window.ws_row) {
            break;
        }
        shown += width + 1;
    }
    return shown < size ? shown : size;
}

static int write_report(follower *self, const char *output) {
    const char *text = NULL;
    size_t size = 0;
    kprof_format format;
    kp_output_format(self->line, &format);
    kprof_status status = read_waiting(self, true);
    status = status ? status : kprof_finish(self->engine);
    status = status ? status : kprof_render(self->engine, format, &text, &size);
    if (status == KPROF_ERROR_INPUT || status == KPROF_ERROR_IO) {
        return KP_EXIT_FAILURE; /* no request yet, or a log was compressed just now */
    }
    if (status == KPROF_OK && !output && isatty(STDOUT_FILENO)) {
        fputs("\033[H\033[2J", stdout);
        size = screenful(text, size);
    }
    return status ? kp_exit_status(self->engine, status) : kp_output_whole(output, text, size);
}

static bool renew(follower *self, const char *output) {
    fflush(stdout);
    kp_child child = {.pid = fork()};
    if (child.pid == 0) {
        _exit(write_report(self, output));
    }
    return child.pid > 0 && kp_child_wait(&child) == KP_EXIT_OK;
}

static bool reader_has_gone(void) {
    struct pollfd watched = {.fd = STDOUT_FILENO};
    return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLERR | POLLHUP));
}

static kprof_status watch(follower *self, const char *output) {
    uint64_t reported = 0;
    time_t due = 0;
    kprof_status status = catch_up(self);
    while (status == KPROF_OK && !kp_interrupted() && !self->at_end &&
           (output || !reader_has_gone())) {
        time_t began = time(NULL);
        if (self->progress != reported && began >= due) {
            bool renewed = renew(self, output);
            reported = renewed ? self->progress : reported;
            due = began + (renewed ? RENEW_SECONDS : 1) + MOST_TIME_SHARE * (time(NULL) - began);
        }
        struct pollfd watched = {.fd = self->is_pipe ? self->file : -1, .events = POLLIN};
        poll(&watched, 1, LOOK_MILLISECONDS);
        status = catch_up(self);
    }
    return status;
}

kprof_status kp_follow(kprof *engine, const kp_command_line *line) {
    follower self = {.engine = engine, .line = line};
    kp_catch_interrupts();
    kp_say("following %s%s; Ctrl-C ends it", line->operands.at[0],
           line->operands.count > 1 ? " and the others" : "");
    kprof_status status = watch(&self, kp_option_value(line, KP_OPTION_OUTPUT));
    status = status ? status : read_waiting(&self, true);
    if (self.path) {
        close(self.file);
    }
    kp_strings_free(&self.waiting);
    kp_strings_free(&self.taken);
    return status ? status : kprof_finish(engine);
}
