/* Any log through each export, with a budget so small that it is folded as it is read. */
#include <stdlib.h>

#include <kprof/export.h>

enum { BUDGET = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kprof_export_format format = (kprof_export_format)(size % 4);
    const void *bytes = NULL;
    size_t written = 0;
    kprof *engine = kprof_new();
    if (!engine || kprof_export_begin(engine, format) ||
        kprof_export_set(engine, KPROF_EXPORT_MAX_BYTES, BUDGET) ||
        kprof_export_set(engine, KPROF_EXPORT_COLLAPSE_RECURSION, (size & 4) != 0) ||
        kprof_export_filter(engine, KPROF_EXPORT_NOT_MATCHING, size & 8 ? "request" : "step")) {
        abort();
    }
    if (kprof_feed(engine, data, size) == KPROF_OK && kprof_finish(engine) == KPROF_OK &&
        kprof_export_render(engine, &bytes, &written) == KPROF_OK && written > BUDGET) {
        abort();
    }
    kprof_free(engine);
    return 0;
}
