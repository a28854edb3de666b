/* `bytes` holds the last context as it was written, and entry i ends at `ends[i]` in it. Rewinding
 * keeps the entries that lie wholly within the bytes that the new line shares. Replaying then adds
 * entries that open and close like a remembered spelling. The reader parses whatever is left. */
#include "readers/context_stack.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/vocabulary.h"

enum { KEY_BYTES = 6 };

static size_t common_prefix(const char *a, const char *b, size_t size) {
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t left = 0;
        uint64_t right = 0;
        memcpy(&left, a + at, sizeof left);
        memcpy(&right, b + at, sizeof right);
        if (left != right) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
            return at + (size_t)__builtin_ctzll(left ^ right) / 8;
#else
            break;
#endif
        }
    }
    while (at < size && a[at] == b[at]) {
        at++;
    }
    return at;
}

static size_t covered(const kp_context_stack *stack) {
    return stack->depth > 0 ? stack->ends[stack->depth - 1] : 0;
}

void kp_context_rewind(kp_context_stack *stack, kp_text text) {
    size_t size = stack->bytes.size < text.size ? stack->bytes.size : text.size;
    size_t same = common_prefix(stack->bytes.at, text.at, size);
    while (covered(stack) > same) {
        stack->depth--;
    }
    kp_buffer_truncate(&stack->bytes, covered(stack));
}

static kp_verdict intern(kp_context_stack *stack, kp_text name, uint32_t *number) {
    static const kp_verdict verdicts[] = {[KP_ADMITTED] = KP_LINE_READ,
                                          [KP_TOO_MANY_NAMES] = KP_LINE_TOO_MANY_NAMES,
                                          [KP_TOO_MANY_NAME_BYTES] = KP_LINE_TOO_MANY_NAME_BYTES,
                                          [KP_NO_MEMORY_FOR_NAME] = KP_LINE_NO_MEMORY};
    uint64_t hash = kp_text_hash(name);
    *number = kp_index_get(&stack->known, hash);
    if (*number != KP_ABSENT) {
        return KP_LINE_READ;
    }
    if (memchr(name.at, '\033', name.size)) {
        return KP_LINE_MALFORMED; /* coloured: the line is read again without its colours */
    }
    kp_admission admission = kp_lexicon_admit(stack->lexicon, name, stack->percent, number);
    return admission != KP_ADMITTED || kp_index_put(&stack->known, hash, *number)
               ? verdicts[admission]
               : KP_LINE_NO_MEMORY;
}

/* The number that a term's first hex digits spell, or KP_ABSENT if they are something else. It has
 * no branch for each digit, since hashes would defeat its prediction. */
static inline uint32_t hash_number(kp_text hash) {
    uint32_t number = 0;
    bool is_hex = true;
    for (size_t i = 0; i < hash.size && i < KP_SHORT_ID; i++) {
        uint32_t digit = (unsigned char)hash.at[i];
        is_hex &= (digit - '0' < 10) | ((digit | 0x20) - 'a' < 6);
        number = number << 4 | ((digit + 9 * (digit >> 6)) & 0xFU);
    }
    return is_hex ? number : KP_ABSENT;
}

static kp_verdict read_value(kp_context_stack *stack, kp_text value, kp_entry *entry) {
    if (entry->word == KP_WORD_TERM) {
        uint32_t number = hash_number(value);
        entry->value = number != KP_ABSENT ? number : (uint32_t)(kp_text_hash(value) >> 36);
        return KP_LINE_READ;
    }
    if (entry->word != KP_WORD_REQUEST || stack->depth > 0) {
        return intern(stack, value, &entry->value);
    }
    entry->value = 0;
    kp_buffer_truncate(&stack->request, 0);
    kp_buffer_add(&stack->request, value);
    return stack->request.failed ? KP_LINE_NO_MEMORY : KP_LINE_READ;
}

/* The two places for the spelling of the entry at `at`, chosen by its first KEY_BYTES. */
static kp_spelling *spellings_for(kp_context_stack *stack, const char *at) {
    uint32_t first = 0;
    uint16_t more = 0;
    memcpy(&first, at, sizeof first);
    memcpy(&more, at + sizeof first, sizeof more);
    return stack->spellings[((first + more) * 0x9E3779B1U >> 26) % KP_SPELLING_PAIRS];
}

static bool is_inside(kp_text part, kp_text whole) {
    return (uintptr_t)part.at - (uintptr_t)whole.at < whole.size;
}

/* Only what was written without escapes, and so was not copied, can be replayed. */
static void learn(kp_context_stack *stack, kp_text bytes, kp_text word, const kp_text *value) {
    if (!is_inside(word, bytes) || (value && !is_inside(*value, bytes))) {
        return;
    }
    kp_spelling spelling = {.word = stack->entries[stack->depth].word};
    size_t opening = value ? (size_t)(value->at - bytes.at) : bytes.size;
    size_t closing = value ? bytes.size - opening - value->size : 0;
    if (opening > sizeof spelling.opening || closing > sizeof spelling.closing ||
        (value && (closing == 0 || value->size == 0 || value->size > UINT8_MAX))) {
        return;
    }
    memcpy(spelling.opening, bytes.at, opening);
    memset(spelling.mask, 0xFF, opening);
    spelling.opening_size = (uint8_t)opening;
    if (value) {
        spelling.value_size = (uint8_t)value->size;
        spelling.closing_size = (uint8_t)closing;
        spelling.closing[0] = bytes.at[bytes.size - closing];
        spelling.closing[1] = bytes.at[bytes.size - 1];
    }
    kp_spelling *pair = spellings_for(stack, bytes.at);
    if (pair[0].word != spelling.word) {
        pair[1] = pair[0];
    }
    pair[0] = spelling;
}

