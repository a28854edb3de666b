#include "input/reading.h"

#include <stdlib.h>

#include "base/limits.h"
#include "input/detection.h"
#include "input/stream.h"
#include "input/utf16.h"
#include "readers/log.h"

enum {
    PATIENCE_BYTES = 8 * 1024 * 1024, /* a member without a record in these is no log */
    UTF16_STEP_BYTES = 256 * 1024,
    PREFETCH_LINES = 4,
    CACHE_LINE_BYTES = 64
};

typedef enum stage { DETECTING, IN_LINES, IN_RETURNS, IN_ARRAY, IN_FORMAT, GAVE_UP } stage;

struct kp_reading {
    const kp_input_settings *settings;
    kp_source source;
    bool is_member;
    stage stage;
    char opening[4];          /* enough to tell the encoding */
    char head[KP_HEAD_BYTES]; /* in UTF-8, without a byte order mark */
    size_t head_size;
    kp_utf16 utf16;
    const kp_format *format;
    void *format_reader;
    kp_buffer open_line; /* the start of a line that the last chunk cut */
    kp_log log;
    kp_account account;
    char name[];
};

static kp_text stem_of(const char *name, bool is_member) {
    static const char *const compressions[] = {".zst", ".gz", ".xz", ".bz2"};
    const char *base = name;
    for (const char *at = name; *at; at++) {
        base = *at == '/' || (is_member && *at == ':') ? at + 1 : base;
    }
    kp_text stem = kp_text_of(base);
    for (size_t i = 0; i < KP_COUNT(compressions); i++) {
        stem.size -= kp_text_ends(stem, kp_text_of(compressions[i])) ? strlen(compressions[i]) : 0;
    }
    for (size_t size = stem.size; size > 1; size--) {
        if (stem.at[size - 1] == '.') {
            return (kp_text){stem.at, size - 1};
        }
    }
    return stem;
}

kp_reading *kp_reading_new(const kp_input_settings *settings, const char *name, const char *path,
                           bool is_member) {
    size_t name_size = strlen(name) + 1;
    kp_reading *reading = calloc(1, sizeof *reading + name_size);
    if (reading) {
        memcpy(reading->name, name, name_size);
        reading->settings = settings;
        reading->source = (kp_source){reading->name, path, stem_of(reading->name, is_member)};
        reading->is_member = is_member;
        kp_log_init(&reading->log, settings, &reading->source, &reading->account);
    }
    return reading;
}

void kp_reading_free(kp_reading *reading) {
    if (!reading) {
        return;
    }
    if (reading->format_reader) {
        reading->format->close(reading->format_reader);
    }
    kp_utf16_close(&reading->utf16);
    kp_buffer_free(&reading->open_line);
    kp_log_free(&reading->log);
    kp_account_clear(&reading->account);
    free(reading);
}

const char *kp_reading_name(const kp_reading *reading) {
    return reading->name;
}

bool kp_reading_gave_up(const kp_reading *reading) {
    return reading->stage == GAVE_UP;
}

static kp_text head_of(const kp_reading *reading) {
    return (kp_text){reading->head, reading->head_size};
}

static bool extend_open_line(kp_reading *reading, kp_text bytes) {
    if (reading->open_line.size + bytes.size > KP_MAX_LINE_BYTES) {
        return kp_log_fail_long_line(&reading->log);
    }
    kp_buffer_add(&reading->open_line, bytes);
    return !reading->open_line.failed || kp_fail_memory(reading->settings->error);
}

static inline bool end_line(kp_reading *reading, kp_text line) {
    if (reading->open_line.size == 0) {
        return kp_log_line(&reading->log, line);
    }
    bool going = extend_open_line(reading, line) &&
                 kp_log_line(&reading->log, kp_buffer_text(&reading->open_line));
    kp_buffer_truncate(&reading->open_line, 0);
    return going;
}

/* The bytes lie in the other core's cache, and the parser jumps over messages, which hides from the
 * processor what it will need next: the end of one line and the start of the following. */
static inline void prefetch_around(const char *line_end, const char *end) {
    for (ptrdiff_t at = 0; at < 5 * (ptrdiff_t)CACHE_LINE_BYTES && at < end - line_end;
         at += CACHE_LINE_BYTES) {
        __builtin_prefetch(line_end + at);
    }
}

static bool read_lines(kp_reading *reading, kp_chunk chunk) {
    const char *at = chunk.bytes.at;
    const char *end = at + chunk.bytes.size;
    for (size_t i = 0; i < chunk.line_count; i++) {
        if (i + PREFETCH_LINES < chunk.line_count) {
            prefetch_around(chunk.bytes.at + chunk.line_ends[i + PREFETCH_LINES], end);
        }
        const char *feed = chunk.bytes.at + chunk.line_ends[i];
        if (!end_line(reading, kp_text_between(at, feed))) {
            return false;
        }
        at = feed + 1;
    }
    for (const char *feed; (feed = memchr(at, '\n', (size_t)(end - at))) != NULL; at = feed + 1) {
        if (!end_line(reading, kp_text_between(at, feed))) {
            return false;
        }
    }
    return extend_open_line(reading, kp_text_between(at, end));
}

/* For a log whose lines end in a carriage return alone. */
static bool read_returns(kp_reading *reading, kp_text bytes) {
    size_t start = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.at[i] == '\r' || bytes.at[i] == '\n') {
            if (!end_line(reading, (kp_text){bytes.at + start, i - start})) {
                return false;
            }
            start = i + 1;
        }
    }
    return extend_open_line(reading, kp_text_from(bytes, start));
}

