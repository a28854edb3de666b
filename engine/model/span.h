/* A span, as everything inside the engine sees it. */
#ifndef KP_MODEL_SPAN_H
#define KP_MODEL_SPAN_H

#include <kprof/span.h>

#include "base/record.h"
#include "time/cost.h"

/* clang-format off */
#define KP_KINDS(X) \
    X(REQUEST, "request") X(CALL, "call") X(STEP, "step") X(FALLBACK, "fallback") X(PASS, "pass") \
    X(REWRITE, "rewrite") X(FUNCTION, "function") X(SIMPLIFICATION, "simplification") \
    X(HOOK, "hook") X(MATCH, "match") X(CONDITION, "condition") X(SMT, "smt") \
    X(SOLVER, "solver") X(LLVM, "llvm") X(CACHE, "cache") X(WARNING, "warning") \
    X(CONTEXT, "context") X(GC, "gc") X(SILENCE, "silence") X(HANDOVER, "handover") \
    X(BUDGET, "budget") \
    X(FRAME, "frame") X(SAMPLE, "sample") X(ACTIVITY, "activity") X(COUNTER, "counter") \
    X(MARKER, "marker") X(BAND, "band") X(INSTRUCTION, "instruction") \
    X(PROOF, "proof") X(EDGE, "edge") X(EDGE_STEP, "edge_step")

/* The first of each of these has no name: scripts see nil. */
#define KP_ENGINES(X) \
    X(NONE, NULL) X(BOOSTER, "booster") X(KORE, "kore") X(PROXY, "proxy") X(UNKNOWN, "unknown")
#define KP_METHODS(X) \
    X(NONE, NULL) X(EXECUTE, "execute") X(SIMPLIFY, "simplify") X(IMPLIES, "implies") \
    X(GET_MODEL, "get-model") X(ADD_MODULE, "add-module")
#define KP_PHASES(X) \
    X(NONE, NULL) X(OTHER, "other") X(MATCH, "match") X(CONDITION, "condition") X(APPLY, "apply") \
    X(HOOK, "hook") X(SMT, "smt") X(SMT_STARTUP, "smt_startup") X(LLVM, "llvm") X(GC, "gc") \
    X(SETUP, "setup") X(INTAKE, "intake") X(STEPPING, "stepping") X(LOGGING, "logging")
#define KP_OUTCOMES(X) \
    X(NONE, NULL) X(APPLIED, "applied") X(NO_MATCH, "no_match") X(MATCH_UNCLEAR, "match_unclear") \
    X(CONCRETENESS, "concreteness") X(DEFINEDNESS, "definedness") \
    X(CONDITION_FALSE, "condition_false") X(CONDITION_UNCLEAR, "condition_unclear") \
    X(UNKNOWN, "unknown")
#define KP_CAUSES(X) \
    X(NONE, NULL) X(MATCH, "match") X(DEFINEDNESS, "definedness") X(CONSTRAINT, "constraint") \
    X(REMAINDER, "remainder") X(STUCK, "stuck") X(BRANCHING, "branching") X(BREAK, "break") \
    X(UNKNOWN, "unknown")

/* What the log shows of a request's end: its timing line; nothing, as it has no such lines; that the
 * server went on without one; or that the log ends first. */
#define KP_ENDINGS(X) \
    X(NONE, NULL) X(LOGGED, "logged") X(UNLOGGED, "unlogged") X(CANCELLED, "cancelled") \
    X(LOST, "lost")

/* The sort of input that a span comes from. A context log has no name. */
#define KP_SOURCES(X) \
    X(LOG, NULL) X(EVENTLOG, "eventlog") X(PROF, "prof") X(PERF, "perf") \
    X(PERF_STAT, "perf-stat") X(HEAP, "heap") X(PROOF, "proof")

