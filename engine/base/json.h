/* Looks into JSON text without building a tree, at any depth of nesting. Values that are only
 * skipped are checked for balance, not for validity. */
#ifndef KP_BASE_JSON_H
#define KP_BASE_JSON_H

#include "base/buffer.h"
#include "base/record.h"

/* Takes one value, and the white space before it, off the front of `text`. */
bool kp_json_take_value(kp_text *text, kp_text *value);

/* Walk a container. Set `rest` to the whole object or array, then call until false. `key` comes
 * without its quotes, still escaped. */
bool kp_json_next_member(kp_text *rest, kp_text *key, kp_text *value);
bool kp_json_next_element(kp_text *rest, kp_text *value);

/* The value of an object's member; empty if it has none of that name. */
kp_text kp_json_member(kp_text object, kp_text key);

/* What stands between a string value's quotes, still escaped; empty for other values. */
kp_text kp_json_string_body(kp_text value);

/* Adds the text that a string's body stands for. */
void kp_json_unescape(kp_buffer *out, kp_text body);

/* Adds `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void kp_json_quote(kp_buffer *out, kp_text text);

/* The message without JSON's escapes. Where it has any, the text lies in `scratch`. */
static inline kp_text kp_message_text(kp_message message, kp_buffer *scratch) {
    if (message.form != KP_MESSAGE_ESCAPED || message.text.size == 0 ||
        !memchr(message.text.at, '\\', message.text.size)) {
        return message.text;
    }
    kp_buffer_truncate(scratch, 0);
    kp_json_unescape(scratch, message.text);
    return kp_buffer_text(scratch);
}

#endif
