/* The times that --from and --to take. */
#ifndef KP_FILTER_MOMENT_H
#define KP_FILTER_MOMENT_H

#include "base/error.h"

typedef enum kp_moment_kind { KP_MOMENT_NONE, KP_MOMENT_OFFSET, KP_MOMENT_STAMP } kp_moment_kind;

typedef struct kp_moment {
    kp_moment_kind kind;
    int64_t nanoseconds; /* after a log's first line, or since 1970 */
} kp_moment;

/* Reads "90", "1.5s", "2m30s" or "250ms" as an offset, and a log's own timestamp as a stamp. */
bool kp_moment_parse(const char *text, kp_moment *moment, kp_error *error);

/* As a stamp, for a log that begins at `start`; `otherwise` if no moment was given. */
int64_t kp_moment_resolve(kp_moment moment, int64_t start, int64_t otherwise);

#endif
