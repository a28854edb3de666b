/* The rules of a definition.kore. */
#ifndef KP_KORE_DEFINITION_H
#define KP_KORE_DEFINITION_H

#include "base/buffer.h"

typedef enum kp_side { KP_SIDE_LEFT, KP_SIDE_RIGHT, KP_SIDE_CONDITION, KP_SIDE_COUNT } kp_side;

/* Each text is valid during the callback, and empty where the definition does not give it. Without
 * an id it is no rule, but a symbol or module that tells which module its lines are in. */
typedef struct kp_defined_rule {
    kp_text id;
    kp_text kind; /* "rewrite", "function" or "simplification" */
    kp_text label;
    kp_text file;
    kp_text module;     /* the K module, where a label or a name tells it */
    kp_text head;       /* unmangled: an equation's head symbol */
    kp_text attributes; /* as written in K: "simplification, concrete(X)" */
    kp_text title;      /* what a person would call it */
    /* A line for each partial function in it: its name, a tab, and some of the words " left",
     * " right", " hooked" and " generated". */
    kp_text partial;
    kp_text sides[KP_SIDE_COUNT]; /* in Kore's syntax */
    uint32_t line, column, end_line;
} kp_defined_rule;

typedef bool (*kp_defined_rule_callback)(void *self, const kp_defined_rule *rule);

#endif
