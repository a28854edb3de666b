/* Reads one line of a JSON context log. */
#ifndef KP_READERS_CONTEXT_JSON_H
#define KP_READERS_CONTEXT_JSON_H

#include "readers/context_stack.h"
#include "readers/context_stamp.h"

/* Zero-initialised, with `stack` set up, is ready. */
typedef struct kp_json_reader {
    kp_context_stack stack;
    kp_last_stamp stamp;
    kp_buffer unescaped[2]; /* a key and its value */
    bool saw_other_members; /* so a message may be followed by more than a stamp */
} kp_json_reader;

/* Fills the record's stamp, request, context, message and bytes. `line` has no white space at its
 * ends. Unless `thorough`, a message that can only be the last member is taken to reach the line's
 * closing brace, and its inside is not looked at. */
kp_verdict kp_json_read_record(kp_json_reader *reader, kp_text line, bool thorough,
                               kp_record *record);

/* Without white space between tokens, and with UTF-8 for the escapes of characters past ASCII. */
size_t kp_compact_size(kp_text json);

void kp_json_reader_free(kp_json_reader *reader);

/* objects.c: cuts JSON that is not one object a line (indented, or in an array) into compact
 * objects. */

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
