#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool kp_fail(kp_error *error, kprof_status status, const char *format, ...) {
    if (error->status != KPROF_OK) {
        return false;
    }
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    kp_text_make_printable(error->message, strlen(error->message));
    return false;
}