static bool opens_like(const kp_spelling *spelling, const char *at) {
    uint64_t difference = spelling->opening_size == 0;
    for (size_t i = 0; i < KP_SPELLING_WORDS; i++) {
        uint64_t bytes = 0;
        memcpy(&bytes, at + i * sizeof bytes, sizeof bytes);
        difference |= (bytes & spelling->mask[i]) ^ spelling->opening[i];
    }
    return difference == 0;
}

/* A value is taken to be as long as the last one of its word, if the entry closes there and what
 * lies between is a hash or a known name. */
static uint32_t replay_value(const kp_index *known, const kp_spelling *spelling, const char *at) {
    kp_text value = {at, spelling->value_size};
    const char *closing = at + value.size;
    if (closing[0] != spelling->closing[0] ||
        closing[spelling->closing_size - 1] != spelling->closing[1]) {
        return KP_ABSENT;
    }
    if (spelling->word != KP_WORD_TERM) {
        return kp_index_get(known, kp_text_hash(value));
    }
    return value.size == KP_SHORT_ID ? hash_number((kp_text){at, KP_SHORT_ID}) : KP_ABSENT;
}

size_t kp_context_replay(kp_context_stack *stack, kp_text text) {
    size_t at = covered(stack);
    size_t depth = stack->depth;
    size_t room =
        stack->ends_capacity < KP_MAX_CONTEXT_DEPTH ? stack->ends_capacity : KP_MAX_CONTEXT_DEPTH;
    while (depth > 0 && depth < room && text.size - at >= sizeof stack->spellings[0][0].opening) {
        const kp_spelling *spelling = spellings_for(stack, text.at + at);
        if (!opens_like(spelling, text.at + at) && !opens_like(++spelling, text.at + at)) {
            break;
        }
        size_t end = at + spelling->opening_size + spelling->value_size + spelling->closing_size;
        if (end > text.size) {
            break;
        }
        kp_entry entry = {spelling->word, KP_NO_VALUE};
        if (spelling->value_size > 0) {
            entry.value =
                replay_value(&stack->known, spelling, text.at + at + spelling->opening_size);
            if (entry.value == KP_ABSENT) {
                break;
            }
        }
        stack->entries[depth] = entry;
        stack->ends[depth++] = (uint32_t)end;
        at = end;
    }
    stack->depth = depth;
    return at;
}

kp_verdict kp_context_push(kp_context_stack *stack, kp_text text, size_t end, kp_text word,
                           const kp_text *value) {
    if (stack->depth >= KP_MAX_CONTEXT_DEPTH) {
        return KP_LINE_TOO_DEEP;
    }
    if (!KP_GROW(&stack->entries, &stack->entries_capacity, stack->depth + 1) ||
        !KP_GROW(&stack->ends, &stack->ends_capacity, stack->depth + 1)) {
        return KP_LINE_NO_MEMORY;
    }
    kp_entry *entry = &stack->entries[stack->depth];
    entry->value = KP_NO_VALUE;
    kp_verdict verdict = intern(stack, word, &entry->word);
    if (verdict == KP_LINE_READ && value) {
        verdict = read_value(stack, *value, entry);
    }
    if (verdict != KP_LINE_READ) {
        return verdict;
    }
    /* The first entry is written differently, and a request there is not interned. */
    size_t start = covered(stack);
    if (stack->depth > 0 && start + KEY_BYTES <= text.size) {
        learn(stack, (kp_text){text.at + start, end - start}, word, value);
    }
    stack->ends[stack->depth++] = (uint32_t)end;
    return KP_LINE_READ;
}

kp_verdict kp_context_commit(kp_context_stack *stack, kp_text text, kp_record *record) {
    size_t kept = stack->bytes.size;
    kp_buffer_add(&stack->bytes, (kp_text){text.at + kept, covered(stack) - kept});
    bool in_request = stack->depth > 0 && stack->entries[0].word == KP_WORD_REQUEST &&
                      stack->entries[0].value != KP_NO_VALUE;
    record->request = in_request ? kp_buffer_text(&stack->request) : KP_NO_TEXT;
    record->context = in_request ? stack->entries + 1 : stack->entries;
    record->depth = stack->depth - in_request;
    return stack->bytes.failed ? KP_LINE_NO_MEMORY : KP_LINE_READ;
}

void kp_context_stack_free(kp_context_stack *stack) {
    kp_index_free(&stack->known);
    free(stack->entries);
    free(stack->ends);
    kp_buffer_free(&stack->bytes);
    kp_buffer_free(&stack->request);
}
