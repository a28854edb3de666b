/* A text entry is an optional stamp, a run of bracketed context entries, and a message that may go
 * on over further lines. So each line is first asked whether it opens an entry, and the entry is
 * parsed only when it is whole. Kore's own indented blocks count as entries with a made context. */
#include "readers/context_text.h"

#include "base/vocabulary.h"

enum { SHORTEST_STAMP = 16, LONGEST_STAMP = 30, LONGEST_WORD = 16, LONGEST_PROGRAM = 24 };

static const char *find_within(kp_text text, char mark, size_t limit) {
    return text.size > 0 ? memchr(text.at, mark, text.size < limit ? text.size : limit) : NULL;
}

/* Takes a stamp of the server's own and the mark after it. One with a zone is somebody else's. */
static bool take_stamp(kp_text_reader *reader, kp_text *text, char mark, int64_t *stamp) {
    size_t size = reader->stamp.size;
    if (text->size <= size || text->at[size] != mark ||
        !kp_last_stamp_starts(&reader->stamp, *text)) {
        if (text->size == 0 || text->at[0] < '1' || text->at[0] > '9') {
            return false;
        }
        const char *end = find_within(*text, mark, LONGEST_STAMP);
        kp_text found = end ? kp_text_between(text->at, end) : KP_NO_TEXT;
        int64_t nanoseconds = 0;
        if (found.size < SHORTEST_STAMP || end[-1] == 'Z' || end[-6] == '+' || end[-6] == '-' ||
            !kp_stamp_from_string(found, &nanoseconds)) {
            return false;
        }
        kp_last_stamp_set(&reader->stamp, found, nanoseconds);
    }
    *stamp = reader->stamp.nanoseconds;
    *text = kp_text_from(*text, reader->stamp.size + 1);
    return true;
}

/* Other programs write "[info] ..." too, so until the log has shown itself to be the server's, a
 * lone word counts only if it names an engine. */
static bool opens_context(const kp_text_reader *reader, kp_text text, bool stamped) {
    if (stamped && reader->has_opened) {
        return kp_text_starts(text, KP_TEXT("["));
    }
    if (kp_text_starts(text, KP_TEXT("[request "))) {
        return true;
    }
    const char *close =
        kp_text_starts(text, KP_TEXT("[")) ? find_within(text, ']', LONGEST_WORD) : NULL;
    if (!close) {
        return false;
    }
    uint32_t word = kp_lexicon_find(reader->stack.lexicon, kp_text_between(text.at + 1, close));
    bool nested = close + 1 < text.at + text.size && close[1] == '[';
    return word == KP_WORD_PROXY || word == KP_WORD_BOOSTER || word == KP_WORD_KORE ||
           (word < KP_WORD_COUNT && (nested || reader->has_opened));
}

/* "[program: ][[stamp] ]Severity (EntryType):" */
static bool opens_block(kp_text_reader *reader, kp_text line, kp_text_opening *opening) {
    static const char *const severities[][2] = {
        {"Debug (", "info"}, {"Info (", "info"}, {"Warning (", "warn"}, {"Error (", "error"}};
    if (!kp_text_ends(line, KP_TEXT("):"))) {
        return false;
    }
    kp_text rest = line;
    if (kp_text_starts(rest, KP_TEXT("kore-"))) {
        const char *colon = find_within(rest, ':', LONGEST_PROGRAM);
        rest = colon ? kp_text_from(rest, (size_t)(colon - rest.at) + 2) : rest;
    }
    if (kp_take_literal(&rest, KP_TEXT("["))) {
        int64_t uptime = 0;
        if (!take_stamp(reader, &rest, ']', &opening->stamp) &&
            kp_text_take_integer(&rest, &uptime)) {
            rest = kp_text_from(rest, 1);
        }
        rest = kp_text_from(rest, 1);
    }
    for (size_t i = 0; i < KP_COUNT(severities); i++) {
        if (kp_text_starts(rest, kp_text_of(severities[i][0]))) {
            opening->severity = severities[i][1];
            opening->size = line.size - rest.size;
            return true;
        }
    }
    return false;
}

