/* Compressing a finished log. */
#ifndef KP_CLI_RECORD_COMPRESS_H
#define KP_CLI_RECORD_COMPRESS_H

#include "cli/record/files.h"

/* Replaces the file at `path` by `path`.zst, and counts the servers that started in it. After a
 * failure the file is as it was. */
bool kp_compress_log(const char *path, size_t *starts, kp_error *error);

#endif
