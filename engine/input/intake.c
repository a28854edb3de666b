/* Bytes pass three steps. After a UTF-16 byte order mark they are converted to UTF-8. The first of
 * them are held as the source's head, until that is enough to choose a format. From then on they go
 * to its reader, head first, cut into lines if the format wants lines. The size of the pieces never
 * changes what the reader sees. */
#include "input/intake.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/limits.h"
#include "input/stream.h"

enum {
    PATIENCE_BYTES = 8 * 1024 * 1024, /* a member without a record in these is no log */
    MARK_BYTES = 2,
    UTF16_STEP_BYTES = 8 * 1024
};

struct kp_intake {
    const kp_input_settings *settings;
    kp_source source;
    kp_reader *reader; /* NULL until the format is known */
    uint64_t bytes;
    bool gave_up;
    bool ends_lines_in_returns;
    bool may_have_client_lines;
    bool names_proof;
    uint64_t client_lines;
    bool is_utf16, is_bad_utf16;
    iconv_t converter;
    kp_buffer unconverted;
    char head[KP_HEAD_BYTES];
    size_t head_size;
    char name[];
};

/* A request's id may hold dots and colons, so only letters and digits count as an ending. */
static kp_text stem_of(const char *name) {
    const char *slash = strrchr(name, '/');
    kp_text stem = kp_without_compression(kp_text_of(slash ? slash + 1 : name));
    size_t size = stem.size;
    while (size > 0 && isalnum((unsigned char)stem.at[size - 1])) {
        size--;
    }
    return size > 1 && stem.at[size - 1] == '.' ? kp_text_first(stem, size - 1) : stem;
}

kp_intake *kp_intake_new(const kp_input_settings *settings, kp_source source) {
    size_t name_size = strlen(source.name) + 1;
    kp_intake *intake = calloc(1, sizeof *intake + name_size);
    if (!intake) {
        kp_fail_memory(settings->profile->error);
        return NULL;
    }
    source.name = memcpy(intake->name, source.name, name_size);
    source.stem = stem_of(source.name + source.member_at);
    intake->settings = settings;
    intake->source = source;
    return intake;
}

void kp_intake_free(kp_intake *intake) {
    if (!intake) {
        return;
    }
    kp_reader *reader = intake->reader;
    if (reader) {
        if (reader->format->release) {
            reader->format->release(reader);
        }
        kp_buffer_free(&reader->pending);
        kp_names_free(&reader->texts);
        free(reader);
    }
    if (intake->is_utf16) {
        iconv_close(intake->converter);
    }
    kp_buffer_free(&intake->unconverted);
    free(intake);
}

const char *kp_intake_name(const kp_intake *intake) {
    return intake->name;
}

bool kp_intake_gave_up(const kp_intake *intake) {
    return intake->gave_up;
}

static bool extend_line(kp_reader *reader, kp_text bytes) {
    if (reader->pending.size + bytes.size > KP_MAX_LINE_BYTES) {
        return kp_reader_line_too_long(reader, reader->account.lines + 1);
    }
    kp_buffer_add(&reader->pending, bytes);
    return !reader->pending.failed || kp_fail_memory(reader->error);
}

/* A file's lines were learned from in the survey; a pipe's come only now. */
static bool sift(kp_intake *intake, kp_text line) {
    const kp_input_settings *settings = intake->settings;
    kp_reader *reader = intake->reader;
    kp_client_verdict verdict = KP_OTHER_LINE;
    if (!settings->client_line(settings->proofs, reader, line,
                               !settings->survey || !intake->source.path, &verdict)) {
        return false;
    }
    intake->client_lines += verdict != KP_OTHER_LINE;
    intake->names_proof |= verdict == KP_CLIENT_NAMES_PROOF;
    return verdict != KP_OTHER_LINE || reader->format->line(reader, line);
}

