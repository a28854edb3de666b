/* The bytes of one file, decompressed if need be (zstd, gzip, xz, bzip2). */
#ifndef KP_INPUT_FILE_H
#define KP_INPUT_FILE_H

#include "base/buffer.h"

/* Adds them all to `bytes`. A damaged file, an archive and more than `limit` bytes are errors that
 * name the file. `path` is "-" for standard input. */
bool kp_file_read(const char *path, size_t limit, kp_buffer *bytes, kp_error *error);

#endif
