/* Turns the records of context logs into spans: puts them in order and keeps servers apart. */
#ifndef KP_SPANS_TRACER_H
#define KP_SPANS_TRACER_H

#include "model/profile.h"

typedef struct kp_tracer kp_tracer;

/* Called with the path in "Loading definition from ...". */
typedef bool (*kp_definition_named)(void *self, kp_text path);

/* NULL when out of memory. */
kp_tracer *kp_tracer_new(kp_profile *profile, kp_definition_named named, void *self);
void kp_tracer_free(kp_tracer *tracer);

/* Each source's records stand between `begin` and `end`. `stem` is the id of a request that its
 * lines do not name. Both texts are copied. */
bool kp_tracer_begin(kp_tracer *tracer, kp_text name, kp_text stem);
bool kp_tracer_add(kp_tracer *tracer, const kp_record *record);
bool kp_tracer_end(kp_tracer *tracer);

/* After the last source. */
bool kp_tracer_finish(kp_tracer *tracer);

#endif