/* `line` is all of the line, or what `pending` lacks of it. */
static inline bool end_line(kp_intake *intake, kp_text line) {
    kp_reader *reader = intake->reader;
    if (reader->pending.size > 0 || line.size > KP_MAX_LINE_BYTES) {
        if (!extend_line(reader, line)) {
            return false;
        }
        line = kp_buffer_text(&reader->pending);
        reader->pending.size = 0;
    }
    reader->account.lines++;
    line.size -= kp_text_ends(line, KP_TEXT("\r"));
    return intake->may_have_client_lines ? sift(intake, line) : reader->format->line(reader, line);
}

static const char *find_line_end(const kp_intake *intake, const char *at, const char *end) {
    if (!intake->ends_lines_in_returns) {
        return memchr(at, '\n', (size_t)(end - at));
    }
    while (at < end && *at != '\r' && *at != '\n') {
        at++;
    }
    return at < end ? at : NULL;
}

static bool read_lines(kp_intake *intake, kp_piece piece) {
    kp_reader *reader = intake->reader;
    const char *at = piece.bytes.at;
    const char *end = at + piece.bytes.size;
    size_t known = intake->ends_lines_in_returns ? 0 : piece.line_count;
    size_t parsed = piece.records && !intake->may_have_client_lines ? known : 0;
    for (size_t i = 0;; i++) {
        const char *line_end =
            i < known ? piece.bytes.at + piece.line_ends[i] : find_line_end(intake, at, end);
        if (!line_end) {
            return extend_line(reader, kp_text_between(at, end));
        }
        const kp_record *record = i < parsed && reader->pending.size == 0 ? piece.records[i] : NULL;
        kp_record_fetch_after(record);
        reader->account.lines += record != NULL;
        if (!(record ? reader->format->parser->take(reader, record)
                     : end_line(intake, kp_text_between(at, line_end)))) {
            return false;
        }
        at = line_end + 1;
    }
}

static bool pass_on(kp_intake *intake, kp_piece piece) {
    if (piece.bytes.size == 0 || !intake->reader || intake->gave_up) {
        return true;
    }
    const kp_format *format = intake->reader->format;
    return format->line ? read_lines(intake, piece) : format->bytes(intake->reader, piece.bytes);
}

static bool may_be_no_log(const kp_intake *intake) {
    const kp_reader *reader = intake->reader;
    return reader && reader->format->is_log && reader->account.records == 0 &&
           !intake->names_proof && intake->source.is_member &&
           !kp_starts_json_log(intake->source.head);
}

static bool open_reader(kp_intake *intake) {
    const kp_input_settings *settings = intake->settings;
    kp_text head = intake->source.head;
    const kp_format *format = kp_detect_format(settings->formats, &intake->source);
    kp_reader *reader = intake->reader = calloc(1, format->size);
    if (!reader) {
        return kp_fail_memory(settings->profile->error);
    }
    *reader = (kp_reader){.format = format,
                          .settings = settings,
                          .error = settings->profile->error,
                          .source = intake->source,
                          .origin = {.file = kp_text_of(intake->name), .timed = true},
                          .account.format = kp_text_of(format->name)};
    intake->gave_up = may_be_no_log(intake) && kp_text_find(head, KP_TEXT("\0"));
    intake->may_have_client_lines =
        settings->client_line && format->is_log && kp_may_be_client_output(head);
    intake->ends_lines_in_returns = kp_ends_lines_in_returns(head);
    return (!format->open || format->open(reader)) && pass_on(intake, (kp_piece){.bytes = head});
}

static bool feed_utf8(kp_intake *intake, kp_piece piece) {
    if (intake->reader || piece.bytes.size == 0) {
        return pass_on(intake, piece);
    }
    kp_text taken = kp_text_first(piece.bytes, KP_HEAD_BYTES - intake->head_size);
    memcpy(intake->head + intake->head_size, taken.at, taken.size);
    intake->head_size += taken.size;
    intake->source.head = (kp_text){intake->head, intake->head_size};
    kp_take_literal(&intake->source.head, KP_BYTE_ORDER_MARK);
    if (intake->head_size < KP_HEAD_BYTES && !kp_starts_json_log(intake->source.head)) {
        return true;
    }
    return open_reader(intake) &&
           pass_on(intake, (kp_piece){.bytes = kp_text_from(piece.bytes, taken.size)});
}

