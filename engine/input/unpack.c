/* Each wrapping is a stream that pulls from the one around it. `unwrap` looks at a stream's head:
 * a compression gives one inner stream, an archive one for each member, and anything else is a
 * plain file for `visit`. A fault ends a stream as its end would, so the bytes before it count. */
#include "input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/process.h"
#include "input/decoder.h"
#include "input/stream.h"

enum { STOP_CHECK_MILLISECONDS = 20, PIPE_BYTES = 1024 * 1024 };

typedef struct open_file {
    kp_unpacker *unpacker;
    int descriptor;
    bool may_idle;
} open_file;

typedef struct decoding {
    kp_decoder *decoder;
    kp_stream *packed;
    kp_error *fault;
    kp_text unread;
    char window[64 * 1024];
} decoding;

/* Where a stream stands among the wrappings of its file. */
typedef struct place {
    const char *name;
    int wrappings;
    size_t member_at; /* 0 outside archives */
} place;

static void fail_system(kp_unpacker *unpacker) {
    kp_fail(&unpacker->fault, errno == ENOMEM ? KPROF_ERROR_MEMORY : KPROF_ERROR_IO,
            "cannot be read: %s", strerror(errno));
}

static size_t pull_file(void *self, char *bytes, size_t capacity) {
    open_file *file = self;
    kp_unpacker *unpacker = file->unpacker;
    while (!unpacker->stop || !atomic_load(unpacker->stop)) {
        struct pollfd wanted = {.fd = file->descriptor, .events = POLLIN};
        if (file->may_idle && poll(&wanted, 1, STOP_CHECK_MILLISECONDS) == 0) {
            continue;
        }
        ssize_t size = read(file->descriptor, bytes, capacity);
        if (size >= 0) {
            unpacker->file_bytes += (uint64_t)size;
            return (size_t)size;
        }
        if (errno != EINTR && errno != EAGAIN) {
            fail_system(unpacker);
            break;
        }
    }
    return 0;
}

static size_t pull_decoded(void *self, char *bytes, size_t capacity) {
    decoding *state = self;
    for (;;) {
        size_t size =
            kp_decoder_step(state->decoder, &state->unread, bytes, capacity, state->fault);
        if (size > 0 || state->fault->status != KPROF_OK) {
            return size;
        }
        state->unread.at = state->window;
        state->unread.size = kp_stream_read(state->packed, state->window, sizeof state->window);
        if (state->unread.size == 0) {
            kp_decoder_finish(state->decoder, state->fault);
            return 0;
        }
    }
}

static bool unwrap(kp_unpacker *unpacker, kp_stream *stream, place where);

static bool unwrap_compressed(kp_unpacker *unpacker, kp_stream *packed, place where) {
    decoding *state = malloc(sizeof *state);
    kp_decoder *decoder = state ? kp_decoder_new(kp_stream_head(packed)) : NULL;
    if (!decoder) {
        free(state);
        return kp_fail_memory(&unpacker->fault);
    }
    state->decoder = decoder;
    state->packed = packed;
    state->fault = &unpacker->fault;
    state->unread = KP_NO_TEXT;
    kp_stream plain = {.pull = pull_decoded, .self = state};
    bool going = unwrap(unpacker, &plain, where);
    kp_decoder_free(decoder);
    free(state);
    return going;
}

static bool unwrap_archive(kp_unpacker *unpacker, kp_stream *packed, place where) {
    kp_archive *archive = kp_archive_open(packed, &unpacker->fault);
    if (!archive) {
        return unpacker->fault.status != KPROF_ERROR_MEMORY;
    }
    kp_buffer name = {0};
    kp_stream content;
    const char *member = NULL;
    bool going = true;
    while (going && kp_archive_next(archive, &member, &content)) {
        const char *target = kp_archive_link(archive);
        if (target) {
            if (unpacker->link) {
                unpacker->link(unpacker->self, member, target);
            }
            continue;
        }
        kp_buffer_truncate(&name, 0);
        kp_buffer_printf(&name, "%s%s%s", where.name, member ? ":" : "", member ? member : "");
        place inside = {name.at, where.wrappings,
                        member ? strlen(where.name) + 1 : where.member_at};
        going = name.failed ? kp_fail_memory(&unpacker->fault) : unwrap(unpacker, &content, inside);
    }
    kp_buffer_free(&name);
    kp_archive_close(archive);
    /* The checksum of a compression around the archive comes after the last member. */
    while (going && unpacker->fault.status == KPROF_OK &&
           kp_stream_read(packed, content.head, sizeof content.head) > 0) {
    }
    return going;
}

