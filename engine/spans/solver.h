/* Booster's `smt` lines, as solver starts and queries. */
#ifndef KP_SPANS_SOLVER_H
#define KP_SPANS_SOLVER_H

#include "spans/frames.h"

/* `anchor` is the depth of the line's context up to its `smt` entry. */
void kp_solver_on_line(kp_request *request, const kp_record *record, size_t anchor);

#endif