#define KP_ENDING_CONSTANT(name, text) KP_ENDING_##name,
#define KP_SOURCE_CONSTANT(name, text) KP_SOURCE_##name,
#define KP_KIND_CONSTANT(name, text) KP_KIND_##name,
#define KP_ENGINE_CONSTANT(name, text) KP_ENGINE_##name,
#define KP_METHOD_CONSTANT(name, text) KP_METHOD_##name,
#define KP_PHASE_CONSTANT(name, text) KP_PHASE_##name,
#define KP_OUTCOME_CONSTANT(name, text) KP_OUTCOME_##name,
#define KP_CAUSE_CONSTANT(name, text) KP_CAUSE_##name,
typedef enum kp_span_source { KP_SOURCES(KP_SOURCE_CONSTANT) KP_SOURCE_COUNT } kp_span_source;
typedef enum kp_ending { KP_ENDINGS(KP_ENDING_CONSTANT) } kp_ending;
typedef enum kp_kind { KP_KINDS(KP_KIND_CONSTANT) KP_KIND_COUNT } kp_kind;
typedef enum kp_engine { KP_ENGINES(KP_ENGINE_CONSTANT) KP_ENGINE_COUNT } kp_engine;
typedef enum kp_method { KP_METHODS(KP_METHOD_CONSTANT) KP_METHOD_COUNT } kp_method;
typedef enum kp_phase { KP_PHASES(KP_PHASE_CONSTANT) KP_PHASE_COUNT } kp_phase;
typedef enum kp_outcome { KP_OUTCOMES(KP_OUTCOME_CONSTANT) KP_OUTCOME_COUNT } kp_outcome;
typedef enum kp_cause { KP_CAUSES(KP_CAUSE_CONSTANT) KP_CAUSE_COUNT } kp_cause;
/* clang-format on */

/* A set of kinds. */
typedef uint64_t kp_kinds;
#define KP_KIND_BIT(kind) ((kp_kinds)1 << (kind))
#define KP_ALL_KINDS (KP_KIND_BIT(KP_KIND_COUNT) - 1)
#define KP_ATTEMPT_KINDS                                                                           \
    (KP_KIND_BIT(KP_KIND_REWRITE) | KP_KIND_BIT(KP_KIND_FUNCTION) |                                \
     KP_KIND_BIT(KP_KIND_SIMPLIFICATION))

/* Those that a context log gives. */
#define KP_LOG_KINDS (KP_KIND_BIT(KP_KIND_FRAME) - 1)

/* Those whose own times add up to the requests. */
#define KP_TIMED_KINDS                                                                             \
    ((KP_KIND_BIT(KP_KIND_HANDOVER) - 1) & ~KP_KIND_BIT(KP_KIND_CACHE) &                           \
     ~KP_KIND_BIT(KP_KIND_WARNING))

/* Calls of an engine, and what holds them: these can have a time without timestamps. */
#define KP_CALL_KINDS                                                                              \
    (KP_KIND_BIT(KP_KIND_REQUEST) | KP_KIND_BIT(KP_KIND_FALLBACK) | KP_KIND_BIT(KP_KIND_PASS) |    \
     KP_KIND_BIT(KP_KIND_CALL))

/* The ways a span's time is cut. Match, condition, SMT and LLVM do not overlap. */
typedef enum kp_part {
    KP_PART_TOTAL,     /* with everything nested in it */
    KP_PART_OWN,       /* without any child span */
    KP_PART_SELF,      /* an attempt's: without nested attempts; else the same as OWN */
    KP_PART_MATCH,     /* an attempt's own matching */
    KP_PART_CONDITION, /* an attempt's side conditions, less SMT and LLVM */
    KP_PART_SMT,       /* solving and solver starts, at any depth */
    KP_PART_LLVM,      /* at any depth */
    KP_PART_KORE,      /* calls of Kore, at any depth */
    KP_PART_GC,        /* pauses at any depth; an attempt's other parts leave them out */
    KP_PART_COUNT
} kp_part;

typedef struct kp_rule kp_rule;
typedef struct kp_profile kp_profile;

/* Where a span belongs. All spans of a request share one. */
typedef struct kp_origin {
    kp_text file;    /* the source's name */
    kp_text request; /* the request's id; empty outside a context log */
    uint64_t serial; /* counts requests from 1, in the order they began */
    bool timed;      /* false: only measured durations move the clock */
    /* Labels, which are empty where unknown. Their texts are the profile's. */
    kp_text server, proof;
    uint64_t node;
} kp_origin;

/* Every field of a span: its constant, name, type and range. docs/lua-api.md says what each means.
 * Zero is "not set" throughout.
 *
 * A LABEL or an ORIGIN_PLACE is a member of the origin, a MADE field is worked out by a function
 * in fields.c, and a TIME comes from the costs. Any other type makes a member of the span. A PLACE
 * is nil at zero, and a COUNT below it. A BOUNDED field has about as many values as there are
 * rules, at most, and is a key of the base table. */