/* Recursion is bounded by KP_MAX_WRAPPINGS. */
static bool unwrap(kp_unpacker *unpacker, kp_stream *stream, place where) {
    kp_text head = kp_stream_head(stream);
    bool is_archive = kp_archive_recognises(head);
    if (!is_archive && !kp_decoder_recognises(head)) {
        unpacker->member_at = where.member_at;
        return unpacker->visit(unpacker->self, where.name, where.member_at > 0, stream);
    }
    if (++where.wrappings > KP_MAX_WRAPPINGS) {
        return kp_fail(&unpacker->fault, KPROF_ERROR_LIMIT,
                       "past the limit of %d archives and compressions inside each other",
                       KP_MAX_WRAPPINGS);
    }
    return is_archive ? unwrap_archive(unpacker, stream, where)
                      : unwrap_compressed(unpacker, stream, where);
}

typedef struct perf_output {
    open_file text;
    kp_process perf;
} perf_output;

static size_t pull_perf(void *self, char *bytes, size_t capacity) {
    perf_output *output = self;
    kp_unpacker *unpacker = output->text.unpacker;
    size_t size = pull_file(&output->text, bytes, capacity);
    bool stopped = unpacker->stop && atomic_load(unpacker->stop);
    if (size == 0 && !stopped && !kp_process_end(&output->perf, true)) {
        kp_fail(&unpacker->fault, KPROF_ERROR_IO, "`perf script` failed");
    }
    return size;
}

/* The header ties perf's clock to Unix time, and the mappings tell where code was loaded. */
static void unwrap_perf_data(kp_unpacker *unpacker, const char *path, const char *name) {
    const char *words[] = {"perf", "script", "--header", "--input", path, "--show-mmap-events",
                           NULL};
    perf_output output = {.text = {unpacker, -1, true}};
    if (!kp_process_start(&output.perf, words, false)) {
        kp_fail(&unpacker->fault, errno == ENOMEM ? KPROF_ERROR_MEMORY : KPROF_ERROR_IO,
                "cannot run perf: %s. Install it, or give kprof the output of `perf script`",
                strerror(errno));
        return;
    }
    output.text.descriptor = fileno(output.perf.channel);
    unpacker->member_at = 0;
    unpacker->visit(unpacker->self, name, false, &(kp_stream){.pull = pull_perf, .self = &output});
    kp_process_end(&output.perf, false);
}

void kp_unpack(kp_unpacker *unpacker, const char *path, const char *name) {
    bool is_standard_input = strcmp(path, "-") == 0;
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer and could not be stopped.
     */
    int descriptor =
        is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        fail_system(unpacker);
    } else {
#ifdef F_SETPIPE_SZ
        if (S_ISFIFO(status.st_mode)) {
            fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* fewer wake-ups; refusal does no harm */
        }
#endif
        if (S_ISREG(status.st_mode) && !is_standard_input) {
            lseek(descriptor, 0,
                  SEEK_SET); /* on macOS, /dev/fd/N keeps its place between openings */
        }
        open_file file = {unpacker, descriptor, !S_ISREG(status.st_mode)};
        kp_stream stream = {.pull = pull_file, .self = &file};
        if (unpacker->runs_perf && !file.may_idle && !is_standard_input &&
            kp_text_starts(kp_stream_head(&stream), KP_TEXT("PERFILE2"))) {
            unwrap_perf_data(unpacker, path, name);
        } else {
            unwrap(unpacker, &stream, (place){name, 0, 0});
        }
    }
    if (descriptor >= 0 && !is_standard_input) {
        close(descriptor);
    }
}
