/* The context of the last line read, with the bytes it came from. A context mostly repeats the one
 * before it, so a reader keeps the entries whose bytes are the same and parses only the rest. */
#ifndef KP_READERS_CONTEXT_STACK_H
#define KP_READERS_CONTEXT_STACK_H

#include "base/buffer.h"
#include "base/lexicon.h"
#include "base/record.h"

/* What a reader made of a line. */
typedef enum kp_verdict {
    KP_LINE_READ,
    KP_LINE_MALFORMED,
    KP_LINE_NO_CONTEXT,
    KP_LINE_NO_MESSAGE,
    KP_LINE_BAD_STAMP,
    /* From here on, reading cannot continue. */
    KP_LINE_TOO_DEEP,
    KP_LINE_TOO_MANY_NAMES,
    KP_LINE_TOO_MANY_NAME_BYTES,
    KP_LINE_NO_MEMORY
} kp_verdict;

enum { KP_SPELLING_PAIRS = 64, KP_SPELLING_WORDS = 3 };

/* How an entry with a certain word was written: all but its value, if it has one. */
typedef struct kp_spelling {
    uint64_t opening[KP_SPELLING_WORDS];
    uint64_t mask[KP_SPELLING_WORDS]; /* the bytes of `opening` that count */
    uint32_t word;
    uint8_t opening_size; /* 0 in an unused one */
    uint8_t value_size;   /* 0 for a bare word */
    uint8_t closing_size;
    char closing[2]; /* its first and its last byte */
} kp_spelling;

/* Zero-initialised, with its first two members set, is empty. */
typedef struct kp_context_stack {
    kp_lexicon *lexicon;
    size_t percent; /* of the lexicon that it may fill */
    kp_index known; /* the numbers that it has had from there, to spare the lock */
    kp_entry *entries;
    uint32_t *ends; /* where each entry's bytes end in `bytes` */
    size_t depth;
    size_t entries_capacity;
    size_t ends_capacity;
    kp_buffer bytes;
    kp_buffer request; /* the id, if the first entry is a request */
    kp_spelling spellings[KP_SPELLING_PAIRS][2];
} kp_context_stack;

/* Drops the entries that `text` does not begin with. */
void kp_context_rewind(kp_context_stack *stack, kp_text text);

/* Adds the next entries of `text` for as long as they are spelled like earlier ones, which is much
 * faster than parsing them. Returns how many bytes all entries cover. */
size_t kp_context_replay(kp_context_stack *stack, kp_text text);

/* Adds the entry whose bytes follow the last one's and end at `end`. `value` is NULL for a bare
 * word. */
kp_verdict kp_context_push(kp_context_stack *stack, kp_text text, size_t end, kp_text word,
                           const kp_text *value);

/* Completes the context that starts `text`, and gives it to the record. */
kp_verdict kp_context_commit(kp_context_stack *stack, kp_text text, kp_record *record);

void kp_context_stack_free(kp_context_stack *stack);

#endif
