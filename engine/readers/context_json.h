/* Reads one line of a JSON context log. */
#ifndef KP_READERS_CONTEXT_JSON_H
#define KP_READERS_CONTEXT_JSON_H

#include "readers/context_stack.h"
#include "readers/context_stamp.h"

/* Zero-initialised, with `stack.names` set, is ready. */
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

#endif
