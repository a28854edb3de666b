/* Folded stacks: "root;frame;frame weight" on each line. */
#include <inttypes.h>

#include "export/writer.h"

/* The format has no escapes, and its readers split on ';' and line ends. */
static void add_name(kp_buffer *out, kp_text name) {
    size_t first = out->size;
    kp_writer_add_printable(out, name);
    kp_writer_replace(out, first, ';', ',');
}

static void begin_lane(void *self, const kp_export_lane *lane) {
    ((kp_writer *)self)->lane = lane;
}

static void enter(void *self, const kp_box *stack, size_t depth) {
    kp_writer *writer = self;
    if (stack[depth].own == 0) {
        return;
    }
    /* The track is the root, since a line that starts with #Ceil would read as a comment. */
    add_name(writer->out, writer->tree->tracks[writer->lane->track].name);
    for (size_t i = 0; i <= depth; i++) {
        const kp_export_frame *frame = kp_writer_frame(writer, stack[i].frame);
        kp_text name = kp_export_frame_name(frame), location = kp_export_frame_location(frame);
        kp_buffer_add_byte(writer->out, ';');
        add_name(writer->out, name);
        if (location.size && !kp_text_find(name, location)) {
            kp_buffer_add(writer->out, KP_TEXT(" ("));
            add_name(writer->out, location);
            kp_buffer_add_byte(writer->out, ')');
        }
    }
    kp_buffer_printf(writer->out, " %" PRId64 "\n", stack[depth].own);
}

void kp_write_folded(kp_writer *writer) {
    kp_writer_walk(writer, (kp_visitor){.self = writer, .begin_lane = begin_lane, .enter = enter});
}
