#include "model/fields.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "base/vocabulary.h"
#include "kore/tree.h"
#include "model/profile.h"

enum { LONGEST_TEXT = 2000 };

#define NAME_OF(constant, text) text,
#define NAME_OF_FIELD(constant, name, type, range) #name,
const char *const kp_field_names[KP_FIELD_COUNT] = {KP_FIELDS(NAME_OF_FIELD)};
const char *const kp_kind_names[KP_KIND_COUNT] = {KP_KINDS(NAME_OF)};
const char *const kp_source_names[KP_SOURCE_COUNT] = {KP_SOURCES(NAME_OF)};
const char *const kp_engine_names[KP_ENGINE_COUNT] = {KP_ENGINES(NAME_OF)};
const char *const kp_method_names[KP_METHOD_COUNT] = {KP_METHODS(NAME_OF)};
static const char *const kp_ending_names[] = {KP_ENDINGS(NAME_OF)};
static const char *const kp_phase_names[] = {KP_PHASES(NAME_OF)};
static const char *const kp_outcome_names[] = {KP_OUTCOMES(NAME_OF)};
static const char *const kp_cause_names[] = {KP_CAUSES(NAME_OF)};

static size_t position_in(const char *const *names, size_t count, kp_text name) {
    size_t at = 0;
    while (at < count && !kp_text_equal(name, kp_text_of(names[at]))) {
        at++;
    }
    return at;
}

kp_field kp_field_named(kp_text name) {
    return (kp_field)position_in(kp_field_names, KP_FIELD_COUNT, name);
}

kp_kind kp_kind_named(kp_text name) {
    return (kp_kind)position_in(kp_kind_names, KP_KIND_COUNT, name);
}

bool kp_kinds_named(kp_text list, kp_kinds *kinds, kp_error *error) {
    *kinds = 0;
    do {
        const char *comma = kp_text_find(list, KP_TEXT(","));
        kp_text item = comma ? kp_text_between(list.at, comma) : list;
        list = kp_text_from(list, item.size + 1);
        item = kp_text_trim(item);
        kp_kind kind = kp_kind_named(item);
        if (kind != KP_KIND_COUNT) {
            *kinds |= KP_KIND_BIT(kind);
        } else if (kp_text_equal(item, KP_TEXT("attempt"))) {
            *kinds |= KP_ATTEMPT_KINDS;
        } else if (kp_text_equal(item, KP_TEXT("all"))) {
            *kinds |= KP_ALL_KINDS;
        } else {
#define LISTED(name, text) ", " text
            return kp_fail(error, KPROF_ERROR_USAGE,
                           "no kind of span is called '%.*s'; there are attempt" KP_KINDS(LISTED),
                           (int)(item.size < 80 ? item.size : 80), item.at ? item.at : "");
        }
    } while (list.size > 0);
    return true;
}

void kp_kinds_write(kp_kinds kinds, kp_buffer *out) {
    for (kp_text comma = KP_NO_TEXT; kinds != 0; kinds &= kinds - 1, comma = KP_TEXT(",")) {
        kp_buffer_add(out, comma);
        kp_buffer_add(out, kp_text_of(kp_kind_names[__builtin_ctzll(kinds)]));
    }
}

static kp_value nil(void) {
    return (kp_value){.type = KP_VALUE_NIL};
}

static kp_value integer(int64_t value) {
    return (kp_value){.type = KP_VALUE_INTEGER, .as.integer = value};
}

static kp_value number(double value) {
    return (kp_value){.type = KP_VALUE_NUMBER, .as.number = value};
}

static kp_value text(kp_text value) {
    return value.size > 0 ? (kp_value){.type = KP_VALUE_TEXT, .as.text = value} : nil();
}

static kp_value flag(bool value) {
    return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = value};
}

static kp_buffer *fresh_scratch(kp_profile *profile) {
    kp_buffer_truncate(&profile->scratch, 0);
    return &profile->scratch;
}

static kp_value scratch_text(kp_profile *profile) {
    if (profile->scratch.failed) {
        kp_fail_memory(profile->error);
        return nil();
    }
    return text(kp_buffer_text(&profile->scratch));
}

kp_value kp_message_value(kp_profile *profile, kp_message message) {
    kp_buffer *out = fresh_scratch(profile);
    if (message.form == KP_MESSAGE_JSON && message.text.size > 0) {
        kp_tree tree = {0};
        kp_term_status status = kp_tree_read(&tree, message);
        if (status == KP_TERM_OK) {
            kp_tree_print(&tree, LONGEST_TEXT, out);
        }
        out->failed |= status == KP_TERM_NO_MEMORY;
        kp_tree_free(&tree);
    }
    if (out->size == 0 && message.form == KP_MESSAGE_ESCAPED) {
        kp_json_unescape(out, message.text);
    } else if (out->size == 0) {
        kp_buffer_add(out, message.text);
    }
    if (out->size > LONGEST_TEXT) {
        /* The hash keeps texts apart that differ only in what is cut off. */
        uint32_t hash = (uint32_t)kp_text_hash(kp_buffer_text(out));
        size_t size = LONGEST_TEXT;
        while (size > 0 && (out->at[size] & 0xC0) == 0x80) {
            size--;
        }
        kp_buffer_truncate(out, size);
        kp_buffer_printf(out, "… (%08" PRIx32 ")", hash);
    }
    return scratch_text(profile);
}

