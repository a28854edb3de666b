#include "model/fields.h"

#include <inttypes.h>
#include <math.h>

#include "base/message.h"
#include "kore/tree.h"
#include "model/profile.h"
#include "model/stack.h"

enum { LONGEST_TEXT = 2000 };

#define NAME_OF(name, text) text,
const char *const kp_field_names[KP_FIELD_COUNT] = {KP_FIELDS(NAME_OF)};
const char *const kp_kind_names[KP_KIND_COUNT] = {KP_KINDS(NAME_OF)};
const char *const kp_engine_names[KP_ENGINE_COUNT] = {KP_ENGINES(NAME_OF)};
const char *const kp_method_names[KP_METHOD_COUNT] = {KP_METHODS(NAME_OF)};
const char *const kp_source_names[KP_SOURCE_COUNT] = {KP_SOURCES(NAME_OF)};
static const char *const phase_names[] = {KP_PHASES(NAME_OF)};
static const char *const outcome_names[] = {KP_OUTCOMES(NAME_OF)};
static const char *const cause_names[] = {KP_CAUSES(NAME_OF)};

static const struct {
    const char *const *names;
    size_t count;
} choices[] = {
    [KP_FIELD_KIND] = {kp_kind_names, KP_KIND_COUNT},
    [KP_FIELD_ENGINE] = {kp_engine_names, KP_ENGINE_COUNT},
    [KP_FIELD_METHOD] = {kp_method_names, KP_METHOD_COUNT},
    [KP_FIELD_PHASE] = {phase_names, KP_PHASE_COUNT},
    [KP_FIELD_OUTCOME] = {outcome_names, KP_OUTCOME_COUNT},
    [KP_FIELD_CAUSE] = {cause_names, KP_CAUSE_COUNT},
};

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

