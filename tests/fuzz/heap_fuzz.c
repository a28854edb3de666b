#include "span_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader(&kp_heap_format, data, size);
    return 0;
}
