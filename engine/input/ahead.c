#include "input/ahead.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "input/worker.h"

/* One thread builds all spans, and more workers than this would only wait for it. */
enum { MOST_WORKERS = 8 };
enum { WAIT_NANOSECONDS = 50 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

struct kp_ahead {
    kp_crew crew;
    size_t started;
    size_t turn;       /* whose blocks come next */
    kp_worker *lender; /* of the block that the caller has; may be NULL */
    kp_worker workers[];
};

static size_t count_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (size_t)CPU_COUNT(&allowed);
    }
#endif
    return (size_t)kp_most(1, sysconf(_SC_NPROCESSORS_ONLN));
}

/* Two paths may name one pipe, so pipes are read one after another. */
static size_t count_workers(const kp_listing *listing, const kp_input_settings *settings) {
    size_t count = settings->workers > 0 ? settings->workers : count_cores();
    for (size_t i = 0; i < listing->count; i++) {
        count = listing->files[i].is_pipe ? 1 : count;
    }
    return (size_t)kp_least(kp_least((int64_t)count, MOST_WORKERS), (int64_t)listing->count);
}

kp_ahead *kp_ahead_start(kp_listing *listing, const kp_input_settings *settings) {
    kp_error *error = settings->profile->error;
    size_t count = count_workers(listing, settings);
    kp_ahead *ahead = calloc(1, sizeof *ahead + count * sizeof(kp_worker));
    if (!ahead) {
        kp_fail_memory(error);
        return NULL;
    }
    ahead->crew = (kp_crew){.lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_news = PTHREAD_COND_INITIALIZER,
                            .listing = listing,
                            .settings = settings,
                            .size = count};
    for (; ahead->started < count; ahead->started++) {
        kp_worker *worker = &ahead->workers[ahead->started];
        worker->crew = &ahead->crew;
        worker->first_file = ahead->started;
        int failure = kp_worker_start(worker);
        if (failure != 0) {
            kp_ahead_free(ahead);
            kp_fail(error, KPROF_ERROR_MEMORY, "cannot start a thread: %s", strerror(failure));
            return NULL;
        }
    }
    return ahead;
}

static void take_back(kp_ahead *ahead) {
    kp_worker *worker = ahead->lender;
    /* Waking a worker costs a system call, so it gets several blocks to fill at once. */
    if (worker && worker->filled - ++worker->returned <= KP_RING_BLOCKS / 2) {
        pthread_cond_signal(&worker->has_room);
    }
    ahead->lender = NULL;
}

/* Passes over the turns that are done. Gives the worker whose turn it then is, or NULL at the end.
 */
static kp_worker *worker_in_turn(kp_ahead *ahead) {
    const kp_crew *crew = &ahead->crew;
    for (; ahead->turn < KP_PASS_COUNT * crew->listing->count; ahead->turn++) {
        kp_worker *worker = &ahead->workers[ahead->turn % crew->listing->count % crew->size];
        size_t next = worker->filled > worker->returned
                          ? worker->blocks[worker->returned % KP_RING_BLOCKS].turn
                          : worker->turn;
        if (next <= ahead->turn) {
            return worker;
        }
        if (atomic_load(&crew->stop)) {
            break;
        }
    }
    return NULL;
}

static struct timespec a_moment_later(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += WAIT_NANOSECONDS;
    time.tv_sec += time.tv_nsec / NANOSECONDS;
    time.tv_nsec %= NANOSECONDS;
    return time;
}

bool kp_ahead_next(kp_ahead *ahead, const kp_block **block) {
    kp_crew *crew = &ahead->crew;
    struct timespec until = a_moment_later();
    pthread_mutex_lock(&crew->lock);
    take_back(ahead);
    kp_worker *worker = worker_in_turn(ahead);
    for (bool patient = true; worker && worker->filled == worker->returned && patient;) {
        patient = pthread_cond_timedwait(&crew->has_news, &crew->lock, &until) == 0;
        worker = worker_in_turn(ahead);
    }
    ahead->lender = worker && worker->filled > worker->returned ? worker : NULL;
    *block = ahead->lender ? &worker->blocks[worker->returned % KP_RING_BLOCKS] : NULL;
    pthread_mutex_unlock(&crew->lock);
    return worker != NULL;
}

void kp_ahead_skip(kp_ahead *ahead, const kp_block *block) {
    atomic_store(&ahead->lender->skipped_source, block->source);
}

void kp_ahead_end_survey(kp_ahead *ahead) {
    atomic_store(&ahead->crew.survey_ended, true);
}

void kp_ahead_stop(kp_ahead *ahead) {
    atomic_store(&ahead->crew.stop, true);
}

void kp_ahead_free(kp_ahead *ahead) {
    kp_ahead_stop(ahead);
    for (size_t i = 0; i < ahead->started; i++) {
        kp_worker_end(&ahead->workers[i]);
    }
    pthread_cond_destroy(&ahead->crew.has_news);
    pthread_mutex_destroy(&ahead->crew.lock);
    free(ahead);
}
