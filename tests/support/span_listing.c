#include "support/span_listing.h"

#include <stdio.h>

#include "input/input.h"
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
    if (span->period != 0) {
        kp_buffer_printf(out, " %.12g %.*s", span->period, (int)span->event.size, span->event.at);
    }
    if (span->spread != 0) {
        kp_buffer_printf(out, " +-%g", span->spread);
    }
    if (span->bytes != 0) {
        kp_buffer_printf(out, " %.12g B", span->bytes);
    }
    kp_buffer_printf(out, "%s%s\n", span->recursion ? " recursive" : "", span->cut ? " cut" : "");
    return true;
}

static void write_line(span_listing *result, kp_text text) {
    if (text.size > 0) {
        kp_buffer_printf(&result->text, "%s\n", text.at);
    }
}

static bool write_account(void *self, const kp_input_row *account) {
    span_listing *result = self;
    for (uint32_t i = 0; i < result->profile.notes.count; i++) {
        write_line(result, kp_names_text(&result->profile.notes, i));
    }
    for (size_t i = 0; i < KP_SKIPPED_SHOWN; i++) {
        write_line(result, account->skipped[i]);
    }
    write_line(result, account->partial);
    return true;
}

static bool ignore_extent(void *self, const kp_reader *reader, int64_t start, int64_t end) {
    (void)self, (void)reader;
    return start <= end;
}

bool list_spans(span_listing *result, const kp_format *type, kp_text bytes) {
    assert_true(kp_profile_init(&result->profile, &result->error));
    result->profile.strict = result->strict;
    result->profile.ends = KP_ALL_KINDS;
    kp_input_settings settings = {.sink = {.self = result,
                                           .span = write_span,
                                           .extent = ignore_extent,
                                           .account = write_account},
                                  .profile = &result->profile,
                                  .formats = (const kp_format *[]){type, NULL},
                                  .start_marker = kp_text_of(result->start_marker),
                                  .end_marker = kp_text_of(result->end_marker)};
    kp_feeding *fed = kp_feeding_new(&settings, "input");
    assert_non_null(fed);
    size_t chunk = result->chunk > 0 ? result->chunk : SIZE_MAX;
    bool read = true;
    for (; read && bytes.size > 0; bytes = kp_text_from(bytes, chunk)) {
        read = kp_feeding_add(fed, kp_text_first(bytes, chunk));
    }
    read = read && kp_feeding_finish(fed);
    kp_feeding_free(fed);
    kp_profile_free(&result->profile);
    result->profile = (kp_profile){0};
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

void assert_reads_in_any_chunks(const kp_format *type, const char *path) {
    static const size_t chunks[] = {1, 2, 7, 4096};
    kp_buffer bytes = read_file(path);
    assert_true(
        type->recognises(&(kp_source){.head = kp_text_first(kp_buffer_text(&bytes), 4096)}));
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

void assert_listing(span_listing *result, const kp_format *type, kp_text bytes,
                    const char *expected) {
    list_spans(result, type, bytes);
    assert_string_equal(result->error.message, "");
    assert_string_equal(kp_buffer_text(&result->text).at, expected);
    kp_buffer_free(&result->text);
}

void assert_reader_refuses(span_listing *result, const kp_format *type, kp_text bytes,
                           kprof_status status, const char *cause) {
    assert_false(list_spans(result, type, bytes));
    assert_int_equal(result->error.status, status);
    if (!strstr(result->error.message, cause)) {
        fail_msg("\"%s\" lacks \"%s\"", result->error.message, cause);
    }
    kp_buffer_free(&result->text);
}
