#include <kprof/haskell.h>

#include "api/engine.h"
#include "join/overlay.h"

static void set_marker(kp_buffer *marker, const char *text, kp_error *error) {
    kp_buffer_free(marker);
    kp_buffer_add(marker, kp_text_of(text));
    if (marker->failed) {
        kp_fail_memory(error);
    }
}

kprof_status kprof_set_sample_markers(kprof *engine, const char *start, const char *end) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__) ||
        (!start && !end && !engine->profile.overlay)) {
        return kp_api_status(engine);
    }
    kp_overlay *overlay = kp_overlay_of(&engine->profile);
    if (overlay) {
        set_marker(&overlay->start_marker, start, &engine->error);
        set_marker(&overlay->end_marker, end, &engine->error);
    }
    return kp_api_leave(engine);
}
