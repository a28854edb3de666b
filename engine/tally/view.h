/* Fills a tally from the rows of others, as the tallies of a saved profile fill a script's. */
#ifndef KP_TALLY_VIEW_H
#define KP_TALLY_VIEW_H

#include "tally/tally.h"

/* Adds what `sources` hold of the view's spans, and marks in it what they cannot give. False when
 * out of memory. */
bool kp_view_fill(kp_tally *view, const kp_tally_list *sources);

#endif
