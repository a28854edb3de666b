/* A small state machine takes the bytes, so a chunk may end anywhere, even in a comment or a
 * string. It drops comments, squeezes white space, and counts square brackets: each sentence ends
 * with the bracket that closes its attributes. Runs of bytes that cannot change its state are taken
 * at once. */
#include "kore/sentences.h"

#include <inttypes.h>

#include "base/limits.h"

enum { CODE, STRING, ESCAPE, SLASH, LINE_COMMENT, BLOCK_COMMENT, BLOCK_STAR };

static bool fail_at(kp_sentences *s, const char *cause) {
    return kp_fail(s->error, KPROF_ERROR_INPUT, "%s:%" PRIu64 ": %s", s->name, s->line, cause);
}

static bool fail_foreign(kp_sentences *s) {
    return kp_fail(s->error, KPROF_ERROR_INPUT,
                   "%s: not a Kore definition; give the definition.kore that kompile wrote, or "
                   "the folder that holds it",
                   s->name);
}

static bool take_word(kp_text *text, kp_text word) {
    bool found = kp_take_literal(text, word);
    *text = found ? kp_text_trim(*text) : *text;
    return found;
}

static bool read_axiom(kp_sentences *s, kp_text text) {
    const char *parameters_end = text.size > 0 ? memchr(text.at, '}', text.size) : NULL;
    kp_defined_rule rule = {0};
    kp_term_status status = KP_TERM_UNKNOWN;
    if (parameters_end) {
        status = kp_axiom_read(&s->axioms, kp_text_between(parameters_end + 1, text.at + text.size),
                               &rule);
    }
    if (status == KP_TERM_NO_MEMORY) {
        return kp_fail_memory(s->error);
    }
    if (status == KP_TERM_UNKNOWN) {
        return fail_at(s, "this axiom is not valid Kore");
    }
    return rule.id.size == 0 || s->callback(s->self, &rule);
}

/* These only add to what is known of rules, so one that cannot be read is passed over. */
static bool read_other(kp_sentences *s, kp_text text) {
    kp_defined_rule mark = {0};
    kp_term_status status = KP_TERM_UNKNOWN;
    if (take_word(&text, KP_TEXT("endmodule"))) {
        s->in_module = false;
        status = kp_axiom_read_place(&s->axioms, text, &mark);
        mark.module = kp_buffer_text(&s->module);
    } else if (take_word(&text, KP_TEXT("symbol ")) ||
               take_word(&text, KP_TEXT("hooked-symbol "))) {
        status = kp_axiom_read_symbol(&s->axioms, text, &mark);
    }
    if (status == KP_TERM_NO_MEMORY || s->module.failed) {
        return kp_fail_memory(s->error);
    }
    return status != KP_TERM_OK || mark.module.size == 0 || mark.file.size == 0 ||
           s->callback(s->self, &mark);
}

/* Every sentence ends in a list of attributes. A module's header has none, so it comes with the
 * sentence after it. */
static bool end_sentence(kp_sentences *s) {
    kp_text text = kp_buffer_text(&s->sentence);
    if (s->sentence.failed) {
        return kp_fail_memory(s->error);
    }
    if (take_word(&text, KP_TEXT("module "))) {
        kp_buffer_truncate(&s->module, 0);
        kp_buffer_add(&s->module, kp_take_word(&text));
        text = kp_text_trim(text);
        s->in_module = s->has_module = true;
    }
    if (!s->has_module && !kp_text_starts(text, KP_TEXT("["))) {
        return fail_foreign(s);
    }
    bool ok = take_word(&text, KP_TEXT("axiom")) ? read_axiom(s, text) : read_other(s, text);
    kp_buffer_truncate(&s->sentence, 0);
    return ok;
}

static bool take_code(kp_sentences *s, char c) {
    kp_buffer *sentence = &s->sentence;
    if ((unsigned char)c <= ' ') {
        if (sentence->size > 0 && sentence->at[sentence->size - 1] != ' ') {
            kp_buffer_add_byte(sentence, ' ');
        }
        return true;
    }
    if (c == '/') {
        s->mode = SLASH;
        return true;
    }
    if (sentence->size == 0) {
        s->line = s->line_ends + 1;
    }
    kp_buffer_add_byte(sentence, c);
    s->mode = c == '"' ? STRING : CODE;
    s->depth += c == '[';
    return c != ']' || s->depth == 0 || --s->depth > 0 || end_sentence(s);
}

static bool take_byte(kp_sentences *s, char c) {
    switch (s->mode) {
    case STRING:
    case ESCAPE:
        kp_buffer_add_byte(&s->sentence, c);
        s->mode = s->mode == ESCAPE ? STRING : c == '\\' ? ESCAPE : c == '"' ? CODE : STRING;
        return true;
    case SLASH:
        s->mode = c == '/' ? LINE_COMMENT : c == '*' ? BLOCK_COMMENT : CODE;
        return take_code(s, (char)(s->mode == CODE ? c : ' '));
    case LINE_COMMENT: s->mode = c == '\n' ? CODE : LINE_COMMENT; return true;
    case BLOCK_COMMENT: s->mode = c == '*' ? BLOCK_STAR : BLOCK_COMMENT; return true;
    case BLOCK_STAR: s->mode = c == '/' ? CODE : c == '*' ? BLOCK_STAR : BLOCK_COMMENT; return true;
    default: return take_code(s, c);
    }
}

/* Takes the bytes that leave the state as it is, up to a line end at most, and gives their number.
 */
static size_t take_run(kp_sentences *s, kp_text bytes) {
    if (s->mode == LINE_COMMENT) {
        const char *end = memchr(bytes.at, '\n', bytes.size);
        return end ? (size_t)(end - bytes.at) : bytes.size;
    }
    size_t size = 0;
    if (s->mode == STRING || (s->mode == CODE && s->sentence.size > 0)) {
        for (; size < bytes.size; size++) {
            char c = bytes.at[size];
            if ((unsigned char)c <= '"' || c == '/' || (c >= '[' && c <= ']')) {
                break;
            }
        }
        kp_buffer_add(&s->sentence, kp_text_first(bytes, size));
    }
    return size;
}

bool kp_sentences_feed(kp_sentences *sentences, kp_text bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        i += take_run(sentences, kp_text_from(bytes, i));
        if (i == bytes.size) {
            break;
        }
        sentences->line_ends += bytes.at[i] == '\n';
        if (!take_byte(sentences, bytes.at[i])) {
            return false;
        }
    }
    if (sentences->sentence.size > KP_MAX_LINE_BYTES) {
        return fail_at(sentences, "this sentence is too long to be Kore");
    }
    return !sentences->sentence.failed || kp_fail_memory(sentences->error);
}

bool kp_sentences_finish(kp_sentences *sentences) {
    if (!sentences->has_module) {
        return fail_foreign(sentences);
    }
    if (sentences->in_module || sentences->sentence.size > 0) {
        return fail_at(sentences, "the definition is cut short after this line");
    }
    return true;
}

void kp_sentences_free(kp_sentences *sentences) {
    kp_axiom_reader_free(&sentences->axioms);
    kp_buffer_free(&sentences->sentence);
    kp_buffer_free(&sentences->module);
}
