/* A heap profile: censuses of the live heap, each cut into named bands. */
#ifndef KP_READERS_HEAP_H
#define KP_READERS_HEAP_H

#include "readers/haskell.h"

/* Zero-initialised is empty. */
typedef struct kp_heap {
    kp_names bands;
    struct kp_census *censuses;
    size_t census_count, census_capacity;
    struct kp_residency *entries; /* of all censuses, in their order */
    size_t entry_count, entry_capacity;
} kp_heap;

/* Adds to the census at `time`, in nanoseconds from the program's start. One census's entries come
 * together. */
bool kp_heap_add(kp_heap *heap, const kp_reader *reader, int64_t time, kp_text band, double bytes);

/* Forgets the census at `time`, if that is the last. */
void kp_heap_drop(kp_heap *heap, int64_t time);

/* Gives a `band` span for each band of each census. `epoch` is the program's start. */
bool kp_heap_emit(const kp_heap *heap, const kp_reader *reader, int64_t epoch);
void kp_heap_free(kp_heap *heap);

#endif
