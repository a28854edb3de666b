/* Spans for C programs. */
#include <stdlib.h>

#include "api/engine.h"

typedef struct subscriber {
    kprof_span_callback callback;
    void *user;
} subscriber;

static bool call_back(void *self, const kprof_span *span) {
    const subscriber *wanting = self;
    return wanting->callback(wanting->user, span) ||
           kp_fail(span->profile->error, KPROF_ERROR_SCRIPT,
                   "a span callback stopped the reading at line %llu",
                   (unsigned long long)span->line);
}

static kprof_status subscribe(kprof *engine, const char *kinds, subscriber wanting, bool starts) {
    kp_listener listener = {.start = call_back, .end = call_back, .release = free};
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, "kprof_on_span") ||
        !kp_kinds_named(kp_text_of(kinds ? kinds : "all"),
                        starts ? &listener.starts : &listener.ends, &engine->error)) {
        return kp_api_status(engine);
    }
    if (!wanting.callback) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "a span callback cannot be NULL");
    } else if (!(listener.self = malloc(sizeof wanting))) {
        kp_fail_memory(&engine->error);
    } else {
        *(subscriber *)listener.self = wanting;
        kp_profile_listen(&engine->profile, &listener);
    }
    return kp_api_status(engine);
}

kprof_status kprof_on_span(kprof *engine, const char *kinds, kprof_span_callback callback,
                           void *user) {
    return subscribe(engine, kinds, (subscriber){callback, user}, false);
}

kprof_status kprof_on_span_start(kprof *engine, const char *kinds, kprof_span_callback callback,
                                 void *user) {
    return subscribe(engine, kinds, (subscriber){callback, user}, true);
}

const kprof_span *kprof_span_parent(const kprof_span *span) {
    return span->parent;
}

static kp_value value_of(const kprof_span *span, const char *name) {
    kp_field field = kp_field_named(kp_text_of(name));
    return field == KP_FIELD_COUNT ? (kp_value){.type = KP_VALUE_NIL} : kp_field_value(span, field);
}

const char *kprof_span_text(const kprof_span *span, const char *field) {
    kp_value value = value_of(span, field);
    size_t choices = 0;
    if (value.type == KP_VALUE_TEXT &&
        kp_field_choices(kp_field_named(kp_text_of(field)), &choices)) {
        return value.as.text.at;
    }
    if (value.type != KP_VALUE_TEXT && value.type != KP_VALUE_TERM && value.type != KP_VALUE_RULE) {
        return NULL;
    }
    kprof *engine = (kprof *)span->profile;
    kp_buffer_truncate(&engine->text, 0);
    kp_buffer_add(&engine->text,
                  value.type == KP_VALUE_RULE ? kp_rule_name(value.as.rule) : value.as.text);
    if (engine->text.failed) {
        kp_fail_memory(&engine->error);
        return NULL;
    }
    return engine->text.at;
}

bool kprof_span_number(const kprof_span *span, const char *field, double *number) {
    kp_value value = value_of(span, field);
    return kp_value_number(&value, number);
}
