#include "export/marks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/facts.h"
#include "base/json.h"
#include "model/fields.h"

/* What a mark and a track take in a file, without their texts. */
enum { MARK_BYTES = 100, TRACK_BYTES = 120, LONGEST_TEXT = 200 };

static void add_argument(kp_buffer *out, size_t first, const char *name, kp_text value) {
    if (value.size > 0) {
        kp_buffer_printf(out, "%s\"%s\":", out->size > first ? "," : "", name);
        kp_json_quote(out, kp_text_first(value, LONGEST_TEXT));
    }
}

void kp_add_trace_arguments(kp_buffer *out, const kprof_span *span) {
    size_t first = out->size;
    if (span->kind == KP_KIND_REQUEST) {
        kp_buffer_add(out, KP_TEXT("\"request\":"));
        kp_json_quote(out, span->origin->request);
        add_argument(out, first, "proof", span->origin->proof);
        if (span->origin->node > 0) {
            kp_buffer_printf(out, ",\"node\":%" PRIu64, span->origin->node);
        }
    } else if (span->kind == KP_KIND_GC && span->source == KP_SOURCE_EVENTLOG &&
               span->number >= 0) {
        kp_buffer_printf(out, "\"generation\":%" PRId64 ",\"copied bytes\":%.0f", span->number,
                         span->bytes);
    } else if (span->kind == KP_KIND_ACTIVITY || span->kind == KP_KIND_MARKER) {
        bool is_marker = span->kind == KP_KIND_MARKER;
        add_argument(out, first, "thread", span->thread);
        add_argument(out, first, "label", span->command);
        add_argument(out, first, "on", is_marker ? span->track : KP_NO_TEXT);
        add_argument(out, first, is_marker ? "text" : "stopped", span->reason);
    }
}

/* Spans of one track may not overlap, so one that would takes the next free track of its name. */
static uint32_t track_for(kp_marks *marks, const char *name, const kprof_span *span) {
    for (unsigned number = 1;; number++) {
        kp_buffer_truncate(&marks->scratch, 0);
        kp_buffer_printf(&marks->scratch, number > 1 ? "%ss (%u)" : "%ss", name, number);
        uint32_t track = kp_names_intern(&marks->tracks, kp_buffer_text(&marks->scratch));
        if (marks->scratch.failed || track == KP_ABSENT ||
            !KP_GROW(&marks->free_from, &marks->track_capacity, (size_t)track + 1)) {
            return KP_ABSENT;
        }
        if (span->kind == KP_KIND_MARKER || marks->free_from[track] <= span->start) {
            marks->free_from[track] = span->end;
            return track;
        }
    }
}

static bool is_mark(const kprof_span *span) {
    return span->kind == KP_KIND_MARKER || (span->kind == KP_KIND_REQUEST && span->origin->timed) ||
           (span->kind == KP_KIND_GC && span->source == KP_SOURCE_EVENTLOG);
}

bool kp_marks_add(kp_marks *marks, const kprof_span *span, size_t most_bytes) {
    bool is_request = span->kind == KP_KIND_REQUEST;
    if (is_mark(span) || span->source == KP_SOURCE_EVENTLOG) {
        marks->first = kp_least(marks->first, span->start);
    }
    if (!is_mark(span)) {
        return true;
    }
    /* Migrations can be very many, and must leave room for the rest. */
    size_t bytes =
        marks->texts.size + marks->count * MARK_BYTES + marks->tracks.count * TRACK_BYTES;
    bool is_migration = kp_text_equal(span->name, KP_TEXT("migration"));
    if (bytes >= (is_migration ? most_bytes / 4 * 3 : most_bytes)) {
        marks->left_out++;
        return true;
    }
    kp_buffer *texts = &marks->texts;
    const char *sort = is_request ? "request" : span->name.at;
    kp_text name = is_request     ? kp_text_of(kp_method_names[span->method])
                   : is_migration ? KP_NO_TEXT
                                  : span->reason;
    kp_mark mark = {span->start, span->end, track_for(marks, sort, span), texts->size, 0};
    kp_buffer_printf(texts, "\"cat\":\"%s\",\"name\":", sort);
    kp_json_quote(texts, name.size > 0 ? kp_text_first(name, LONGEST_TEXT) : kp_text_of(sort));
    kp_buffer_add(texts, KP_TEXT(",\"args\":{"));
    kp_add_trace_arguments(texts, span);
    kp_buffer_add_byte(texts, '}');
    mark.size = texts->size - mark.json;
    if (mark.track == KP_ABSENT || texts->failed ||
        !KP_GROW(&marks->items, &marks->capacity, marks->count + 1)) {
        return false;
    }
    marks->items[marks->count++] = mark;
    return true;
}

void kp_marks_free(kp_marks *marks) {
    free(marks->items);
    free(marks->free_from);
    kp_names_free(&marks->tracks);
    kp_buffer_free(&marks->texts);
    kp_buffer_free(&marks->scratch);
    *marks = (kp_marks){.first = INT64_MAX};
}
