/* What an input without a single record seems to be, and what its user should do next. */
#ifndef KP_INPUT_DIAGNOSIS_H
#define KP_INPUT_DIAGNOSIS_H

#include "base/text.h"

/* Where the files of one input differ, the later kind explains it. */
typedef enum kp_content {
    KP_CONTENT_NO_FILE,
    KP_CONTENT_EMPTY,
    KP_CONTENT_BINARY,
    KP_CONTENT_UNKNOWN,
    KP_CONTENT_FED_ARCHIVE,
    KP_CONTENT_PERF_DATA,
    KP_CONTENT_REPORT,
    KP_CONTENT_RPC,
    KP_CONTENT_DEFINITION,
    KP_CONTENT_CLIENT_OUTPUT,
    KP_CONTENT_MARCH_2024,
    KP_CONTENT_BUG_REPORT
} kp_content;

/* Judges a source by its first bytes and, in a folder or an archive, by its name. */
kp_content kp_diagnose(const char *name, bool is_member, kp_text head);

/* The cause, to stand after the input's name. */
const char *kp_content_explanation(kp_content content);

/* The next step, in lines of their own. */
extern const char kp_how_to_get_a_log[];

#endif
