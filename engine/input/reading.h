/* Reads one source's plain bytes: finds its encoding and format, and cuts a log into lines. */
#ifndef KP_INPUT_READING_H
#define KP_INPUT_READING_H

#include "input/account.h"

typedef struct kp_reading kp_reading;

/* Bytes, with the places of their first line feeds where those are known already. */
typedef struct kp_chunk {
    kp_text bytes;
    const uint32_t *line_ends;
    size_t line_count;
} kp_chunk;

/* A member, of a folder or an archive, may be no log at all. NULL when out of memory. */
kp_reading *kp_reading_new(const kp_input_settings *settings, const char *name, const char *path,
                           bool is_member);
void kp_reading_free(kp_reading *reading);

const char *kp_reading_name(const kp_reading *reading);
bool kp_reading_feed(kp_reading *reading, kp_chunk chunk);

/* Whether it is a member that has turned out to be no log, so that its rest need not be read. */
bool kp_reading_gave_up(const kp_reading *reading);

/* Ends the source and adds it to its input's account. If reading was `stopped`, an unfinished line
 * is not the file's fault. */
bool kp_reading_finish(kp_reading *reading, bool stopped, kp_account *account);

#endif
