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

/* A set of known words. */
typedef uint64_t kp_words;
#define KP_HAS(name) ((kp_words)1 << KP_WORD_##name)

/* Where a message stands decides which prefixes can begin it. */
typedef enum kp_speaker {
    KP_SPEAKER_PROXY,
    KP_SPEAKER_STEPPER, /* Booster's rewriting loop, outside any rule */
    KP_SPEAKER_SOLVER,
    KP_SPEAKER_MATCHER,  /* the verdict on a match */
    KP_SPEAKER_RULE,     /* any other verdict on an attempt */
    KP_SPEAKER_OBSTACLE, /* why a condition was left undecided, or ended an evaluation */
    KP_SPEAKER_CACHE,
    KP_SPEAKER_WARNING
} kp_speaker;

typedef enum kp_meaning {
    KP_SAYS_NOTHING_KNOWN,
    /* the proxy */
    KP_SAYS_LOADING,
    KP_SAYS_SERVING,
    KP_SAYS_SHUTDOWN,
    KP_SAYS_PROCESSING,
    KP_SAYS_EXECUTE_BEGINS,
    KP_SAYS_BOOSTER_STOPPED,
    KP_SAYS_FALLBACK_BEGINS,
    KP_SAYS_PASS_BEGINS,
    KP_SAYS_KORE_STEP_BEGINS,
    KP_SAYS_KORE_VERDICT,
    KP_SAYS_KORE_STEPPED,
    KP_SAYS_KORE_STOPPED,
    KP_SAYS_KORE_EXECUTES, /* the whole request, without Booster */
    KP_SAYS_ENDS_VACUOUS,  /* the request ends here, with no `timing` line */
    KP_SAYS_RESULT_VACUOUS,
    KP_SAYS_RESULT_PRUNED,
    KP_SAYS_RESULT_CONTINUES,
    KP_SAYS_RESULT_BEGINS,   /* from EXECUTE_BEGINS to here, the request is an `execute` */
    KP_SAYS_BOOSTER_GAVE_UP, /* the reason is the context word of what it was asked */
    KP_SAYS_PASS_FAILED,
    KP_SAYS_PASS_DIFFERENCE,
    KP_SAYS_TIMING,
    KP_SAYS_KORE_TIMING,
    /* the rewriting loop */
    KP_SAYS_STEP_TAKEN,
    KP_SAYS_STEP_BRANCHED,
    KP_SAYS_STEP_PRUNED, /* of the branches one is left, so it was a step after all */
    KP_SAYS_STEP_FAILED,
    KP_SAYS_STEP_PUT_OFF,
    /* the solver */
    KP_SAYS_SOLVER_STARTS,
    KP_SAYS_SOLVER_PREPARES,
    KP_SAYS_SOLVER_READY,
    KP_SAYS_QUERY_BEGINS,
    KP_SAYS_QUERY_PREDICATES,
    KP_SAYS_QUERY_PREMISES,
    KP_SAYS_QUERY_RESULT,
    KP_SAYS_QUERY_INTERPRETED,
    KP_SAYS_QUERY_UNDECIDED,
    KP_SAYS_QUERY_UNANSWERED,
    KP_SAYS_QUERY_RETRY,
    /* verdicts */
    KP_SAYS_NO_MATCH,
    KP_SAYS_MATCH_UNCLEAR,
    KP_SAYS_CONCRETENESS,
    KP_SAYS_NOT_CONCRETE, /* refused before matching */
    KP_SAYS_DEFINEDNESS,
    KP_SAYS_CONDITION_FALSE,
    KP_SAYS_CONDITION_UNCLEAR,
    KP_SAYS_CONDITION_UNPROVED, /* false or undecided: the last SMT result tells */
    KP_SAYS_REQUIREMENT_UNMET,  /* false or undecided: the rest of Kore's message tells */
    KP_SAYS_ENSURES_FALSE,
    /* the rest */
    KP_SAYS_REPEATED,
    KP_SAYS_INVALIDATED,
    KP_SAYS_LOOP
} kp_meaning;

typedef struct kp_message_match {
    kp_meaning meaning;
    kp_text reason; /* a short, fixed name for it; may be empty */
    kp_text rest;   /* the message after the words that were recognised */
} kp_message_match;

kp_message_match kp_vocabulary_match(kp_speaker speaker, kp_text message);

/* The number in "... at Depth {getNat = 7}" or "... after 7 steps."; -1 if there is none. */
int64_t kp_vocabulary_steps(kp_text message);

/* Why an engine stopped, from the rest of "Booster Stuck at ..." or of a verdict of Kore's. */
typedef enum kp_halt {
    KP_HALT_OTHER,
    KP_HALT_ABORTED,
    KP_HALT_STUCK,
    KP_HALT_BRANCHING,
    KP_HALT_DEPTH_BOUND,
    KP_HALT_CUT_POINT,
    KP_HALT_VACUOUS
} kp_halt;
kp_halt kp_vocabulary_halt(kp_text rest, kp_text *name);
kp_text kp_vocabulary_halt_name(kp_halt halt);

/* The path in the rest of "Loading definition from ...". */
kp_text kp_vocabulary_definition(kp_text rest);

/* Whether a pass's difference line says that Kore changed the state. */
bool kp_vocabulary_changed(kp_message message);

/* Whether a solver's answers, as "(Unsat,Sat)", show the predicate to be false. */
bool kp_vocabulary_refuted(kp_text answers);

/* Whether the solver's answer on a query's premises lets the query go on. */
bool kp_vocabulary_premises_hold(kp_text answer);

/* Whether the rest of Kore's message on an unmet requirement shows it to be false. */
bool kp_vocabulary_requirement_is_false(kp_text rest);

/* Whether the message is nothing but the type of one of Kore's log entries. */
bool kp_vocabulary_is_bare_entry(kp_message message);

/* Reads the success of an equation as Kore writes it since 2026. False for any other message. */
bool kp_vocabulary_labelled_result(kp_message message, kp_message *label, kp_message *result);

/* Whether a logged term is the Boolean `false`. */
bool kp_vocabulary_is_false(kp_message term);

/* A duration that the server measured, in its own unit. */
typedef struct kp_timing {
    kp_word method; /* KP_WORD_COUNT if it names none */
    double time;
    double kore_time;
} kp_timing;
bool kp_vocabulary_timing(kp_message message, kp_timing *timing);

/* What a `detail` line says of its rule: a label, a place, both or neither. */
typedef struct kp_rule_detail {
    kp_text label;
    kp_text file;
    uint32_t line, column;
    bool added; /* the place is in the text of an add-module request */
} kp_rule_detail;
kp_rule_detail kp_vocabulary_detail(kp_text text);

/* The id, and the detail, of a rule that has none. */
#define KP_UNKNOWN_RULE KP_TEXT("UNKNOWN")

/* How Kore's eventlog names the frames in which it waits for the solver, and the one that is a
 * query. */
#define KP_KORE_SOLVER_FRAME KP_TEXT(":solver:")
#define KP_KORE_QUERY_FRAME KP_TEXT(":solver:check")

/* What the server puts where it cuts a long text. */
#define KP_CUT_MARK KP_TEXT("...truncated")

#endif
