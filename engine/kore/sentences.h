/* Cuts the text of a definition.kore, fed in chunks of any size, into sentences, and reports the
 * rules among them. Only one sentence is held at a time. */
#ifndef KP_KORE_SENTENCES_H
#define KP_KORE_SENTENCES_H

#include "kore/axiom.h"

/* Set the first four; zero the rest. */
typedef struct kp_sentences {
    const char *name; /* of the file, for messages */
    kp_defined_rule_callback callback;
    void *self;
    kp_error *error;

    kp_axiom_reader axioms;
    kp_buffer sentence; /* without comments */
    uint64_t line_ends; /* read so far */
    uint64_t line;      /* where the sentence starts */
    size_t depth;
    int mode;
    bool in_module, has_module;
} kp_sentences;

bool kp_sentences_feed(kp_sentences *sentences, kp_text bytes);

/* Fails if the text was no definition, or is cut short. */
bool kp_sentences_finish(kp_sentences *sentences);
void kp_sentences_free(kp_sentences *sentences);

#endif
