/* One end of the window of time that --from and --to give. */
#ifndef KP_BASE_MOMENT_H
#define KP_BASE_MOMENT_H

#include <stdint.h>

/* Earlier times count from a program's or a machine's start. */
#define KP_EARLIEST_UNIX_TIME 1000000000000000000

typedef enum kp_moment_kind { KP_MOMENT_NONE, KP_MOMENT_OFFSET, KP_MOMENT_STAMP } kp_moment_kind;

typedef struct kp_moment {
    kp_moment_kind kind;
    int64_t nanoseconds; /* after a source's start, or since 1970 */
} kp_moment;

#endif
