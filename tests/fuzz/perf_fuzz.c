#include "span_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_reader(&kp_perf_script_format, data, size);
    fuzz_reader(&kp_perf_stat_format, data, size);
    return 0;
}
