#include "input/reader.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"

typedef struct line_suffix {
    char text[24];
} line_suffix;

static line_suffix suffix_of(uint64_t line) {
    line_suffix suffix = {""};
    if (line > 0) {
        snprintf(suffix.text, sizeof suffix.text, ":%" PRIu64, line);
    }
    return suffix;
}

bool kp_describe(kp_names *texts, kp_text *place, const char *name, uint64_t line,
                 const char *cause) {
    if (place->size > 0) {
        return true;
    }
    kp_buffer text = {0};
    kp_buffer_printf(&text, "%s%s: %s", name, suffix_of(line).text, cause);
    uint32_t number = text.failed ? KP_ABSENT : kp_names_intern(texts, kp_buffer_text(&text));
    kp_buffer_free(&text);
    *place = number == KP_ABSENT ? KP_NO_TEXT : kp_names_text(texts, number);
    return number != KP_ABSENT;
}

/* The first place without a text, or else the last. */
static kp_text *next_skipped(kp_input_row *account) {
    size_t i = 0;
    while (i + 1 < KP_SKIPPED_SHOWN && account->skipped[i].size > 0) {
        i++;
    }
    return &account->skipped[i];
}

static bool keep(kp_profile *profile, kp_text *place, kp_text text) {
    if (place->size > 0 || text.size == 0) {
        return true;
    }
    *place = text;
    return kp_profile_text(profile, place);
}

bool kp_is_left_by_prover(kp_text format) {
    return kp_text_equal(format, KP_TEXT(KP_PROOFS_FORMAT_NAME)) ||
           kp_text_equal(format, KP_TEXT(KP_CLIENT_FORMAT_NAME)) ||
           kp_text_equal(format, KP_TEXT(KP_BUG_REPORT_FORMAT_NAME));
}

bool kp_account_add(kp_profile *profile, kp_input_row *sum, const kp_input_row *part) {
    sum->files += part->files;
    sum->lines += part->lines;
    sum->bytes += part->bytes;
    sum->records += part->records;
    sum->skipped_lines += part->skipped_lines;
    for (size_t i = 0; i < KP_SKIPPED_SHOWN; i++) {
        if (!keep(profile, next_skipped(sum), part->skipped[i])) {
            return false;
        }
    }
    /* A folder of logs is called by their format, whatever was read before them. */
    if (kp_text_equal(part->format, KP_TEXT("json")) ||
        kp_text_equal(part->format, KP_TEXT("text"))) {
        sum->format = kp_is_left_by_prover(sum->format) ? KP_NO_TEXT : sum->format;
    }
    return keep(profile, &sum->format, part->format) && keep(profile, &sum->partial, part->partial);
}

bool kp_reader_check_strictly(const kp_reader *reader) {
    const kp_input_row *account = &reader->account;
    if (!reader->settings->profile->strict || account->records == 0 ||
        account->skipped_lines == 0) {
        return true;
    }
    return kp_fail(reader->error, KPROF_ERROR_INPUT,
                   "%s (without --strict, such lines are skipped)", account->skipped[0].at);
}

bool kp_reader_skip(kp_reader *reader, uint64_t first, uint64_t last, const char *cause) {
    first += first == reader->last_skipped_line;
    if (first > last) {
        return true;
    }
    reader->last_skipped_line = last;
    reader->account.skipped_lines += last - first + 1;
    kp_text *place = next_skipped(&reader->account);
    return kp_describe(&reader->texts, place, reader->source.name, first, cause)
               ? kp_reader_check_strictly(reader)
               : kp_fail_memory(reader->error);
}

bool kp_reader_mark_partial(kp_reader *reader, uint64_t line, const char *cause) {
    return kp_describe(&reader->texts, &reader->account.partial, reader->source.name, line,
                       cause) ||
           kp_fail_memory(reader->error);
}

bool kp_reader_give_up(kp_reader *reader, uint64_t line, const char *cause) {
    return kp_reader_mark_partial(reader, line, cause) &&
           (!reader->settings->profile->strict ||
            kp_fail(reader->error, KPROF_ERROR_INPUT, "%s", reader->account.partial.at));
}

bool kp_reader_over_limit(const kp_reader *reader, uint64_t line, const char *what, size_t limit) {
    return kp_fail(reader->error, KPROF_ERROR_LIMIT, "%s%s: past the limit of %zu %s",
                   reader->source.name, suffix_of(line).text, limit, what);
}

bool kp_reader_line_too_long(const kp_reader *reader, uint64_t line) {
    return kp_reader_over_limit(reader, line, "MiB in one line or record", KP_MAX_LINE_BYTES >> 20);
}

bool kp_reader_gather(kp_reader *reader, kp_text bytes) {
    if (reader->pending.size + bytes.size > KP_MAX_WHOLE_FILE_BYTES) {
        return kp_reader_over_limit(reader, 0, "MiB in a file that is read whole",
                                    KP_MAX_WHOLE_FILE_BYTES >> 20);
    }
    kp_buffer_add(&reader->pending, bytes);
    return !reader->pending.failed || kp_fail_memory(reader->error);
}
