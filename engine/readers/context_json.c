/* One pass over a record's members, in any order, with no tree. The stamp and the context are
 * compared with the last line's bytes, and only what differs is parsed. A message that must be the
 * last member is not scanned: it is taken to reach the line's closing brace. */
#include "readers/context_json.h"

#include "base/json.h"

typedef enum member { STAMP = 1, CONTEXT = 2, MESSAGE = 4, OTHER = 8 } member;

typedef struct cursor {
    const char *at;
    const char *end;
    bool spaced; /* white space was met between tokens */
} cursor;

static inline kp_text rest_of(const cursor *line) {
    return kp_text_between(line->at, line->end);
}

static inline void skip_space(cursor *line) {
    while (line->at < line->end && (unsigned char)*line->at <= ' ') {
        line->at++;
        line->spaced = true;
    }
}

static inline bool take_mark(cursor *line, char mark) {
    skip_space(line);
    bool found = line->at < line->end && *line->at == mark;
    line->at += found;
    return found;
}

static inline bool take_literal(cursor *line, kp_text literal) {
    bool found = kp_text_starts(rest_of(line), literal);
    line->at += found ? literal.size : 0;
    return found;
}

static bool take_value(cursor *line, kp_text *value) {
    kp_text rest = rest_of(line);
    if (!kp_json_take_value(&rest, value)) {
        return false;
    }
    line->at = rest.at;
    return true;
}

/* Any value as text: what a string stands for, or else its JSON. */
static bool take_any_text(cursor *line, kp_buffer *scratch, kp_text *text) {
    if (!take_value(line, text)) {
        return false;
    }
    if (text->at[0] == '"') {
        kp_buffer_truncate(scratch, 0);
        kp_json_unescape(scratch, kp_json_string_body(*text));
        *text = kp_buffer_text(scratch);
    }
    return !scratch->failed;
}

static inline bool take_text(cursor *line, kp_buffer *scratch, kp_text *text) {
    skip_space(line);
    if (line->at < line->end && *line->at == '"') {
        const char *body = line->at + 1;
        const char *quote = memchr(body, '"', (size_t)(line->end - body));
        if (quote && !memchr(body, '\\', (size_t)(quote - body))) {
            *text = kp_text_between(body, quote);
            line->at = quote + 1;
            return true;
        }
    }
    return take_any_text(line, scratch, text);
}

static inline bool take_string(cursor *line, kp_buffer *scratch, kp_text *text) {
    skip_space(line);
    return line->at < line->end && *line->at == '"' && take_text(line, scratch, text);
}

/* An entry is a word, or an object whose first member is a word and its value. */
static kp_verdict read_entry(kp_json_reader *reader, cursor *line, kp_text context) {
    kp_text word = KP_NO_TEXT;
    kp_text value = KP_NO_TEXT;
    bool valued = take_mark(line, '{');
    if (!take_string(line, &reader->unescaped[0], &word)) {
        return KP_LINE_MALFORMED;
    }
    if (valued) {
        if (!take_mark(line, ':') || !take_text(line, &reader->unescaped[1], &value)) {
            return KP_LINE_MALFORMED;
        }
        while (!take_mark(line, '}')) {
            kp_text ignored = KP_NO_TEXT;
            if (!(take_mark(line, ',') && take_value(line, &ignored) && take_mark(line, ':') &&
                  take_value(line, &ignored))) {
                return KP_LINE_MALFORMED;
            }
        }
    }
    size_t end = (size_t)(line->at - context.at);
    return kp_context_push(&reader->stack, context, end, word, valued ? &value : NULL);
}

static kp_verdict read_context(kp_json_reader *reader, cursor *line, kp_record *record) {
    if (!take_mark(line, '[')) {
        return KP_LINE_NO_CONTEXT;
    }
    kp_text context = rest_of(line);
    kp_context_rewind(&reader->stack, context);
    for (;;) {
        line->at = context.at + kp_context_replay(&reader->stack, context);
        if (take_mark(line, ']')) {
            return kp_context_commit(&reader->stack, context, record);
        }
        if (reader->stack.depth > 0 && !take_mark(line, ',')) {
            return KP_LINE_MALFORMED;
        }
        kp_verdict verdict = read_entry(reader, line, context);
        if (verdict != KP_LINE_READ) {
            return verdict;
        }
    }
}

static kp_verdict read_stamp(kp_json_reader *reader, cursor *line, kp_record *record) {
    if (kp_last_stamp_starts(&reader->stamp, rest_of(line))) {
        line->at += reader->stamp.size;
        record->stamp = reader->stamp.nanoseconds;
        return KP_LINE_READ;
    }
    const char *start = line->at;
    kp_text text = KP_NO_TEXT;
    if (!take_text(line, &reader->unescaped[1], &text)) {
        return KP_LINE_MALFORMED;
    }
    if (*start != '"') {
        bool known =
            kp_text_equal(text, KP_TEXT("null")) || kp_stamp_from_number(text, &record->stamp);
        return known ? KP_LINE_READ : KP_LINE_BAD_STAMP;
    }
    if (!kp_stamp_from_string(text, &record->stamp)) {
        return KP_LINE_BAD_STAMP;
    }
    kp_last_stamp_set(&reader->stamp, kp_text_between(start, line->at), record->stamp);
    return KP_LINE_READ;
}

