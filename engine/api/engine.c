/* An engine's life and settings. */
#include "api/engine.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SCRIPT_MEMORY = 1024 * 1024 * 1024 };

#define FROM_A_CALLBACK "%s cannot be called from a callback of %s"

const char *kprof_version(void) {
    return KP_VERSION;
}

kprof *kprof_new(void) {
    kprof *engine = calloc(1, sizeof *engine);
    if (!engine) {
        return NULL;
    }
    engine->tallies.profile = &engine->profile;
    engine->limits.memory = DEFAULT_SCRIPT_MEMORY;
    engine->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!engine->c_locale || !kp_profile_init(&engine->profile, &engine->error)) {
        kprof_free(engine);
        return NULL;
    }
    return engine;
}

static void release(kprof *engine) {
    kp_feeding_free(engine->feeding);
    for (size_t i = 0; i < KP_COUNT(engine->input.choices); i++) {
        kp_names_free(&engine->input.choices[i]);
    }
    if (engine->selection) {
        kp_selection_free(engine->selection);
        free(engine->selection);
    }
    kp_tracer_free(engine->tracer);
    kp_host_free(engine->host);
    kp_tallies_free(&engine->tallies);
    kp_profile_free(&engine->profile);
    kp_names_free(&engine->definitions_tried);
    kp_names_free(&engine->run_names);
    kp_buffer_free(&engine->text);
    if (engine->c_locale) {
        freelocale(engine->c_locale);
    }
    free(engine);
}

void kprof_free(kprof *engine) {
    if (engine && engine->call) { /* it has no status, so the call at work fails in its place */
        kp_fail(&engine->error, KPROF_ERROR_USAGE, FROM_A_CALLBACK, __func__, engine->call);
        return;
    }
    while (engine && engine->compared-- == 0) {
        kprof *baseline = engine->baseline;
        release(engine);
        engine = baseline;
    }
}

const char *kprof_error(const kprof *engine) {
    return engine ? engine->error.message : "the engine is NULL";
}

bool kp_api_enter(kprof *engine, kp_stage latest, const char *function) {
    if (!engine) {
        return false;
    }
    kp_error *error = &engine->error;
    if (engine->call) {
        engine->intruded = true;
        if (error->status == KPROF_OK) { /* it stays so, and the call at work goes on */
            snprintf(error->message, sizeof error->message, FROM_A_CALLBACK, function,
                     engine->call);
        }
        return false;
    }
    if (engine->broken) {
        return false;
    }
    error->status = KPROF_OK;
    if (engine->stage > latest) {
        return kp_fail(error, KPROF_ERROR_USAGE, "%s must come before %s", function,
                       latest == KP_STAGE_SET_UP ? "any input" : "kprof_finish");
    }
    engine->call = function;
    engine->callers_locale = uselocale(engine->c_locale);
    return true;
}

bool kp_api_given(kprof *engine, bool given, const char *argument) {
    return given || kp_fail(&engine->error, KPROF_ERROR_USAGE, "%s cannot take NULL for %s",
                            engine->call, argument);
}

bool kp_api_has_texts(const char *const *texts, size_t count) {
    while (texts && count > 0 && texts[count - 1]) {
        count--;
    }
    return count == 0;
}

kprof_status kp_api_status(kprof *engine) {
    if (!engine) {
        return KPROF_ERROR_USAGE;
    }
    if (engine->intruded) {
        engine->intruded = false;
        return KPROF_ERROR_USAGE;
    }
    if (engine->call) {
        uselocale(engine->callers_locale);
        engine->call = NULL;
    }
    return engine->error.status;
}

kprof_status kp_api_leave(kprof *engine) {
    if (engine && engine->call && !engine->intruded) {
        engine->broken = engine->error.status != KPROF_OK;
    }
    return kp_api_status(engine);
}

kprof_status kprof_set(kprof *engine, kprof_setting setting, int64_t value) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    if (value < 0) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "a setting cannot be negative");
    } else if (setting == KPROF_RAW_TIMES) {
        engine->profile.raw_times = value != 0;
    } else if (setting == KPROF_STRICT) {
        engine->profile.strict = value != 0;
    } else if (engine->host) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "kprof_set must come before any script and its arguments");
    } else if (setting == KPROF_SANDBOX) {
        engine->limits.sandbox = value != 0;
    } else if (setting == KPROF_SCRIPT_MEMORY) {
        engine->limits.memory = (uint64_t)value < SIZE_MAX ? (size_t)value : SIZE_MAX;
    } else if (setting == KPROF_SCRIPT_INSTRUCTIONS) {
        engine->limits.instructions = value;
    } else {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "no setting has the number %d", (int)setting);
    }
    return kp_api_status(engine);
}

void kprof_on_progress(kprof *engine, kprof_progress_callback callback, void *user) {
    if (engine) {
        engine->progress = callback;
        engine->progress_user = user;
    }
}
