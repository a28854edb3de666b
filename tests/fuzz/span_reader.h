/* Feeds one input to a span reader, whole and in pieces. The spans must be sound and the same. */
#ifndef KP_TESTS_FUZZ_SPAN_READER_H
#define KP_TESTS_FUZZ_SPAN_READER_H

#include <stdlib.h>

#include "input/decoder.h"
#include "input/input.h"
#include "readers/haskell.h"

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

static bool hash_extent(void *self, const kp_reader *reader, int64_t start, int64_t end) {
    *(uint64_t *)self ^= (uint64_t)(end - start) ^ kp_text_hash(kp_text_of(reader->source.name));
    return true;
}

static bool hash_account(void *self, const kp_input_row *account) {
    *(uint64_t *)self ^= account->skipped_lines ^ kp_text_hash(account->partial);
    return true;
}

static uint64_t hash_of_reading(const kp_format *type, kp_text bytes, size_t chunk) {
    uint64_t hash = 0;
    kp_error error = {0};
    kp_profile profile = {0};
    kp_input_settings settings = {
        .sink = {.self = &hash, .span = hash_span, .extent = hash_extent, .account = hash_account},
        .profile = &profile,
        .formats = (const kp_format *[]){type, NULL},
        .end_marker = KP_TEXT("end")};
    kp_feeding *fed = kp_profile_init(&profile, &error) ? kp_feeding_new(&settings, "input") : NULL;
    profile.ends = KP_ALL_KINDS;
    bool read = fed != NULL;
    for (; read && bytes.size > 0; bytes = kp_text_from(bytes, chunk)) {
        read = kp_feeding_add(fed, kp_text_first(bytes, chunk));
    }
    read = read && kp_feeding_finish(fed);
    for (uint32_t i = 0; i < profile.notes.count; i++) {
        hash ^= kp_text_hash(kp_names_text(&profile.notes, i));
    }
    kp_feeding_free(fed);
    kp_profile_free(&profile);
    if (read != (error.status == KPROF_OK)) {
        abort();
    }
    return hash;
}

static void fuzz_reader(const kp_format *type, const uint8_t *data, size_t size) {
    kp_text bytes = {(const char *)data, size};
    if (kp_decoder_recognises(bytes)) {
        return;
    }
    type->recognises(&(kp_source){.name = "input", .head = bytes});
    if (hash_of_reading(type, bytes, SIZE_MAX) != hash_of_reading(type, bytes, 1 + size % 31)) {
        abort();
    }
}

#endif
