/* One line of a context log, whatever its format: what readers give and spans are built from. */
#ifndef KP_BASE_RECORD_H
#define KP_BASE_RECORD_H

#include <stdalign.h>

#include "base/text.h"

#define KP_NO_STAMP INT64_MIN
#define KP_NO_VALUE UINT32_MAX

/* One entry of a context. Both numbers are the profile's kp_lexicon's. */
typedef struct kp_entry {
    uint32_t word;
    /* KP_NO_VALUE for a bare word. For `term`, the first seven hex digits of its hash as a number,
     * since terms are too many to intern. */
    uint32_t value;
} kp_entry;

/* The digits that a term's hash has, and that text logs give of a rule's id. */
enum { KP_SHORT_ID = 7 };

/* The value of a `term` entry as the log has it. */
static inline kp_text kp_term_digits(uint32_t value, char digits[KP_SHORT_ID]) {
    for (size_t i = KP_SHORT_ID; i-- > 0; value /= 16) {
        digits[i] = "0123456789abcdef"[value % 16];
    }
    return (kp_text){digits, KP_SHORT_ID};
}

typedef enum kp_message_form {
    KP_MESSAGE_PLAIN,   /* text as it stands, from a text log */
    KP_MESSAGE_ESCAPED, /* what stands between a JSON string's quotes */
    KP_MESSAGE_JSON     /* a JSON object, array, number or null */
} kp_message_form;

typedef struct kp_message {
    kp_text text;
    kp_message_form form;
} kp_message;

/* Everything it points to is valid only during the call that hands it over. */
typedef struct kp_record {
    int64_t stamp;           /* Unix nanoseconds, from 0 to 2^62, or KP_NO_STAMP */
    kp_text request;         /* the id in the leading `request` entry; empty without one */
    const kp_entry *context; /* outermost first, without that entry */
    size_t depth;
    kp_message message;
    const struct kp_record *next; /* in the order of time, where that has been read; else NULL */
    kp_text raw;     /* the record as it stands in the file, without its last line end */
    uint64_t line;   /* where it starts, from 1 */
    uint32_t bytes;  /* as the server wrote it: without prefixes, CRs or indentation added since */
    uint32_t server; /* the process id where one file mixes several servers' output; else 0 */
    /* Narrowing drops no line, since what is inferred would change. It marks those */
    bool other_request; /* of a request that is not wanted, */
    bool other_context; /* and those that fit no pattern. */
} kp_record;

/* The bytes that a copy needs for the record's context, request and perhaps message. */
static inline size_t kp_record_parts_size(const kp_record *record, bool with_message) {
    size_t size = record->depth * sizeof(kp_entry) + record->request.size +
                  (with_message ? record->message.text.size : 0);
    return (size + alignof(kp_record) - 1) & ~(alignof(kp_record) - 1);
}

/* Copies that lie one behind the other have left the cache by the time that they are read. This
 * fetches those a few places on. */
static inline void kp_record_fetch_after(const kp_record *copy) {
    enum { DISTANCE = 2048, CACHE_LINE = 64, USUAL_SIZE = 320 };
    for (size_t at = DISTANCE; copy && at < DISTANCE + USUAL_SIZE; at += CACHE_LINE) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the memory, and is not read */
        __builtin_prefetch((const void *)((uintptr_t)copy + at));
    }
}

/* Copies the record, and puts those parts at `parts`. */
static inline void kp_record_copy(kp_record *copy, void *parts, const kp_record *record,
                                  bool with_message) {
    char *place = parts;
    kp_text message = record->message.text;
    *copy = *record;
    copy->context = kp_put(&place, record->context, record->depth * sizeof(kp_entry));
    copy->request.at = kp_put(&place, record->request.at, record->request.size);
    if (with_message) {
        copy->message.text.at = kp_put(&place, message.at, message.size);
    }
}

#endif
