#include "tally/spec.h"

#define RECURSIVE_KINDS (KP_ATTEMPT_KINDS | KP_KIND_BIT(KP_KIND_FRAME))
#define SELF_NESTING_KINDS                                                                         \
    (RECURSIVE_KINDS | KP_KIND_BIT(KP_KIND_MATCH) | KP_KIND_BIT(KP_KIND_CONDITION) |               \
     KP_KIND_BIT(KP_KIND_HOOK) | KP_KIND_BIT(KP_KIND_CONTEXT))

bool kp_columns_add(kp_columns *columns, kp_text name) {
    if (columns->count == KP_MOST_COLUMNS) {
        return false;
    }
    columns->names[columns->count] = name;
    columns->fields[columns->count++] = kp_field_named(name);
    return true;
}

size_t kp_columns_find(const kp_columns *columns, kp_text name) {
    size_t at = 0;
    while (at < columns->count && !kp_text_equal(columns->names[at], name)) {
        at++;
    }
    return at;
}

bool kp_columns_have(const kp_columns *columns, kp_field field) {
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->fields[i] == field) {
            return true;
        }
    }
    return false;
}

static bool same_columns(const kp_columns *a, const kp_columns *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; i < a->count && same; i++) {
        same = kp_text_equal(a->names[i], b->names[i]);
    }
    return same;
}

static bool same_selector(const kp_selector *a, const kp_selector *b) {
    bool same = a->kinds == b->kinds && a->inside == b->inside && a->count == b->count;
    for (size_t i = 0; i < a->count && same; i++) {
        same =
            kp_selector_implies(a, &b->conditions[i]) && kp_selector_implies(b, &a->conditions[i]);
    }
    return same;
}

bool kp_specs_are_identical(const kp_tally_spec *a, const kp_tally_spec *b) {
    return kp_text_equal(a->fed, b->fed) && same_selector(&a->selector, &b->selector) &&
           same_columns(&a->by, &b->by) && same_columns(&a->measures, &b->measures) &&
           same_columns(&a->examples, &b->examples) && a->limit == b->limit &&
           a->by_time == b->by_time && a->own_time == b->own_time && a->each == b->each &&
           a->percentiles == b->percentiles && a->base == b->base;
}

kp_kinds kp_spec_nests_in(const kp_tally_spec *spec, kp_kind kind) {
    kp_kinds own = KP_KIND_BIT(kind);
    if (spec->each || spec->base || spec->fed.size > 0) {
        return 0;
    }
    if (kp_columns_have(&spec->by, KP_FIELD_RULE) || kp_columns_have(&spec->by, KP_FIELD_NAME)) {
        return own & RECURSIVE_KINDS ? KP_ALL_KINDS : 0;
    }
    kp_kinds others = kp_columns_have(&spec->by, KP_FIELD_KIND) ? 0 : spec->selector.kinds & ~own;
    /* Nothing lies in a cache hit, and without it this is never all kinds. */
    return (others | (own & SELF_NESTING_KINDS)) & ~KP_KIND_BIT(KP_KIND_CACHE);
}
