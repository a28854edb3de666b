/* The flags and environment that make a server log. */
#ifndef KP_CLI_RECORD_FLAGS_H
#define KP_CLI_RECORD_FLAGS_H

#include "cli/strings.h"

/* pyk stops a server with SIGINT, not SIGTERM, if its command has this option. That serves where
 * there is no escort. With this value, the wrapper takes the option out again. */
#define KP_GENTLE_STOP_OPTION "--solver-transcript"
#define KP_GENTLE_STOP_VALUE "kprof-none"

typedef struct kp_preset {
    const char *name;
    const char *filters; /* split on white space */
    bool times_rules;    /* so the server's clock has to move often */
} kp_preset;

/* NULL if no preset has that name. */
const kp_preset *kp_preset_find(const char *name);

/* Adds the server's flags for logging to `log`. */
void kp_flags_add(kp_strings *out, const kp_preset *preset, const char *log);

/* Adds the words that may stand beside those flags: the server refuses a second --log-file,
 * --log-format or --log-timestamps. */
void kp_flags_add_compatible(kp_strings *out, const kp_strings *words);

/* Adds to the user's GHCRTS what the preset needs, and an eventlog unless that is NULL. */
void kp_flags_export_runtime(const kp_preset *preset, const char *eventlog);

/* Prints the shell commands for recording by hand. */
void kp_flags_print(const kp_preset *preset, bool eventlog);

#endif