static kp_value make_recursive(const kprof_span *span) {
    return flag(span->recursion > 0);
}

static kp_value make_stack(const kprof_span *span) {
    if (span->source != KP_SOURCE_LOG) {
        return text(span->stack);
    }
    kp_stack_write(span, fresh_scratch(span->profile));
    return scratch_text(span->profile);
}

static kp_value make_term_hash(const kprof_span *span) {
    kp_buffer_add(fresh_scratch(span->profile),
                  kp_term_digits(span->term_hash - 1, (char[KP_SHORT_ID]){0}));
    return span->term_hash > 0 ? scratch_text(span->profile) : nil();
}

static kp_value make_head(const kprof_span *span) {
    if (KP_KIND_BIT(span->kind) & KP_ATTEMPT_KINDS) {
        return text(span->rule->head);
    }
    kp_buffer *out = fresh_scratch(span->profile);
    if (span->term.text.size > 0) {
        kp_term_head(span->term, out);
    }
    return scratch_text(span->profile);
}

static kp_value make_text(const kprof_span *span) {
    return kp_message_value(span->profile,
                            span->message.text.size > 0 ? span->message : span->term);
}

static kp_value make_term(const kprof_span *span) {
    bool in_message = span->term.text.size == 0 && span->message.form == KP_MESSAGE_JSON;
    kp_message term = in_message ? span->message : span->term;
    return term.text.size > 0 ? (kp_value){KP_VALUE_TERM, term.form, {.text = term.text}} : nil();
}

static kp_value make_start(const kprof_span *span) {
    return span->origin->timed ? number((double)span->start / 1e9) : nil();
}

static kp_value make_ticks(const kprof_span *span) {
    return integer(span->cost[KP_PART_TOTAL].ticks);
}

double kp_time_field(const kp_cost cost[KP_PART_COUNT], kp_field field, bool of_attempts,
                     bool raw_times) {
    kp_cost total = cost[KP_PART_TOTAL];
    double raw = kp_cost_seconds(&total, true);
    if (field == KP_FIELD_RAW_SECONDS || field == KP_FIELD_LOGGING_SECONDS) {
        return field == KP_FIELD_RAW_SECONDS ? raw : raw - kp_cost_seconds(&total, raw_times);
    }
    if (of_attempts) {
        kp_cost_subtract(&total, &cost[KP_PART_GC]);
    }
    switch (field) {
    case KP_FIELD_ERROR_SECONDS: return kp_cost_error(&total, raw_times);
    case KP_FIELD_SELF_ERROR_SECONDS: return kp_cost_error(&cost[KP_PART_SELF], raw_times);
    case KP_FIELD_SECONDS: return kp_cost_seconds(&total, raw_times);
    default: return kp_cost_seconds(&cost[field - KP_FIELD_SECONDS], raw_times);
    }
}

/* Without timestamps, only what the server measured has a time. */
static kp_value time_value(const kprof_span *span, kp_field field) {
    kp_kinds kind = KP_KIND_BIT(span->kind);
    bool known =
        kp_span_is_timed(span) || (span->cost[KP_PART_TOTAL].raw > 0 &&
                                   (field == KP_FIELD_LLVM_SECONDS || (kind & KP_CALL_KINDS)));
    return known ? number(kp_time_field(span->cost, field, kind & KP_ATTEMPT_KINDS,
                                        span->profile->raw_times))
                 : nil();
}

/* clang-format off */
typedef enum field_type {
    CHOICE, FLAG, SIZE, KINDS, RULE, TEXT, PLACE, INTEGER, COUNT, REAL,
    LABEL, ORIGIN_PLACE, MADE, TIME
} field_type;
enum { FREE, BOUNDED };

#define OF_SPAN(name) .offset = offsetof(kprof_span, name)
#define DETAIL_CHOICE(name) \
    OF_SPAN(name), .choices = kp_##name##_names, .choice_count = KP_COUNT(kp_##name##_names)
#define DETAIL_FLAG OF_SPAN
#define DETAIL_SIZE OF_SPAN
#define DETAIL_KINDS OF_SPAN
#define DETAIL_RULE OF_SPAN
#define DETAIL_TEXT OF_SPAN
#define DETAIL_PLACE OF_SPAN
#define DETAIL_INTEGER OF_SPAN
#define DETAIL_COUNT OF_SPAN
#define DETAIL_REAL OF_SPAN
#define DETAIL_LABEL(name) .offset = offsetof(kp_origin, name)
#define DETAIL_ORIGIN_PLACE DETAIL_LABEL
#define DETAIL_MADE(name) .make = make_##name
#define DETAIL_TIME(name) .offset = 0
#define DESCRIBE(constant, name, type, range) {type, range, DETAIL_##type(name)},
/* clang-format on */

static const struct field {
    field_type type;
    bool bounded;
    size_t offset;
    const char *const *choices;
    size_t choice_count;
    kp_value (*make)(const kprof_span *span);
} fields[] = {KP_FIELDS(DESCRIBE)};

