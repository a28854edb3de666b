/* Compressed files and archives, by way of a file and the reading thread. */
#include <stdio.h>
#include <stdlib.h>

#include "support/transcript.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A few bytes can unpack to gigabytes, which would only slow the search. */
static bool stop_soon(void *user, uint64_t done, uint64_t total) {
    (void)done;
    (void)total;
    transcript *self = user;
    return self->progress_calls++ < 20;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = tmpfile();
    if (!file || fwrite(data, 1, size, file) != size || fseek(file, 0, SEEK_SET) != 0) {
        abort();
    }
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    transcript result = {.progress = stop_soon};
    bool read = transcript_read(&result, 1, (const char *[]){path});
    if (read != (result.error.status == KPROF_OK) || read != (result.summaries.size > 0)) {
        abort();
    }
    transcript_free(&result);
    fclose(file);
    return 0;
}
