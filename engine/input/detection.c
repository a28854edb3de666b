#include "input/detection.h"

#include "readers/decoration.h"

bool kp_starts_json_log(kp_text head) {
    return kp_text_starts(head, KP_TEXT("{\"timestamp\":")) ||
           kp_text_starts(head, KP_TEXT("{\"context\":"));
}

bool kp_starts_unstamped_log(kp_text head) {
    return kp_text_starts(head, KP_TEXT("{\"context\":")) &&
           !kp_text_find(head, KP_TEXT("\"timestamp\""));
}

bool kp_starts_json_array(kp_text head) {
    head = kp_text_trim(head);
    return kp_text_starts(head, KP_TEXT("[")) &&
           kp_text_starts(kp_text_trim(kp_text_from(head, 1)), KP_TEXT("{"));
}

bool kp_ends_lines_in_returns(kp_text head) {
    return !kp_starts_json_log(head) && !kp_text_find(head, KP_TEXT("\n")) &&
           kp_text_find(kp_text_trim(head), KP_TEXT("\r"));
}

const kp_format *kp_detect_format(const kp_format *const *formats, kp_text head) {
    if (!formats || kp_starts_json_log(head)) {
        return NULL;
    }
    while (*formats && !(*formats)->recognises(head)) {
        formats++;
    }
    return *formats;
}

const char *kp_take_encoding(kp_text *head) {
    if (kp_take_literal(head, KP_TEXT("\xFF\xFE")) || kp_text_starts(*head, KP_TEXT("{\0\"\0"))) {
        return "UTF-16LE";
    }
    if (kp_take_literal(head, KP_TEXT("\xFE\xFF")) || kp_text_starts(*head, KP_TEXT("\0{\0\""))) {
        return "UTF-16BE";
    }
    kp_take_literal(head, KP_BYTE_ORDER_MARK);
    return NULL;
}
