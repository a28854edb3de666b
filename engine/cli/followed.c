/* An engine can be fed only one stream at a time, so one log is fed as it grows, and the others
 * wait their turn or the end. A file is known by its inode, not its name, and a plain log is held
 * open, so that renaming or deleting it loses nothing. A compressed copy of a known log is told by
 * its first record, and is passed over. A log that is written over in place no longer has the bytes
 * that it had at its start and end, and counts as a new one from then on. */
#include "cli/followed.h"

#include <fcntl.h>
#include <kprof/files.h>
#include <kprof/filter.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/files.h"

enum { BLOCK = 1024 * 1024, MARK = 256, SETTLED_SECONDS = 3, PIPE_READS = 200 };
enum { LOOK_MILLISECONDS = 100, PIPE_WAIT_MILLISECONDS = 5 };

typedef enum standing {
    NO_LOG,  /* so far */
    WAITING, /* or being fed */
    COUNTED, /* itself, or as the log that it is a copy of */
    GONE     /* counted, and its inode may be another file's by now */
} standing;

typedef struct kp_followed_file {
    char *path;
    struct stat status; /* at the last look */
    standing standing;
    int descriptor; /* -1 for what is read whole, by its path */
    bool is_pipe, is_compressed, has_copy;
    off_t fed;
    char first_record[MARK];
    char marks[2][MARK]; /* its first and last bytes at the last look */
} followed_file;

static bool keep_first(void *first_record, const char *line, size_t size) {
    snprintf(first_record, MARK, "%.*s", (int)(size < MARK ? size : MARK), line);
    return false;
}

static void read_first_record(const char *path, char first_record[MARK]) {
    kprof *reader = kp_allocated(kprof_new());
    kprof_filter(reader, 1, &path, keep_first, first_record);
    kprof_free(reader);
}

static bool read_marks(const followed_file *log, char marks[2][MARK]) {
    off_t size = log->status.st_size < MARK ? log->status.st_size : MARK;
    return pread(log->descriptor, marks[0], (size_t)size, 0) == size &&
           pread(log->descriptor, marks[1], (size_t)size, log->status.st_size - size) == size;
}

/* NULL if the engine is being fed no log. */
static followed_file *being_fed(const kp_followed *logs) {
    return logs->feeding ? &logs->files[logs->feeding - 1] : NULL;
}

static void retire(kp_followed *logs, followed_file *log) {
    if (log->descriptor >= 0) {
        close(log->descriptor);
    }
    log->standing = log->descriptor >= 0 && !log->is_pipe ? GONE : COUNTED;
    log->descriptor = -1;
    logs->feeding = log == being_fed(logs) ? 0 : logs->feeding;
}

static void check_held(kp_followed *logs, followed_file *log) {
    char marks[2][MARK] = {0};
    off_t size = log->status.st_size;
    if (!read_marks(log, marks) || memcmp(marks, log->marks, sizeof marks) != 0) {
        if (log->fed == 0) {
            kp_say("warning: %s was written over; what it held before is left out", log->path);
        }
        retire(logs, log);
    } else if (fstat(log->descriptor, &log->status) == 0 && log->status.st_size != size) {
        read_marks(log, log->marks);
        logs->changes++;
    }
}

static bool have_one_stem(const char *a, const char *b) {
    size_t size = kprof_uncompressed_name_size(a);
    return size == kprof_uncompressed_name_size(b) && strncmp(a, b, size) == 0;
}

/* Logs without timestamps all start alike, so the first record alone is not enough. */
static bool is_copy(kp_followed *logs, followed_file *copy) {
    for (followed_file *log = logs->files; log < logs->files + logs->count; log++) {
        bool just_packed = logs->looked && copy->is_compressed && !log->is_compressed;
        bool namesake =
            (copy->is_compressed || log->is_compressed) && have_one_stem(copy->path, log->path);
        if (log != copy && !log->has_copy && (just_packed || namesake) &&
            strcmp(log->first_record, copy->first_record) == 0) {
            return log->has_copy = copy->has_copy = true;
        }
    }
    return false;
}

