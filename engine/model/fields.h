/* A span's fields by name: what scripts read, tallies group by, and selectors test. */
#ifndef KP_MODEL_FIELDS_H
#define KP_MODEL_FIELDS_H

#include "base/buffer.h"
#include "model/span.h"

#define KP_FIELD_CONSTANT(constant, name, type, range) KP_FIELD_##constant,
typedef enum kp_field { KP_FIELDS(KP_FIELD_CONSTANT) KP_FIELD_COUNT } kp_field;

extern const char *const kp_field_names[KP_FIELD_COUNT];
extern const char *const kp_kind_names[KP_KIND_COUNT];
extern const char *const kp_source_names[KP_SOURCE_COUNT];
extern const char *const kp_engine_names[KP_ENGINE_COUNT];
extern const char *const kp_method_names[KP_METHOD_COUNT];

/* These give the COUNT constant for a name that they do not know. */
kp_field kp_field_named(kp_text name);
kp_kind kp_kind_named(kp_text name);

/* The method that a context word names, if it names one. */
kp_method kp_method_of(uint32_t word);

/* The kinds in a list such as "rewrite,smt", where "attempt" is all three kinds of rule and "all"
 * is every kind. */
bool kp_kinds_named(kp_text list, kp_kinds *kinds, kp_error *error);
void kp_kinds_write(kp_kinds kinds, kp_buffer *out);

/* Whether its values are few, so that it is a key of the base table. */
bool kp_field_is_bounded(kp_field field);

/* Bounded, but its values multiply with the rules, so that few spans may share them. */
static inline bool kp_field_is_wide(kp_field field) {
    return field == KP_FIELD_STACK || field == KP_FIELD_CALLER || field == KP_FIELD_SERVER;
}

/* Bounded, and no text that an input could make up without end. */
bool kp_field_is_fixed(kp_field field);

/* The values that a field can have, if it is one of a fixed set; else NULL. A NULL among them
 * stands for nil. */
const char *const *kp_field_choices(kp_field field, size_t *count);

/* For a choice or a flag: where a span has its code, which is one byte below `count`. Else 0. */
size_t kp_field_code_offset(kp_field field, size_t *count);

/* Whether the value is of the field's type, and in its range. */
bool kp_field_can_hold(kp_field field, const kp_value *value);

/* A text may lie in the profile's scratch buffer, until the next call. When out of memory, the
 * value is nil and the profile's error is filled. */
kp_value kp_field_value(const kprof_span *span, kp_field field);

/* A message as readable text of bounded length, on the same terms. */
kp_value kp_message_value(kp_profile *profile, kp_message message);

/* Cheaper than the value. Equal keys mean equal values, and 0 means nil or false. */
uint64_t kp_field_key(const kprof_span *span, kp_field field);

/* The value of one of the time fields, for the costs of a span or of a sum of spans. */
double kp_time_field(const kp_cost cost[KP_PART_COUNT], kp_field field, bool of_attempts,
                     bool raw_times);

/* stack.c: a span's place in a flame graph: the request's method, fallback, engine call and rules
 * above it. A rule nested in itself stands once, and only the outermost rules stand at all, so that
 * the number of distinct stacks does not follow the depth of recursion. */

/* Updates the span's stack_hash, inherited from its parent, once it is known what the span is. */
void kp_stack_enter(kprof_span *span);

/* Adds the frames from the root, each ended by a newline. A rule is "rule:" and its key. */
void kp_stack_write(const kprof_span *span, kp_buffer *out);

#endif
