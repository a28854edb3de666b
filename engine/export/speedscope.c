/* speedscope's file format, with one evented profile for each lane. */
#include <inttypes.h>

#include "base/json.h"
#include "export/writer.h"

static void begin_lane(void *self, const kp_export_lane *lane) {
    kp_writer *writer = self;
    kp_writer_next(writer);
    kp_buffer_add(writer->out, KP_TEXT("{\"type\":\"evented\",\"name\":"));
    kp_json_quote(writer->out, kp_writer_begin_lane(writer, lane));
    kp_buffer_printf(writer->out,
                     ",\"unit\":\"%s\",\"startValue\":%" PRId64 ",\"endValue\":%" PRId64
                     ",\"events\":[",
                     writer->tree->unit == KP_UNIT_NANOSECONDS ? "nanoseconds"
                     : writer->tree->unit == KP_UNIT_BYTES     ? "bytes"
                                                               : "none",
                     lane->start, lane->end);
    writer->listing = false;
}

static void add_event(kp_writer *writer, char type, uint32_t frame, int64_t at) {
    kp_writer_next(writer);
    kp_buffer_printf(writer->out, "{\"type\":\"%c\",\"frame\":%" PRIu32 ",\"at\":%" PRId64 "}",
                     type, kp_writer_number(writer, frame), at);
}

static void enter(void *self, const kp_box *stack, size_t depth) {
    add_event(self, 'O', stack[depth].frame, stack[depth].start);
}

static void leave(void *self, const kp_box *stack, size_t depth) {
    add_event(self, 'C', stack[depth].frame, stack[depth].end);
}

static void end_lane(void *self) {
    kp_buffer_add(((kp_writer *)self)->out, KP_TEXT("]}"));
}

static void add_frame(kp_buffer *out, const kp_export_frame *frame) {
    int64_t line;
    kp_text file = kp_export_frame_file(frame, &line);
    kp_buffer_add(out, KP_TEXT("{\"name\":"));
    kp_json_quote(out, kp_export_frame_name(frame));
    if (file.size) {
        kp_buffer_add(out, KP_TEXT(",\"file\":"));
        kp_json_quote(out, file);
    }
    if (line > 0) {
        kp_buffer_printf(out, ",\"line\":%" PRId64, line);
    }
    kp_buffer_add_byte(out, '}');
}

void kp_write_speedscope(kp_writer *writer) {
    kp_buffer *out = writer->out;
    kp_buffer_add(out,
                  KP_TEXT("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                          "\"exporter\":\"kprof@" KP_VERSION "\",\"name\":"));
    kp_json_quote(out, writer->title);
    kp_buffer_add(out, KP_TEXT(",\"profiles\":["));
    kp_writer_walk(writer, (kp_visitor){.self = writer,
                                        .begin_lane = begin_lane,
                                        .enter = enter,
                                        .leave = leave,
                                        .end_lane = end_lane});
    kp_buffer_add(out, KP_TEXT("],\n\"shared\":{\"frames\":["));
    writer->listing = false;
    for (uint32_t i = 0; i < writer->used_count; i++) {
        kp_writer_next(writer);
        add_frame(out, kp_writer_frame(writer, writer->used[i]));
    }
    kp_buffer_add(out, KP_TEXT("]}}\n"));
}
