/* Reading version 1, which knew a tally by the text of its declaration, and kept the bytes that the
 * logger wrote in place of its time. Such a profile is settled here, by its own facts. */
#ifndef KP_SAVED_VERSION1_H
#define KP_SAVED_VERSION1_H

#include "saved/line.h"

typedef struct kp_version1 {
    double term_rate, short_rate; /* nanoseconds a byte */
    double resolution;
} kp_version1;

/* Call it for the `profile` line. */
kp_version1 kp_version1_rates(kp_saved_line *line);

/* Completes what kp_saved_declaration read, on the same terms. */
bool kp_version1_declaration(kp_saved_line *line, kp_tally_spec *spec);

/* Call it for a row that has just been read from `line`. */
void kp_version1_settle_row(const kp_version1 *rates, kp_saved_line *line,
                            const kp_tally_spec *spec, kp_row *row);

/* Call it when all the profile's tallies are read. */
void kp_version1_finish(kp_profile *profile, const kp_tally_list *tallies);

#endif
