#include "readers/context_json.h"

bool kp_objects_abandon(kp_objects *objects) {
    bool open = objects->depth > 0;
    objects->depth = 0;
    objects->in_string = false;
    objects->escaped = false;
    return open;
}

static kp_object_event end_line(kp_objects *objects) {
    objects->line++;
    objects->mid_line = false;
    objects->straying = false;
    return objects->in_string && kp_objects_abandon(objects) ? KP_OBJECT_BROKEN : KP_OBJECT_NONE;
}

static kp_object_event take_between_objects(kp_objects *objects, char byte) {
    if (objects->straying || (unsigned char)byte <= ' ' || strchr("[],", byte)) {
        return KP_OBJECT_NONE;
    }
    objects->first_line = objects->last_line = objects->line;
    if (byte != '{') {
        objects->straying = true;
        return KP_OBJECT_STRAY;
    }
    objects->depth = 1;
    kp_buffer_truncate(&objects->object, 0);
    kp_buffer_add_byte(&objects->object, byte);
    return KP_OBJECT_NONE;
}

/* Takes the open object's bytes up to its end, the line's end or white space outside strings. */
static size_t take_run(kp_objects *objects, kp_text bytes) {
    size_t size = 0;
    for (; size < bytes.size && objects->depth > 0 && bytes.at[size] != '\n'; size++) {
        char byte = bytes.at[size];
        if (objects->in_string) {
            objects->in_string = objects->escaped || byte != '"';
            objects->escaped = !objects->escaped && byte == '\\';
        } else if ((unsigned char)byte <= ' ') {
            break;
        } else {
            objects->in_string = byte == '"';
            objects->depth += byte == '{' || byte == '[';
            objects->depth -= byte == '}' || byte == ']';
        }
    }
    objects->last_line = objects->line;
    kp_buffer_add(&objects->object, (kp_text){bytes.at, size});
    return size;
}

kp_object_event kp_objects_take(kp_objects *objects, kp_text *bytes) {
    kp_object_event event = KP_OBJECT_NONE;
    while (event == KP_OBJECT_NONE && bytes->size > 0) {
        char byte = bytes->at[0];
        /* Inner objects are indented, so a brace in the first column starts a new record. */
        if (byte == '{' && !objects->mid_line && kp_objects_abandon(objects)) {
            return KP_OBJECT_BROKEN;
        }
        size_t taken = 1;
        objects->mid_line = true;
        if (byte == '\n') {
            event = end_line(objects);
        } else if (objects->depth == 0) {
            event = take_between_objects(objects, byte);
        } else if (objects->in_string || (unsigned char)byte > ' ') {
            taken = take_run(objects, *bytes);
            event = objects->depth == 0 ? KP_OBJECT_WHOLE : KP_OBJECT_NONE;
        }
        *bytes = kp_text_from(*bytes, taken);
    }
    return event;
}
