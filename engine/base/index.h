/* A hash index from 64-bit hashes to positions in the caller's own array. The hash stands for the
 * key: at 64 bits, a collision among a million keys has odds of 1 in 30 million. */
#ifndef KP_BASE_INDEX_H
#define KP_BASE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KP_ABSENT UINT32_MAX

typedef struct kp_index_slot {
    uint64_t hash;
    uint32_t place; /* the position plus one; 0 in an empty slot */
} kp_index_slot;

/* Zero-initialised is empty. */
typedef struct kp_index {
    kp_index_slot *slots;
    size_t mask;
    size_t count;
} kp_index;

/* Folds one more value into a hash. */
static inline uint64_t kp_hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 29) + 0xD1B54A32D192ED03U;
}

/* The position stored for `hash`, or KP_ABSENT. */
static inline uint32_t kp_index_get(const kp_index *index, uint64_t hash) {
    if (!index->slots) {
        return KP_ABSENT;
    }
    size_t at = hash & index->mask;
    while (index->slots[at].place != 0 && index->slots[at].hash != hash) {
        at = (at + 1) & index->mask;
    }
    return index->slots[at].place - 1;
}

/* Stores or replaces a position. False when out of memory. */
bool kp_index_put(kp_index *index, uint64_t hash, uint32_t position);
void kp_index_remove(kp_index *index, uint64_t hash);

/* Forgets every entry, and keeps the memory. */
void kp_index_clear(kp_index *index);
void kp_index_free(kp_index *index);

#endif
