#include "readers/eventlog_spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHUNK_BYTES = 32 * 1024, MEMORY_BYTES = 4 * 1024 * 1024 };

typedef struct chunk {
    size_t offset, size;
} chunk;

/* One capability's events, each stored as its time, type, size and body. */
typedef struct kp_spool_lane {
    kp_buffer bytes; /* the chunk being written or read */
    chunk *chunks;
    size_t count, capacity;
    size_t loaded; /* chunks read so far */
    kp_text unread;
    kp_event next;
} lane;

enum { TYPE_AT = 8, SIZE_AT = 10, BODY_AT = 12 };

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

static bool fail_file(kp_error *error) {
    return kp_fail(error, KPROF_ERROR_IO,
                   "cannot sort a large eventlog in %s: %s. Set TMPDIR to a folder with room",
                   temporary_folder(), strerror(errno));
}

static bool open_file(kp_spool *spool, kp_error *error) {
    kp_buffer path = {0};
    kp_buffer_printf(&path, "%s/kprof-events-XXXXXX", temporary_folder());
    if (path.failed) {
        return kp_fail_memory(error);
    }
    spool->file = mkstemp(path.at);
    spool->spilled = spool->file >= 0 || fail_file(error);
    if (spool->spilled) {
        unlink(path.at);
        fcntl(spool->file, F_SETFD, FD_CLOEXEC);
    }
    kp_buffer_free(&path);
    return spool->spilled;
}

static bool store(kp_spool *spool, kp_text bytes, kp_error *error) {
    spool->size += bytes.size;
    if (spool->size < MEMORY_BYTES) {
        kp_buffer_add(&spool->memory, bytes);
        return !spool->memory.failed || kp_fail_memory(error);
    }
    if (!spool->spilled && !open_file(spool, error)) {
        return false;
    }
    while (bytes.size > 0) {
        ssize_t written = write(spool->file, bytes.at, bytes.size);
        if (written < 0 && errno != EINTR) {
            return fail_file(error);
        }
        bytes = kp_text_from(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

static bool flush(kp_spool *spool, lane *from, kp_error *error) {
    if (from->bytes.size == 0) {
        return true;
    }
    if (!KP_GROW(&from->chunks, &from->capacity, from->count + 1)) {
        return kp_fail_memory(error);
    }
    from->chunks[from->count++] = (chunk){spool->size, from->bytes.size};
    bool stored = store(spool, kp_buffer_text(&from->bytes), error);
    kp_buffer_truncate(&from->bytes, 0);
    return stored;
}

bool kp_spool_add(kp_spool *spool, const kp_event *event, kp_error *error) {
    size_t number = (size_t)(event->capability - KP_NO_CAPABILITY);
    if (!KP_GROW(&spool->lanes, &spool->lane_capacity, number + 1)) {
        return kp_fail_memory(error);
    }
    lane *to = &spool->lanes[number];
    uint16_t size = (uint16_t)event->body.size;
    if (to->bytes.size + BODY_AT + size >= CHUNK_BYTES && !flush(spool, to, error)) {
        return false;
    }
    kp_buffer *bytes = &to->bytes;
    size_t needed = (size_t)BODY_AT + size;
    if (bytes->size + needed >= bytes->capacity && !kp_buffer_reserve(bytes, needed)) {
        return kp_fail_memory(error);
    }
    char *head = bytes->at + bytes->size;
    memcpy(head, &event->time, sizeof event->time);
    memcpy(head + TYPE_AT, &event->type, sizeof event->type);
    memcpy(head + SIZE_AT, &size, sizeof size);
    memcpy(head + BODY_AT, event->body.at, size);
    bytes->size += needed;
    to->next.capability = event->capability;
    return true;
}

/* The lane's buffer once held this chunk, so it is large enough. */
static bool load(const kp_spool *spool, lane *into, kp_error *error) {
    chunk wanted = into->chunks[into->loaded++];
    if (wanted.offset < spool->memory.size) {
        into->unread = (kp_text){spool->memory.at + wanted.offset, wanted.size};
        return true;
    }
    for (size_t done = 0; done < wanted.size;) {
        ssize_t got = pread(spool->file, into->bytes.at + done, wanted.size - done,
                            (off_t)(wanted.offset - spool->memory.size + done));
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return fail_file(error);
        }
        done += got < 0 ? 0 : (size_t)got;
    }
    into->unread = (kp_text){into->bytes.at, wanted.size};
    return true;
}

static bool has_more(const lane *from) {
    return from->unread.size > 0 || from->loaded < from->count;
}

static bool advance(const kp_spool *spool, lane *from, kp_error *error) {
    if (from->unread.size == 0 && !load(spool, from, error)) {
        return false;
    }
    const char *head = from->unread.at;
    uint16_t size = 0;
    memcpy(&from->next.time, head, sizeof from->next.time);
    memcpy(&from->next.type, head + TYPE_AT, sizeof from->next.type);
    memcpy(&size, head + SIZE_AT, sizeof size);
    from->next.body = (kp_text){head + BODY_AT, size};
    from->unread = kp_text_from(from->unread, (size_t)BODY_AT + size);
    return true;
}

static void swap(lane *a, lane *b) {
    lane kept = *a;
    *a = *b;
    *b = kept;
}

static void sift_down(lane *heap, size_t count, size_t at) {
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].next.time < heap[child].next.time;
        if (heap[at].next.time <= heap[child].next.time) {
            return;
        }
        swap(&heap[at], &heap[child]);
    }
}

/* The lanes that have events move to the front and form a heap, the earliest on top. */
bool kp_spool_merge(kp_spool *spool, bool (*each)(void *user, const kp_event *event), void *user,
                    kp_error *error) {
    lane *heap = spool->lanes;
    size_t count = 0;
    for (size_t i = 0; i < spool->lane_capacity; i++) {
        if (!flush(spool, &heap[i], error)) {
            return false;
        }
        if (has_more(&heap[i])) {
            swap(&heap[count++], &heap[i]);
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (!advance(spool, &heap[i], error)) {
            return false;
        }
        sift_down(heap, count, i);
    }
    while (count > 0) {
        if (!each(user, &heap->next)) {
            return false;
        }
        if (!has_more(heap)) {
            swap(heap, &heap[--count]);
        } else if (!advance(spool, heap, error)) {
            return false;
        }
        sift_down(heap, count, 0);
    }
    return true;
}

void kp_spool_free(kp_spool *spool) {
    for (size_t i = 0; i < spool->lane_capacity; i++) {
        kp_buffer_free(&spool->lanes[i].bytes);
        free(spool->lanes[i].chunks);
    }
    free(spool->lanes);
    kp_buffer_free(&spool->memory);
    if (spool->spilled) {
        close(spool->file);
    }
    *spool = (kp_spool){0};
}
