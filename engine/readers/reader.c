#include "readers/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"

kp_reader *kp_reader_open(const kp_reader_type *type, const kp_span_sink *sink, const char *name) {
    kp_reader *reader = calloc(1, type->size);
    if (!reader) {
        kp_fail_memory(sink->error);
        return NULL;
    }
    reader->type = type;
    reader->sink = *sink;
    reader->name = name;
    reader->origin = (kp_origin){.file = kp_text_of(name), .timed = true};
    return reader;
}

static bool read_line(kp_reader *reader, kp_text line) {
    reader->lines++;
    line.size -= kp_text_ends(line, KP_TEXT("\r"));
    return reader->type->line(reader, line);
}

static bool hold(kp_reader *reader, kp_text part) {
    if (reader->pending.size + part.size > KP_MAX_LINE_BYTES) {
        return kp_reader_over_limit(reader, "bytes in a line", KP_MAX_LINE_BYTES);
    }
    kp_buffer_add(&reader->pending, part);
    return !reader->pending.failed || kp_fail_memory(reader->sink.error);
}

static bool split_lines(kp_reader *reader, kp_text bytes) {
    while (bytes.size > 0) {
        size_t before = bytes.size;
        kp_text line = kp_take_line(&bytes);
        if (line.size == before) {
            return hold(reader, line);
        }
        if (reader->pending.size > 0) {
            if (!hold(reader, line)) {
                return false;
            }
            line = kp_buffer_text(&reader->pending);
        }
        if (!read_line(reader, line)) {
            return false;
        }
        kp_buffer_truncate(&reader->pending, 0);
    }
    return true;
}

bool kp_reader_feed(void *reader, kp_text bytes) {
    kp_reader *self = reader;
    return self->type->line ? split_lines(self, bytes) : self->type->bytes(self, bytes);
}

bool kp_reader_finish(void *reader, kp_input_summary *summary) {
    kp_reader *self = reader;
    bool last_line = self->type->line && self->pending.size > 0;
    if ((last_line && !read_line(self, kp_buffer_text(&self->pending))) ||
        (self->type->finish && !self->type->finish(self))) {
        return false;
    }
    for (size_t i = 0; i < self->skipped_lines; i++) {
        size_t place = summary->skipped_lines + i;
        if (place >= KP_SKIPPED_LINES_KEPT) {
            break;
        }
        summary->skipped[place] = self->skipped[i].at;
    }
    summary->lines += self->lines;
    summary->records += self->records;
    summary->skipped_lines += self->skipped_lines;
    if (self->partial && !summary->partial) {
        kp_buffer_printf(&self->named_partial, "%s: %s", self->name, self->partial);
        summary->partial = self->named_partial.at;
    }
    return !self->named_partial.failed || kp_fail_memory(self->sink.error);
}

void kp_reader_close(void *reader) {
    kp_reader *self = reader;
    if (self->type->release) {
        self->type->release(self);
    }
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT; i++) {
        kp_buffer_free(&self->skipped[i]);
    }
    kp_buffer_free(&self->pending);
    kp_buffer_free(&self->named_partial);
    free(self);
}

kprof_span kp_reader_span(const kp_reader *reader, kp_kind kind, int64_t start, int64_t end) {
    kprof_span span = {.profile = reader->sink.profile,
                       .origin = &reader->origin,
                       .id = ++*reader->sink.last_id,
                       .kind = (uint8_t)kind,
                       .source = (uint8_t)reader->type->source,
                       .start = start,
                       .end = end,
                       .counted = true,
                       .measured = true};
    span.cost[KP_PART_TOTAL].raw = end - start;
    span.cost[KP_PART_OWN].raw = end - start;
    span.cost[KP_PART_SELF].raw = end - start;
    return span;
}

bool kp_reader_note(const kp_reader *reader, const char *format, ...) {
    char text[1024];
    int prefix = snprintf(text, sizeof text, "%.400s: ", reader->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - (size_t)prefix, format, arguments);
    va_end(arguments);
    return reader->sink.note(reader->sink.self, text);
}

bool kp_reader_skip(kp_reader *reader, const char *cause) {
    if (reader->sink.strict) {
        return kp_fail(reader->sink.error, KPROF_ERROR_INPUT, "%s:%" PRIu64 ": %s", reader->name,
                       reader->lines, cause);
    }
    if (reader->skipped_lines < KP_SKIPPED_LINES_KEPT) {
        kp_buffer *kept = &reader->skipped[reader->skipped_lines];
        kp_buffer_printf(kept, "%s:%" PRIu64 ": %s", reader->name, reader->lines, cause);
        if (kept->failed) {
            return kp_fail_memory(reader->sink.error);
        }
    }
    reader->skipped_lines++;
    return true;
}

bool kp_reader_over_limit(const kp_reader *reader, const char *what, size_t limit) {
    char place[24] = "";
    if (reader->type->line) {
        snprintf(place, sizeof place, ":%" PRIu64, reader->lines);
    }
    return kp_fail(reader->sink.error, KPROF_ERROR_LIMIT, "%s%s: more than %zu %s", reader->name,
                   place, limit, what);
}

void kp_stack_push(kp_buffer *stack, kp_text name) {
    size_t at = stack->size;
    kp_buffer_add(stack, name);
    for (; at < stack->size; at++) {
        if (stack->at[at] == '\n') {
            stack->at[at] = ' ';
        }
    }
    kp_buffer_add_byte(stack, '\n');
}

kp_text kp_take_field(kp_text *text, char separator) {
    const char *end = text->size > 0 ? memchr(text->at, separator, text->size) : NULL;
    kp_text field = end ? kp_text_between(text->at, end) : *text;
    *text = kp_text_from(*text, field.size + 1);
    return field;
}

kp_text kp_take_word(kp_text *text) {
    while (text->size > 0 && (unsigned char)text->at[0] <= ' ') {
        *text = kp_text_from(*text, 1);
    }
    kp_text word = {text->at, 0};
    while (word.size < text->size && (unsigned char)word.at[word.size] > ' ') {
        word.size++;
    }
    *text = kp_text_from(*text, word.size);
    return word;
}