bool kp_field_is_bounded(kp_field field) {
    return fields[field].bounded;
}

bool kp_field_is_fixed(kp_field field) {
    return fields[field].bounded && fields[field].type != TEXT && field != KP_FIELD_STACK;
}

const char *const *kp_field_choices(kp_field field, size_t *count) {
    *count = fields[field].choice_count;
    return fields[field].choices;
}

size_t kp_field_code_offset(kp_field field, size_t *count) {
    *count = fields[field].type == FLAG ? 2 : fields[field].choice_count;
    return *count > 0 ? fields[field].offset : 0;
}

/* Nil where it is not known. */
static kp_value_type value_type_of(kp_field field) {
    static const kp_value_type made[] = {
        [KP_FIELD_RECURSIVE] = KP_VALUE_BOOLEAN, [KP_FIELD_STACK] = KP_VALUE_TEXT,
        [KP_FIELD_TERM_HASH] = KP_VALUE_TEXT,    [KP_FIELD_HEAD] = KP_VALUE_TEXT,
        [KP_FIELD_TEXT] = KP_VALUE_TEXT,         [KP_FIELD_TERM] = KP_VALUE_TERM,
        [KP_FIELD_START] = KP_VALUE_NUMBER,      [KP_FIELD_TICKS] = KP_VALUE_INTEGER};
    switch (fields[field].type) {
    case CHOICE:
    case KINDS:
    case TEXT:
    case LABEL: return KP_VALUE_TEXT;
    case FLAG: return KP_VALUE_BOOLEAN;
    case RULE: return KP_VALUE_RULE;
    case REAL:
    case TIME: return KP_VALUE_NUMBER;
    case MADE: return field < KP_COUNT(made) ? made[field] : KP_VALUE_NIL;
    default: return KP_VALUE_INTEGER;
    }
}

bool kp_field_can_hold(kp_field field, const kp_value *value) {
    if (value->type == KP_VALUE_NIL || value_type_of(field) == KP_VALUE_NIL) {
        return field != KP_FIELD_KIND;
    }
    bool is_unsigned = value->type == KP_VALUE_INTEGER && fields[field].type != INTEGER &&
                       fields[field].type != MADE;
    return value->type == value_type_of(field) && !(is_unsigned && value->as.integer < 0);
}

static const void *member_of(const kprof_span *span, const struct field *field) {
    bool in_origin = field->type == LABEL || field->type == ORIGIN_PLACE;
    return (in_origin ? (const char *)span->origin : (const char *)span) + field->offset;
}

kp_value kp_field_value(const kprof_span *span, kp_field field) {
    const void *member = member_of(span, &fields[field]);
    switch (fields[field].type) {
    case CHOICE: return text(kp_text_of(fields[field].choices[*(const uint8_t *)member]));
    case FLAG: return flag(*(const bool *)member);
    case SIZE: return integer(*(const uint32_t *)member);
    case KINDS:
        kp_kinds_write(*(const kp_kinds *)member, fresh_scratch(span->profile));
        return scratch_text(span->profile);
    case RULE: {
        kp_rule *rule = *(kp_rule *const *)member;
        return rule ? (kp_value){.type = KP_VALUE_RULE, .as.rule = rule} : nil();
    }
    case TEXT:
    case LABEL: return text(*(const kp_text *)member);
    case PLACE:
    case ORIGIN_PLACE:
        return *(const int64_t *)member > 0 ? integer(*(const int64_t *)member) : nil();
    case COUNT: return *(const int64_t *)member >= 0 ? integer(*(const int64_t *)member) : nil();
    case INTEGER: return integer(*(const int64_t *)member);
    case REAL: return number(*(const double *)member);
    case MADE: return fields[field].make(span);
    default: return time_value(span, field);
    }
}

uint64_t kp_field_key(const kprof_span *span, kp_field field) {
    const void *member = member_of(span, &fields[field]);
    switch (fields[field].type) {
    case CHOICE:
    case FLAG: return *(const uint8_t *)member;
    case KINDS:
    case PLACE: return *(const uint64_t *)member;
    case RULE: return (uintptr_t) * (kp_rule *const *)member;
    default: break;
    }
    if (field == KP_FIELD_STACK && span->source == KP_SOURCE_LOG) {
        return kp_hash_mix(span->stack_hash, 1);
    }
    if (field == KP_FIELD_TERM_HASH) {
        return span->term_hash;
    }
    kp_value value = kp_field_value(span, field);
    return kp_value_hash(&value);
}

kp_method kp_method_of(uint32_t word) {
    switch (word) {
    case KP_WORD_EXECUTE: return KP_METHOD_EXECUTE;
    case KP_WORD_SIMPLIFY: return KP_METHOD_SIMPLIFY;
    case KP_WORD_IMPLIES: return KP_METHOD_IMPLIES;
    case KP_WORD_GET_MODEL: return KP_METHOD_GET_MODEL;
    case KP_WORD_ADD_MODULE: return KP_METHOD_ADD_MODULE;
    default: return KP_METHOD_NONE;
    }
}
