#include "span_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader(&kp_prof_text_format, data, size);
    fuzz_reader(&kp_prof_json_format, data, size);
    return 0;
}
