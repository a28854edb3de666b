/* From one axiom of a definition.kore to the K rule that it stands for. */
#ifndef KP_KORE_AXIOM_H
#define KP_KORE_AXIOM_H

#include "kore/definition.h"
#include "kore/tree.h"

/* Zero-initialised is ready. It holds the texts of the rule last read. */
typedef struct kp_axiom_reader {
    kp_tree tree;
    kp_buffer label, file, head, attributes;
} kp_axiom_reader;

/* `axiom` is a pattern and its attributes. The rule's id stays empty if the axiom is not a rule
 * that the engines can attempt. */
kp_term_status kp_axiom_read(kp_axiom_reader *reader, kp_text axiom, kp_defined_rule *rule);
void kp_axiom_reader_free(kp_axiom_reader *reader);

#endif
