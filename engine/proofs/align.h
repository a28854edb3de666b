/* Which node of a KCFG each request of a server worked on. */
#ifndef KP_PROOFS_ALIGN_H
#define KP_PROOFS_ALIGN_H

#include "proofs/known.h"

typedef enum kp_fit {
    KP_FITS_NOT,
    KP_FITS_IN_NUMBER, /* the log has no depths, but as many executes as the graph can have had */
    KP_FITS_LOOSELY,   /* too little of them overlaps to tell proofs apart by */
    KP_FITS_IN_PART,   /* the graph has more, as after a resumed run */
    KP_FITS_WHOLLY
} kp_fit;

/* Tries the session's executes on the graph. With `keep`, a fit is written into the exchanges and
 * the links. False when out of memory. */
bool kp_align(kp_proofs *proofs, const kp_proof_session *session, kp_graph *graph, bool keep,
              kp_fit *fit);

/* After a kept fit: gives the other requests their nodes, where their number leaves no doubt. */
bool kp_align_checks(kp_proofs *proofs, const kp_proof_session *session, const kp_graph *graph);

#endif
