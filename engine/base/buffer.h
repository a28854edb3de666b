/* Growing bytes and arrays. */
#ifndef KP_BASE_BUFFER_H
#define KP_BASE_BUFFER_H

#include "base/error.h"
#include "base/text.h"

/* Zero-initialised is empty. Once an allocation fails, `failed` stays set and additions do
 * nothing, so a writer checks once at the end. The bytes always end in a NUL. */
typedef struct kp_buffer {
    char *at;
    size_t size;
    size_t capacity;
    bool failed;
} kp_buffer;

/* Makes room for `extra` more bytes and the NUL. */
bool kp_buffer_reserve(kp_buffer *buffer, size_t extra);

static inline void kp_buffer_add(kp_buffer *buffer, kp_text text) {
    bool has_room = text.size < buffer->capacity - buffer->size && !buffer->failed;
    if ((has_room || kp_buffer_reserve(buffer, text.size)) && text.size > 0) {
        memcpy(buffer->at + buffer->size, text.at, text.size);
        buffer->size += text.size;
        buffer->at[buffer->size] = '\0';
    }
}

static inline void kp_buffer_add_byte(kp_buffer *buffer, char byte) {
    kp_buffer_add(buffer, (kp_text){&byte, 1});
}

void kp_buffer_add_integer(kp_buffer *buffer, int64_t integer);
void kp_buffer_add_character(kp_buffer *buffer, uint32_t code); /* as UTF-8 */
void kp_buffer_printf(kp_buffer *buffer, const char *format, ...) KP_PRINTF(2, 3);

/* Shortens the content to `size` bytes, and keeps the memory. */
void kp_buffer_truncate(kp_buffer *buffer, size_t size);
void kp_buffer_free(kp_buffer *buffer);

static inline kp_text kp_buffer_text(const kp_buffer *buffer) {
    return (kp_text){buffer->at ? buffer->at : "", buffer->size};
}

/* Makes the array that `items` points to hold at least `needed` items; new ones are zeroed. When
 * out of memory it returns false and leaves the array as it was. */
#define KP_GROW(items, capacity, needed)                                                           \
    ((needed) <= *(capacity) || kp_grow((items), (capacity), (needed), KP_ITEM_SIZE(*(items))))
#define KP_ITEM_SIZE(array) sizeof *(array) /* NOLINT(bugprone-*): the items may be pointers */
bool kp_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#endif
