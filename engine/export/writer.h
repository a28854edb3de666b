/* What the writers of all formats share. */
#ifndef KP_EXPORT_WRITER_H
#define KP_EXPORT_WRITER_H

#include "export/layout.h"
#include "export/marks.h"

typedef struct kp_writer {
    const kp_layout *layout;
    const kp_span_tree *tree;
    const kp_marks *marks;
    kp_text event; /* of perf's, that the weights count */
    kp_text title;
    kp_text note;
    kp_buffer *out; /* fails when out of memory */
    size_t limit;   /* past this size the output is of no use */
    kp_buffer scratch;
    uint32_t *numbers; /* by frame: its number in the file, plus one; 0 while unused */
    uint32_t *used;    /* the frames in the file, by their numbers there */
    uint32_t used_count;
    const kp_export_lane *lane; /* the current one, for folded stacks */
    uint32_t lanes;             /* begun so far */
    bool listing;               /* the JSON array being written has an element */
} kp_writer;

/* The frame's number in the file, from 0. Only the frames asked for are written. */
static inline uint32_t kp_writer_number(kp_writer *writer, uint32_t frame) {
    if (writer->numbers[frame] == 0) {
        writer->used[writer->used_count] = frame;
        writer->numbers[frame] = ++writer->used_count;
    }
    return writer->numbers[frame] - 1;
}

static inline const kp_export_frame *kp_writer_frame(const kp_writer *writer, uint32_t frame) {
    return &writer->tree->frames.items[frame];
}

/* Counts the lane, and returns its name, which is in `scratch`. */
static inline kp_text kp_writer_begin_lane(kp_writer *writer, const kp_export_lane *lane) {
    writer->lanes++;
    kp_buffer_truncate(&writer->scratch, 0);
    kp_buffer_add(&writer->scratch, writer->tree->tracks[lane->track].name);
    if (lane->number > 0) {
        kp_buffer_printf(&writer->scratch, " (%u)", lane->number + 1);
    }
    return kp_buffer_text(&writer->scratch);
}

static inline void kp_writer_replace(kp_buffer *out, size_t first, char old, char new) {
    for (size_t i = first; i < out->size; i++) {
        if (out->at[i] == old) {
            out->at[i] = new;
        }
    }
}

/* For the formats whose readers print names on a terminal. */
static inline void kp_writer_add_printable(kp_buffer *out, kp_text text) {
    size_t first = out->size;
    kp_buffer_add(out, text);
    if (out->size > first) {
        kp_text_make_printable(out->at + first, text.size);
        kp_writer_replace(out, first, '\n', ' ');
    }
}

/* Starts the next element of a JSON array, on a line of its own. */
static inline void kp_writer_next(kp_writer *writer) {
    kp_buffer_add(writer->out, writer->listing ? KP_TEXT(",\n") : KP_TEXT("\n"));
    writer->listing = true;
}

static inline void kp_writer_walk(kp_writer *writer, kp_visitor visitor) {
    visitor.out = writer->out;
    visitor.limit = writer->limit;
    kp_layout_walk(writer->layout, &visitor);
}

void kp_write_speedscope(kp_writer *writer);
void kp_write_trace(kp_writer *writer);
void kp_write_folded(kp_writer *writer);
void kp_write_pprof(kp_writer *writer);

/* Replaces the buffer's content with its gzip form. False when out of memory. */
bool kp_gzip(kp_buffer *buffer);

#endif
