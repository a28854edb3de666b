/* The one compressor. kprof_compress gives it to the command too. */
#ifndef KP_BASE_COMPRESS_H
#define KP_BASE_COMPRESS_H

#include <kprof/files.h>

#include "base/text.h"

typedef struct kp_compressor {
    struct archive *writer;
    FILE *to;
    bool failed; /* errno says why */
} kp_compressor;

kp_compressor kp_compressor_begin(kprof_compression compression, FILE *to);

/* These two are false once anything has failed. The second must be called in any case. */
bool kp_compressor_add(kp_compressor *compressor, kp_text bytes);
bool kp_compressor_end(kp_compressor *compressor);

#endif
