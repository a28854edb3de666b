/* --context, --request, --from and --to, for the commands that take them. */
#ifndef KP_CLI_CRITERIA_H
#define KP_CLI_CRITERIA_H

#include <kprof/filter.h>

#include "cli/arguments.h"

#define KP_CRITERIA_HELP                                                                           \
    "      --context PATTERN      only lines that match, as in --log-context; repeatable\n"        \
    "      --request ID           only this request; * and ? work; repeatable\n"                   \
    "      --from TIME            only from then on: 2m30s into the log, or a timestamp\n"         \
    "      --to TIME              only until then\n"

enum { KP_MOST_CRITERIA = 256 };

/* Zero-initialised is none. */
typedef struct kp_criteria {
    size_t count;
    kprof_criterion kinds[KP_MOST_CRITERIA];
    const char *values[KP_MOST_CRITERIA];
} kp_criteria;

/* Takes the next word if it is one of these options. */
bool kp_take_criterion(kp_arguments *arguments, kp_criteria *criteria);
kprof_status kp_apply_criteria(kprof *engine, const kp_criteria *criteria);

#endif
