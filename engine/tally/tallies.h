/* All the tallies of a profile. Reports that ask for equal ones share them. */
#ifndef KP_TALLY_TALLIES_H
#define KP_TALLY_TALLIES_H

#include "model/profile.h"
#include "tally/bins.h"

/* The kinds whose own times add up to the requests. */
#define KP_TIMED_KINDS                                                                             \
    ((KP_KIND_BIT(KP_KIND_GC + 1) - 1) & ~KP_KIND_BIT(KP_KIND_CACHE) &                             \
     ~KP_KIND_BIT(KP_KIND_WARNING))

typedef struct kp_tally_list {
    kp_tally **all;
    size_t count, capacity;
} kp_tally_list;

typedef struct kp_tallies {
    kp_profile *profile;
    kp_tally_list list;
    kp_tally_list of_kind[KP_KIND_COUNT];
    kp_bins bins;
    struct kp_tallies
        *baseline;      /* of the profile that scripts compare this one with; may be NULL */
    kp_tally *requests; /* each one's cost, since the logger's total is the sum of theirs */
    double logging;     /* nanoseconds, once settled */
} kp_tallies;

bool kp_tallies_init(kp_tallies *tallies, kp_profile *profile);
void kp_tallies_free(kp_tallies *tallies);

kp_tally *kp_tallies_find(const kp_tallies *tallies, kp_text name);

/* The tally of this name, made from `spec` if there is none. NULL on failure. */
kp_tally *kp_tallies_get(kp_tallies *tallies, kp_text name, const kp_tally_spec *spec);

/* Has the declared tallies filled from now on, and settled when the profile finishes. */
bool kp_tallies_listen(kp_tallies *tallies);

#endif
