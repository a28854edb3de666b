/* Takes one source's plain bytes to the reader of its format. */
#ifndef KP_INPUT_INTAKE_H
#define KP_INPUT_INTAKE_H

#include "input/detection.h"

typedef struct kp_intake kp_intake;

/* Bytes, with the places of their first line feeds and those lines' records, as far as known. */
typedef struct kp_piece {
    kp_text bytes;
    const uint32_t *line_ends;
    kp_record *const *records; /* may be NULL, as may each of them */
    size_t line_count;
} kp_piece;

/* What has become of one input so far. */
typedef struct kp_input {
    kp_input_row account;
    kp_content content; /* the most telling of its sources that held no record */
} kp_input;

/* Finds the stem and the head itself, and copies the name. NULL on failure. */
kp_intake *kp_intake_new(const kp_input_settings *settings, kp_source source);
void kp_intake_free(kp_intake *intake);

const char *kp_intake_name(const kp_intake *intake);
bool kp_intake_feed(kp_intake *intake, kp_piece piece);

/* Whether it is a member that has turned out to be no log, so that its rest need not be read. */
bool kp_intake_gave_up(const kp_intake *intake);

/* Ends the source and adds it to its input, if one is given. If reading was `stopped`, an
 * unfinished line is not the file's fault. */
bool kp_intake_finish(kp_intake *intake, bool stopped, kp_input *input);

#endif
