#include "cli/criteria.h"

#include "base/text.h"

bool kp_take_criterion(kp_arguments *arguments, kp_criteria *criteria) {
    static const char *const options[] = {[KPROF_BY_CONTEXT] = "--context",
                                          [KPROF_BY_REQUEST] = "--request",
                                          [KPROF_FROM] = "--from",
                                          [KPROF_TO] = "--to"};
    const char *value = NULL;
    for (size_t kind = 0; kind < KP_COUNT(options); kind++) {
        if (!kp_take_value(arguments, options[kind], &value)) {
            continue;
        }
        if (criteria->count == KP_MOST_CRITERIA) {
            kp_wrong_usage(arguments, "more than %d options narrow the log", KP_MOST_CRITERIA);
        } else {
            criteria->kinds[criteria->count] = (kprof_criterion)kind;
            criteria->values[criteria->count++] = value;
        }
        return true;
    }
    return false;
}

kprof_status kp_apply_criteria(kprof *engine, const kp_criteria *criteria) {
    kprof_status status = KPROF_OK;
    for (size_t i = 0; i < criteria->count && status == KPROF_OK; i++) {
        status = kprof_narrow(engine, criteria->kinds[i], criteria->values[i]);
    }
    return status;
}
