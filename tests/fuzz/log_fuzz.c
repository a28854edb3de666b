/* Context logs in every format and decoration. The size of the chunks must make no difference. */
#include <stdlib.h>

#include "input/decoder.h"
#include "support/transcript.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kp_text bytes = {(const char *)data, size};
    if (kp_decoder_recognises(bytes)) {
        return 0;
    }
    transcript whole = {.strict = size % 8 == 0};
    transcript chunked = whole;
    bool read = transcript_feed(&whole, bytes, SIZE_MAX);
    transcript_feed(&chunked, bytes, 1 + size % 61);
    if (!transcript_equal(&whole, &chunked) || read != (whole.error.status == KPROF_OK)) {
        abort();
    }
    transcript_free(&whole);
    transcript_free(&chunked);
    return 0;
}
