/* What the server makes of a context pattern. */
#include <kprof/filter.h>

#include "filter/pattern.h"

const char *kprof_pattern_objection(const char *pattern) {
    kp_error error = {0};
    kp_pattern *parsed = pattern ? kp_pattern_new(pattern, &error) : NULL;
    const char *objection = parsed ? parsed->objection : NULL;
    kp_pattern_free(parsed);
    return objection;
}
