#include "support/span_listing.h"

#include <stdio.h>

#include "support/unit.h"

static void add_texts(kp_buffer *out, const kprof_span *span) {
    const kp_text texts[] = {span->name,   span->stack,    span->track,
                             span->module, span->location, span->reason};
    size_t count = KP_COUNT(texts);
    while (count > 1 && texts[count - 1].size == 0) {
        count--;
    }
    for (size_t i = 0; i < count; i++) {
        kp_buffer_add(out, i > 0 ? KP_TEXT("|") : KP_NO_TEXT);
        for (kp_text rest = texts[i]; rest.size > 0;) {
            kp_buffer_add(out, kp_take_line(&rest));
            kp_buffer_add(out, rest.size > 0 ? KP_TEXT(";") : KP_NO_TEXT);
        }
    }
}

static bool write_span(void *self, const kprof_span *span) {
    span_listing *result = self;
    kp_buffer *out = &result->text;
    if (result->kinds && !(result->kinds & KP_KIND_BIT(span->kind))) {
        return true;
    }
    result->spans++;
    add_texts(out, span);
    if (span->end != 0) {
        kp_buffer_printf(out, " %lld-%lld", (long long)span->start, (long long)span->end);
    }
    if (span->cost[KP_PART_OWN].raw != span->end - span->start) {
        kp_buffer_printf(out, " own %lld", (long long)span->cost[KP_PART_OWN].raw);
    }
    if (span->number != 0) {
        kp_buffer_printf(out, " #%lld", (long long)span->number);
    }
    if (span->weight != 0) {
        kp_buffer_printf(out, " x%.12g", span->weight);
    }
    if (span->bytes != 0) {
        kp_buffer_printf(out, " %.12g B", span->bytes);
    }
    kp_buffer_printf(out, "%s%s\n", span->recursion ? " recursive" : "", span->cut ? " cut" : "");
    return true;
}

static bool write_note(void *self, const char *text) {
    kp_buffer_printf(&((span_listing *)self)->text, "%s\n", text);
    return true;
}

static bool ignore_extent(void *self, const char *name, int64_t start, int64_t end) {
    (void)self, (void)name;
    return start <= end;
}

bool list_spans(span_listing *result, const kp_reader_type *type, kp_text bytes) {
    uint64_t last_id = 0;
    kp_span_sink sink = {.self = result,
                         .last_id = &last_id,
                         .error = &result->error,
                         .strict = result->strict,
                         .start_marker = kp_text_of(result->start_marker),
                         .end_marker = kp_text_of(result->end_marker),
                         .span = write_span,
                         .note = write_note,
                         .extent = ignore_extent};
    kp_reader *reader = kp_reader_open(type, &sink, "input");
    assert_non_null(reader);
    bool read = true;
    while (read && bytes.size > 0) {
        size_t size = result->chunk > 0 && result->chunk < bytes.size ? result->chunk : bytes.size;
        read = kp_reader_feed(reader, (kp_text){bytes.at, size});
        bytes = kp_text_from(bytes, size);
    }
    kp_input_summary summary = {0};
    read = read && kp_reader_finish(reader, &summary);
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT && summary.skipped[i]; i++) {
        write_note(result, summary.skipped[i]);
    }
    if (summary.partial) {
        write_note(result, summary.partial);
    }
    kp_reader_close(reader);
    assert_int_equal(read, result->error.status == KPROF_OK);
    return read;
}

static kp_buffer read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    kp_buffer bytes = {0};
    char block[4096];
    for (size_t size = 1; size > 0;) {
        size = fread(block, 1, sizeof block, file);
        kp_buffer_add(&bytes, (kp_text){block, size});
    }
    fclose(file);
    return bytes;
}

void assert_reads_in_any_chunks(const kp_reader_type *type, const char *path) {
    static const size_t chunks[] = {1, 2, 7, 4096};
    kp_buffer bytes = read_file(path);
    assert_true(type->recognises((kp_text){bytes.at, bytes.size < 4096 ? bytes.size : 4096}));
    span_listing whole = {0};
    assert_true(list_spans(&whole, type, kp_buffer_text(&bytes)));
    assert_true(whole.spans > 0);
    for (size_t i = 0; i < KP_COUNT(chunks); i++) {
        assert_listing(&(span_listing){.chunk = chunks[i]}, type, kp_buffer_text(&bytes),
                       whole.text.at);
    }
    for (size_t size = 0; size < bytes.size; size += 1 + bytes.size / 200) {
        span_listing part = {.kinds = KP_KIND_BIT(KP_KIND_SAMPLE)};
        if (!list_spans(&part, type, (kp_text){bytes.at, size})) {
            assert_int_equal(part.error.status, KPROF_ERROR_INPUT);
        }
        assert_true(part.spans <= whole.spans);
        kp_buffer_free(&part.text);
    }
    kp_buffer_free(&whole.text);
    kp_buffer_free(&bytes);
}

void assert_listing(span_listing *result, const kp_reader_type *type, kp_text bytes,
                    const char *expected) {
    list_spans(result, type, bytes);
    assert_string_equal(result->error.message, "");
    assert_string_equal(kp_buffer_text(&result->text).at, expected);
    kp_buffer_free(&result->text);
}

void assert_reader_refuses(span_listing *result, const kp_reader_type *type, kp_text bytes,
                           kprof_status status, const char *cause) {
    assert_false(list_spans(result, type, bytes));
    assert_int_equal(result->error.status, status);
    if (!strstr(result->error.message, cause)) {
        fail_msg("\"%s\" lacks \"%s\"", result->error.message, cause);
    }
    kp_buffer_free(&result->text);
}
