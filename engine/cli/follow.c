/* An engine can finish only once and be fed only one stream at a time. So it is fed one growing
 * log, and reads each finished one once. For a report, a forked copy reads the other growing logs
 * from their start, and finishes. */
#include "cli/follow.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/names.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tail.h"
#include "input/listing.h"

enum { LOOK_MILLISECONDS = 100, RENEW_SECONDS = 2, MOST_TIME_SHARE = 4 };

typedef struct follower {
    kprof *engine;
    size_t count;
    char *const *paths;
    kp_listing waiting; /* the logs that are neither being fed nor finished */
    kp_names taken;     /* the paths of those that are */
    kp_tail tail;
    uint64_t ended_tails;
    uint64_t progress; /* changes whenever there is something new to report */
} follower;

static bool is_compressed(const char *path) {
    static const char *const endings[] = {".zst", ".gz", ".xz", ".bz2", ".zip", ".tar"};
    bool found = false;
    for (size_t i = 0; i < KP_COUNT(endings); i++) {
        found |= kp_text_ends(kp_text_of(path), kp_text_of(endings[i]));
    }
    return found;
}

/* A server deletes and remakes its log, so a plain path may come again. `kprof record` compresses a
 * finished log, which must not count a second time. */
static bool is_waiting(const follower *self, const kp_listed_file *file) {
    kp_text path = kp_text_of(file->path);
    const char *slash = strrchr(file->path, '/');
    const char *name = slash ? slash : file->path;
    if ((file->size == 0 && !file->is_pipe) || (file->in_folder && !strstr(name, ".jsonl"))) {
        return false;
    }
    if (!is_compressed(file->path)) {
        kp_buffer packed = {0};
        kp_buffer_printf(&packed, "%s.zst", file->path);
        bool superseded = file->in_folder && !packed.failed && access(packed.at, F_OK) == 0;
        kp_buffer_free(&packed);
        return !superseded && (!self->tail.path || strcmp(file->path, self->tail.path) != 0);
    }
    kp_text plain = {path.at, path.size - (kp_text_ends(path, KP_TEXT(".zst")) ? 4 : 0)};
    return kp_names_find(&self->taken, path) == KP_ABSENT &&
           kp_names_find(&self->taken, plain) == KP_ABSENT;
}

static void look_around(follower *self) {
    kp_listing_free(&self->waiting);
    for (size_t i = 0; i < self->count; i++) {
        kp_error absent = {0}; /* it may come yet */
        kp_listing_add(&self->waiting, self->paths[i], i, &absent);
    }
}

/* Reads the finished logs, or with `all` every log that is waiting. */
static kprof_status read_waiting(follower *self, bool all) {
    kprof_status status = KPROF_OK;
    for (size_t i = 0; i < self->waiting.count && status == KPROF_OK; i++) {
        const kp_listed_file *file = &self->waiting.files[i];
        const char *path = file->path;
        if ((all || is_compressed(path)) && !file->is_pipe && is_waiting(self, file)) {
            status = kp_names_intern(&self->taken, kp_text_of(path)) == KP_ABSENT
                         ? KPROF_ERROR_MEMORY
                         : kprof_read(self->engine, 1, &path);
        }
    }
    return status;
}

static kprof_status open_next(follower *self) {
    kprof_status status = read_waiting(self, false);
    for (size_t i = 0; i < self->waiting.count && status == KPROF_OK && !self->tail.path; i++) {
        const kp_listed_file *file = &self->waiting.files[i];
        if (is_waiting(self, file) && kp_tail_open(&self->tail, file->path)) {
            uint32_t number = kp_names_intern(&self->taken, kp_text_of(file->path));
            if (number == KP_ABSENT) {
                return KPROF_ERROR_MEMORY;
            }
            self->tail.path = kp_names_text(&self->taken, number).at;
        }
    }
    return status;
}

static kprof_status catch_up(follower *self) {
    kprof_status status = KPROF_OK;
    if (self->tail.path && kp_tail_ended(&self->tail)) {
        status = kp_tail_feed(&self->tail, self->engine);
        status = status == KPROF_OK ? kp_tail_end_line(&self->tail, self->engine) : status;
        kp_tail_close(&self->tail);
        self->ended_tails++;
    }
    look_around(self);
    if (status == KPROF_OK && !self->tail.path) {
        status = open_next(self);
    }
    if (status == KPROF_OK && self->tail.path) {
        status = kp_tail_feed(&self->tail, self->engine);
    }
    self->progress = kp_hash_mix(self->ended_tails, (uint64_t)self->tail.taken);
    for (size_t i = 0; i < self->waiting.count; i++) {
        self->progress = kp_hash_mix(self->progress, self->waiting.files[i].size);
    }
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

static bool write_report(follower *self, const char *output, kprof_format format) {
    const char *text = NULL;
    size_t size = 0;
    kprof_status status = read_waiting(self, true);
    status = status == KPROF_OK ? kprof_finish(self->engine) : status;
    status = status == KPROF_OK ? kprof_render(self->engine, format, &text, &size) : status;
    if (status != KPROF_OK) {
        /* There is no request yet, or a log was compressed under our hands. */
        if (status != KPROF_ERROR_INPUT && status != KPROF_ERROR_IO) {
            kp_say("%s", kprof_error(self->engine));
        }
        return false;
    }
    if (!output && isatty(STDOUT_FILENO)) {
        fputs("\033[H\033[2J", stdout);
        size = screenful(text, size);
    }
    return kp_output_whole(output, text, size);
}

static bool renew(follower *self, const char *output, kprof_format format) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        _exit(write_report(self, output, format) ? 0 : 1);
    }
    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status == 0;
}

static bool reader_has_gone(void) {
    struct pollfd watched = {.fd = STDOUT_FILENO};
    return poll(&watched, 1, 0) > 0 && (watched.revents & (POLLERR | POLLHUP));
}

static kprof_status watch(follower *self, const char *output, kprof_format format) {
    uint64_t reported = 0;
    time_t due = 0;
    kprof_status status = catch_up(self);
    while (status == KPROF_OK && !kp_interrupted() && !self->tail.at_end &&
           (output || !reader_has_gone())) {
        time_t began = time(NULL);
        if (self->progress != reported && began >= due) {
            bool renewed = renew(self, output, format);
            reported = renewed ? self->progress : reported;
            due = began + (renewed ? RENEW_SECONDS : 1) + MOST_TIME_SHARE * (time(NULL) - began);
        }
        struct pollfd watched = {.fd = self->tail.is_pipe ? self->tail.file : -1, .events = POLLIN};
        poll(&watched, 1, LOOK_MILLISECONDS);
        status = catch_up(self);
    }
    return status;
}

kprof_status kp_follow(kprof *engine, size_t count, char *const *paths, const char *output,
                       kprof_format format) {
    follower self = {.engine = engine, .count = count, .paths = paths};
    kp_catch_interrupts();
    kp_say("following %s%s; Ctrl-C ends it", paths[0], count > 1 ? " and the others" : "");
    kprof_status status = watch(&self, output, format);
    if (status == KPROF_OK && self.tail.at_end) {
        status = kp_tail_end_line(&self.tail, engine);
    }
    status = status == KPROF_OK ? read_waiting(&self, true) : status;
    kp_tail_close(&self.tail);
    kp_listing_free(&self.waiting);
    kp_names_free(&self.taken);
    return status;
}
