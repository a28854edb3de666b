/* The names that an export gives to spans. */
#ifndef KP_EXPORT_FRAMES_H
#define KP_EXPORT_FRAMES_H

#include "base/buffer.h"
#include "base/names.h"
#include "model/span.h"

typedef struct kp_export_frame {
    const kp_rule *rule; /* its name may still improve, so it is read late */
    kp_text name;        /* these two count only without a rule */
    kp_text location;
    uint8_t kind; /* of its spans */
} kp_export_frame;

/* Zero-initialised is empty. */
typedef struct kp_export_frames {
    kp_export_frame *items;
    size_t count;
    size_t capacity;
    kp_index index;
    kp_names texts;
    kp_buffer scratch;
} kp_export_frames;

/* These give a frame's number, or KP_ABSENT when out of memory. Equal kinds and names are one
 * frame, with the first location that came. */
uint32_t kp_export_frames_of_span(kp_export_frames *frames, const kprof_span *span);
uint32_t kp_export_frames_named(kp_export_frames *frames, kp_kind kind, kp_text name,
                                kp_text location);

kp_text kp_export_frame_name(const kp_export_frame *frame);
kp_text kp_export_frame_location(const kp_export_frame *frame);
const char *kp_export_frame_kind(const kp_export_frame *frame);

/* Splits the location into its file and its line, which is 0 where there is none. */
kp_text kp_export_frame_file(const kp_export_frame *frame, int64_t *line);
void kp_export_frames_free(kp_export_frames *frames);

#endif
