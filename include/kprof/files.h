/* Handling logs and profiles as files. None of this needs an engine. */
#ifndef KPROF_FILES_H
#define KPROF_FILES_H

#include <kprof/kprof.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kprof_compression {
    KPROF_ZSTD = 0,       /* quick, for logs */
    KPROF_ZSTD_SMALL = 1, /* slower and smaller, for saved profiles */
    KPROF_GZIP = 2
} kprof_compression;

/* Writes the rest of `from` to `to`, compressed, and closes neither. After a failure errno says
 * why. */
KPROF_API kprof_status kprof_compress(kprof_compression compression, FILE *from, FILE *to);

/* Calls back for each file that kprof_read would try for `path`, in that order: the path itself, or
 * what a folder holds at any depth. */
typedef void (*kprof_file_callback)(void *user, const char *path, bool in_folder);
KPROF_API kprof_status kprof_list_files(const char *path, kprof_file_callback callback, void *user);

/* How much of a name is left without the ending of a compression, such as .zst. */
KPROF_API size_t kprof_uncompressed_name_size(const char *name);

typedef enum kprof_file_kind {
    KPROF_FILE_OTHER = 0,     /* a report, an export, anything else, or nothing readable */
    KPROF_FILE_LOG = 1,       /* a context log */
    KPROF_FILE_RECORDING = 2, /* another input, such as an eventlog or a proof */
    KPROF_FILE_PROFILE = 3,   /* a saved profile */
    KPROF_FILE_PROVERS = 4    /* a definition, a bug report or a prover's output */
} kprof_file_kind;

/* What a file is by its content, compressed or not. An archive is what its first known member is.
 */
KPROF_API kprof_file_kind kprof_identify_file(const char *path);

/* Copies what kprof needs of each proof written since `since` (Unix seconds) to LOGS/proofs, since
 * the next run overwrites it. `proofs` is the prover's folder of proofs, or NULL to find it from
 * the definitions that the logs name. Finding none is no failure; after one, errno says why. */
KPROF_API kprof_status kprof_keep_proofs(const char *logs, const char *proofs, int64_t since,
                                         size_t *kept);

/* Whether a line of a JSON log is the one with which a server starts, or shuts down in order. */
KPROF_API bool kprof_line_starts_server(const char *line);
KPROF_API bool kprof_line_stops_server(const char *line);

/* Makes a file's name, or other foreign text, safe to print on a terminal. Control characters other
 * than newline and tab, and bytes that are not UTF-8, become '?'. */
KPROF_API void kprof_make_printable(char *text);

#ifdef __cplusplus
}
#endif

#endif
