/* Questions about a logged term that are answered without a tree where the text allows it.
 * kore/tree.h answers the rest, and kore/cells.h measures cells. */
#ifndef KP_KORE_TERM_H
#define KP_KORE_TERM_H

#include "kore/tree.h"

/* Adds the head, named by kp_symbol_name; false if the message holds no single term. It looks
 * through inj, to the first item of a K sequence, and past the constraints on a term. The head of a
 * value is #token, and that of a variable #variable. */
bool kp_term_head(kp_message term, kp_buffer *out);

/* The same for what a cell holds; for any other term, its own head. */
bool kp_term_content_head(kp_message term, kp_buffer *out);

#endif
