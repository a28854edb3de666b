#include "base/index.h"

#include <stdlib.h>
#include <string.h>

static kp_index_slot *slot_for(const kp_index *index, uint64_t hash) {
    size_t at = hash & index->mask;
    while (index->slots[at].place != 0 && index->slots[at].hash != hash) {
        at = (at + 1) & index->mask;
    }
    return &index->slots[at];
}

static bool grow(kp_index *index) {
    size_t old_size = index->slots ? index->mask + 1 : 0;
    size_t size = old_size > 0 ? old_size * 2 : 16;
    kp_index grown = {calloc(size, sizeof(kp_index_slot)), size - 1, index->count};
    if (!grown.slots) {
        return false;
    }
    for (size_t i = 0; i < old_size; i++) {
        if (index->slots[i].place != 0) {
            *slot_for(&grown, index->slots[i].hash) = index->slots[i];
        }
    }
    free(index->slots);
    *index = grown;
    return true;
}

bool kp_index_put(kp_index *index, uint64_t hash, uint32_t position) {
    if ((!index->slots || index->count * 2 > index->mask) && !grow(index)) {
        return false;
    }
    kp_index_slot *slot = slot_for(index, hash);
    index->count += slot->place == 0;
    *slot = (kp_index_slot){hash, position + 1};
    return true;
}

void kp_index_remove(kp_index *index, uint64_t hash) {
    kp_index_slot *hole = index->slots ? slot_for(index, hash) : NULL;
    if (!hole || hole->place == 0) {
        return;
    }
    hole->place = 0;
    index->count--;
    /* Entries after the hole may have probed past it, so each finds its place again. */
    size_t at = ((size_t)(hole - index->slots) + 1) & index->mask;
    for (; index->slots[at].place != 0; at = (at + 1) & index->mask) {
        kp_index_slot moved = index->slots[at];
        index->slots[at].place = 0;
        *slot_for(index, moved.hash) = moved;
    }
}

void kp_index_clear(kp_index *index) {
    if (index->slots) {
        memset(index->slots, 0, (index->mask + 1) * sizeof(kp_index_slot));
    }
    index->count = 0;
}

void kp_index_free(kp_index *index) {
    free(index->slots);
    *index = (kp_index){0};
}