const char *const *kp_field_choices(kp_field field, size_t *count) {
    *count = field < KP_COUNT(choices) ? choices[field].count : 0;
    return *count > 0 ? choices[field].names : NULL;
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

static kp_value rule(kp_rule *value) {
    return value ? (kp_value){.type = KP_VALUE_RULE, .as.rule = value} : nil();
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

static kp_message term_of(const kprof_span *span) {
    bool in_message = span->term.text.size == 0 && span->message.form == KP_MESSAGE_JSON;
    return in_message ? span->message : span->term;
}

static kp_value made_text(const kprof_span *span, kp_field field) {
    kp_buffer *out = fresh_scratch(span->profile);
    if (field == KP_FIELD_STACK && span->source == KP_SOURCE_LOG) {
        kp_stack_write(span, out);
    } else if (field == KP_FIELD_TERM_HASH && span->term_hash > 0) {
        kp_buffer_printf(out, "%07" PRIx32, span->term_hash - 1);
    } else if (field == KP_FIELD_HEAD && (KP_KIND_BIT(span->kind) & KP_ATTEMPT_KINDS)) {
        return text(span->rule->head);
    } else if (field == KP_FIELD_HEAD && span->term.text.size > 0) {
        kp_term_head(span->term, out);
    }
    return scratch_text(span->profile);
}

/* Without timestamps, only what the server measured has a time. */
static bool has_time(const kprof_span *span, kp_field field) {
    return kp_span_is_timed(span) ||
           (span->cost[KP_PART_TOTAL].raw > 0 &&
            (field == KP_FIELD_LLVM_SECONDS || (KP_KIND_BIT(span->kind) & KP_CALL_KINDS)));
}

static kp_value time_value(const kprof_span *span, kp_field field) {
    if (!has_time(span, field)) {
        return nil();
    }
    double raw = (double)span->cost[KP_PART_TOTAL].raw / 1e9;
    if (field == KP_FIELD_RAW_SECONDS) {
        return number(raw);
    }
    kp_rates rates = kp_profile_rates(span->profile);
    double seconds[KP_PART_COUNT];
    bool whole = field == KP_FIELD_LOGGING_SECONDS;
    kp_settle(&rates, span->cost, whole ? KP_KIND_REQUEST : (kp_kind)span->kind, seconds);
    return number(whole ? fmax(0, raw - seconds[KP_PART_TOTAL])
                        : seconds[field - KP_FIELD_SECONDS]);
}

kp_value kp_field_value(const kprof_span *span, kp_field field) {
    if (field <= KP_FIELD_CAUSE) {
        return text(kp_text_of(choices[field].names[kp_field_key(span, field)]));
    }
    if (field <= KP_FIELD_MEASURED) {
        return (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = kp_field_key(span, field) != 0};
    }
    switch (field) {
    case KP_FIELD_RULE: return rule(span->rule);
    case KP_FIELD_CALLER: return rule(span->caller);
    case KP_FIELD_CULPRIT: return rule(span->culprit);
    case KP_FIELD_ID: return integer((int64_t)span->id);
    case KP_FIELD_LINE: return span->line > 0 ? integer((int64_t)span->line) : nil();
    case KP_FIELD_END_LINE: return span->end_line > 0 ? integer((int64_t)span->end_line) : nil();
    case KP_FIELD_DEPTH: return integer(span->depth);
    case KP_FIELD_RECURSION: return integer(span->recursion);
    case KP_FIELD_NUMBER: return integer(span->number);
    case KP_FIELD_STEPS: return span->steps >= 0 ? integer(span->steps) : nil();
    case KP_FIELD_FALLBACKS: return integer(span->fallbacks);
    case KP_FIELD_ATTEMPTS: return integer(span->attempts);
    case KP_FIELD_REWRITES: return integer(span->rewrites);
    case KP_FIELD_TICKS: return integer(span->ticks);
    case KP_FIELD_SERIAL:
        return span->origin->serial > 0 ? integer((int64_t)span->origin->serial) : nil();
    case KP_FIELD_NAME: return text(span->name);
    case KP_FIELD_REASON: return text(span->reason);
    case KP_FIELD_REQUEST: return text(span->origin->request);
    case KP_FIELD_FILE: return text(span->origin->file);
    case KP_FIELD_MODULE: return text(span->module);
    case KP_FIELD_LOCATION: return text(span->location);
    case KP_FIELD_TRACK: return text(span->track);
    case KP_FIELD_SOURCE: return text(kp_text_of(kp_source_names[span->source]));
    case KP_FIELD_STACK:
        return span->source != KP_SOURCE_LOG ? text(span->stack) : made_text(span, field);
    case KP_FIELD_TERM_HASH:
    case KP_FIELD_HEAD: return made_text(span, field);
    case KP_FIELD_TEXT:
        return kp_message_value(span->profile,
                                span->message.text.size > 0 ? span->message : span->term);
    case KP_FIELD_TERM: {
        kp_message term = term_of(span);
        return term.text.size > 0 ? (kp_value){KP_VALUE_TERM, term.form, {.text = term.text}}
                                  : nil();
    }
    case KP_FIELD_WEIGHT: return number(span->weight);
    case KP_FIELD_BYTES: return number(span->bytes);
    case KP_FIELD_START: return span->origin->timed ? number((double)span->start / 1e9) : nil();
    default: return time_value(span, field);
    }
}

uint64_t kp_value_hash(const kp_value *value) {
    uint64_t bits = (uint64_t)value->as.integer;
    switch (value->type) {
    case KP_VALUE_NIL: return 0;
    case KP_VALUE_BOOLEAN: return bits;
    case KP_VALUE_RULE: return value->as.rule->hash;
    case KP_VALUE_TEXT:
    case KP_VALUE_TERM: return kp_text_hash(value->as.text);
    case KP_VALUE_NUMBER:
        if (fabs(value->as.number) < 1e18 && value->as.number == floor(value->as.number)) {
            bits = (uint64_t)(int64_t)value->as.number;
        }
        break;
    case KP_VALUE_INTEGER: break;
    }
    return kp_hash_mix(KP_VALUE_INTEGER, bits);
}

bool kp_value_number(const kp_value *value, double *result) {
    *result = value->type == KP_VALUE_NUMBER ? value->as.number : (double)value->as.integer;
    return value->type == KP_VALUE_BOOLEAN || value->type == KP_VALUE_INTEGER ||
           (value->type == KP_VALUE_NUMBER && isfinite(*result));
}

uint64_t kp_field_slow_key(const kprof_span *span, kp_field field) {
    if (field == KP_FIELD_RULE) {
        return span->rule ? span->rule->hash : 0;
    }
    if (field == KP_FIELD_CALLER) {
        return span->caller ? span->caller->hash : 0;
    }
    if (field == KP_FIELD_STACK && span->source == KP_SOURCE_LOG) {
        return kp_hash_mix(span->stack_hash, 1);
    }
    kp_value value = kp_field_value(span, field);
    return kp_value_hash(&value);
}
