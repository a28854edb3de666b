#include "cli/tail.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/progress.h"

enum {
    BLOCK = 1024 * 1024,
    LONGEST_HELD = 16 * BLOCK,
    PIPE_WAIT_MILLISECONDS = 5,
    PIPE_READS = 200
};

bool kp_tail_open(kp_tail *tail, const char *path) {
    int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    struct stat status;
    if (file < 0) {
        return false;
    }
    if (fstat(file, &status) != 0) {
        close(file);
        return false;
    }
    *tail = (kp_tail){.path = path,
                      .file = file,
                      .device = status.st_dev,
                      .inode = status.st_ino,
                      .is_pipe = !S_ISREG(status.st_mode) || strcmp(path, "-") == 0};
    return true;
}

static kprof_status pass_on(kp_tail *tail, kprof *engine, size_t size) {
    kp_buffer *held = &tail->open_line;
    if (size == 0) {
        return KPROF_OK;
    }
    kprof_status status = tail->fed ? KPROF_OK : kprof_begin_input(engine, tail->path);
    status = status == KPROF_OK ? kprof_feed(engine, held->at, size) : status;
    tail->fed = true;
    memmove(held->at, held->at + size, held->size - size);
    kp_buffer_truncate(held, held->size - size);
    return status;
}

static size_t whole_lines(const kp_buffer *held) {
    size_t size = held->size;
    while (size > 0 && held->at[size - 1] != '\n') {
        size--;
    }
    return held->size - size > LONGEST_HELD ? held->size : size;
}

static bool has_more(const kp_tail *tail, int reads) {
    struct pollfd watched = {.fd = tail->file, .events = POLLIN};
    return !tail->is_pipe || (reads < PIPE_READS && poll(&watched, 1, PIPE_WAIT_MILLISECONDS) > 0);
}

kprof_status kp_tail_feed(kp_tail *tail, kprof *engine) {
    kp_buffer *held = &tail->open_line;
    kprof_status status = KPROF_OK;
    ssize_t size = BLOCK;
    for (int reads = 0; status == KPROF_OK && (tail->is_pipe ? size > 0 : size == BLOCK) &&
                        (reads == 0 || !kp_interrupted()) && has_more(tail, reads);
         reads++) {
        if (!kp_buffer_reserve(held, BLOCK)) {
            return KPROF_ERROR_MEMORY;
        }
        size = read(tail->file, held->at + held->size, BLOCK);
        tail->at_end = tail->is_pipe && size <= 0;
        if (size > 0) {
            tail->taken += size;
            held->size += (size_t)size;
            status = pass_on(tail, engine, whole_lines(held));
        }
    }
    return status;
}

bool kp_tail_ended(const kp_tail *tail) {
    struct stat status;
    if (tail->is_pipe) {
        return tail->at_end;
    }
    return stat(tail->path, &status) != 0 || status.st_dev != tail->device ||
           status.st_ino != tail->inode || status.st_size < tail->taken;
}

kprof_status kp_tail_end_line(kp_tail *tail, kprof *engine) {
    return pass_on(tail, engine, tail->open_line.size);
}

void kp_tail_close(kp_tail *tail) {
    if (tail->path) {
        close(tail->file);
    }
    kp_buffer_free(&tail->open_line);
    *tail = (kp_tail){0};
}
