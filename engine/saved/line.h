/* Takes typed values out of one line of a saved profile. A value that is absent is zero, false or
 * empty. One of the wrong type sets `wrong`, so that a caller checks once for the whole line. */
#ifndef KP_SAVED_LINE_H
#define KP_SAVED_LINE_H

#include "base/json.h"
#include "tally/tallies.h"

enum { KP_SAVED_MOST_TEXTS = 2 * KP_MOST_COLUMNS };

typedef struct kp_saved_line {
    kp_profile *profile;
    kp_text body; /* the line's one object */
    bool wrong;
    bool failed; /* out of memory */
    /* A text lasts until this many more have been taken. */
    kp_buffer texts[KP_SAVED_MOST_TEXTS];
    size_t texts_taken;
} kp_saved_line;

static inline kp_text kp_saved_member(const kp_saved_line *line, const char *name) {
    return kp_json_member(line->body, kp_text_of(name));
}

int64_t kp_saved_integer(kp_saved_line *line, kp_text value, int64_t least, int64_t most);
double kp_saved_number(kp_saved_line *line, kp_text value);
bool kp_saved_flag(kp_saved_line *line, kp_text value);
kp_text kp_saved_text(kp_saved_line *line, kp_text value);

/* From 0 up to what no real profile reaches, and sums of many do not overflow. */
static inline int64_t kp_saved_count(kp_saved_line *line, kp_text value) {
    return kp_saved_integer(line, value, 0, (int64_t)1 << 62);
}

kp_value kp_saved_value(kp_saved_line *line, kp_text text);

/* The same for a member of the line's object. */
kp_text kp_saved_text_of(kp_saved_line *line, const char *member);
int64_t kp_saved_count_of(kp_saved_line *line, const char *member);
bool kp_saved_flag_of(kp_saved_line *line, const char *member);

/* Adds the line's row to the tally; `serials` is added to the serial numbers of requests in it.
 * NULL when out of memory. */
kp_row *kp_saved_add_row(kp_saved_line *line, kp_tally *tally, bool is_rest, int64_t serials);

/* Reads a `tally` line. False if it tests a field that only a later release knows. */
bool kp_saved_declaration(kp_saved_line *line, kp_tally_spec *spec);

/* These add to a declaration, on the same terms. */
void kp_saved_add_column(kp_saved_line *line, kp_columns *columns, kp_text name);
bool kp_saved_add_condition(kp_saved_line *line, kp_selector *selector, kp_text field,
                            kp_value value);
kp_kinds kp_saved_kinds(kp_text list);

void kp_saved_line_free(kp_saved_line *line);

/* version1.c: reading version 1, which knew a tally by the text of its declaration, and kept the
 * bytes that the logger wrote in place of its time. Such a profile is settled here, by its own
 * facts. */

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
void kp_version1_finish(kp_profile *profile, kp_tally_list *tallies);

#endif