static bool may_end_in_stamp(kp_text rest) {
    enum { LONGEST_STAMP_MEMBER = 64 };
    /* Only a quoted stamp, which ends in a digit or a Z, looks like the end of a message. */
    const char *last = rest.size >= 3 ? &rest.at[rest.size - 3] : "";
    if ((*last < '0' || *last > '9') && *last != 'Z') {
        return false;
    }
    if (rest.size > LONGEST_STAMP_MEMBER) {
        rest = kp_text_from(rest, rest.size - LONGEST_STAMP_MEMBER);
    }
    return kp_text_find(rest, KP_TEXT("\"timestamp\"")) != NULL;
}

/* Takes all up to the line's closing brace, if its two ends fit one string or container. */
static bool take_last_value(cursor *line, kp_text *value) {
    if (line->end - line->at < 3) {
        return false;
    }
    char first = *line->at;
    char last = line->end[-2];
    if (!((first == '"' && last == '"' && line->end[-3] != '\\') || (first == '{' && last == '}') ||
          (first == '[' && last == ']'))) {
        return false;
    }
    *value = kp_text_between(line->at, line->end - 1);
    line->at = line->end - 1;
    return true;
}

static kp_verdict read_message(cursor *line, bool is_last, kp_record *record) {
    kp_text value = KP_NO_TEXT;
    if (!(is_last && take_last_value(line, &value)) && !take_value(line, &value)) {
        return KP_LINE_MALFORMED;
    }
    record->message = value.at[0] == '"'
                          ? (kp_message){{value.at + 1, value.size - 2}, KP_MESSAGE_ESCAPED}
                          : (kp_message){value, KP_MESSAGE_JSON};
    return KP_LINE_READ;
}

/* Takes a key and its colon. Returns 0 if there is none. */
static inline unsigned take_key(kp_json_reader *reader, cursor *line) {
    skip_space(line);
    if (take_literal(line, KP_TEXT("\"context\":"))) {
        return CONTEXT;
    }
    if (take_literal(line, KP_TEXT("\"message\":"))) {
        return MESSAGE;
    }
    if (take_literal(line, KP_TEXT("\"timestamp\":"))) {
        return STAMP;
    }
    kp_text key = KP_NO_TEXT;
    if (!take_string(line, &reader->unescaped[0], &key) || !take_mark(line, ':')) {
        return 0;
    }
    return kp_text_equal(key, KP_TEXT("context"))     ? CONTEXT
           : kp_text_equal(key, KP_TEXT("message"))   ? MESSAGE
           : kp_text_equal(key, KP_TEXT("timestamp")) ? STAMP
                                                      : OTHER;
}

static kp_verdict read_members(kp_json_reader *reader, cursor *line, bool thorough,
                               kp_record *record) {
    unsigned seen = 0;
    do {
        unsigned key = take_key(reader, line);
        skip_space(line);
        kp_verdict verdict = KP_LINE_MALFORMED;
        kp_text ignored = KP_NO_TEXT;
        if (key == STAMP) {
            verdict = read_stamp(reader, line, record);
        } else if (key == CONTEXT) {
            verdict = read_context(reader, line, record);
        } else if (key == MESSAGE) {
            bool is_last = !thorough && (seen == (STAMP | CONTEXT) ||
                                         (seen == CONTEXT && !may_end_in_stamp(rest_of(line))));
            verdict = read_message(line, is_last, record);
        } else if (key == OTHER && take_value(line, &ignored)) {
            verdict = KP_LINE_READ;
        }
        if (verdict != KP_LINE_READ) {
            return verdict;
        }
        seen |= key;
    } while (take_mark(line, ','));
    if (!take_mark(line, '}') || line->at != line->end) {
        return KP_LINE_MALFORMED;
    }
    if (!(seen & CONTEXT) || !(seen & MESSAGE)) {
        return seen & CONTEXT ? KP_LINE_NO_MESSAGE : KP_LINE_NO_CONTEXT;
    }
    reader->saw_other_members |= (seen & OTHER) != 0;
    return KP_LINE_READ;
}

kp_verdict kp_json_read_record(kp_json_reader *reader, kp_text line, bool thorough,
                               kp_record *record) {
    if (line.size < 2 || line.at[0] != '{' || line.at[line.size - 1] != '}') {
        return KP_LINE_MALFORMED;
    }
    cursor place = {line.at + 1, line.at + line.size, false};
    record->stamp = KP_NO_STAMP;
    kp_verdict verdict =
        read_members(reader, &place, thorough || reader->saw_other_members, record);
    if (verdict != KP_LINE_READ) {
        bool starved = reader->unescaped[0].failed || reader->unescaped[1].failed;
        return starved ? KP_LINE_NO_MEMORY : verdict;
    }
    record->bytes = (uint32_t)(place.spaced ? kp_compact_size(line) : line.size);
    return KP_LINE_READ;
}

void kp_json_reader_free(kp_json_reader *reader) {
    kp_context_stack_free(&reader->stack);
    kp_buffer_free(&reader->unescaped[0]);
    kp_buffer_free(&reader->unescaped[1]);
}
