/* Which samples count, and which programs may help to read them. */
#include <kprof/haskell.h>

#include "api/engine.h"

kprof_status kprof_set_sample_markers(kprof *engine, const char *start, const char *end) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    engine->input.start_marker = kp_text_of(start);
    engine->input.end_marker = kp_text_of(end);
    if (kp_profile_text(&engine->profile, &engine->input.start_marker)) {
        kp_profile_text(&engine->profile, &engine->input.end_marker);
    }
    return kp_api_leave(engine);
}

static bool is_droppable(kp_text list) {
    do {
        kp_text word = kp_take_field(&list, ',');
        if (!kp_text_equal(word, KP_TEXT("gc")) && !kp_text_equal(word, KP_TEXT("idle")) &&
            !kp_text_equal(word, KP_TEXT("system"))) {
            return false;
        }
    } while (list.size > 0);
    return true;
}

static bool add_choice(kprof *engine, kprof_sample_choice choice, kp_text value) {
    static const char *const options[] = {"--event", "--command", "--thread", "--without"};
    bool narrows = choice != KPROF_SAMPLES_ANNOTATE;
    engine->chooses_samples |= narrows;
    if (narrows && !kp_api_note_narrowing(engine, options[choice], value.at)) {
        return false;
    }
    while (value.size > 0) {
        kp_text one = kp_take_field(&value, choice == KPROF_SAMPLES_WITHOUT ? ',' : '\0');
        if (kp_names_intern(&engine->input.choices[choice], one) == KP_ABSENT) {
            return false;
        }
    }
    return true;
}

kprof_status kprof_choose_samples(kprof *engine, kprof_sample_choice choice, const char *value) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    kp_text text = kp_text_of(value);
    if ((unsigned)choice > KPROF_SAMPLES_ANNOTATE || text.size == 0) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "a choice of samples needs a kind and a value");
    } else if (choice == KPROF_SAMPLES_WITHOUT && !is_droppable(text)) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "--without takes gc, idle or system, with commas between, not '%s'", value);
    } else if (!add_choice(engine, choice, text)) {
        kp_fail_memory(&engine->error);
    }
    return kp_api_status(engine);
}

kprof_status kprof_use_tools(kprof *engine, unsigned tools) {
    if (kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        engine->input.tools = tools;
    }
    return kp_api_status(engine);
}
