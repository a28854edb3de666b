/* The words and values of contexts, numbered so that a known word's number is its kp_word. Any
 * thread may use it. The other numbers depend on which thread came first, so no result may. */
#ifndef KP_BASE_LEXICON_H
#define KP_BASE_LEXICON_H

#include <pthread.h>

#include "base/names.h"

typedef struct kp_lexicon {
    pthread_mutex_t lock;
    kp_names names;
} kp_lexicon;

typedef enum kp_admission {
    KP_ADMITTED,
    KP_TOO_MANY_NAMES,
    KP_TOO_MANY_NAME_BYTES,
    KP_NO_MEMORY_FOR_NAME
} kp_admission;

/* False when out of memory. It must be freed even then. */
bool kp_lexicon_init(kp_lexicon *lexicon);
void kp_lexicon_free(kp_lexicon *lexicon);

/* Gives the number of `text`. A new one is added if that leaves the lexicon within `percent` of
 * KP_MAX_NAMES and KP_MAX_NAME_BYTES. */
kp_admission kp_lexicon_admit(kp_lexicon *lexicon, kp_text text, size_t percent, uint32_t *number);

/* The number of `text`, or KP_ABSENT. */
uint32_t kp_lexicon_find(kp_lexicon *lexicon, kp_text text);

/* It lives as long as the lexicon. */
kp_text kp_lexicon_text(kp_lexicon *lexicon, uint32_t number);

#endif
