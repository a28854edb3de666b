#include "cli/record/unwrapped.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/record/interception.h"

#ifdef __linux__
#include <sys/inotify.h>
#endif

enum { WATCHED_MILLISECONDS = 100, UNWATCHED_MILLISECONDS = 2 };

#ifdef __linux__
static int open_watch(const char *folder) {
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch >= 0 && inotify_add_watch(watch, folder, IN_CREATE | IN_DELETE) < 0) {
        close(watch);
        return -1;
    }
    return watch;
}

static size_t count_deletions(int watch) {
    _Alignas(struct inotify_event) char events[4096];
    size_t deletions = 0;
    for (ssize_t size; watch >= 0 && (size = read(watch, events, sizeof events)) > 0;) {
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const void *)(events + at);
            deletions += (event->mask & IN_DELETE) != 0;
            at += sizeof *event + event->len;
        }
    }
    return deletions;
}
#else
static int open_watch(const char *folder) {
    (void)folder;
    return -1;
}

static size_t count_deletions(int watch) {
    (void)watch;
    return 0;
}
#endif

static void export_options(const kp_preset *preset, const char *log) {
    kp_strings own = {0};
    kp_strings options = {0};
    kp_strings_split(&own, getenv("KORE_RPC_OPTS"));
    kp_flags_add_compatible(&options, &own);
    kp_flags_add(&options, preset, log);
    kp_strings_export(&options, " ", "KORE_RPC_OPTS");
    kp_strings_free(&own);
}

bool kp_unwrapped_open(kp_unwrapped *unwrapped, const kp_recorder *recording, bool with_runtime) {
    *unwrapped = (kp_unwrapped){.watch = -1};
    kp_path_printf(unwrapped->folder, "%s/logs/.%s", recording->work, recording->tag);
    if (mkdir(unwrapped->folder, 0777) != 0) {
        return kp_cannot("write in", recording->folder);
    }
    unwrapped->watch = open_watch(unwrapped->folder);
    kp_path log;
    kp_path eventlog;
    kp_path_printf(log, "%s/new.jsonl", unwrapped->folder);
    kp_path_printf(eventlog, "%s/new.eventlog", unwrapped->folder);
    export_options(recording->preset, log);
    if (with_runtime) {
        kp_flags_export_runtime(recording->preset, recording->eventlog ? eventlog : NULL);
    }
    return true;
}

void kp_unwrapped_wait(const kp_unwrapped *unwrapped) {
    struct pollfd watched = {.fd = unwrapped->watch, .events = POLLIN};
    poll(&watched, 1, unwrapped->watch >= 0 ? WATCHED_MILLISECONDS : UNWATCHED_MILLISECONDS);
}

static void move_aside(kp_unwrapped *unwrapped, const kp_recorder *recording, kp_logs *logs,
                       bool eventlog) {
    const char *ending = eventlog ? "eventlog" : "jsonl";
    kp_path from;
    kp_path to;
    kp_path_printf(from, "%s/new.%s", unwrapped->folder, ending);
    kp_path_printf(to, "%s/server-%s-%04zu.%s", recording->folder, recording->tag,
                   unwrapped->moved[eventlog] + 1, ending);
    if (rename(from, to) == 0) {
        unwrapped->moved[eventlog]++;
        kp_logs_add(logs, to, 0, eventlog ? KP_EVENTLOG : KP_CONTEXT_LOG);
        if (!eventlog) {
            kp_intercept_termination(unwrapped->command, to);
        }
    }
}

void kp_unwrapped_collect(kp_unwrapped *unwrapped, const kp_recorder *recording, kp_logs *logs) {
    /* Events are taken first, so that a file which appears after the move wakes the next wait. */
    unwrapped->lost += count_deletions(unwrapped->watch);
    move_aside(unwrapped, recording, logs, false);
    move_aside(unwrapped, recording, logs, true);
}

void kp_unwrapped_close(kp_unwrapped *unwrapped) {
    if (unwrapped->watch >= 0) {
        close(unwrapped->watch);
    }
    rmdir(unwrapped->folder);
}
