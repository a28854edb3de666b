#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static bool is_control(const char *at, size_t size) {
    unsigned char first = (unsigned char)at[0];
    if (size == 2) {
        return first == 0xC2 && (unsigned char)at[1] < 0xA0;
    }
    return size == 1 && (first == 0x7F || (first < ' ' && first != '\n' && first != '\t'));
}

static void make_printable(char *message) {
    size_t left = strlen(message);
    while (left > 0) {
        size_t size = kp_text_character_size((kp_text){message, left});
        if (size == 0 || is_control(message, size)) {
            size = size > 0 ? size : 1;
            memset(message, '?', size);
        }
        message += size;
        left -= size;
    }
}

bool kp_fail(kp_error *error, kprof_status status, const char *format, ...) {
    if (error->status != KPROF_OK) {
        return false;
    }
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    make_printable(error->message);
    return false;
}