static bool feed_utf16(kp_intake *intake, kp_text bytes) {
    kp_buffer *input = &intake->unconverted;
    for (; bytes.size > 0 && !intake->is_bad_utf16; bytes = kp_text_from(bytes, UTF16_STEP_BYTES)) {
        kp_buffer_add(input, kp_text_first(bytes, UTF16_STEP_BYTES));
        if (input->failed) {
            return kp_fail_memory(intake->settings->profile->error);
        }
        char output[2 * UTF16_STEP_BYTES];
        char *from = input->at;
        char *to = output;
        size_t room = sizeof output;
        intake->is_bad_utf16 =
            iconv(intake->converter, &from, &input->size, &to, &room) == (size_t)-1 &&
            errno == EILSEQ;
        memmove(input->at, from, input->size);
        if (!feed_utf8(intake, (kp_piece){.bytes = kp_text_between(output, to)})) {
            return false;
        }
    }
    return true;
}

/* The head holds the first two bytes. If they are a mark, it starts again from the converter. */
static bool check_mark(kp_intake *intake) {
    kp_text mark = {intake->head, intake->head_size};
    if (!kp_text_equal(mark, KP_TEXT("\xFF\xFE")) && !kp_text_equal(mark, KP_TEXT("\xFE\xFF"))) {
        return true;
    }
    intake->converter = iconv_open("UTF-8", "UTF-16");
    intake->is_utf16 = (intptr_t)intake->converter != -1;
    intake->head_size = intake->source.head.size = 0;
    return intake->is_utf16
               ? feed_utf16(intake, mark)
               : kp_fail(intake->settings->profile->error,
                         errno == ENOMEM ? KPROF_ERROR_MEMORY : KPROF_ERROR_IO,
                         "%s: cannot convert from UTF-16: %s", intake->name, strerror(errno));
}

bool kp_intake_feed(kp_intake *intake, kp_piece piece) {
    kp_text mark =
        kp_text_first(piece.bytes, intake->bytes < MARK_BYTES ? MARK_BYTES - intake->bytes : 0);
    intake->bytes += piece.bytes.size;
    if (mark.size > 0) {
        piece = (kp_piece){.bytes = kp_text_from(piece.bytes, mark.size)};
        if (!feed_utf8(intake, (kp_piece){.bytes = mark}) || !check_mark(intake)) {
            return false;
        }
    }
    bool fed = intake->is_utf16 ? feed_utf16(intake, piece.bytes) : feed_utf8(intake, piece);
    intake->gave_up |= intake->bytes > PATIENCE_BYTES && may_be_no_log(intake);
    return fed;
}

static bool finish_reader(kp_intake *intake, bool stopped) {
    kp_reader *reader = intake->reader;
    const kp_format *format = reader->format;
    reader->account.bytes = intake->bytes;
    if (intake->is_bad_utf16 && !may_be_no_log(intake) &&
        !kp_reader_give_up(reader, reader->account.lines + 1, "this line is not valid UTF-16")) {
        return false;
    }
    reader->unterminated = format->line && reader->pending.size > 0 && !stopped && !intake->gave_up;
    return (!reader->unterminated || end_line(intake, KP_NO_TEXT)) &&
           (!format->finish || format->finish(reader)) && kp_reader_check_strictly(reader);
}

bool kp_intake_finish(kp_intake *intake, bool stopped, kp_input *input) {
    if ((!intake->reader && !open_reader(intake)) || !finish_reader(intake, stopped)) {
        return false;
    }
    if (!input) {
        return true;
    }
    kp_input_row *account = &intake->reader->account;
    account->files = account->records > 0 || intake->names_proof || !intake->reader->format->is_log;
    if (account->records == 0 && intake->names_proof) {
        account->format = KP_TEXT(KP_CLIENT_FORMAT_NAME);
        account->records = intake->client_lines;
        if (!kp_reader_check_strictly(intake->reader)) {
            return false;
        }
    }
    if (account->files == 0) {
        kp_content content = kp_diagnose(&intake->source);
        input->content = content > input->content ? content : input->content;
    }
    return may_be_no_log(intake) ||
           kp_account_add(intake->settings->profile, &input->account, account);
}
