/* The file system chores of the command. */
#ifndef KP_CLI_FILES_H
#define KP_CLI_FILES_H

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/messages.h"

typedef char kp_path[PATH_MAX];

/* A path that does not fit becomes empty, which every system call refuses. */
void kp_path_printf(kp_path path, const char *format, ...) KP_FORMATTED(2);
const char *kp_base_name(const char *path);

/* Whether the path is NULL or "-", which stand for standard input or output. */
static inline bool kp_is_standard_stream(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

/* stat(), where "-" is standard input. */
bool kp_stat_input(const char *path, struct stat *status);

static inline bool kp_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Makes a folder and those above it. */
bool kp_folder_make(const char *path);

/* Makes a private folder, whose path has no white space. After a failure the path is "". */
bool kp_temporary_folder_make(kp_path path);

/* Removes a folder and all in it, without following links. */
void kp_folder_remove(const char *path);

/* Where this program is. */
bool kp_own_path(kp_path path);

#endif
