#include "input/utf16.h"

#include <errno.h>

bool kp_utf16_open(kp_utf16 *utf16, const char *encoding, kp_error *error) {
    utf16->converter = iconv_open("UTF-8", encoding);
    utf16->is_open = (intptr_t)utf16->converter != -1;
    return utf16->is_open || kp_fail(error, errno == ENOMEM ? KPROF_ERROR_MEMORY : KPROF_ERROR_IO,
                                     "cannot convert from %s: %s", encoding, strerror(errno));
}

bool kp_utf16_step(kp_utf16 *utf16, kp_text *bytes) {
    kp_buffer *input = &utf16->unconverted;
    kp_buffer_add(input, *bytes);
    size_t room = input->size * 2;
    if (input->failed || !kp_buffer_reserve(&utf16->converted, room)) {
        return false;
    }
    char *from = input->at;
    char *to = utf16->converted.at;
    size_t left = input->size;
    while (iconv(utf16->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ) {
        *to++ = '?'; /* for half a surrogate pair */
        room--;
        from += 2;
        left -= 2;
    }
    memmove(input->at, from, left);
    kp_buffer_truncate(input, left);
    *bytes = kp_text_between(utf16->converted.at, to);
    return true;
}

void kp_utf16_close(kp_utf16 *utf16) {
    if (utf16->is_open) {
        iconv_close(utf16->converter);
    }
    kp_buffer_free(&utf16->unconverted);
    kp_buffer_free(&utf16->converted);
}
