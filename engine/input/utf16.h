/* UTF-16, as PowerShell writes it, to UTF-8, in steps of any size. */
#ifndef KP_INPUT_UTF16_H
#define KP_INPUT_UTF16_H

#include <iconv.h>

#include "base/buffer.h"

/* Zero-initialised is closed. */
typedef struct kp_utf16 {
    bool is_open;
    iconv_t converter;
    kp_buffer unconverted; /* the start of a character that the last step cut */
    kp_buffer converted;
} kp_utf16;

bool kp_utf16_open(kp_utf16 *utf16, const char *encoding, kp_error *error);

/* Replaces `bytes` by their UTF-8, valid until the next step. False when out of memory. */
bool kp_utf16_step(kp_utf16 *utf16, kp_text *bytes);
void kp_utf16_close(kp_utf16 *utf16);

#endif