/* Of a folder, only context logs are followed. Other inputs may stand beside them by name. */
static void examine(kp_followed *logs, followed_file *file, bool in_folder) {
    kprof_file_kind kind = kprof_identify_file(file->path);
    if (kind == KPROF_FILE_LOG) {
        read_first_record(file->path, file->first_record);
        file->is_compressed = kprof_uncompressed_name_size(file->path) < strlen(file->path) ||
                              kp_ends(file->path, ".tar") || kp_ends(file->path, ".zip");
        file->standing = is_copy(logs, file) ? COUNTED : WAITING;
    } else if (kind == KPROF_FILE_PROFILE || kind == KPROF_FILE_RECORDING) {
        file->standing = in_folder ? COUNTED : WAITING;
        if (in_folder && !logs->left_some) {
            kp_say("only a folder's logs are followed, not such as %s", file->path);
        }
        logs->left_some |= in_folder;
    }
    if (kind == KPROF_FILE_LOG && file->standing == WAITING && !file->is_compressed) {
        file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
        read_marks(file, file->marks);
    }
    logs->changes += file->standing == WAITING;
}

/* Folders are listed in the same order each time, so the search starts at the last find. */
static followed_file *look_up(kp_followed *logs, const struct stat *status) {
    for (size_t i = 0; i < logs->count; i++) {
        followed_file *file = &logs->files[(logs->found + i) % logs->count];
        if (file->standing != GONE && kp_same_file(&file->status, status)) {
            logs->found = (size_t)(file - logs->files);
            return file;
        }
    }
    return NULL;
}

/* Whether a file that is not held open has handed its inode on to another. */
static bool is_replaced(const followed_file *file, const char *path, off_t size) {
    char first_record[MARK] = "";
    if (file->descriptor >= 0 || file->is_pipe || size == file->status.st_size) {
        return false;
    }
    if (!file->first_record[0]) {
        return size < file->status.st_size || strcmp(path, file->path) != 0;
    }
    read_first_record(path, first_record);
    return strcmp(first_record, file->first_record) != 0;
}

static void consider(void *user, const char *path, bool in_folder) {
    kp_followed *logs = user;
    struct stat status;
    if (!kp_stat_input(path, &status)) {
        return;
    }
    followed_file *file = look_up(logs, &status);
    if (file && is_replaced(file, path, status.st_size)) {
        file->standing = GONE;
        file = NULL;
    }
    if (!file) {
        logs->files = kp_allocated(realloc(logs->files, (logs->count + 1) * sizeof *logs->files));
        file = &logs->files[logs->count++];
        *file = (followed_file){.descriptor = -1};
        file->is_pipe = kp_is_standard_stream(path) || !S_ISREG(status.st_mode);
        file->standing = file->is_pipe ? WAITING : NO_LOG;
    }
    free(file->path);
    file->path = kp_allocated(strdup(path));
    bool has_grown = status.st_size != file->status.st_size;
    if (file->descriptor < 0) {
        file->status = status;
        logs->changes += has_grown && file->standing == WAITING;
    }
    if (has_grown && file->standing == NO_LOG) {
        examine(logs, file, in_folder);
    }
}

static bool has_more(const followed_file *log, int reads) {
    struct pollfd watched = {.fd = log->descriptor, .events = POLLIN};
    return !log->is_pipe || (reads < PIPE_READS && poll(&watched, 1, PIPE_WAIT_MILLISECONDS) > 0);
}

static ssize_t read_block(kp_followed *logs, const followed_file *log, char *block) {
    if (log->is_pipe) {
        ssize_t size = read(log->descriptor, block, BLOCK);
        logs->pipe_ended = size <= 0;
        return size;
    }
    off_t left = log->status.st_size - log->fed;
    return pread(log->descriptor, block, (size_t)(left < BLOCK ? left : BLOCK), log->fed);
}

/* Feeds what was there at the last look. Unless `to_end`, a line that is being written stays in its
 * file, where a report does not take it for a cut one. */
static kprof_status feed(kp_followed *logs, followed_file *log, bool to_end) {
    static char block[BLOCK];
    kprof_status status = KPROF_OK;
    bool going = true;
    for (int reads = 0; going && has_more(log, reads); reads++) {
        ssize_t size = read_block(logs, log, block);
        going = log->is_pipe ? size > 0 : size == BLOCK;
        while (!going && !to_end && size > 0 && block[size - 1] != '\n') {
            size--;
        }
        if (size > 0) {
            status = log->fed > 0 ? KPROF_OK : kprof_begin_input(logs->engine, log->path);
            status = status ? status : kprof_feed(logs->engine, block, (size_t)size);
            log->fed += size;
            logs->changes++;
        }
        going &= status == KPROF_OK;
    }
    return status;
}

