/* All the tallies of a profile. Reports that declare identical ones share them. */
#ifndef KP_TALLY_TALLIES_H
#define KP_TALLY_TALLIES_H

#include "model/profile.h"
#include "tally/tally.h"

/* Empty with only its profile set. */
typedef struct kp_tallies {
    kp_profile *profile;
    kp_tally_list list;
    kp_tally_list of_kind[KP_KIND_COUNT]; /* these own nothing */
    kp_bins bins;
    kp_allowance allowance;
    struct kp_tallies
        *baseline; /* of the profile that scripts compare this one with; may be NULL */
} kp_tallies;

void kp_tallies_free(kp_tallies *tallies);

/* The tally that `spec` declares, made if there is none. NULL on failure. */
kp_tally *kp_tallies_get(kp_tallies *tallies, const kp_tally_spec *spec);

/* Declares the base table as tallies, so that it can be saved. */
bool kp_tallies_keep_base(kp_tallies *tallies);

/* Has the declared tallies filled from now on. */
bool kp_tallies_listen(kp_tallies *tallies);

#endif
