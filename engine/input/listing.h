/* The files behind the paths that a user gave. */
#ifndef KP_INPUT_LISTING_H
#define KP_INPUT_LISTING_H

#include "base/error.h"
#include "base/text.h"

typedef struct kp_listed_file {
    char *path;
    size_t input; /* which of the user's paths led here */
    uint64_t size;
    bool in_folder;
    bool is_pipe;       /* so it can be read only once, and its size is unknown */
    bool has_logs;      /* or what may be logs, to survey */
    bool is_read;       /* whole, before the logs */
    size_t taken_early; /* how many sources in it were read before the logs */
} kp_listed_file;

/* Zero-initialised is empty. */
typedef struct kp_listing {
    kp_listed_file *files;
    size_t count;
    size_t capacity;
} kp_listing;

/* Adds a file, "-", or all regular files at any depth of a folder, in natural order. Inside a
 * folder, hidden entries, links to folders and a KCFG's nodes are left out. */
bool kp_listing_add(kp_listing *listing, const char *path, size_t input, kp_error *error);

/* The files' sizes added up; 0 if one is unknown. */
uint64_t kp_listing_bytes(const kp_listing *listing);
void kp_listing_free(kp_listing *listing);

/* A KCFG's nodes are most of a proofs folder, and nothing in them is needed. */
static inline bool kp_is_among_nodes(const char *path) {
    return strstr(path, "kcfg/nodes/") != NULL;
}

/* What messages call the file at `path`. */
static inline const char *kp_path_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

#endif
