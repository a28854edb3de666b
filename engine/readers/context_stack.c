#include "readers/context_stack.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/vocabulary.h"

enum { TERM_DIGITS = 7 };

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

size_t kp_context_rewind(kp_context_stack *stack, kp_text text) {
    size_t size = stack->bytes.size < text.size ? stack->bytes.size : text.size;
    size_t same = common_prefix(stack->bytes.at, text.at, size);
    while (covered(stack) > same) {
        stack->depth--;
    }
    kp_buffer_truncate(&stack->bytes, covered(stack));
    return stack->bytes.size;
}

static kp_verdict add_name(kp_names *names, kp_text name, uint32_t *number) {
    if (memchr(name.at, '\033', name.size)) {
        return KP_LINE_MALFORMED; /* coloured: the line is read again without its colours */
    }
    if (names->count >= KP_MAX_NAMES || names->bytes + name.size > KP_MAX_NAME_BYTES) {
        return KP_LINE_TOO_MANY_NAMES;
    }
    *number = kp_names_intern(names, name);
    return *number == KP_ABSENT ? KP_LINE_NO_MEMORY : KP_LINE_READ;
}

static kp_verdict intern(kp_names *names, kp_text name, uint32_t *number) {
    *number = kp_names_find(names, name);
    return *number != KP_ABSENT ? KP_LINE_READ : add_name(names, name, number);
}

/* Without a branch for each digit, since hashes would defeat its prediction. */
static uint32_t term_number(kp_text hash) {
    uint32_t number = 0;
    for (size_t i = 0; i < hash.size && i < TERM_DIGITS; i++) {
        uint32_t digit = (unsigned char)hash.at[i];
        number = number << 4 | ((digit + 9 * (digit >> 6)) & 0xFU);
    }
    return number;
}

static kp_verdict read_value(kp_context_stack *stack, kp_text value, kp_entry *entry) {
    if (entry->word == KP_WORD_TERM) {
        entry->value = term_number(value);
        return KP_LINE_READ;
    }
    if (entry->word != KP_WORD_REQUEST || stack->depth > 0) {
        return intern(stack->names, value, &entry->value);
    }
    entry->value = 0;
    kp_buffer_truncate(&stack->request, 0);
    kp_buffer_add(&stack->request, value);
    return stack->request.failed ? KP_LINE_NO_MEMORY : KP_LINE_READ;
}

kp_verdict kp_context_push(kp_context_stack *stack, kp_text word, const kp_text *value,
                           size_t end) {
    if (stack->depth >= KP_MAX_CONTEXT_DEPTH) {
        return KP_LINE_TOO_DEEP;
    }
    if (!KP_GROW(&stack->entries, &stack->entries_capacity, stack->depth + 1) ||
        !KP_GROW(&stack->ends, &stack->ends_capacity, stack->depth + 1)) {
        return KP_LINE_NO_MEMORY;
    }
    kp_entry *entry = &stack->entries[stack->depth];
    entry->value = KP_NO_VALUE;
    kp_verdict verdict = intern(stack->names, word, &entry->word);
    if (verdict == KP_LINE_READ && value) {
        verdict = read_value(stack, *value, entry);
    }
    if (verdict == KP_LINE_READ) {
        stack->ends[stack->depth++] = (uint32_t)end;
    }
    return verdict;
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
    free(stack->entries);
    free(stack->ends);
    kp_buffer_free(&stack->bytes);
    kp_buffer_free(&stack->request);
}