/* clang-format off */
#define KP_FIELDS(X) \
    X(KIND, kind, CHOICE, BOUNDED) \
    X(SOURCE, source, CHOICE, BOUNDED) \
    X(ENGINE, engine, CHOICE, BOUNDED) \
    X(METHOD, method, CHOICE, BOUNDED) \
    X(PHASE, phase, CHOICE, BOUNDED) \
    X(OUTCOME, outcome, CHOICE, BOUNDED) \
    X(CAUSE, cause, CHOICE, BOUNDED) \
    X(ENDING, ending, CHOICE, FREE) \
    X(INTERNAL, internal, FLAG, BOUNDED) /* in a simplification that the proxy asked for */ \
    X(COUNTED, counted, FLAG, BOUNDED)   /* false: the log shows work in it, but not its start */ \
    X(MATCHED, matched, FLAG, BOUNDED) \
    X(INFERRED, inferred, FLAG, BOUNDED) /* not logged, but it follows from other lines */ \
    X(CUT, cut, FLAG, BOUNDED)           /* the log or the request ended while it was open */ \
    X(MEASURED, measured, FLAG, BOUNDED) /* by the server, and not from gaps */ \
    X(CONTINUED, continued, FLAG, BOUNDED) /* narrowing left its start out: it has time, no count */ \
    X(RECURSIVE, recursive, MADE, BOUNDED) \
    X(DEPTH, depth, SIZE, FREE) \
    X(RECURSION, recursion, SIZE, FREE)  /* open spans of the same rule, or name, around it */ \
    X(INSIDE, inside, KINDS, BOUNDED)    /* of the spans around it */ \
    X(RULE, rule, RULE, BOUNDED)         /* an attempt's own, or that of the attempt around it */ \
    X(CALLER, caller, RULE, BOUNDED) \
    X(CULPRIT, culprit, RULE, BOUNDED) \
    X(NAME, name, TEXT, BOUNDED) \
    X(REASON, reason, TEXT, BOUNDED) \
    X(STACK, stack, MADE, BOUNDED) \
    X(SERVER, server, LABEL, BOUNDED) \
    X(PROOF, proof, LABEL, BOUNDED) \
    X(NODE, node, ORIGIN_PLACE, FREE) \
    X(FILE, file, LABEL, FREE) \
    X(REQUEST, request, LABEL, FREE) \
    X(SERIAL, serial, ORIGIN_PLACE, FREE) \
    X(ID, id, PLACE, FREE) \
    X(LINE, line, PLACE, FREE) \
    X(END_LINE, end_line, PLACE, FREE) \
    X(NUMBER, number, INTEGER, FREE) \
    X(STEPS, steps, COUNT, FREE)         /* these three: in it, at any depth */ \
    X(FALLBACKS, fallbacks, INTEGER, FREE) \
    X(ATTEMPTS, attempts, INTEGER, FREE) \
    X(REWRITES, rewrites, INTEGER, FREE) /* attempts of rewrite rules directly in it */ \
    X(SLACK_SECONDS, slack_seconds, REAL, FREE) /* how much longer it may have run */ \
    X(MODULE, module, TEXT, BOUNDED)     /* from here to `bytes`: for sources other than logs */ \
    X(LOCATION, location, TEXT, BOUNDED) \
    X(TRACK, track, TEXT, BOUNDED) \
    X(EVENT, event, TEXT, BOUNDED) \
    X(COMMAND, command, TEXT, BOUNDED) \
    X(THREAD, thread, TEXT, FREE) \
    X(ADDRESS, address, PLACE, FREE) \
    X(PERIOD, period, REAL, FREE) \
    X(SPREAD, spread, REAL, FREE) \
    X(WEIGHT, weight, REAL, FREE) \
    X(BYTES, bytes, REAL, FREE) \
    X(TERM_HASH, term_hash, MADE, FREE) \
    X(HEAD, head, MADE, FREE) \
    X(TEXT, text, MADE, FREE) \
    X(TERM, term, MADE, FREE) \
    X(START, start, MADE, FREE) \
    X(TICKS, ticks, MADE, FREE) \
    X(RAW_SECONDS, raw_seconds, TIME, FREE) \
    X(LOGGING_SECONDS, logging_seconds, TIME, FREE) \
    X(ERROR_SECONDS, error_seconds, TIME, FREE) \
    X(SELF_ERROR_SECONDS, self_error_seconds, TIME, FREE) \
    X(SECONDS, seconds, TIME, FREE)      /* from here on in the order of kp_part */ \
    X(OWN_SECONDS, own_seconds, TIME, FREE) \
    X(SELF_SECONDS, self_seconds, TIME, FREE) \
    X(MATCH_SECONDS, match_seconds, TIME, FREE) \
    X(CONDITION_SECONDS, condition_seconds, TIME, FREE) \
    X(SMT_SECONDS, smt_seconds, TIME, FREE) \
    X(LLVM_SECONDS, llvm_seconds, TIME, FREE) \
    X(KORE_SECONDS, kore_seconds, TIME, FREE) \
    X(GC_SECONDS, gc_seconds, TIME, FREE)

