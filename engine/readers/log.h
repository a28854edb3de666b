/* Turns the lines of one context log into records for the sink, and accounts for all others. */
#ifndef KP_READERS_LOG_H
#define KP_READERS_LOG_H

#include "input/account.h"
#include "readers/context_json.h"
#include "readers/context_text.h"
#include "readers/objects.h"

/* A server's last text entry, held back because its next line may continue it. */
typedef struct kp_held_entry {
    kp_buffer text; /* empty when nothing is held */
    kp_buffer raw;  /* as it stands in the file; empty while that equals `text` */
    kp_text_opening opening;
    uint64_t line;
    uint32_t server;
} kp_held_entry;

typedef struct kp_log {
    const kp_input_settings *settings;
    const kp_source *source;
    kp_account *account;
    kp_json_reader json;
    kp_text_reader text;
    kp_objects objects;
    kp_buffer uncoloured;
    kp_held_entry *held;
    size_t held_count;
    size_t held_capacity;
    kp_index held_by_server;
    uint64_t line; /* the number of the last one given */
    uint64_t last_skipped_line;
    bool unterminated; /* the current line is the last, and has no line end */
} kp_log;

/* The sink's `begin` comes with the first record, so that it never hears of other files. */
void kp_log_init(kp_log *log, const kp_input_settings *settings, const kp_source *source,
                 kp_account *account);

/* The next line, without its line feed. */
bool kp_log_line(kp_log *log, kp_text line);

/* The next bytes of a log that is one JSON array, whose only line may be of any length. */
bool kp_log_array_bytes(kp_log *log, kp_text bytes);

/* `rest` is what stands after the last line feed. */
bool kp_log_finish(kp_log *log, kp_text rest);

/* Refuses the line that would come next. Returns false. */
bool kp_log_fail_long_line(kp_log *log);

void kp_log_free(kp_log *log);

#endif