/* A server may write on after the next one has deleted its log. */
static bool is_over(const followed_file *log) {
    bool settled = time(NULL) - log->status.st_mtime >= SETTLED_SECONDS;
    return settled && !log->is_pipe &&
           (log->descriptor >= 0 ? log->status.st_nlink == 0 : log->is_compressed);
}

static kprof_status take_whole(kp_followed *logs, followed_file *log, bool to_end) {
    const char *path = log->path;
    kprof_status status = log->descriptor >= 0      ? feed(logs, log, to_end)
                          : access(path, F_OK) == 0 ? kprof_read(logs->engine, 1, &path)
                                                    : KPROF_OK;
    retire(logs, log);
    return status;
}

/* A pipe cannot wait. Of files, the one written last is the likeliest to grow. */
static void choose_next(kp_followed *logs) {
    followed_file *next = NULL;
    for (followed_file *log = logs->files; log < logs->files + logs->count; log++) {
        bool newer = !next || log->is_pipe || log->status.st_mtime > next->status.st_mtime;
        if (log->standing == WAITING && (log->descriptor >= 0 || log->is_pipe) && newer &&
            !(next && next->is_pipe)) {
            next = log;
        }
    }
    if (next && next->is_pipe) {
        next->descriptor =
            kp_is_standard_stream(next->path) ? dup(STDIN_FILENO) : open(next->path, O_RDONLY);
    }
    logs->feeding = next && next->descriptor >= 0 ? (size_t)(next - logs->files) + 1 : 0;
}

static void look_around(kp_followed *logs) {
    for (followed_file *log = logs->files; log < logs->files + logs->count; log++) {
        if (log->descriptor >= 0 && !log->is_pipe) {
            check_held(logs, log);
        }
    }
    for (size_t i = 0; i < logs->paths->count; i++) {
        kprof_list_files(logs->paths->at[i], consider, logs); /* it may come yet */
    }
    logs->looked = true;
}

kprof_status kp_followed_catch_up(kp_followed *logs) {
    kprof_status status = KPROF_OK;
    look_around(logs);
    if (logs->feeding && is_over(being_fed(logs))) {
        status = take_whole(logs, being_fed(logs), true);
    }
    for (size_t i = 0; i < logs->count && !logs->feeding && status == KPROF_OK; i++) {
        if (logs->files[i].standing == WAITING && is_over(&logs->files[i])) {
            status = take_whole(logs, &logs->files[i], true);
        }
    }
    if (!logs->feeding) {
        choose_next(logs);
    }
    return status == KPROF_OK && logs->feeding ? feed(logs, being_fed(logs), false) : status;
}

void kp_followed_wait(const kp_followed *logs) {
    const followed_file *log = being_fed(logs);
    struct pollfd watched = {.fd = log && log->is_pipe ? log->descriptor : -1, .events = POLLIN};
    poll(&watched, 1, LOOK_MILLISECONDS);
}

kprof_status kp_followed_finish(kp_followed *logs) {
    kprof_status status = KPROF_OK;
    bool found = false;
    if (logs->feeding && !being_fed(logs)->is_pipe) {
        status = take_whole(logs, being_fed(logs), false);
    }
    for (size_t i = 0; i < logs->count && status == KPROF_OK; i++) {
        followed_file *log = &logs->files[i];
        found |= log->standing != NO_LOG;
        if (log->standing == WAITING && !log->is_pipe) {
            status = take_whole(logs, log, false);
        }
    }
    if (!found) { /* the engine says best what is wrong with them */
        status = kprof_read(logs->engine, logs->paths->count, (const char *const *)logs->paths->at);
    }
    return status ? status : kprof_finish(logs->engine);
}

void kp_followed_free(kp_followed *logs) {
    for (size_t i = 0; i < logs->count; i++) {
        retire(logs, &logs->files[i]);
        free(logs->files[i].path);
    }
    free(logs->files);
}
