/* The Trace Event format, with one thread for each lane and a complete event for each box. */
#include <inttypes.h>

#include "base/json.h"
#include "export/writer.h"
#include "model/fields.h"

static void add_naming(kp_writer *writer, const char *what, kp_text name) {
    kp_writer_next(writer);
    kp_buffer_printf(writer->out,
                     "{\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu32
                     ",\"name\":\"%s_name\",\"args\":{\"name\":",
                     writer->lanes, what);
    kp_json_quote(writer->out, name);
    kp_buffer_add(writer->out, KP_TEXT("}}"));
}

static void begin_lane(void *self, const kp_export_lane *lane) {
    add_naming(self, "thread", kp_writer_begin_lane(self, lane));
}

/* Whole microseconds, since viewers add fractions up as floats and then see events overlap. The
 * format has no other unit, so an attempt or a sample counts as one. */
static int64_t microseconds(const kp_writer *writer, int64_t at) {
    return writer->tree->unit == KP_UNIT_NANOSECONDS ? at / 1000 + (at % 1000 >= 500) : at;
}

static void add_arguments(kp_buffer *out, const kp_span_node *node, kp_text location) {
    const char *opening = ",\"args\":{";
    if (node->line) {
        kp_buffer_printf(out, "%s\"log line\":%" PRIu64, opening, node->line);
        opening = ",";
    }
    if (node->arguments) {
        kp_buffer_printf(out, "%s%s", opening, node->arguments);
    } else if (location.size) {
        kp_buffer_printf(out, "%s\"location\":", opening);
        kp_json_quote(out, location);
    }
    if (node->line || node->arguments || location.size) {
        kp_buffer_add_byte(out, '}');
    }
}

static void enter(void *self, const kp_box *stack, size_t depth) {
    kp_writer *writer = self;
    const kp_box *box = &stack[depth];
    const kp_export_frame *frame = kp_writer_frame(writer, box->frame);
    int64_t start = microseconds(writer, box->start), end = microseconds(writer, box->end);
    if (start == end && !(box->node && box->node->arguments && frame->kind == KP_KIND_ACTIVITY)) {
        return;
    }
    kp_writer_next(writer);
    kp_buffer_printf(writer->out,
                     "{\"ph\":\"X\",\"pid\":1,\"tid\":%" PRIu32 ",\"cat\":\"%s\",\"ts\":%" PRId64
                     ",\"dur\":%" PRId64 ",\"name\":",
                     writer->lanes, box->node ? kp_kind_names[frame->kind] : "logging", start,
                     end - start);
    kp_json_quote(writer->out, kp_export_frame_name(frame));
    if (box->node) {
        add_arguments(writer->out, box->node, kp_export_frame_location(frame));
    }
    kp_buffer_add_byte(writer->out, '}');
}

static void add_marks(kp_writer *writer) {
    const kp_marks *marks = writer->marks;
    uint32_t first_lane = writer->lanes + 1;
    for (uint32_t track = 0; track < marks->tracks.count; track++) {
        writer->lanes++;
        add_naming(writer, "thread", kp_names_text(&marks->tracks, track));
    }
    for (size_t i = 0; i < marks->count; i++) {
        const kp_mark *mark = &marks->items[i];
        int64_t start = microseconds(writer, mark->start - writer->tree->first);
        int64_t end = microseconds(writer, mark->end - writer->tree->first);
        kp_writer_next(writer);
        kp_buffer_printf(writer->out,
                         "{\"ph\":\"%c\",\"pid\":1,\"tid\":%" PRIu32 ",\"ts\":%" PRId64 ",",
                         mark->end > mark->start ? 'X' : 'i', first_lane + mark->track, start);
        if (mark->end > mark->start) {
            kp_buffer_printf(writer->out, "\"dur\":%" PRId64 ",", end - start);
        }
        kp_buffer_add(writer->out, (kp_text){marks->texts.at + mark->json, mark->size});
        kp_buffer_add_byte(writer->out, '}');
    }
}

void kp_write_trace(kp_writer *writer) {
    kp_buffer_add(writer->out, KP_TEXT("{\"traceEvents\":["));
    add_naming(writer, "process", writer->title);
    kp_writer_walk(writer, (kp_visitor){.self = writer, .begin_lane = begin_lane, .enter = enter});
    add_marks(writer);
    kp_buffer_add(writer->out, KP_TEXT("],\n\"displayTimeUnit\":\"ms\",\"otherData\":{\"note\":"));
    kp_json_quote(writer->out, writer->note);
    kp_buffer_add(writer->out, KP_TEXT("}}\n"));
}
