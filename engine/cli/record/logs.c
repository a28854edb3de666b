#include "cli/record/logs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/process.h"
#include "cli/record/escort.h"

enum { GRACE_SECONDS = 2 };

void kp_logs_add(kp_logs *logs, const char *path, pid_t server, kp_recorded_kind kind) {
    logs->open = kp_allocated(realloc(logs->open, (logs->count + 1) * sizeof *logs->open));
    logs->open[logs->count++] = (kp_recorded_log){kp_allocated(strdup(path)), server, kind};
}

static void add_wrapped(kp_logs *logs, const kp_recorder *recording, const char *tag) {
    const char *dash = strrchr(tag, '-');
    pid_t server = dash ? (pid_t)strtol(dash + 1, NULL, 10) : 0;
    kp_path path;
    kp_path_printf(path, "%s/server-%s.jsonl", recording->folder, tag);
    kp_logs_add(logs, path, server, KP_CONTEXT_LOG);
    if (recording->eventlog) {
        kp_path_printf(path, "%s/server-%s.eventlog", recording->folder, tag);
        kp_logs_add(logs, path, server, KP_EVENTLOG);
    }
    if (recording->perf) {
        kp_path_printf(path, "%s/server-%s.perf.data", recording->folder, tag);
        kp_logs_add(logs, path, 0, KP_SAMPLES);
    }
    logs->wrapped++;
}

static void find_wrapped(kp_logs *logs, const kp_recorder *recording) {
    kp_path path;
    kp_path_printf(path, "%s/started", recording->work);
    DIR *folder = opendir(path);
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.' && unlinkat(dirfd(folder), entry->d_name, 0) == 0) {
            add_wrapped(logs, recording, entry->d_name);
        }
    }
    closedir(folder);
}

static bool server_exists(const kp_recorded_log *log) {
    return log->server > 0 && kill(log->server, 0) == 0;
}

static bool is_written_to(const kp_recorded_log *log) {
#ifdef F_SETLEASE
    /* A read lease is refused while anyone has the file open for writing. Unlike a process id, this
     * also covers unwrapped servers, and those that have ended and that nobody waited for. */
    int file = open(log->path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        fcntl(file, F_SETSIG, SIGURG); /* ignored, where the default would end us */
        int refusal = fcntl(file, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
        close(file);
        if (refusal == 0 || (refusal == EAGAIN && log->server == 0)) {
            return refusal != 0;
        }
    }
#endif
    return server_exists(log);
}

static void inspect_unwrapped(kp_logs *logs, FILE *log) {
    char *line = NULL;
    size_t capacity = 0;
    size_t starts = 0;
    size_t stops = 0;
    while (getline(&line, &capacity, log) > 0) {
        starts += kprof_line_starts_server(line);
        stops += kprof_line_stops_server(line);
    }
    free(line);
    rewind(log);
    logs->mixed += starts > 1;
    logs->cut += stops < starts;
}

/* Replaces the log by a compressed one at `packed`. After a failure it is as it was. */
static bool compress(kp_logs *logs, const kp_recorded_log *log, const char *packed) {
    FILE *plain = fopen(log->path, "rb");
    if (!plain) {
        return kp_cannot("read", log->path);
    }
    if (log->server == 0 && log->kind == KP_CONTEXT_LOG) {
        inspect_unwrapped(logs, plain);
    }
    bool written = kp_output_compressed(packed, plain, KPROF_ZSTD);
    fclose(plain);
    return written && unlink(log->path) == 0;
}

static void keep(kp_logs *logs, const kp_recorded_log *log) {
    struct stat status;
    if (stat(log->path, &status) != 0) {
        return;
    }
    kp_path packed;
    kp_path_printf(packed, "%s.zst", log->path);
    bool in_use = is_written_to(log);
    if (in_use) {
        kp_say("a server still writes to %s, which stays uncompressed", log->path);
    }
    if (status.st_size > 0) {
        bool stays_plain = in_use || log->kind == KP_SAMPLES; /* perf reads nothing else */
        kp_strings_add(&logs->kept,
                       stays_plain || !compress(logs, log, packed) ? log->path : packed);
        logs->recorded += log->kind == KP_CONTEXT_LOG;
        logs->sampled += log->kind == KP_SAMPLES;
    } else if (!in_use) {
        unlink(log->path);
    }
}

static void close_log(kp_logs *logs, size_t at) {
    keep(logs, &logs->open[at]);
    free(logs->open[at].path);
    logs->open[at] = logs->open[--logs->count];
}

void kp_logs_tend(kp_logs *logs, const kp_recorder *recording) {
    find_wrapped(logs, recording);
    for (size_t i = logs->count; i-- > 0;) {
        if (logs->open[i].server > 0 && !server_exists(&logs->open[i])) {
            close_log(logs, i);
        }
    }
}

static void await_servers(const kp_logs *logs, int seconds) {
    size_t ended = 0;
    for (int pauses = 0; ended < logs->count && pauses < seconds * KP_PAUSES_A_SECOND;) {
        if (is_written_to(&logs->open[ended])) {
            kp_pause();
            pauses++;
        } else {
            ended++;
        }
    }
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void kp_logs_finish(kp_logs *logs, const kp_recorder *recording, bool interrupted) {
    kp_logs_tend(logs, recording);
    await_servers(logs, recording->perf ? KP_STOP_SECONDS : GRACE_SECONDS);
    if (interrupted) { /* an escort knows whether its server has had SIGINT already */
        for (size_t i = 0; i < logs->count; i++) {
            const kp_recorded_log *log = &logs->open[i];
            if (log->server > 0 && log->kind == KP_CONTEXT_LOG && is_written_to(log)) {
                kill(log->server, kp_escort_possible() ? SIGTERM : SIGINT);
            }
        }
        await_servers(logs, KP_STOP_SECONDS);
    }
    while (logs->count > 0) {
        close_log(logs, logs->count - 1);
    }
    if (logs->kept.count > 0) {
        qsort(logs->kept.at, logs->kept.count, sizeof *logs->kept.at, compare_paths);
    }
}

void kp_logs_free(kp_logs *logs) {
    free(logs->open);
    kp_strings_free(&logs->kept);
}
