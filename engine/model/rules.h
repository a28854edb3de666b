/* The rules that logs and definitions name, each once. */
#ifndef KP_MODEL_RULES_H
#define KP_MODEL_RULES_H

#include "base/names.h"
#include "base/vocabulary.h"
#include "kore/definition.h"
#include "model/span.h"

/* Who names a rule. Each has a spelling of its own for the same one. */
typedef enum kp_namer {
    KP_NAMER_STARTUP,
    KP_NAMER_BOOSTER,
    KP_NAMER_KORE,
    KP_NAMER_DEFINITION,
    KP_NAMER_COUNT
} kp_namer;

/* `round` counts server runs, or definitions, from 1. */
typedef struct kp_naming {
    kp_namer by;
    uint32_t round;
} kp_naming;

/* Texts are empty until known, and live as long as the table. */
struct kp_rule {
    /* These are read for each attempt, and so stand together. */
    uint8_t kind;
    bool attempted;                      /* a log has it */
    uint32_t named_in[KP_NAMER_COUNT];   /* the round in which each named it last, */
    kp_text detail[KP_NAMER_DEFINITION]; /* and what it called it */
    uint64_t hash;                       /* of the key */
    kp_rule *twin;                       /* the next rule with the same id */

    kp_text key; /* unique, and never changes */
    kp_text id;
    kp_text label;
    kp_text file;
    kp_text location; /* "file:line:column" */
    kp_text module;
    kp_text head;
    kp_text attributes;
    kp_text title;
    kp_text partial;              /* as in kp_defined_rule */
    kp_text sides[KP_SIDE_COUNT]; /* large and seldom wanted, so they are read when asked for, */
    kp_text sides_in;             /* from the definition at this path */
    uint32_t line, column, end_line;
    bool defined;           /* the definition has it */
    struct kp_rules *table; /* that holds it */
};

/* Zero-initialised is empty. */
typedef struct kp_rules {
    kp_rule **all; /* in the order they were first met */
    size_t count, capacity;
    kp_index by_key;
    kp_index by_short_id; /* text logs have only an id's first digits */
    kp_index by_alias;    /* other names of rules without an id; they outrank keys */
    kp_names texts;
    uint32_t definitions; /* begun so far */
} kp_rules;

kp_rule *kp_rules_find(const kp_rules *rules, kp_text key);

/* The rule with this key, added if it is new. A logged id is its rule's key. NULL on failure. */
kp_rule *kp_rules_get(kp_rules *rules, kp_text key, kp_kind kind, kp_error *error);

/* The one of `first` and its twins that a `detail` line means, added if it is new. */
kp_rule *kp_rules_get_twin(kp_rules *rules, kp_rule *first, kp_kind kind, kp_text detail,
                           kp_naming naming, kp_error *error);

/* The same where no such line is at hand. */
kp_rule *kp_rules_get_kind(kp_rules *rules, kp_rule *first, kp_kind kind, kp_error *error);

/* A rule logged without an id, told apart by what its `detail` line says. */
kp_rule *kp_rules_get_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error);

/* The same, but NULL too if it is new. */
kp_rule *kp_rules_find_unnamed(kp_rules *rules, kp_text detail, kp_kind kind, kp_error *error);

/* Makes `detail` stand for `rule`, which has no id, from now on. */
bool kp_rules_alias(kp_rules *rules, const kp_rule *rule, kp_text detail, kp_error *error);

/* Fills in what a `detail` line says of the rule, and notes who said it. */
bool kp_rules_note_detail(kp_rules *rules, kp_rule *rule, kp_text detail, kp_naming naming,
                          kp_error *error);

/* Fills in what the rule still lacks. With `overrule`, what is given replaces what it has. */
bool kp_rules_describe(kp_rules *rules, kp_rule *rule, const kp_defined_rule *known, bool overrule,
                       kp_error *error);

/* Adds a definition's rule, without its sides. `path` is where they can be read again, or empty. */
bool kp_rules_define(kp_rules *rules, const kp_defined_rule *defined, kp_text path,
                     kp_error *error);

/* Keeps the sides for each rule of that id. */
bool kp_rules_keep_sides(kp_rules *rules, const kp_defined_rule *defined, kp_error *error);
void kp_rules_free(kp_rules *rules);

/* Whether `name` is its key or its name, or its label without the module. */
bool kp_rule_is_called(const kp_rule *rule, kp_text name);

/* Its label, else its location, else its short id. */
kp_text kp_rule_name(const kp_rule *rule);

#endif
