/* The size that a re-saved JSON record had when the server wrote it. */
#ifndef KP_READERS_CONTEXT_SIZE_H
#define KP_READERS_CONTEXT_SIZE_H

#include "base/text.h"

/* Without white space between tokens, and with UTF-8 for the escapes of characters past ASCII. */
size_t kp_compact_size(kp_text json);

#endif
