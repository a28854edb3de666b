/* The rules that logs and definitions name, each once. */
#ifndef KP_MODEL_RULES_H
#define KP_MODEL_RULES_H

#include "base/names.h"
#include "base/vocabulary.h"
#include "kore/definition.h"
#include "model/span.h"

/* Texts are empty until known, and live as long as the table. */
struct kp_rule {
    kp_text key; /* unique, and never changes */
    kp_text id;
    kp_text label;
    kp_text file;
    kp_text location; /* "file:line:column" */
    kp_text module;
    kp_text head;
    kp_text attributes;
    uint64_t hash; /* of the key */
    uint32_t line, column, end_line;
    uint8_t kind;
    uint8_t described; /* a bit for each engine whose `detail` was read */
    bool defined;      /* the definition has it */
    bool attempted;    /* a log has it */
};

/* Zero-initialised is empty. */
typedef struct kp_rules {
    kp_rule **all; /* in the order they were first met */
    size_t count, capacity;
    kp_index by_key;
    kp_index by_short_id; /* text logs have only an id's first digits */
    kp_names texts;
} kp_rules;

kp_rule *kp_rules_find(const kp_rules *rules, kp_text key);

/* The rule with this key, added if it is new. A logged id is its rule's key. NULL on failure. */
kp_rule *kp_rules_get(kp_rules *rules, kp_text key, kp_kind kind, kp_error *error);

/* A rule logged without an id, told apart by what its `detail` line says. */
kp_rule *kp_rules_get_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error);

/* Fills in what the rule still lacks. With `overrule`, what is given replaces what it has. */
bool kp_rules_describe(kp_rules *rules, kp_rule *rule, const kp_defined_rule *known, bool overrule,
                       kp_error *error);

/* Adds a definition's rule. */
bool kp_rules_define(kp_rules *rules, const kp_defined_rule *defined, kp_error *error);
void kp_rules_free(kp_rules *rules);

/* Whether `name` is its key or its name, or its label without the module. */
bool kp_rule_is_called(const kp_rule *rule, kp_text name);

/* Its label, else its location, else its short id. */
kp_text kp_rule_name(const kp_rule *rule);

#endif
