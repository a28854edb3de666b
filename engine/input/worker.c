/* The early pass sends the sources of `before_logs` formats, and the main pass all but those.
 * Between them the logs are sent for a survey, for as long as the caller's thread wants them. Every
 * source that begins ends in a block with `is_last`, even after a stop or a fault. */
#include "input/worker.h"

#include <signal.h>

static kp_block *take_empty_block(kp_worker *worker) {
    pthread_mutex_lock(&worker->crew->lock);
    while (worker->filled - worker->returned == KP_RING_BLOCKS) {
        pthread_cond_wait(&worker->has_room, &worker->crew->lock);
    }
    kp_block *block = &worker->blocks[worker->filled % KP_RING_BLOCKS];
    block->turn = worker->turn;
    pthread_mutex_unlock(&worker->crew->lock);
    block->file = worker->file;
    block->pass = worker->pass;
    block->source = block->size = block->line_count = 0;
    block->is_first = block->is_last = block->is_parsed = false;
    block->fault.status = KPROF_OK;
    return block;
}

static void announce(kp_worker *worker, size_t *counter, size_t value) {
    pthread_mutex_lock(&worker->crew->lock);
    *counter = value;
    pthread_mutex_unlock(&worker->crew->lock);
    pthread_cond_signal(&worker->crew->has_news);
}

static void hand_over(kp_worker *worker, kp_block *block) {
    kp_error *fault = &worker->unpacker.fault;
    if (block->is_last && fault->status != KPROF_OK) {
        block->fault = *fault;
        fault->status = KPROF_OK;
    }
    block->progress =
        worker->pass != KP_PASS_MAIN ? 0 : worker->bytes_before_file + worker->unpacker.file_bytes;
    announce(worker, &worker->filled, worker->filled + 1);
}

/* A first block is short, since the intake parses that again. A pipe's bytes are passed on as they
 * come. */
static void fill(kp_worker *worker, kp_block *block, kp_text tail, kp_stream *content) {
    bool unwanted = !block->is_first && (atomic_load(&worker->crew->stop) ||
                                         atomic_load(&worker->skipped_source) == block->source);
    size_t full = block->is_first ? 2 * KP_HEAD_BYTES : KP_BLOCK_BYTES;
    if (tail.size > 0) {
        memcpy(block->bytes, tail.at, block->size = tail.size);
    }
    do {
        size_t size =
            unwanted ? 0 : kp_stream_read(content, block->bytes + block->size, full - block->size);
        block->size += size;
        block->is_last = size == 0;
    } while (!block->is_last && block->size < full && !worker->file->is_pipe);
    kp_block_find_lines(block);
}

static bool is_over(kp_worker *worker) {
    return atomic_load(&worker->crew->stop) ||
           (worker->pass == KP_PASS_SURVEY && atomic_load(&worker->crew->survey_ended));
}

static bool send_source(kp_worker *worker, kp_pass pass, const char *name, kp_stream *content) {
    uint64_t source = ++worker->sources;
    bool parses = worker->parser_state && kp_starts_json_log(kp_stream_head(content));
    kp_text tail = KP_NO_TEXT;
    for (bool first = true, last = false; !last; first = false) {
        kp_block *block = take_empty_block(worker);
        block->pass = pass;
        block->source = source;
        block->is_first = first;
        if (first) {
            block->member_at = worker->unpacker.member_at;
            kp_buffer_truncate(&block->name, 0);
            kp_buffer_add(&block->name, kp_text_of(name));
        }
        fill(worker, block, tail, content);
        last = block->is_last;
        if (parses) {
            /* A pipe's next bytes may be long in coming. */
            tail = last || worker->file->is_pipe ? KP_NO_TEXT : kp_block_cut_tail(block);
            kp_block_parse(block, worker->parser, worker->parser_state);
        }
        hand_over(worker, block);
    }
    return !is_over(worker);
}

/* pyk's output is surveyed before any log, since it decides how far those are. */
static bool visit_early(kp_worker *worker, const kp_format *format, const kp_source *source,
                        kp_stream *content) {
    if (format->before_logs) {
        worker->file->taken_early++;
        worker->file->is_read = source->member_at == 0;
        return send_source(worker, KP_PASS_EARLY, source->name, content);
    }
    if (worker->crew->settings->survey && format->is_log && kp_is_client_output(source->head)) {
        return send_source(worker, KP_PASS_SURVEY, source->name, content);
    }
    worker->file->has_logs |= format->is_log;
    /* Nothing can be joined to logs without stamps, so their archive is not searched further. */
    return !kp_starts_unstamped_log(source->head) && !is_over(worker);
}

