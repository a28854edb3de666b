/* Tells sources apart by their first bytes, and says what one without a record seems to be. */
#ifndef KP_INPUT_DETECTION_H
#define KP_INPUT_DETECTION_H

#include "input/reader.h"

#define KP_BYTE_ORDER_MARK KP_TEXT("\xEF\xBB\xBF")

/* Whether the source begins as the server begins a JSON record. More bytes cannot change that. */
bool kp_starts_json_log(kp_text head);
bool kp_starts_unstamped_log(kp_text head);

/* Whether pyk's own lines are in the head; whether they may come later, as in a CI job's output. */
bool kp_is_client_output(kp_text head);
bool kp_may_be_client_output(kp_text head);

/* Whether a text log's lines end in a carriage return alone. JSON needs no line ends. */
bool kp_ends_lines_in_returns(kp_text head);

/* The first of `formats` that recognises the source. The last is for logs and all that is left. */
const kp_format *kp_detect_format(const kp_format *const *formats, const kp_source *source);

/* Where the files of one input differ, the later kind explains it. */
typedef enum kp_content {
    KP_CONTENT_NO_FILE,
    KP_CONTENT_EMPTY,
    KP_CONTENT_BINARY,
    KP_CONTENT_UNKNOWN,
    KP_CONTENT_UNMARKED_UTF16,
    KP_CONTENT_FED_ARCHIVE,
    KP_CONTENT_PERF_DATA,
    KP_CONTENT_PERF_OTHER,
    KP_CONTENT_GHC_OTHER,
    KP_CONTENT_FOLDED,
    KP_CONTENT_REPORT,
    KP_CONTENT_RPC,
    KP_CONTENT_DEFINITION,
    KP_CONTENT_NODE,
    KP_CONTENT_CLIENT_OUTPUT,
    KP_CONTENT_MARCH_2024,
    KP_CONTENT_BUG_REPORT
} kp_content;

kp_content kp_diagnose(const kp_source *source);

/* Fails with what an input without a record is, and what its user should do next. */
bool kp_fail_without_records(const kp_input_row *account, kp_content content, kp_error *error);

#endif
