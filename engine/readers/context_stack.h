/* The context of the last line read, with the bytes it came from. A context mostly repeats the one
 * before it, so a reader keeps the entries whose bytes are the same and parses only the rest. */
#ifndef KP_READERS_CONTEXT_STACK_H
#define KP_READERS_CONTEXT_STACK_H

#include "base/buffer.h"
#include "base/names.h"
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
    KP_LINE_NO_MEMORY
} kp_verdict;

/* Zero-initialised, with `names` set, is empty. */
typedef struct kp_context_stack {
    kp_names *names;
    kp_entry *entries;
    uint32_t *ends; /* where each entry's bytes end in `bytes` */
    size_t depth;
    size_t entries_capacity;
    size_t ends_capacity;
    kp_buffer bytes;
    kp_buffer request; /* the id, if the first entry is a request */
} kp_context_stack;

/* Drops the entries that `text` does not begin with. Returns how many bytes the others cover. */
size_t kp_context_rewind(kp_context_stack *stack, kp_text text);

/* Adds an entry whose bytes end at `end`. `value` is NULL for a bare word. */
kp_verdict kp_context_push(kp_context_stack *stack, kp_text word, const kp_text *value, size_t end);

/* Completes the context that starts `text`, and gives it to the record. */
kp_verdict kp_context_commit(kp_context_stack *stack, kp_text text, kp_record *record);

void kp_context_stack_free(kp_context_stack *stack);

#endif
