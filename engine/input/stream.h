/* Bytes to pull from a file, a decompressor or an archive, with a look at the first ones. */
#ifndef KP_INPUT_STREAM_H
#define KP_INPUT_STREAM_H

#include "base/error.h"
#include "base/text.h"

enum { KP_HEAD_BYTES = 4096 };

typedef struct kp_stream {
    /* Returns at least one byte, or 0 at the end. A fault ends the stream too. */
    size_t (*pull)(void *self, char *bytes, size_t capacity);
    void *self;
    char head[KP_HEAD_BYTES];
    size_t head_size;
    size_t head_taken;
    bool ended;
} kp_stream;

/* The first KP_HEAD_BYTES, or all of a shorter stream. Call it before the first read. */
kp_text kp_stream_head(kp_stream *stream);

/* At least one byte, or 0 at the end. */
size_t kp_stream_read(kp_stream *stream, char *bytes, size_t capacity);

/* tar, zip, xz and bzip2, streamed through libarchive. */
typedef struct kp_archive kp_archive;

bool kp_archive_recognises(kp_text head);

/* `packed` has a head that it recognises. NULL on failure. This and every later call report to
 * `fault`. */
kp_archive *kp_archive_open(kp_stream *packed, kp_error *fault);
void kp_archive_close(kp_archive *archive);

/* Moves on to the next regular file; false if there is none. Its name is NULL where the data is
 * only compressed. */
bool kp_archive_next(kp_archive *archive, const char **name, kp_stream *content);

/* The earlier member that the current one is a hard link to; NULL if it has its own content. */
const char *kp_archive_link(const kp_archive *archive);

#endif
