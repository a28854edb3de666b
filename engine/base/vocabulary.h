/* What the backend's words mean: context tags and message prefixes. A new release of the backend
 * is taught here and in vocabulary.c, and nowhere else. */
#ifndef KP_BASE_VOCABULARY_H
#define KP_BASE_VOCABULARY_H

#include "base/names.h"
#include "base/record.h"

/* clang-format off */
#define KP_WORDS(X) \
    X(REQUEST, "request") X(TERM, "term") X(REWRITE, "rewrite") X(FUNCTION, "function") \
    X(SIMPLIFICATION, "simplification") X(CEIL, "ceil") X(HOOK, "hook") X(CACHED, "cached") \
    X(BOOSTER, "booster") X(KORE, "kore") X(PROXY, "proxy") \
    X(EXECUTE, "execute") X(SIMPLIFY, "simplify") X(IMPLIES, "implies") \
    X(GET_MODEL, "get-model") X(ADD_MODULE, "add-module") \
    X(INTERNALISE, "internalise") X(MATCH, "match") X(UNIFY, "unify") \
    X(DEFINEDNESS, "definedness") X(CONSTRAINT, "constraint") X(SMT, "smt") X(LLVM, "llvm") \
    X(SUCCESS, "success") X(FAILURE, "failure") X(INDETERMINATE, "indeterminate") \
    X(ABORT, "abort") X(BREAK, "break") X(CONTINUE, "continue") \
    X(KORE_TERM, "kore-term") X(DETAIL, "detail") X(SUBSTITUTION, "substitution") \
    X(REMAINDER, "remainder") X(DEPTH, "depth") X(TIMING, "timing") \
    X(ERROR, "error") X(WARN, "warn") X(INFO, "info")
/* clang-format on */

#define KP_WORD_CONSTANT(name, text) KP_WORD_##name,
typedef enum kp_word { KP_WORDS(KP_WORD_CONSTANT) KP_WORD_COUNT } kp_word;

/* Interns the known words into empty `names`, so that each gets its kp_word as its number. */
bool kp_vocabulary_seed(kp_names *names);

#endif
