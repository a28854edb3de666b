/* What a prover leaves, and which proof and node each request of a log belongs to.
 *
 * Proofs folders and bug reports are read first. Then the logs and pyk's output are surveyed, as
 * far as there is something to pair. Pairing names each server's proof, and aligns its `execute`
 * requests with that proof's KCFG. The labeller hands the result to each request as the logs are
 * read, and at the end proofs, edges and their steps are given out as spans. */
#ifndef KP_PROOFS_PROOFS_H
#define KP_PROOFS_PROOFS_H

#include "input/reader.h"

/* These find their kp_proofs in the settings. */
extern const kp_format kp_proof_format, kp_kcfg_format, kp_bug_report_format;

/* Becomes the profile's labeller, and is freed with the profile. NULL on failure. */
kp_proofs *kp_proofs_new(kp_profile *profile);

/* Completes settings that have their profile. `log_formats` are those of the survey. */
void kp_proofs_attach(kp_proofs *proofs, kp_input_settings *settings,
                      const kp_format *const *log_formats);

/* Leaves out every proof whose id neither contains one of the patterns nor matches it. */
bool kp_proofs_select(kp_proofs *proofs, const char *pattern);

/* Gives out the spans and the notes. `count` is how many proofs were selected. */
bool kp_proofs_finish(kp_proofs *proofs, size_t *count);

#endif
