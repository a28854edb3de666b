/* Booster's `smt` lines, as solver starts and queries. */
#ifndef KP_SPANS_SOLVER_H
#define KP_SPANS_SOLVER_H

#include "spans/stream.h"

/* `anchor` is the depth of the line's context up to its `smt` entry. */
void kp_solver_hear(kp_stream *stream, const kp_record *record, size_t anchor);

#endif
