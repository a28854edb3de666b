/* A span's fields by name: what scripts read, tallies group by, and selectors test. */
#ifndef KP_MODEL_FIELDS_H
#define KP_MODEL_FIELDS_H

#include "base/buffer.h"
#include "model/span.h"

/* clang-format off */
#define KP_FIELDS(X) \
    X(KIND, "kind") X(ENGINE, "engine") X(METHOD, "method") X(PHASE, "phase") \
    X(OUTCOME, "outcome") X(CAUSE, "cause") \
    X(INTERNAL, "internal") X(COUNTED, "counted") X(MATCHED, "matched") X(INFERRED, "inferred") \
    X(CUT, "cut") X(MEASURED, "measured") \
    X(RULE, "rule") X(CALLER, "caller") X(CULPRIT, "culprit") \
    X(ID, "id") X(LINE, "line") X(END_LINE, "end_line") X(DEPTH, "depth") \
    X(RECURSION, "recursion") X(NUMBER, "number") X(STEPS, "steps") X(FALLBACKS, "fallbacks") \
    X(ATTEMPTS, "attempts") X(REWRITES, "rewrites") X(TICKS, "ticks") X(SERIAL, "serial") \
    X(NAME, "name") X(REASON, "reason") X(REQUEST, "request") X(FILE, "file") \
    X(MODULE, "module") X(LOCATION, "location") X(TRACK, "track") X(SOURCE, "source") \
    X(STACK, "stack") X(TERM_HASH, "term_hash") X(HEAD, "head") X(TEXT, "text") X(TERM, "term") \
    X(WEIGHT, "weight") X(BYTES, "bytes") X(START, "start") X(RAW_SECONDS, "raw_seconds") \
    X(LOGGING_SECONDS, "logging_seconds") \
    /* in the order of kp_part */ \
    X(SECONDS, "seconds") X(OWN_SECONDS, "own_seconds") X(SELF_SECONDS, "self_seconds") \
    X(MATCH_SECONDS, "match_seconds") X(CONDITION_SECONDS, "condition_seconds") \
    X(SMT_SECONDS, "smt_seconds") X(LLVM_SECONDS, "llvm_seconds") \
    X(KORE_SECONDS, "kore_seconds") X(GC_SECONDS, "gc_seconds")
/* clang-format on */

#define KP_FIELD_CONSTANT(name, text) KP_FIELD_##name,
typedef enum kp_field { KP_FIELDS(KP_FIELD_CONSTANT) KP_FIELD_COUNT } kp_field;

extern const char *const kp_field_names[KP_FIELD_COUNT];
extern const char *const kp_kind_names[KP_KIND_COUNT];
extern const char *const kp_engine_names[KP_ENGINE_COUNT];
extern const char *const kp_source_names[KP_SOURCE_COUNT];
extern const char *const kp_method_names[KP_METHOD_COUNT];

/* These give the COUNT constant for a name that they do not know. */
kp_field kp_field_named(kp_text name);
kp_kind kp_kind_named(kp_text name);

/* The kinds in a list such as "rewrite,smt", where "attempt" is all three kinds of rule and "all"
 * is every kind. */
bool kp_kinds_named(kp_text list, kp_kinds *kinds, kp_error *error);

/* The values that a field can have, if it is one of a fixed set; else NULL. A NULL among them
 * stands for nil. */
const char *const *kp_field_choices(kp_field field, size_t *count);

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

/* A text may lie in the profile's scratch buffer, until the next call. When out of memory, the
 * value is nil and the profile's error is filled. */
kp_value kp_field_value(const kprof_span *span, kp_field field);

/* A message as readable text of bounded length, on the same terms. */
kp_value kp_message_value(kp_profile *profile, kp_message message);

/* 0 for nil and false. Whole numbers hash alike, be they integers or not. */
uint64_t kp_value_hash(const kp_value *value);

/* The value as a number; false if it is none. */
bool kp_value_number(const kp_value *value, double *number);

uint64_t kp_field_slow_key(const kprof_span *span, kp_field field);

/* Equal keys mean equal values, and 0 means nil or false. A choice's key is its position, and that
 * of any other field but `stack` is its value's hash. */
static inline uint64_t kp_field_key(const kprof_span *span, kp_field field) {
    _Static_assert(offsetof(kprof_span, measured) - offsetof(kprof_span, kind) == KP_FIELD_MEASURED,
                   "the one-byte fields stand in the same order in both");
    if (field <= KP_FIELD_MEASURED) {
        return ((const unsigned char *)span)[offsetof(kprof_span, kind) + field];
    }
    return kp_field_slow_key(span, field);
}

#endif
