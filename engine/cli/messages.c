#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>

void kp_say(const char *format, ...) {
    kp_error printable = {0};
    char text[sizeof printable.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kp_fail(&printable, KPROF_ERROR_USAGE, "%s", text);
    fprintf(stderr, "kprof: %s\n", printable.message);
}
