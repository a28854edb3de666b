/* Feeds one input to a span reader, whole and in pieces. The spans must be sound and the same. */
#ifndef KP_TESTS_FUZZ_SPAN_READER_H
#define KP_TESTS_FUZZ_SPAN_READER_H

#include <stdlib.h>

#include "readers/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool hash_span(void *self, const kprof_span *span) {
    const kp_text texts[] = {span->name,     span->stack, span->module,
                             span->location, span->track, span->reason};
    uint64_t *hash = self;
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        *hash = kp_hash_mix(*hash, kp_text_hash(texts[i]));
    }
    *hash = kp_hash_mix(*hash, (uint64_t)span->end);
    int64_t own = span->cost[KP_PART_OWN].raw;
    if (span->start < 0 || own < 0 || own > span->end - span->start ||
        (span->parent && span->parent->start > span->start) ||
        (span->stack.size > 0 && !kp_text_ends(span->stack, KP_TEXT("\n")))) {
        abort();
    }
    return true;
}

static bool hash_note(void *self, const char *text) {
    *(uint64_t *)self ^= kp_text_hash(kp_text_of(text));
    return true;
}

static bool hash_extent(void *self, const char *name, int64_t start, int64_t end) {
    *(uint64_t *)self ^= (uint64_t)(end - start);
    return hash_note(self, name);
}

static uint64_t hash_of_reading(const kp_reader_type *type, kp_text bytes, size_t chunk) {
    uint64_t hash = 0;
    kp_error error = {0};
    uint64_t last_id = 0;
    kp_span_sink sink = {.self = &hash,
                         .last_id = &last_id,
                         .error = &error,
                         .end_marker = KP_TEXT("end"),
                         .span = hash_span,
                         .note = hash_note,
                         .extent = hash_extent};
    kp_reader *reader = kp_reader_open(type, &sink, "input");
    bool read = true;
    for (; read && bytes.size > 0; bytes = kp_text_from(bytes, chunk)) {
        read = kp_reader_feed(reader, (kp_text){bytes.at, chunk < bytes.size ? chunk : bytes.size});
    }
    read = read && kp_reader_finish(reader, &(kp_input_summary){0});
    kp_reader_close(reader);
    if (read != (error.status == KPROF_OK)) {
        abort();
    }
    return hash;
}

static void fuzz_reader(const kp_reader_type *type, const uint8_t *data, size_t size) {
    kp_text bytes = {(const char *)data, size};
    type->recognises(bytes);
    if (hash_of_reading(type, bytes, SIZE_MAX) != hash_of_reading(type, bytes, 1 + size % 31)) {
        abort();
    }
}

#endif
