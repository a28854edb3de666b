/* The rules of a definition.kore. */
#ifndef KP_KORE_DEFINITION_H
#define KP_KORE_DEFINITION_H

#include "base/buffer.h"

/* Each text is valid during the callback, and empty where the definition does not give it. */
typedef struct kp_defined_rule {
    kp_text id;
    kp_text kind; /* "rewrite", "function" or "simplification" */
    kp_text label;
    kp_text file;
    kp_text module;     /* the K module, where label or comment tells it */
    kp_text head;       /* unmangled: an equation's head symbol */
    kp_text attributes; /* as written in K: "simplification, concrete(X)" */
    uint32_t line, column, end_line;
} kp_defined_rule;

typedef bool (*kp_defined_rule_callback)(void *self, const kp_defined_rule *rule);

#endif
