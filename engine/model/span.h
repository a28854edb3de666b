/* A span, as everything inside the engine sees it. */
#ifndef KP_MODEL_SPAN_H
#define KP_MODEL_SPAN_H

#include <kprof/span.h>

#include "base/record.h"

/* clang-format off */
#define KP_KINDS(X) \
    X(REQUEST, "request") X(CALL, "call") X(STEP, "step") X(FALLBACK, "fallback") X(PASS, "pass") \
    X(REWRITE, "rewrite") X(FUNCTION, "function") X(SIMPLIFICATION, "simplification") \
    X(HOOK, "hook") X(MATCH, "match") X(CONDITION, "condition") X(SMT, "smt") \
    X(SOLVER, "solver") X(LLVM, "llvm") X(CACHE, "cache") X(WARNING, "warning") \
    X(CONTEXT, "context") X(GC, "gc") \
    X(FRAME, "frame") X(SAMPLE, "sample") X(ACTIVITY, "activity") X(COUNTER, "counter")

/* The first of each of these has no name: scripts see nil. */
#define KP_ENGINES(X) \
    X(NONE, NULL) X(BOOSTER, "booster") X(KORE, "kore") X(PROXY, "proxy") X(UNKNOWN, "unknown")
#define KP_METHODS(X) \
    X(NONE, NULL) X(EXECUTE, "execute") X(SIMPLIFY, "simplify") X(IMPLIES, "implies") \
    X(GET_MODEL, "get-model") X(ADD_MODULE, "add-module")
#define KP_PHASES(X) \
    X(NONE, NULL) X(OTHER, "other") X(MATCH, "match") X(CONDITION, "condition") X(APPLY, "apply") \
    X(HOOK, "hook") X(SMT, "smt") X(SMT_STARTUP, "smt_startup") X(LLVM, "llvm") X(GC, "gc") \
    X(LOGGING, "logging")
#define KP_OUTCOMES(X) \
    X(NONE, NULL) X(APPLIED, "applied") X(NO_MATCH, "no_match") X(MATCH_UNCLEAR, "match_unclear") \
    X(CONCRETENESS, "concreteness") X(DEFINEDNESS, "definedness") \
    X(CONDITION_FALSE, "condition_false") X(CONDITION_UNCLEAR, "condition_unclear") \
    X(UNKNOWN, "unknown")
#define KP_CAUSES(X) \
    X(NONE, NULL) X(MATCH, "match") X(DEFINEDNESS, "definedness") X(CONSTRAINT, "constraint") \
    X(REMAINDER, "remainder") X(STUCK, "stuck") X(BRANCHING, "branching") X(BREAK, "break") \
    X(UNKNOWN, "unknown")

/* The sort of input that a span comes from. A context log has no name. */
#define KP_SOURCES(X) \
    X(LOG, NULL) X(EVENTLOG, "eventlog") X(PROF, "prof") X(PERF, "perf") \
    X(PERF_STAT, "perf-stat")

#define KP_SOURCE_CONSTANT(name, text) KP_SOURCE_##name,
#define KP_KIND_CONSTANT(name, text) KP_KIND_##name,
#define KP_ENGINE_CONSTANT(name, text) KP_ENGINE_##name,
#define KP_METHOD_CONSTANT(name, text) KP_METHOD_##name,
#define KP_PHASE_CONSTANT(name, text) KP_PHASE_##name,
#define KP_OUTCOME_CONSTANT(name, text) KP_OUTCOME_##name,
#define KP_CAUSE_CONSTANT(name, text) KP_CAUSE_##name,
typedef enum kp_span_source { KP_SOURCES(KP_SOURCE_CONSTANT) KP_SOURCE_COUNT } kp_span_source;
typedef enum kp_kind { KP_KINDS(KP_KIND_CONSTANT) KP_KIND_COUNT } kp_kind;
typedef enum kp_engine { KP_ENGINES(KP_ENGINE_CONSTANT) KP_ENGINE_COUNT } kp_engine;
typedef enum kp_method { KP_METHODS(KP_METHOD_CONSTANT) KP_METHOD_COUNT } kp_method;
typedef enum kp_phase { KP_PHASES(KP_PHASE_CONSTANT) KP_PHASE_COUNT } kp_phase;
typedef enum kp_outcome { KP_OUTCOMES(KP_OUTCOME_CONSTANT) KP_OUTCOME_COUNT } kp_outcome;
typedef enum kp_cause { KP_CAUSES(KP_CAUSE_CONSTANT) KP_CAUSE_COUNT } kp_cause;
/* clang-format on */

/* A set of kinds. */
typedef uint32_t kp_kinds;
#define KP_KIND_BIT(kind) ((kp_kinds)1 << (kind))
#define KP_ALL_KINDS (KP_KIND_BIT(KP_KIND_COUNT) - 1)
#define KP_ATTEMPT_KINDS                                                                           \
    (KP_KIND_BIT(KP_KIND_REWRITE) | KP_KIND_BIT(KP_KIND_FUNCTION) |                                \
     KP_KIND_BIT(KP_KIND_SIMPLIFICATION))

