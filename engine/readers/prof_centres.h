/* GHC's cost centres, as .prof files and eventlogs define them. */
#ifndef KP_READERS_PROF_CENTRES_H
#define KP_READERS_PROF_CENTRES_H

#include "readers/haskell.h"

typedef struct kp_cost_centre {
    kp_text name; /* given as the label; kept and returned as "Module.label" */
    kp_text module;
    kp_text location;
} kp_cost_centre;

/* Cost centres by their ids. Zero-initialised is empty. */
typedef struct kp_cost_centres {
    kp_cost_centre *items;
    size_t count, capacity;
    kp_index by_id;
    kp_names texts;
    kp_buffer scratch;
} kp_cost_centres;

bool kp_cost_centres_add(kp_cost_centres *centres, const kp_reader *reader, uint64_t id,
                         const kp_cost_centre *centre);

/* A stand-in if the id was never added. */
kp_cost_centre kp_cost_centres_get(const kp_cost_centres *centres, uint64_t id);
void kp_cost_centres_free(kp_cost_centres *centres);

#endif
