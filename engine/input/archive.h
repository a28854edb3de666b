/* tar, zip, xz and bzip2, streamed through libarchive. */
#ifndef KP_INPUT_ARCHIVE_H
#define KP_INPUT_ARCHIVE_H

#include "base/error.h"
#include "input/stream.h"

typedef struct kp_archive kp_archive;

bool kp_archive_recognises(kp_text head);

/* `packed` has a head that it recognises. NULL on failure. This and every later call report to
 * `fault`. */
kp_archive *kp_archive_open(kp_stream *packed, kp_error *fault);
void kp_archive_close(kp_archive *archive);

/* Moves on to the next regular file; false if there is none. Its name is NULL where the data is
 * only compressed. */
bool kp_archive_next(kp_archive *archive, const char **name, kp_stream *content);

#endif
