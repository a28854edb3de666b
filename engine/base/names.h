/* Interned texts: equal texts get the same small number, counted from 0. */
#ifndef KP_BASE_NAMES_H
#define KP_BASE_NAMES_H

#include "base/index.h"
#include "base/text.h"

/* Zero-initialised is empty. */
typedef struct kp_names {
    kp_text *texts; /* each ends in a NUL and stays where it is until kp_names_free */
    size_t count;
    size_t capacity;
    size_t bytes; /* of all the texts */
    kp_index index;
} kp_names;

/* The number of `text`, added if it is new. KP_ABSENT when out of memory. */
uint32_t kp_names_intern(kp_names *names, kp_text text);

/* The same, and points `text` at the kept copy. False when out of memory. */
bool kp_names_keep(kp_names *names, kp_text *text);

/* The number of `text`, or KP_ABSENT. */
uint32_t kp_names_find(const kp_names *names, kp_text text);
void kp_names_free(kp_names *names);

static inline kp_text kp_names_text(const kp_names *names, uint32_t number) {
    return names->texts[number];
}

#endif
