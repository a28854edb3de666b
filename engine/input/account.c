#include "input/account.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"

static const char **free_place(kp_input_summary *summary) {
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT; i++) {
        if (!summary->skipped[i]) {
            return &summary->skipped[i];
        }
    }
    return NULL;
}

static bool describe(const char **place, const char *name, uint64_t line, const char *cause) {
    if (!place || *place) {
        return true;
    }
    kp_buffer text = {0};
    if (line > 0) {
        kp_buffer_printf(&text, "%s:%" PRIu64 ": %s", name, line, cause);
    } else {
        kp_buffer_printf(&text, "%s: %s", name, cause);
    }
    *place = text.at;
    return !text.failed;
}

static bool keep(const char **place, const char *text) {
    if (!place || *place || !text) {
        return true;
    }
    *place = kp_text_copy(kp_text_of(text));
    return *place != NULL;
}

bool kp_account_skip(kp_account *account, const char *name, uint64_t line, uint64_t count,
                     const char *cause) {
    account->summary.skipped_lines += count;
    return describe(free_place(&account->summary), name, line, cause);
}

bool kp_account_mark_partial(kp_account *account, const char *name, uint64_t line,
                             const char *cause) {
    return describe(&account->summary.partial, name, line, cause);
}

bool kp_account_add(kp_account *account, const kp_input_summary *part) {
    kp_input_summary *sum = &account->summary;
    sum->format = sum->format ? sum->format : part->format;
    sum->files += part->files;
    sum->lines += part->lines;
    sum->bytes += part->bytes;
    sum->records += part->records;
    sum->skipped_lines += part->skipped_lines;
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT; i++) {
        if (!keep(free_place(sum), part->skipped[i])) {
            return false;
        }
    }
    return keep(&sum->partial, part->partial);
}

void kp_account_clear(kp_account *account) {
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT; i++) {
        free((char *)account->summary.skipped[i]);
    }
    free((char *)account->summary.partial);
    *account = (kp_account){0};
}
