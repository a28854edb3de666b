#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

static size_t next_capacity(size_t capacity, size_t needed) {
    size_t doubled = capacity < 4 ? 8 : capacity * 2;
    return doubled > needed ? doubled : needed;
}

bool kp_buffer_reserve(kp_buffer *buffer, size_t extra) {
    if (buffer->failed) {
        return false;
    }
    if (extra < buffer->capacity - buffer->size) {
        return true;
    }
    size_t capacity = next_capacity(buffer->capacity, buffer->size + extra + 1);
    char *grown = extra < SIZE_MAX / 4 ? realloc(buffer->at, capacity) : NULL;
    if (!grown) {
        buffer->failed = true;
        return false;
    }
    grown[buffer->size] = '\0';
    buffer->at = grown;
    buffer->capacity = capacity;
    return true;
}

/* A saved profile has millions, and printf would take most of the time to write it. */
void kp_buffer_add_integer(kp_buffer *buffer, int64_t integer) {
    char digits[sizeof "-9223372036854775808"];
    char *first = digits + sizeof digits;
    uint64_t rest = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    do {
        *--first = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (integer < 0) {
        *--first = '-';
    }
    kp_buffer_add(buffer, kp_text_between(first, digits + sizeof digits));
}

void kp_buffer_add_character(kp_buffer *buffer, uint32_t code) {
    utf8proc_uint8_t bytes[4];
    utf8proc_ssize_t size = utf8proc_encode_char((utf8proc_int32_t)code, bytes);
    kp_buffer_add(buffer, (kp_text){(const char *)bytes, (size_t)size});
}

void kp_buffer_printf(kp_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0 || !kp_buffer_reserve(buffer, (size_t)size)) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(buffer->at + buffer->size, (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)size;
}

void kp_buffer_truncate(kp_buffer *buffer, size_t size) {
    if (size < buffer->size) {
        buffer->size = size;
        buffer->at[size] = '\0';
    }
}

void kp_buffer_free(kp_buffer *buffer) {
    free(buffer->at);
    *buffer = (kp_buffer){0};
}

bool kp_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) {
        return true;
    }
    size_t count = next_capacity(*capacity, needed);
    char *array = NULL;
    memcpy(&array, items, sizeof array);
    array = count <= SIZE_MAX / item_size ? realloc(array, count * item_size) : NULL;
    if (!array) {
        return false;
    }
    memset(array + *capacity * item_size, 0, (count - *capacity) * item_size);
    memcpy(items, &array, sizeof array);
    *capacity = count;
    return true;
}