bool kp_text_opens_entry(kp_text_reader *reader, kp_text line, kp_text_opening *opening) {
    *opening = (kp_text_opening){.stamp = KP_NO_STAMP};
    kp_text rest = line;
    bool stamped = take_stamp(reader, &rest, ' ', &opening->stamp);
    opening->size = line.size - rest.size;
    bool opens =
        opens_context(reader, rest, stamped) || (!stamped && opens_block(reader, line, opening));
    reader->has_opened |= opens;
    return opens;
}

/* Kore's blocks have no context. They get the one that `oneline` gives its general messages. */
static kp_verdict read_block_context(kp_context_stack *stack, const char *severity,
                                     kp_record *record) {
    /* These stand for the two entries' bytes. No context begins with them, so none reuses them. */
    const kp_text bytes = KP_TEXT("\n\n");
    kp_context_rewind(stack, KP_NO_TEXT);
    kp_verdict verdict = kp_context_push(stack, bytes, 1, KP_TEXT("kore"), NULL);
    if (verdict == KP_LINE_READ) {
        verdict = kp_context_push(stack, bytes, 2, kp_text_of(severity), NULL);
    }
    return verdict == KP_LINE_READ ? kp_context_commit(stack, bytes, record) : verdict;
}

/* A value may hold brackets in pairs, as a request id with "uint256[]" does. One that is never
 * closed shows when another entry, or the message, follows a closing one. */
static const char *closing_bracket(kp_text value) {
    size_t depth = 0;
    const char *first = NULL;
    for (size_t i = 0;
         i < value.size && !(first && i > 0 && value.at[i] <= ' ' && value.at[i - 1] == ']'); i++) {
        if (value.at[i] == ']' && depth-- == 0) {
            return value.at + i;
        }
        first = !first && value.at[i] == ']' ? value.at + i : first;
        depth += value.at[i] == '[';
    }
    return first;
}

/* Takes "[word]" and "[word value]" entries, and the space after them. */
static kp_verdict take_context(kp_context_stack *stack, kp_text *text, kp_record *record) {
    const char *end = text->at + text->size;
    kp_context_rewind(stack, *text);
    const char *at = text->at + kp_context_replay(stack, *text);
    while (at < end && *at == '[') {
        const char *word = ++at;
        while (at < end && *at != ']' && (unsigned char)*at > ' ') {
            at++;
        }
        const char *close = at < end && *at == ' ' ? closing_bracket(kp_text_between(at, end)) : at;
        if (!close || close == end || *close != ']') {
            return KP_LINE_MALFORMED;
        }
        kp_text value = kp_text_between(at + (at < close), close);
        kp_verdict verdict = kp_context_push(stack, *text, (size_t)(close + 1 - text->at),
                                             kp_text_between(word, at), at < close ? &value : NULL);
        if (verdict != KP_LINE_READ) {
            return verdict;
        }
        at = text->at + kp_context_replay(stack, *text);
    }
    kp_verdict verdict = kp_context_commit(stack, *text, record);
    *text = kp_text_between(at + (at < end && (*at == ' ' || *at == '\n')), end);
    return verdict;
}

kp_verdict kp_text_read_record(kp_text_reader *reader, kp_text entry,
                               const kp_text_opening *opening, kp_record *record) {
    kp_text rest = kp_text_from(entry, opening->size);
    kp_verdict verdict = opening->severity
                             ? read_block_context(&reader->stack, opening->severity, record)
                             : take_context(&reader->stack, &rest, record);
    record->stamp = opening->stamp;
    record->message = (kp_message){rest, KP_MESSAGE_PLAIN};
    record->bytes = (uint32_t)entry.size;
    return verdict;
}
