#include "tally/tally.h"

/* clang-format off */
#define WORD_CHOICE(name) span->name
#define WORD_FLAG(name) span->name
#define WORD_KINDS(name) span->name
#define WORD_RULE(name) (uintptr_t)span->name
#define WORD_TEXT(name) (uintptr_t)span->name.at
#define WORD_LABEL(name) (uintptr_t)span->origin->name.at
#define WORD_MADE(name) made_##name
#define ADD_BOUNDED(constant, word) hash += factors[KP_FIELD_##constant] * (word);
#define ADD_FREE(constant, word)
#define ADD(constant, name, type, range) ADD_##range(constant, WORD_##type(name))
/* clang-format on */

/* Each field has a factor of its own, so the products do not wait for each other. */
uint64_t kp_likeness_of(const kp_likeness *likeness, const kprof_span *span) {
    const uint64_t *factors = likeness->factors;
    uint64_t made_recursive = span->recursion > 0;
    uint64_t made_stack = span->stack_hash;
    uint64_t hash = span->origin->timed;
    KP_FIELDS(ADD)
    return kp_hash_mix(hash >> 32, hash);
}

void kp_likeness_tell_apart(kp_likeness *likeness, kp_field field) {
    likeness->factors[field] = kp_hash_mix(kp_hash_mix(field, 1), 1) | 1;
}
