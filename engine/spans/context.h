/* Lines of Booster and Kore: opens and closes spans as their contexts change. */
#ifndef KP_SPANS_CONTEXT_H
#define KP_SPANS_CONTEXT_H

#include "spans/frames.h"

/* What a context ends in. */
typedef struct kp_shape {
    size_t tail;    /* the position after the innermost rule or hook; 0 if there is none */
    kp_words words; /* the known words from there on */
    uint32_t first; /* the first of them; KP_WORD_COUNT if there is none */
    size_t terms;   /* the number of `term` entries among them */
} kp_shape;

kp_shape kp_shape_of(const kp_record *record);

void kp_context_follow(kp_request *request, const kp_record *record, const kp_shape *shape);

#endif