static bool visit(void *self, const char *name, bool in_archive, kp_stream *content) {
    kp_worker *worker = self;
    kp_source source = {
        .name = name, .head = kp_stream_head(content), .member_at = worker->unpacker.member_at};
    if (in_archive && kp_is_among_nodes(name)) {
        return true;
    }
    if (worker->pass == KP_PASS_MAIN && worker->passed_over == worker->file->taken_early) {
        return send_source(worker, KP_PASS_MAIN, name, content);
    }
    const kp_format *format = kp_detect_format(worker->crew->settings->formats, &source);
    if (worker->pass == KP_PASS_EARLY) {
        return visit_early(worker, format, &source, content);
    }
    worker->passed_over += format->before_logs;
    bool is_wanted = worker->pass == KP_PASS_MAIN
                         ? !format->before_logs
                         : format->is_log && !kp_is_client_output(source.head);
    return !is_wanted || send_source(worker, worker->pass, name, content);
}

static void send_fault(kp_worker *worker) {
    kp_block *block = take_empty_block(worker);
    block->is_last = true;
    hand_over(worker, block);
}

static void tell_of_link(void *self, const char *member, const char *target) {
    kp_worker *worker = self;
    if (worker->pass == KP_PASS_MAIN && !kp_is_among_nodes(member)) {
        kp_fail(&worker->unpacker.fault, KPROF_ERROR_INPUT,
                "%s is only a hard link to %s, and is not read again: unpack the archive to have "
                "both",
                member, target);
        send_fault(worker);
    }
}

static void read_file(kp_worker *worker, kp_listed_file *file) {
    kp_unpacker *unpacker = &worker->unpacker;
    worker->file = file;
    worker->passed_over = 0;
    unpacker->file_bytes = 0;
    kp_unpack(unpacker, file->path, kp_path_name(file->path));
    if (worker->pass != KP_PASS_MAIN && unpacker->fault.status != KPROF_ERROR_MEMORY) {
        unpacker->fault.status = KPROF_OK; /* it will be met again */
    }
    if (unpacker->fault.status != KPROF_OK) {
        send_fault(worker);
    }
}

static void read_pass(kp_worker *worker, kp_pass pass) {
    const kp_listing *listing = worker->crew->listing;
    worker->pass = pass;
    for (size_t i = 0; i < listing->count && !is_over(worker); i++) {
        kp_listed_file *file = &listing->files[i];
        if (i % worker->crew->size == worker->first_file &&
            (pass == KP_PASS_EARLY    ? !file->is_pipe
             : pass == KP_PASS_SURVEY ? file->has_logs
                                      : !file->is_read)) {
            announce(worker, &worker->turn, pass * listing->count + i);
            read_file(worker, file);
            announce(worker, &worker->turn, worker->turn + 1);
        }
        if (pass == KP_PASS_MAIN) {
            worker->bytes_before_file += file->is_pipe ? worker->unpacker.file_bytes : file->size;
        }
    }
}

static void *run(void *self) {
    kp_worker *worker = self;
    const kp_input_settings *settings = worker->crew->settings;
    bool has_early_formats = false;
    for (const kp_format *const *format = settings->formats; *format; format++) {
        has_early_formats |= (*format)->before_logs;
        worker->parser = (*format)->parser; /* a JSON log goes to the last */
    }
    worker->parser_state =
        worker->parser ? worker->parser->open(&settings->profile->lexicon) : NULL;
    if (has_early_formats) {
        read_pass(worker, KP_PASS_EARLY);
    }
    if (settings->survey) {
        read_pass(worker, KP_PASS_SURVEY);
    }
    read_pass(worker, KP_PASS_MAIN);
    if (worker->parser_state) {
        worker->parser->release(worker->parser_state);
    }
    announce(worker, &worker->turn, SIZE_MAX);
    return NULL;
}

/* Signals stay with the program's own threads. */
int kp_worker_start(kp_worker *worker) {
    worker->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    worker->unpacker = (kp_unpacker){.visit = visit,
                                     .link = tell_of_link,
                                     .self = worker,
                                     .stop = &worker->crew->stop,
                                     .runs_perf = worker->crew->settings->tools & KPROF_TOOL_PERF};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGTTIN); /* or a background job's read would fail instead of waiting */
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&worker->thread, NULL, run, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

void kp_worker_end(kp_worker *worker) {
    kp_crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    while (worker->turn != SIZE_MAX) {
        worker->returned = worker->filled;
        pthread_cond_signal(&worker->has_room);
        pthread_cond_wait(&crew->has_news, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->has_room);
    for (size_t i = 0; i < KP_RING_BLOCKS; i++) {
        kp_buffer_free(&worker->blocks[i].name);
    }
}
