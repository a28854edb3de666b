/* Opens a file and takes off its compressions and archives, down to the plain files inside. */
#ifndef KP_INPUT_UNPACK_H
#define KP_INPUT_UNPACK_H

#include <stdatomic.h>

#include "base/error.h"
#include "input/stream.h"

typedef struct kp_unpacker {
    /* Gets each plain file, and reads as much of it as it likes. False ends the unpacking. */
    bool (*visit)(void *self, const char *name, bool in_archive, kp_stream *content);
    /* Gets each member that is only a hard link to an earlier one. May be NULL. */
    void (*link)(void *self, const char *member, const char *target);
    void *self;
    size_t member_at;        /* during a visit: where the name inside an archive starts */
    const atomic_bool *stop; /* once set, the file ends at once, even an idle pipe; may be NULL */
    bool runs_perf;          /* a perf.data file then stands for the text of `perf script` */
    uint64_t file_bytes;     /* counts what is read from files */
    /* Why a stream ended early, without the file's name. KPROF_ERROR_INPUT is damage. `visit`
     * clears it if the other members of an archive are still to be tried. */
    kp_error fault;
} kp_unpacker;

/* `path` is "-" for standard input. `name` starts the names that `visit` gets. */
void kp_unpack(kp_unpacker *unpacker, const char *path, const char *name);

#endif
