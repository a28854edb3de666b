/* A pattern is a row of steps. Matching keeps the set of steps that may come next as bits, and
 * moves it once for each context entry, so it never backtracks. */
#include "base/vocabulary.h"
#include "filter/pattern.h"

/* The steps that an entry with this text satisfies. */
static kp_steps steps_of_text(const kp_pattern *pattern, kp_text text) {
    kp_steps steps = 0;
    kp_steps step = 1;
    uint64_t truths = 0; /* a stack of bits, no deeper than the pattern's nesting */
    for (size_t i = 0; i < pattern->count; i++) {
        const kp_test *test = &pattern->tests[i];
        switch (test->kind) {
        case KP_TEST_EXACT: truths = truths << 1 | kp_text_equal(text, test->text); break;
        case KP_TEST_PREFIX: truths = truths << 1 | kp_text_starts(text, test->text); break;
        case KP_TEST_SUFFIX: truths = truths << 1 | kp_text_ends(text, test->text); break;
        case KP_TEST_INFIX: truths = truths << 1 | (kp_text_find(text, test->text) != NULL); break;
        case KP_TEST_NOT: truths ^= 1; break;
        case KP_TEST_AND: truths = truths >> 1 & (truths | ~(uint64_t)1); break;
        case KP_TEST_OR: truths = truths >> 1 | (truths & 1); break;
        case KP_TEST_STEP_END:
            steps |= truths & 1 ? step : 0;
            step <<= 1;
            break;
        }
    }
    return steps;
}

static kp_steps steps_of_pair(kp_pattern *pattern, kp_text word, kp_text value) {
    kp_buffer *text = &pattern->scratch;
    kp_buffer_truncate(text, 0);
    kp_buffer_add(text, word);
    kp_buffer_add_byte(text, ' ');
    kp_buffer_add(text, value);
    return steps_of_text(pattern, kp_buffer_text(text));
}

static kp_steps steps_of_entry(kp_pattern *pattern, kp_lexicon *lexicon, kp_entry entry) {
    kp_text word = kp_lexicon_text(lexicon, entry.word);
    if (entry.value == KP_NO_VALUE) {
        return steps_of_text(pattern, word);
    }
    if (entry.word == KP_WORD_TERM) {
        return steps_of_pair(pattern, word, kp_term_digits(entry.value, (char[KP_SHORT_ID]){0}));
    }
    kp_text value = kp_lexicon_text(lexicon, entry.value);
    bool is_rule = entry.word == KP_WORD_REWRITE || entry.word == KP_WORD_FUNCTION ||
                   entry.word == KP_WORD_SIMPLIFICATION || entry.word == KP_WORD_CEIL;
    return steps_of_pair(pattern, word, is_rule ? kp_text_first(value, KP_SHORT_ID) : value);
}

static kp_steps recall_steps(kp_pattern *pattern, kp_lexicon *lexicon, kp_entry entry) {
    kp_pattern_memo *memo =
        &pattern->memo[kp_hash_mix(entry.word, (uint64_t)entry.value << 32) % KP_PATTERN_MEMO_SIZE];
    if (!memo->filled || memo->entry.word != entry.word || memo->entry.value != entry.value) {
        *memo = (kp_pattern_memo){entry, steps_of_entry(pattern, lexicon, entry), true};
    }
    return memo->steps;
}

bool kp_pattern_admits(kp_pattern *pattern, kp_text request) {
    return steps_of_pair(pattern, KP_TEXT("request"), request) & 1;
}

bool kp_pattern_matches(kp_pattern *pattern, kp_lexicon *lexicon, kp_text request,
                        const kp_entry *context, size_t depth) {
    kp_steps awaited = 1; /* the steps that the next entry may satisfy */
    kp_steps met = 0;     /* those that the last entry did */
    if (request.size > 0) {
        met = kp_pattern_admits(pattern, request);
        awaited = met << 1;
    }
    size_t taken = 0;
    for (; taken < depth && awaited != 0 && (pattern->closed || !(met & pattern->last)); taken++) {
        met = awaited & recall_steps(pattern, lexicon, context[taken]);
        awaited = met << 1 | (awaited & pattern->deep);
    }
    if (pattern->closed) {
        return taken == depth && (met & pattern->last);
    }
    /* As in the backend, a last step that no entry is left for is tried on the empty text. */
    return (met & pattern->last) ||
           ((awaited & pattern->last) && (steps_of_text(pattern, KP_TEXT("")) & pattern->last));
}
