/* A ring of blocks: the reading thread fills block `filled`, the parsing thread holds block
 * `returned`, and filled - returned <= BLOCKS. The files are gone through three times. The early
 * pass sends the sources of `before_logs` formats, and the main pass all but those. Between them
 * the logs are sent for a survey, for as long as the other thread wants them. Every
 * source that begins ends in a block with `is_last`, even after a stop or a fault. */
#include "input/ahead.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "input/detection.h"
#include "input/unpack.h"

enum { BLOCKS = 8, WAIT_NANOSECONDS = 50 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

struct kp_ahead {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled; /* these three are under the lock */
    size_t returned;
    bool finished;
    atomic_bool stop, survey_ended;
    _Atomic uint64_t skipped_source;
    bool lent; /* the parsing thread has a block */
    kp_block *blocks;

    /* The reading thread's own. */
    kp_listing *listing;
    const kp_format *const *formats;
    kp_unpacker unpacker;
    kp_listed_file *file;
    uint64_t sources;
    uint64_t bytes_before_file;
    size_t passed_over; /* of the file's sources that were taken early */
    kp_pass pass;
    bool surveys;
};

static kp_block *take_empty_block(kp_ahead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    while (ahead->filled - ahead->returned == BLOCKS) {
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    }
    kp_block *block = &ahead->blocks[ahead->filled % BLOCKS];
    pthread_mutex_unlock(&ahead->lock);
    block->file = ahead->file;
    block->pass = ahead->pass;
    block->source = block->size = block->line_count = 0;
    block->is_first = block->is_last = false;
    block->fault.status = KPROF_OK;
    return block;
}

static void hand_over(kp_ahead *ahead, kp_block *block) {
    kp_error *fault = &ahead->unpacker.fault;
    if (block->is_last && fault->status != KPROF_OK) {
        block->fault = *fault;
        fault->status = KPROF_OK;
    }
    block->progress =
        ahead->pass != KP_PASS_MAIN ? 0 : ahead->bytes_before_file + ahead->unpacker.file_bytes;
    pthread_mutex_lock(&ahead->lock);
    ahead->filled++;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->changed);
}

static void find_line_ends(kp_block *block) {
    const char *end = block->bytes + block->size;
    size_t count = 0;
    for (const char *at = block->bytes; count < KP_BLOCK_LINES; at++) {
        at = memchr(at, '\n', (size_t)(end - at));
        if (!at) {
            break;
        }
        block->line_ends[count++] = (uint32_t)(at - block->bytes);
    }
    block->line_count = count;
}

/* A pipe's bytes are passed on as they come, since the next may be long in coming. */
static void fill(kp_ahead *ahead, kp_block *block, kp_stream *content) {
    bool unwanted = !block->is_first && (atomic_load(&ahead->stop) ||
                                         atomic_load(&ahead->skipped_source) == block->source);
    do {
        size_t room = KP_BLOCK_BYTES - block->size;
        size_t size = unwanted ? 0 : kp_stream_read(content, block->bytes + block->size, room);
        block->size += size;
        block->is_last = size == 0;
    } while (!block->is_last && block->size < KP_BLOCK_BYTES && !ahead->file->is_pipe);
    find_line_ends(block);
}

static bool is_over(kp_ahead *ahead) {
    return atomic_load(&ahead->stop) ||
           (ahead->pass == KP_PASS_SURVEY && atomic_load(&ahead->survey_ended));
}

static bool send_source(kp_ahead *ahead, kp_pass pass, const char *name, kp_stream *content) {
    uint64_t source = ++ahead->sources;
    for (bool first = true, last = false; !last; first = false) {
        kp_block *block = take_empty_block(ahead);
        block->pass = pass;
        block->source = source;
        block->is_first = first;
        if (first) {
            block->member_at = ahead->unpacker.member_at;
            kp_buffer_truncate(&block->name, 0);
            kp_buffer_add(&block->name, kp_text_of(name));
        }
        fill(ahead, block, content);
        last = block->is_last;
        hand_over(ahead, block);
    }
    return !is_over(ahead);
}

/* pyk's output is surveyed before any log, since it decides how far those are. */
static bool visit_early(kp_ahead *ahead, const kp_format *format, const kp_source *source,
                        kp_stream *content) {
    if (format->before_logs) {
        ahead->file->taken_early++;
        ahead->file->is_read = source->member_at == 0;
        return send_source(ahead, KP_PASS_EARLY, source->name, content);
    }
    if (ahead->surveys && format->is_log && kp_is_client_output(source->head)) {
        return send_source(ahead, KP_PASS_SURVEY, source->name, content);
    }
    ahead->file->has_logs |= format->is_log;
    /* Nothing can be joined to logs without stamps, so their archive is not searched further. */
    return !kp_starts_unstamped_log(source->head) && !is_over(ahead);
}

static bool visit(void *self, const char *name, bool in_archive, kp_stream *content) {
    kp_ahead *ahead = self;
    kp_source source = {
        .name = name, .head = kp_stream_head(content), .member_at = ahead->unpacker.member_at};
    if (in_archive && kp_is_among_nodes(name)) {
        return true;
    }
    if (ahead->pass == KP_PASS_MAIN && ahead->passed_over == ahead->file->taken_early) {
        return send_source(ahead, KP_PASS_MAIN, name, content);
    }
    const kp_format *format = kp_detect_format(ahead->formats, &source);
    if (ahead->pass == KP_PASS_EARLY) {
        return visit_early(ahead, format, &source, content);
    }
    ahead->passed_over += format->before_logs;
    bool is_wanted = ahead->pass == KP_PASS_MAIN
                         ? !format->before_logs
                         : format->is_log && !kp_is_client_output(source.head);
    return !is_wanted || send_source(ahead, ahead->pass, name, content);
}

