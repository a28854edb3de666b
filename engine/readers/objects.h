/* Cuts JSON that is not one object a line (indented, or in an array) into compact objects. */
#ifndef KP_READERS_OBJECTS_H
#define KP_READERS_OBJECTS_H

#include "base/buffer.h"

typedef enum kp_object_event {
    KP_OBJECT_NONE,   /* the bytes are used up */
    KP_OBJECT_WHOLE,  /* `object` holds one */
    KP_OBJECT_BROKEN, /* the open object cannot be completed, and was dropped */
    KP_OBJECT_STRAY   /* text that is no object; the rest of its line is passed over */
} kp_object_event;

/* Zero-initialised, with `line` set, is ready. */
typedef struct kp_objects {
    kp_buffer object;
    size_t depth; /* 0 between objects */
    uint64_t line;
    uint64_t first_line; /* of the object or stray text */
    uint64_t last_line;
    bool mid_line;
    bool in_string;
    bool escaped;
    bool straying;
} kp_objects;

/* Takes bytes up to the next event. The caller checks `object.failed` and the object's size. */
kp_object_event kp_objects_take(kp_objects *objects, kp_text *bytes);

/* Drops the open object. False if there was none. */
bool kp_objects_abandon(kp_objects *objects);

#endif
