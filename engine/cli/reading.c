/* Reading as a command does it. perf.data is a format of perf's own, so perf turns it into text. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/process.h"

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

/* The header ties perf's clock to Unix time, where it can. */
static kprof_status read_through_perf(kprof *engine, char *path) {
    kp_child perf;
    int text =
        kp_child_read(&perf, (char *[]){"perf", "script", "--header", "--input", path, NULL});
    if (text < 0) {
        kp_say("%s: cannot run perf: %s. Install it, or give kprof the output of `perf script`",
               path, strerror(errno));
        return KPROF_ERROR_IO;
    }
    kprof_status status = feed_all(engine, path, text);
    close(text);
    if (kp_child_wait(&perf) != 0 && status == KPROF_OK) {
        kp_say("%s: `perf script` failed", path);
        status = KPROF_ERROR_IO;
    }
    return status;
}

kprof_status kp_read_logs(kprof *engine, size_t count, char *const *paths) {
    kp_strings others = {0};
    kprof_status status = KPROF_OK;
    kp_progress_begin(engine);
    for (size_t i = 0; i < count && status == KPROF_OK; i++) {
        if (is_perf_data(paths[i])) {
            status = read_through_perf(engine, paths[i]);
        } else {
            kp_strings_add(&others, paths[i]);
        }
    }
    if (status == KPROF_OK && others.count > 0) {
        status = kprof_read(engine, others.count, (const char *const *)others.at);
    }
    kp_progress_end();
    kp_strings_free(&others);
    return status ? status : kprof_finish(engine);
}
