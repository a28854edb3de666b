/* The text of a message. */
#ifndef KP_BASE_MESSAGE_H
#define KP_BASE_MESSAGE_H

#include "base/json.h"
#include "base/record.h"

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
