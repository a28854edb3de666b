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
