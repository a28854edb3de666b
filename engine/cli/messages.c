#include "cli/messages.h"

#include <errno.h>
#include <kprof/files.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void kp_say(const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kprof_make_printable(text);
    fprintf(stderr, "kprof: %s\n", text);
}

bool kp_cannot(const char *action, const char *what) {
    kp_say("cannot %s %s: %s", action, what, strerror(errno));
    return false;
}

int kp_exit_status(const kprof *engine, kprof_status status) {
    if (status == KPROF_OK) {
        return KP_EXIT_OK;
    }
    if (kprof_error(engine)[0]) { /* else it is the command's own failure, and has been told */
        kp_say("%s", kprof_error(engine));
    }
    return status == KPROF_ERROR_USAGE ? KP_EXIT_USAGE : KP_EXIT_FAILURE;
}

void *kp_allocated(void *memory) {
    if (!memory) {
        kp_say("out of memory");
        exit(KP_EXIT_FAILURE);
    }
    return memory;
}
