/* Definitions: the one that the user gives, or those that the logs name. */
#include "api/engine.h"
#include "input/input.h"

static bool define(void *self, const kp_defined_rule *rule) {
    kprof *engine = self;
    return kp_rules_define(&engine->profile.rules, rule, &engine->error);
}

static bool load(kprof *engine, const char *path) {
    kp_text name = kp_text_of(path);
    engine->profile.rules.definitions++;
    if (!kp_definition_read(path, define, engine, &engine->error) ||
        !kp_profile_text(&engine->profile, &name)) {
        return false;
    }
    engine->profile.definition = name;
    return true;
}

kprof_status kprof_load_definition(kprof *engine, const char *path) {
    if (!kp_api_enter(engine, KP_STAGE_READING, __func__) || !KP_GIVEN(engine, path)) {
        return kp_api_status(engine);
    }
    engine->definition_given = true;
    load(engine, path);
    return kp_api_leave(engine);
}

/* The user did not ask for this file, so a fault in it must not cost them the profile. */
static bool load_if_sound(kprof *engine, const char *path) {
    if (load(engine, path) || engine->error.status == KPROF_ERROR_MEMORY) {
        return engine->error.status == KPROF_OK;
    }
    kp_error cause = engine->error;
    engine->error = (kp_error){0};
    return kp_profile_note(&engine->profile, "The definition that the log names is not used: %s",
                           cause.message);
}

bool kp_api_definition_named(void *self, kp_text path) {
    kprof *engine = self;
    kp_buffer found = {0};
    bool fine = true;
    if (!engine->definition_given && kp_definition_locate(path, engine->source_path, &found)) {
        size_t tried = engine->definitions_tried.count;
        uint32_t number = kp_names_intern(&engine->definitions_tried, kp_buffer_text(&found));
        fine = number == KP_ABSENT ? kp_fail_memory(&engine->error)
                                   : number < tried || load_if_sound(engine, found.at);
    } else if (found.failed) {
        fine = kp_fail_memory(&engine->error);
    }
    kp_buffer_free(&found);
    return fine;
}