static bool dispatch(kp_reading *reading, kp_chunk chunk) {
    switch (chunk.bytes.size > 0 ? reading->stage : GAVE_UP) {
    case IN_LINES: return read_lines(reading, chunk);
    case IN_RETURNS: return read_returns(reading, chunk.bytes);
    case IN_ARRAY: return kp_log_array_bytes(&reading->log, chunk.bytes);
    case IN_FORMAT: return reading->format->feed(reading->format_reader, chunk.bytes);
    default: return true;
    }
}

/* Chooses the stage by the head, and reads the head in it. */
static bool detect(kp_reading *reading) {
    const kp_input_settings *settings = reading->settings;
    kp_text head = head_of(reading);
    reading->format = kp_detect_format(settings->formats, head);
    if (reading->format) {
        reading->stage = IN_FORMAT;
        reading->format_reader = reading->format->open(settings->host, &reading->source);
        if (!reading->format_reader) {
            return false;
        }
    } else if (reading->is_member && !kp_starts_json_log(head) &&
               memchr(head.at, '\0', head.size)) {
        reading->stage = GAVE_UP;
    } else if (kp_starts_json_array(head)) {
        reading->stage = IN_ARRAY;
    } else {
        reading->stage = kp_ends_lines_in_returns(head) ? IN_RETURNS : IN_LINES;
    }
    return dispatch(reading, (kp_chunk){.bytes = head});
}

static bool feed_utf8(kp_reading *reading, kp_chunk chunk) {
    if (reading->stage == DETECTING && chunk.bytes.size > 0) {
        size_t room = KP_HEAD_BYTES - reading->head_size;
        size_t taken = chunk.bytes.size < room ? chunk.bytes.size : room;
        memcpy(reading->head + reading->head_size, chunk.bytes.at, taken);
        reading->head_size += taken;
        chunk = (kp_chunk){.bytes = kp_text_from(chunk.bytes, taken)};
        if (reading->head_size < KP_HEAD_BYTES && !kp_starts_json_log(head_of(reading))) {
            return true;
        }
        if (!detect(reading)) {
            return false;
        }
    }
    return dispatch(reading, chunk);
}

static bool feed_utf16(kp_reading *reading, kp_text bytes) {
    while (bytes.size > 0) {
        kp_text step = {bytes.at, bytes.size < UTF16_STEP_BYTES ? bytes.size : UTF16_STEP_BYTES};
        bytes = kp_text_from(bytes, step.size);
        if (!kp_utf16_step(&reading->utf16, &step)) {
            return kp_fail_memory(reading->settings->error);
        }
        if (!feed_utf8(reading, (kp_chunk){.bytes = step})) {
            return false;
        }
    }
    return true;
}

static bool feed_encoded(kp_reading *reading, kp_chunk chunk) {
    return reading->utf16.is_open ? feed_utf16(reading, chunk.bytes) : feed_utf8(reading, chunk);
}

static bool feed_opening(kp_reading *reading, size_t size) {
    kp_text opening = {reading->opening, size};
    const char *encoding = kp_take_encoding(&opening);
    return (!encoding || kp_utf16_open(&reading->utf16, encoding, reading->settings->error)) &&
           feed_encoded(reading, (kp_chunk){.bytes = opening});
}

bool kp_reading_feed(kp_reading *reading, kp_chunk chunk) {
    kp_input_summary *summary = &reading->account.summary;
    while (summary->bytes < sizeof reading->opening && chunk.bytes.size > 0) {
        reading->opening[summary->bytes++] = chunk.bytes.at[0];
        chunk = (kp_chunk){.bytes = kp_text_from(chunk.bytes, 1)};
        if (summary->bytes == sizeof reading->opening &&
            !feed_opening(reading, sizeof reading->opening)) {
            return false;
        }
    }
    summary->bytes += chunk.bytes.size;
    if (!feed_encoded(reading, chunk)) {
        return false;
    }
    if (reading->is_member && !reading->format && summary->records == 0 &&
        summary->bytes > PATIENCE_BYTES && !kp_starts_json_log(head_of(reading))) {
        reading->stage = GAVE_UP;
    }
    return true;
}

static bool finish_format(kp_reading *reading, kp_account *account) {
    kp_input_summary summary = {.name = reading->name,
                                .format = reading->format->name,
                                .files = 1,
                                .bytes = reading->account.summary.bytes};
    return reading->format->finish(reading->format_reader, &summary) &&
           (kp_account_add(account, &summary) || kp_fail_memory(reading->settings->error));
}

bool kp_reading_finish(kp_reading *reading, bool stopped, kp_account *account) {
    kp_input_summary *summary = &reading->account.summary;
    if ((summary->bytes < sizeof reading->opening && !feed_opening(reading, summary->bytes)) ||
        (reading->stage == DETECTING && !detect(reading))) {
        return false;
    }
    if (reading->format) {
        return finish_format(reading, account);
    }
    bool drops_open_line = stopped || reading->stage == GAVE_UP;
    if (!kp_log_finish(&reading->log,
                       drops_open_line ? KP_NO_TEXT : kp_buffer_text(&reading->open_line))) {
        return false;
    }
    if (summary->records == 0) {
        kp_content content = kp_diagnose(reading->name, reading->is_member, head_of(reading));
        account->content = content > account->content ? content : account->content;
        if (reading->is_member && !kp_starts_json_log(head_of(reading))) {
            return true;
        }
    }
    summary->files = summary->records > 0;
    return kp_account_add(account, summary) || kp_fail_memory(reading->settings->error);
}
