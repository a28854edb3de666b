/* The Trace Event format, with one thread for each lane and a complete event for each box. */
#include <inttypes.h>

#include "base/json.h"
#include "export/writer.h"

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
    if (node->request || location.size) {
        kp_buffer_printf(out, "%s\"%s\":", opening, node->request ? "request" : "location");
        kp_json_quote(out, node->request ? kp_text_of(node->request) : location);
    }
    if (node->line || node->request || location.size) {
        kp_buffer_add_byte(out, '}');
    }
}

static void enter(void *self, const kp_box *stack, size_t depth) {
    kp_writer *writer = self;
    const kp_box *box = &stack[depth];
    const kp_export_frame *frame = kp_writer_frame(writer, box->frame);
    int64_t start = microseconds(writer, box->start), end = microseconds(writer, box->end);
    if (start == end) {
        return;
    }
    kp_writer_next(writer);
    kp_buffer_printf(writer->out,
                     "{\"ph\":\"X\",\"pid\":1,\"tid\":%" PRIu32 ",\"cat\":\"%s\",\"ts\":%" PRId64
                     ",\"dur\":%" PRId64 ",\"name\":",
                     writer->lanes, box->node ? kp_export_frame_kind(frame) : "logging", start,
                     end - start);
    kp_json_quote(writer->out, kp_export_frame_name(frame));
    if (box->node) {
        add_arguments(writer->out, box->node, kp_export_frame_location(frame));
    }
    kp_buffer_add_byte(writer->out, '}');
}

void kp_write_trace(kp_writer *writer) {
    kp_buffer_add(writer->out, KP_TEXT("{\"traceEvents\":["));
    add_naming(writer, "process", writer->title);
    kp_writer_walk(writer, (kp_visitor){.self = writer, .begin_lane = begin_lane, .enter = enter});
    kp_buffer_add(writer->out, KP_TEXT("],\n\"displayTimeUnit\":\"ms\",\"otherData\":{\"note\":"));
    kp_json_quote(writer->out, writer->note);
    kp_buffer_add(writer->out, KP_TEXT("}}\n"));
}