static void send_fault(kp_ahead *ahead) {
    kp_block *block = take_empty_block(ahead);
    block->is_last = true;
    hand_over(ahead, block);
}

static void tell_of_link(void *self, const char *member, const char *target) {
    kp_ahead *ahead = self;
    if (ahead->pass == KP_PASS_MAIN && !kp_is_among_nodes(member)) {
        kp_fail(&ahead->unpacker.fault, KPROF_ERROR_INPUT,
                "%s is only a hard link to %s, and is not read again: unpack the archive to have "
                "both",
                member, target);
        send_fault(ahead);
    }
}

static void read_file(kp_ahead *ahead, kp_listed_file *file) {
    kp_unpacker *unpacker = &ahead->unpacker;
    ahead->file = file;
    ahead->passed_over = 0;
    unpacker->file_bytes = 0;
    kp_unpack(unpacker, file->path, kp_path_name(file->path));
    if (ahead->pass != KP_PASS_MAIN && unpacker->fault.status != KPROF_ERROR_MEMORY) {
        unpacker->fault.status = KPROF_OK; /* it will be met again */
    }
    if (unpacker->fault.status != KPROF_OK) {
        send_fault(ahead);
    }
}

static void read_pass(kp_ahead *ahead, kp_pass pass) {
    ahead->pass = pass;
    for (size_t i = 0; i < ahead->listing->count && !is_over(ahead); i++) {
        kp_listed_file *file = &ahead->listing->files[i];
        if (pass == KP_PASS_MAIN) {
            if (!file->is_read) {
                read_file(ahead, file);
            }
            ahead->bytes_before_file += file->is_pipe ? ahead->unpacker.file_bytes : file->size;
        } else if (pass == KP_PASS_EARLY ? !file->is_pipe : file->has_logs) {
            read_file(ahead, file);
        }
    }
}

static void *run(void *self) {
    kp_ahead *ahead = self;
    bool has_early_formats = false;
    for (const kp_format *const *format = ahead->formats; *format; format++) {
        has_early_formats |= (*format)->before_logs;
    }
    if (has_early_formats) {
        read_pass(ahead, KP_PASS_EARLY);
    }
    if (ahead->surveys) {
        read_pass(ahead, KP_PASS_SURVEY);
    }
    read_pass(ahead, KP_PASS_MAIN);
    pthread_mutex_lock(&ahead->lock);
    ahead->finished = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->changed);
    return NULL;
}

/* Signals stay with the program's own threads. */
static int start_thread(kp_ahead *ahead) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGTTIN); /* or a background job's read would fail instead of waiting */
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&ahead->thread, NULL, run, ahead);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

kp_ahead *kp_ahead_start(kp_listing *listing, const kp_input_settings *settings) {
    kp_error *error = settings->profile->error;
    kp_ahead *ahead = malloc(sizeof *ahead);
    kp_block *blocks = ahead ? calloc(BLOCKS, sizeof *blocks) : NULL;
    if (!blocks) {
        free(ahead);
        kp_fail_memory(error);
        return NULL;
    }
    *ahead = (kp_ahead){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER,
                        .blocks = blocks,
                        .listing = listing,
                        .formats = settings->formats,
                        .surveys = settings->survey != NULL,
                        .unpacker = {.visit = visit,
                                     .link = tell_of_link,
                                     .self = ahead,
                                     .stop = &ahead->stop,
                                     .runs_perf = settings->tools & KPROF_TOOL_PERF}};
    int failure = start_thread(ahead);
    if (failure != 0) {
        free(blocks);
        free(ahead);
        kp_fail(error, KPROF_ERROR_MEMORY, "cannot start a thread: %s", strerror(failure));
        return NULL;
    }
    return ahead;
}

static void wait_a_moment(kp_ahead *ahead) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    pthread_cond_timedwait(&ahead->changed, &ahead->lock, &until);
}

bool kp_ahead_next(kp_ahead *ahead, const kp_block **block) {
    pthread_mutex_lock(&ahead->lock);
    ahead->returned += ahead->lent;
    /* Waking the reader costs a system call, so it gets several blocks to fill at once. */
    if (ahead->filled - ahead->returned <= BLOCKS / 2) {
        pthread_cond_signal(&ahead->changed);
    }
    if (ahead->filled == ahead->returned && !ahead->finished) {
        wait_a_moment(ahead);
    }
    ahead->lent = ahead->filled > ahead->returned;
    *block = ahead->lent ? &ahead->blocks[ahead->returned % BLOCKS] : NULL;
    bool more = ahead->lent || !ahead->finished;
    pthread_mutex_unlock(&ahead->lock);
    return more;
}

void kp_ahead_skip(kp_ahead *ahead, uint64_t source) {
    atomic_store(&ahead->skipped_source, source);
}

void kp_ahead_end_survey(kp_ahead *ahead) {
    atomic_store(&ahead->survey_ended, true);
}

void kp_ahead_stop(kp_ahead *ahead) {
    atomic_store(&ahead->stop, true);
}

void kp_ahead_free(kp_ahead *ahead) {
    kp_ahead_stop(ahead);
    const kp_block *unread = NULL;
    while (kp_ahead_next(ahead, &unread)) {
    }
    pthread_join(ahead->thread, NULL);
    pthread_cond_destroy(&ahead->changed);
    pthread_mutex_destroy(&ahead->lock);
    for (size_t i = 0; i < BLOCKS; i++) {
        kp_buffer_free(&ahead->blocks[i].name);
    }
    free(ahead->blocks);
    free(ahead);
}
