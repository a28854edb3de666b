#include "cli/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void kp_say(const char *format, ...) {
    char text[sizeof(kp_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kp_text_make_printable(text, strlen(text));
    fprintf(stderr, "kprof: %s\n", text);
}
