/* The timestamps of context logs. */
#ifndef KP_READERS_CONTEXT_STAMP_H
#define KP_READERS_CONTEXT_STAMP_H

#include "base/text.h"

/* The last stamp read, since most lines repeat it. Zero-initialised is empty. */
typedef struct kp_last_stamp {
    char text[48];
    size_t size;
    int64_t nanoseconds;
} kp_last_stamp;

/* Reads a stamp as Unix nanoseconds: ISO 8601, or a count since 1970. In a string, a whole count
 * is nanoseconds; a bare JSON number has the unit that its size suggests. False if it is none of
 * these, or out of range. */
bool kp_stamp_from_string(kp_text text, int64_t *nanoseconds);
bool kp_stamp_from_number(kp_text text, int64_t *nanoseconds);

static inline void kp_last_stamp_set(kp_last_stamp *last, kp_text text, int64_t nanoseconds) {
    last->size = text.size <= sizeof last->text ? text.size : 0;
    last->nanoseconds = nanoseconds;
    memcpy(last->text, text.at, last->size);
}

static inline bool kp_last_stamp_starts(const kp_last_stamp *last, kp_text text) {
    return last->size > 0 && kp_text_starts(text, (kp_text){last->text, last->size});
}

#endif
