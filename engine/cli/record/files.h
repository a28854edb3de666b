/* The file system chores of a recording. */
#ifndef KP_CLI_RECORD_FILES_H
#define KP_CLI_RECORD_FILES_H

#include <limits.h>

#include "base/error.h"

typedef char kp_path[PATH_MAX];

/* A path that does not fit becomes empty, which every system call refuses. */
void kp_path_printf(kp_path path, const char *format, ...) KP_PRINTF(2, 3);
const char *kp_base_name(const char *path);

/* Fails with "cannot ACTION PATH: " and what errno says. */
bool kp_fail_file(kp_error *error, const char *action, const char *path);

/* Makes a folder and those above it. */
bool kp_folder_make(const char *path, kp_error *error);

/* Removes a folder and all in it, without following links. */
void kp_folder_remove(const char *path);

/* Where this program is. */
bool kp_own_path(kp_path path, kp_error *error);

#endif
