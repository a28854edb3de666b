/* A pattern is a list of steps, and a step a Boolean expression over names. Each is turned into
 * postfix order by the shunting-yard method, so that matching needs no recursion. A little more is
 * accepted than the server takes; where that happens, `objection` says so. */
#include <ctype.h>
#include <stdlib.h>

#include "filter/pattern.h"

#define RESERVED "()&|*!>,."

typedef struct parser {
    kp_pattern *pattern;
    kp_error *error;
    const char *at;
    char waiting[KP_PATTERN_MOST_NESTING]; /* operators and open parentheses */
    size_t waiting_count;
} parser;

static bool refuse(const parser *self, const char *expected) {
    const char *source = self->pattern->source.at;
    return kp_fail(self->error, KPROF_ERROR_USAGE,
                   "context pattern '%s': expected %s at column %zu", source, expected,
                   (size_t)(self->at - source) + 1);
}

static char peek(parser *self) {
    while (isspace((unsigned char)*self->at)) {
        self->at++;
    }
    return *self->at;
}

static bool add(parser *self, kp_test_kind kind, kp_text text) {
    kp_pattern *pattern = self->pattern;
    if (!KP_GROW(&pattern->tests, &pattern->capacity, pattern->count + 1)) {
        return kp_fail_memory(self->error);
    }
    pattern->tests[pattern->count++] = (kp_test){kind, text};
    return true;
}

/* The backend matches a rule by its short id, but a JSON log shows the long one to copy from. */
static kp_text shorten_id(kp_text text) {
    static const char *const words[] = {"rewrite ", "function ", "simplification ", "ceil "};
    for (size_t i = 0; i < KP_COUNT(words); i++) {
        kp_text word = kp_text_of(words[i]);
        if (kp_text_starts(text, word) && text.size > word.size + KP_SHORT_ID &&
            strspn(text.at + word.size, "0123456789abcdef") >= text.size - word.size) {
            text.size = word.size + KP_SHORT_ID;
        }
    }
    return text;
}

static bool take_name(parser *self) {
    bool open_start = *self->at == '*';
    const char *start = self->at + open_start;
    kp_text text = {start, strcspn(start, RESERVED)};
    bool open_end = text.size > 0 && start[text.size] == '*';
    if (!open_start && text.size == 0) {
        return refuse(self, "a name, '*', '!' or '('");
    }
    self->at = start + text.size + open_end;
    while (!open_end && text.size > 0 && isspace((unsigned char)text.at[text.size - 1])) {
        text.size--;
    }
    const char *after = self->at;
    if (open_end && (peek(self) == '|' || *self->at == '&') && self->at > after) {
        self->pattern->objection = "the server refuses a space between '*' and '|' or '&'";
    }
    if (open_start) {
        return add(self, open_end ? KP_TEST_INFIX : KP_TEST_SUFFIX, text);
    }
    kp_text name = shorten_id(text);
    if (name.size < text.size && !self->pattern->objection) {
        self->pattern->objection =
            "the server compares 7 digits of a rule's id, so a longer one matches nothing there";
    }
    return add(self, open_end ? KP_TEST_PREFIX : KP_TEST_EXACT, name);
}

static bool hold(parser *self) {
    if (self->waiting_count == KP_PATTERN_MOST_NESTING) {
        return refuse(self, "less nesting");
    }
    self->waiting[self->waiting_count++] = *self->at++;
    return true;
}

/* Applies the waiting operators for as long as they are among `operators`. */
static bool release(parser *self, const char *operators) {
    while (self->waiting_count > 0 && strchr(operators, self->waiting[self->waiting_count - 1])) {
        char sign = self->waiting[--self->waiting_count];
        kp_test_kind kind = sign == '!' ? KP_TEST_NOT : sign == '&' ? KP_TEST_AND : KP_TEST_OR;
        if (!add(self, kind, KP_NO_TEXT)) {
            return false;
        }
    }
    return true;
}

static bool take_operand(parser *self) {
    while (peek(self) == '!' || *self->at == '(') {
        if (*self->at == '!' && self->waiting_count > 0 &&
            self->waiting[self->waiting_count - 1] == '!') {
            self->pattern->objection = "the server refuses '!' directly after '!'";
        }
        if (!hold(self)) {
            return false;
        }
    }
    if (!take_name(self)) {
        return false;
    }
    for (; peek(self) == ')'; self->at++, self->waiting_count--) {
        if (!release(self, "!&|")) {
            return false;
        }
        if (self->waiting_count == 0) {
            return refuse(self, "no ')'");
        }
    }
    return true;
}

static bool take_step(parser *self) {
    while (take_operand(self)) {
        char next = peek(self);
        if (!release(self, next == '&' ? "!&" : "!&|")) {
            return false;
        }
        if (next != '&' && next != '|') {
            return self->waiting_count == 0 ? add(self, KP_TEST_STEP_END, KP_NO_TEXT)
                                            : refuse(self, "')'");
        }
        if (!hold(self)) {
            return false;
        }
    }
    return false;
}

static bool take_pattern(parser *self) {
    kp_pattern *pattern = self->pattern;
    for (pattern->last = 1; take_step(self); self->at++) {
        if (*self->at != ',' && *self->at != '>') {
            pattern->closed = *self->at == '.';
            self->at += pattern->closed;
            return peek(self) == '\0' ||
                   refuse(self, pattern->closed ? "nothing after '.'" : "one of , > . | &");
        }
        if ((pattern->last <<= 1) >> KP_PATTERN_MOST_STEPS) {
            return refuse(self, "fewer parts");
        }
        pattern->deep |= *self->at == '>' ? pattern->last : 0;
    }
    return false;
}

kp_pattern *kp_pattern_new(const char *source, kp_error *error) {
    kp_pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern || !kp_buffer_reserve(&pattern->source, strlen(source))) {
        free(pattern);
        kp_fail_memory(error);
        return NULL;
    }
    pattern->source.at[0] = '\0';
    for (; *source; source++) {
        if (*source != '"') { /* the backend drops these too */
            kp_buffer_add_byte(&pattern->source, *source);
        }
    }
    parser self = {.pattern = pattern, .error = error, .at = pattern->source.at};
    if (!take_pattern(&self)) {
        kp_pattern_free(pattern);
        return NULL;
    }
    return pattern;
}

void kp_pattern_free(kp_pattern *pattern) {
    if (pattern) {
        kp_buffer_free(&pattern->source);
        kp_buffer_free(&pattern->scratch);
        free(pattern->tests);
        free(pattern);
    }
}
