/* How much work a search for a Lua pattern is. */
#ifndef KP_SCRIPT_SEARCH_H
#define KP_SCRIPT_SEARCH_H

#include "base/text.h"

typedef struct kp_search {
    kp_text subject, pattern;
    bool plain;      /* no byte of the pattern is special */
    bool anchored;   /* it is tried at `from` only */
    size_t from;     /* where the next match may start */
    size_t last_end; /* of the match before, plus one; the next one cannot end there too */
    int64_t steps;   /* that may still be taken */
} kp_search;

/* Moves `from` to the end of the next match, and uses up steps. False if there is none, or if the
 * steps ran out, which leaves them negative. For a malformed pattern, the steps are at least those
 * that Lua takes before it complains. */
bool kp_search_next(kp_search *search);

#endif
