/* Reads the entries of a text context log, in the `oneline` or the `standard` format. */
#ifndef KP_READERS_CONTEXT_TEXT_H
#define KP_READERS_CONTEXT_TEXT_H

#include "readers/context_stack.h"
#include "readers/context_stamp.h"

/* Zero-initialised, with `stack` set up, is ready. */
typedef struct kp_text_reader {
    kp_context_stack stack;
    kp_last_stamp stamp;
    bool has_opened; /* an entry has been seen */
} kp_text_reader;

/* How an entry's first line begins. */
typedef struct kp_text_opening {
    int64_t stamp;
    size_t size;          /* of what stands before the context, or before a Kore block's title */
    const char *severity; /* a context word, for one of Kore's blocks; else NULL */
} kp_text_opening;

/* Whether `line` starts an entry. Any other line continues the message before it. */
bool kp_text_opens_entry(kp_text_reader *reader, kp_text line, kp_text_opening *opening);

/* Fills the record's stamp, request, context, message and bytes from all of an entry's lines. */
kp_verdict kp_text_read_record(kp_text_reader *reader, kp_text entry,
                               const kp_text_opening *opening, kp_record *record);

/* decoration.c: what terminals, CI services and pyk add to a server's lines. */

/* The line without terminal escape sequences, in `scratch` if it had any. */
kp_text kp_without_colours(kp_text line, kp_buffer *scratch);

/* Takes all up to pyk's "[PID=n][stde] " off the line. Returns n, or 0 if it is not there. */
uint32_t kp_take_server_prefix(kp_text *line);

/* Takes the time that a CI service wrote before the line. False if there is none. */
bool kp_take_clock_prefix(kp_text *line);

#endif
