/* Definitions: the one that the user gives, or those that the logs name. */
#include <sys/stat.h>

#include "api/engine.h"
#include "input/input.h"
#include "kore/modules.h"

typedef struct loading {
    kp_profile *profile;
    kp_text path; /* empty if it cannot be read twice */
    kp_modules modules;
} loading;

static bool define(void *self, const kp_defined_rule *rule) {
    loading *state = self;
    kp_error *error = state->profile->error;
    if (!kp_modules_mark(&state->modules, rule->file, rule->line, rule->module) ||
        !kp_modules_mark(&state->modules, rule->file, rule->end_line, rule->module)) {
        return kp_fail_memory(error);
    }
    return kp_rules_define(&state->profile->rules, rule, state->path, error);
}

static bool place_in_modules(loading *state) {
    kp_rules *rules = &state->profile->rules;
    for (size_t i = 0; i < rules->count; i++) {
        kp_rule *rule = rules->all[i];
        kp_defined_rule known = {.module =
                                     kp_modules_find(&state->modules, rule->file, rule->line)};
        if (rule->named_in[KP_NAMER_DEFINITION] == rules->definitions &&
            !kp_rules_describe(rules, rule, &known, false, state->profile->error)) {
            return false;
        }
    }
    return true;
}

static bool load(kprof *engine, const char *path) {
    kp_text name = kp_text_of(path);
    if (!kp_profile_text(&engine->profile, &name)) {
        return false;
    }
    struct stat status;
    bool lasts =
        stat(name.at, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    loading state = {.profile = &engine->profile, .path = lasts ? name : KP_NO_TEXT};
    engine->profile.rules.definitions++;
    bool loaded =
        kp_definition_read(path, define, &state, &engine->error) && place_in_modules(&state);
    kp_modules_free(&state.modules);
    engine->profile.definition = loaded ? name : engine->profile.definition;
    return loaded;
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
