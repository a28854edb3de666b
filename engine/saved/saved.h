/* Saved profiles: a profile's tallies, rules and facts, as JSON lines.
 * docs/saved-format.md describes the format. */
#ifndef KP_SAVED_SAVED_H
#define KP_SAVED_SAVED_H

#include "tally/tallies.h"

#define KP_SAVED_FORMAT_NAME "saved"
#define KP_SAVED_MARK "kprof_profile"

enum { KP_SAVED_VERSION = 2 };

/* What an engine remembers of the saved profiles it has read. Zero-initialised is none. */
typedef struct kp_saved_state {
    bool to_be_saved;      /* so tallies that no script has declared are kept too */
    bool definition_given; /* by the user, so it outranks those of the profiles */
    size_t profiles;       /* read so far */
    size_t inputs;         /* rows of the profile's inputs that came from them */
    size_t undeclared;     /* tallies, at the end of the list */
} kp_saved_state;

/* What the file calls each kp_part, and a term in each kp_message_form. */
extern const char *const kp_saved_part_names[KP_PART_COUNT];
extern const char *const kp_saved_term_names[KP_MESSAGE_JSON + 1];

/* The checksum of the lines so far, with one more. */
uint64_t kp_saved_checksum(uint64_t before, kp_text line);

/* Takes the next lines of a saved profile. False stops the writing. */
typedef bool (*kp_saved_sink)(void *self, kp_text lines);

/* False if the sink stopped it, or, with the profile's error set, when out of memory. */
bool kp_saved_write(const kp_tallies *tallies, const kp_saved_state *state, kp_saved_sink sink,
                    void *self);

typedef struct kp_saved_reader kp_saved_reader;

/* Adds a saved profile to `tallies` and their profile. `name` must outlive it. NULL on failure. */
kp_saved_reader *kp_saved_reader_new(kp_tallies *tallies, kp_saved_state *state, const char *name);
bool kp_saved_reader_line(kp_saved_reader *reader, kp_text line);
bool kp_saved_reader_finish(kp_saved_reader *reader);
void kp_saved_reader_free(kp_saved_reader *reader);

#endif