/* Calls of an engine, and what holds them: these can have a time without timestamps. */
#define KP_CALL_KINDS                                                                              \
    (KP_KIND_BIT(KP_KIND_REQUEST) | KP_KIND_BIT(KP_KIND_FALLBACK) | KP_KIND_BIT(KP_KIND_PASS) |    \
     KP_KIND_BIT(KP_KIND_CALL))

/* A stretch of time, with what is needed to take the logger out of it once its rates are known. */
typedef struct kp_cost {
    int64_t raw;        /* nanoseconds, logging included */
    int64_t logging;    /* nanoseconds of those already known to be the logger's */
    int64_t structured; /* bytes of large terms written meanwhile and not yet paid for */
    int64_t plain;      /* the same for all other bytes */
} kp_cost;

/* Sums wrap, as unsigned ones do, rather than overflow: only a made-up log gets there. */
static inline void kp_cost_add(kp_cost *sum, const kp_cost *more) {
    sum->raw = (int64_t)((uint64_t)sum->raw + (uint64_t)more->raw);
    sum->logging = (int64_t)((uint64_t)sum->logging + (uint64_t)more->logging);
    sum->structured = (int64_t)((uint64_t)sum->structured + (uint64_t)more->structured);
    sum->plain = (int64_t)((uint64_t)sum->plain + (uint64_t)more->plain);
}

static inline void kp_cost_subtract(kp_cost *sum, const kp_cost *less) {
    sum->raw = (int64_t)((uint64_t)sum->raw - (uint64_t)less->raw);
    sum->logging = (int64_t)((uint64_t)sum->logging - (uint64_t)less->logging);
    sum->structured = (int64_t)((uint64_t)sum->structured - (uint64_t)less->structured);
    sum->plain = (int64_t)((uint64_t)sum->plain - (uint64_t)less->plain);
}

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

/* The server run and request that a span belongs to. */
typedef struct kp_origin {
    kp_text file;    /* the source's name */
    kp_text request; /* the request's id; empty outside a context log */
    uint64_t serial; /* counts requests from 1, in the order they began */
    bool timed;      /* false: only measured durations move the clock */
} kp_origin;

/* docs/lua-api.md says which kind has which field. Zero is "not set" throughout. */
struct kprof_span {
    kp_profile *profile;
    const kp_origin *origin;
    const kprof_span *parent;
    kp_rule *rule;    /* an attempt's own; for other kinds, that of the attempt around it */
    kp_rule *caller;  /* of the attempt around an attempt */
    kp_rule *culprit; /* the equation behind a fallback or warning */
    uint64_t id;
    uint64_t line, end_line;
    uint64_t stack_hash; /* stands for the `stack` field when `stack` itself is empty */
    int64_t start, end;  /* Unix nanoseconds where the input has them; end - start is TOTAL's raw */
    uint32_t depth;
    uint32_t recursion; /* open spans of the same rule, or name, around this one */
    uint32_t term_hash; /* of the innermost `term` entry, plus one */
    kp_kinds inside;    /* the kinds of the spans around it */
    uint8_t kind, engine, method, phase, outcome, cause;
    bool internal; /* in a simplification that the proxy asked for */
    bool counted;  /* false where the log shows work under a rule or engine, but not its start */
    bool matched;  /* an attempt got past matching */
    bool inferred; /* the outcome is not logged, but follows from the step */
    bool cut;      /* the log ends, or the request was cancelled, while this was open */
    bool measured; /* the duration was measured by the server, not taken from gaps */
    bool has_inner_parts; /* false: the costs from CONDITION on are all zero */
    uint8_t source;
    int32_t ticks; /* clock ticks that the time rests on */
    int32_t own_ticks;
    int64_t number; /* a step's number, a GC's generation, an SMT query's retry */
    int64_t steps, fallbacks, attempts; /* in it, at any depth; steps is -1 when not logged */
    int64_t rewrites;                   /* attempts of rewrite rules directly in it */
    kp_text name;
    kp_text reason;
    kp_message message;
    kp_message term;
    /* For sources other than context logs. */
    kp_text stack;    /* frame names from the root, each ended by a newline */
    kp_text module;   /* of the code named */
    kp_text location; /* its place in the source */
    kp_text track;    /* thread, capability or process */
    double weight;    /* samples, ticks or a counter's value */
    double bytes;     /* allocated or copied */
    kp_cost cost[KP_PART_COUNT];
};

/* Whether the span's time is known: by timestamps, or because it was measured. */
static inline bool kp_span_is_timed(const kprof_span *span) {
    return span->origin->timed || span->measured || span->source != KP_SOURCE_LOG;
}

#endif
