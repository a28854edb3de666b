/* Spans for C programs. */
#include <stdlib.h>

#include "api/engine.h"

typedef struct subscriber {
    kprof_span_callback callback;
    void *user;
} subscriber;

static bool call_back(void *self, const kprof_span *span) {
    const subscriber *wanting = self;
    return (wanting->callback(wanting->user, span) && span->profile->error->status == KPROF_OK) ||
           kp_fail(span->profile->error, KPROF_ERROR_SCRIPT,
                   "a span callback stopped the reading at line %llu",
                   (unsigned long long)span->line);
}

static kprof_status subscribe(kprof *engine, const char *kinds, kprof_span_callback callback,
                              void *user, bool starts) {
    kp_listener listener = {.start = call_back, .end = call_back, .release = free};
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, starts ? "kprof_on_span_start" : "kprof_on_span") ||
        !KP_GIVEN(engine, callback) ||
        !kp_kinds_named(kp_text_of(kinds ? kinds : "all"),
                        starts ? &listener.starts : &listener.ends, &engine->error)) {
        return kp_api_status(engine);
    }
    if (!(listener.self = malloc(sizeof(subscriber)))) {
        kp_fail_memory(&engine->error);
    } else {
        *(subscriber *)listener.self = (subscriber){callback, user};
        kp_profile_listen(&engine->profile, &listener);
    }
    return kp_api_status(engine);
}

kprof_status kprof_on_span(kprof *engine, const char *kinds, kprof_span_callback callback,
                           void *user) {
    return subscribe(engine, kinds, callback, user, false);
}

kprof_status kprof_on_span_start(kprof *engine, const char *kinds, kprof_span_callback callback,
                                 void *user) {
    return subscribe(engine, kinds, callback, user, true);
}

const kprof_span *kprof_span_parent(const kprof_span *span) {
    return span ? span->parent : NULL;
}

static kp_value value_of(const kprof_span *span, const char *name) {
    kp_field field = span && name ? kp_field_named(kp_text_of(name)) : KP_FIELD_COUNT;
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
    return number && kp_value_number(&value, number);
}
