/* Finds the braces of JSON text that stand outside strings, 64 bytes at a time. */
#ifndef KP_KORE_BRACES_H
#define KP_KORE_BRACES_H

#include "base/text.h"

enum { KP_BRACE_BLOCK = 64 };

/* Zero-initialised at the start of the text. */
typedef struct kp_brace_state {
    uint64_t in_string; /* all ones or all zeros */
    uint64_t escaped;   /* 1 if the last block ended in a backslash that escapes */
} kp_brace_state;

/* Reads `count` whole blocks. Bit i of braces[n] is set if byte i of block n is such a brace. */
typedef void (*kp_brace_finder)(kp_brace_state *state, const char *blocks, size_t count,
                                uint64_t *braces);

void kp_braces_portable(kp_brace_state *state, const char *blocks, size_t count, uint64_t *braces);

/* The fastest that this processor can run. */
kp_brace_finder kp_braces_fastest(void);

#endif
