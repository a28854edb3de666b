/* Decompresses zstd and gzip, in steps of any size. */
#ifndef KP_INPUT_DECODER_H
#define KP_INPUT_DECODER_H

#include "base/error.h"
#include "base/text.h"

enum { KP_DECODER_MAGIC_BYTES = 4 };

typedef struct kp_decoder kp_decoder;

bool kp_decoder_recognises(kp_text head);

/* `head` is one that it recognises. NULL when out of memory. */
kp_decoder *kp_decoder_new(kp_text head);
void kp_decoder_free(kp_decoder *decoder);

/* Takes bytes off `input` and returns how many it wrote: 0 once it needs more input, and ever
 * after it has filled `fault`. */
size_t kp_decoder_step(kp_decoder *decoder, kp_text *input, char *output, size_t capacity,
                       kp_error *fault);

/* At the input's end: fills `fault` if that came too early. */
void kp_decoder_finish(const kp_decoder *decoder, kp_error *fault);

#endif
