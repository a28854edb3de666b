/* Errors as values. A function that can fail returns false (or NULL) and fills a kp_error. */
#ifndef KP_BASE_ERROR_H
#define KP_BASE_ERROR_H

#include <kprof/kprof.h>

#define KP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct kp_error {
    kprof_status status;
    char message[4096]; /* fixed, so that running out of memory can be reported too */
} kp_error;

/* Records a failure unless one is there already, and returns false. The message is made printable,
 * since it may quote a log. */
bool kp_fail(kp_error *error, kprof_status status, const char *format, ...) KP_PRINTF(3, 4);

static inline bool kp_fail_memory(kp_error *error) {
    kp_fail(error, KPROF_ERROR_MEMORY, "out of memory");
    return false;
}

#endif
