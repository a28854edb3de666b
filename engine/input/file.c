#include "input/file.h"

#include "input/unpack.h"

enum { STEP_BYTES = 128 * 1024 };

typedef struct loading {
    kp_unpacker unpacker;
    kp_buffer *bytes;
    size_t limit;
} loading;

static bool load(void *self, const char *name, bool in_archive, kp_stream *content) {
    (void)name;
    loading *state = self;
    kp_buffer *bytes = state->bytes;
    kp_error *fault = &state->unpacker.fault;
    if (in_archive) {
        return kp_fail(fault, KPROF_ERROR_INPUT, "this is an archive; unpack the file from it");
    }
    for (size_t total = 0; total <= state->limit;) {
        if (!kp_buffer_reserve(bytes, STEP_BYTES)) {
            return kp_fail_memory(fault);
        }
        size_t size = kp_stream_read(content, bytes->at + bytes->size, STEP_BYTES);
        bytes->size += size;
        bytes->at[bytes->size] = '\0';
        total += size;
        if (size == 0) {
            return false;
        }
    }
    return kp_fail(fault, KPROF_ERROR_LIMIT, "past the limit of %zu bytes", state->limit);
}

bool kp_file_read(const char *path, size_t limit, kp_buffer *bytes, kp_error *error) {
    loading state = {.unpacker = {.visit = load, .self = &state}, .bytes = bytes, .limit = limit};
    kp_unpack(&state.unpacker, path, path);
    const kp_error *fault = &state.unpacker.fault;
    return fault->status == KPROF_OK ||
           kp_fail(error, fault->status, "%s: %s", path, fault->message);
}
