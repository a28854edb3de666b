/* A second engine, for scripts that compare two profiles. */
#include <kprof/saved.h>

#include "api/engine.h"

kprof_status kprof_compare_with(kprof *engine, kprof *baseline) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    if (!baseline || baseline == engine || baseline->stage != KP_STAGE_SET_UP || engine->host) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "%s takes another engine that has read nothing, and must come before any script",
                __func__);
    } else {
        engine->tallies.baseline = &baseline->tallies;
    }
    return kp_api_status(engine);
}