#define KP_MEMBER(constant, name, type, range) KP_MEMBER_##type(name)
#define KP_MEMBER_CHOICE(name) uint8_t name;
#define KP_MEMBER_FLAG(name) bool name;
#define KP_MEMBER_SIZE(name) uint32_t name;
#define KP_MEMBER_KINDS(name) kp_kinds name;
#define KP_MEMBER_RULE(name) kp_rule *name; /* NOLINT(bugprone-macro-parentheses) */
#define KP_MEMBER_TEXT(name) kp_text name;
#define KP_MEMBER_PLACE(name) uint64_t name;
#define KP_MEMBER_INTEGER(name) int64_t name;
#define KP_MEMBER_COUNT(name) int64_t name;
#define KP_MEMBER_REAL(name) double name;
#define KP_MEMBER_LABEL(name)
#define KP_MEMBER_ORIGIN_PLACE(name)
#define KP_MEMBER_MADE(name)
#define KP_MEMBER_TIME(name)
/* clang-format on */

struct kprof_span {
    kp_profile *profile;
    const kp_origin *origin;
    const kprof_span *parent;
    KP_FIELDS(KP_MEMBER)
    /* What the other fields are made from. */
    int64_t start, end;  /* Unix nanoseconds where the input has them; end - start is TOTAL's raw */
    kp_text stack;       /* outside logs: frame names from the root, each ended by a newline */
    uint64_t stack_hash; /* in a log: stands for the stack */
    uint32_t term_hash;  /* of the innermost `term` entry, plus one */
    bool awaits_child;   /* its `silence` is delivered after it */
    bool has_inner_parts; /* false: the costs from CONDITION on are all zero */
    kp_message message;
    kp_message term;
    kp_cost cost[KP_PART_COUNT];
};

/* Whether the span's time is known: by timestamps, or because it was measured. */
static inline bool kp_span_is_timed(const kprof_span *span) {
    return span->origin->timed || span->measured || span->source != KP_SOURCE_LOG;
}

/* value.c: what a field, or a script, can give a tally. */

typedef enum kp_value_type {
    KP_VALUE_NIL,
    KP_VALUE_BOOLEAN,
    KP_VALUE_INTEGER,
    KP_VALUE_NUMBER,
    KP_VALUE_TEXT,
    KP_VALUE_TERM,
    KP_VALUE_RULE
} kp_value_type;

typedef struct kp_value {
    kp_value_type type;
    kp_message_form form; /* of a term */
    union {
        int64_t integer; /* a boolean too */
        double number;
        kp_text text; /* a term too */
        kp_rule *rule;
    } as;
} kp_value;

static inline bool kp_value_is_set(const kp_value *value) {
    return value->type != KP_VALUE_NIL && (value->type != KP_VALUE_BOOLEAN || value->as.integer);
}

static inline bool kp_value_has_text(const kp_value *value) {
    return value->type == KP_VALUE_TEXT || value->type == KP_VALUE_TERM;
}

/* 0 for nil and false. Whole numbers hash alike, be they integers or not. */
uint64_t kp_value_hash(const kp_value *value);

/* The value as a number; false if it is none. */
bool kp_value_number(const kp_value *value, double *number);

/* Sets a value that is still nil to a copy that owns its text. False when out of memory. */
bool kp_value_keep(kp_value *kept, const kp_value *value);
void kp_values_free(kp_value *values, size_t count);

#endif
