/* Cuts the text of a definition.kore, fed in chunks of any size, into sentences, and reports the
 * rules among them. Only one sentence is held at a time. */
#ifndef KP_KORE_SENTENCES_H
#define KP_KORE_SENTENCES_H

#include "base/names.h"
#include "kore/definition.h"
#include "kore/tree.h"

/* Zero-initialised is ready. It holds the texts of the rule last read. */
typedef struct kp_axiom_reader {
    kp_tree tree;
    kp_buffer label, file, head, attributes, title, partial, left;
    kp_names partial_symbols;     /* declared so far */
    const char **partial_origins; /* for each: "", or why its author cannot make it total */
    size_t origin_capacity;
} kp_axiom_reader;

/* `axiom` is a pattern and its attributes. The rule's id stays empty if the axiom is not a rule
 * that the engines can attempt. */
kp_term_status kp_axiom_read(kp_axiom_reader *reader, kp_text axiom, kp_defined_rule *rule);

/* `symbol` is a declaration, from its name on. It gives at most a module and a place. */
kp_term_status kp_axiom_read_symbol(kp_axiom_reader *reader, kp_text symbol, kp_defined_rule *mark);

/* The same for the attributes at the end of a module. */
kp_term_status kp_axiom_read_place(kp_axiom_reader *reader, kp_text attributes,
                                   kp_defined_rule *mark);
void kp_axiom_reader_free(kp_axiom_reader *reader);

/* sides.c: fills in the sides, title and partial functions of the pattern in the reader's tree. */
void kp_axiom_read_sides(kp_axiom_reader *reader, uint32_t pattern, kp_defined_rule *rule);

/* Set the first four; zero the rest. */
typedef struct kp_sentences {
    const char *name; /* of the file, for messages */
    kp_defined_rule_callback callback;
    void *self;
    kp_error *error;

    kp_axiom_reader axioms;
    kp_buffer sentence; /* without comments */
    kp_buffer module;   /* the name of the one that is open */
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
