#include "base/names.h"

#include <stdlib.h>

#include "base/buffer.h"

uint32_t kp_names_intern(kp_names *names, kp_text text) {
    uint64_t hash = kp_text_hash(text);
    uint32_t number = kp_index_get(&names->index, hash);
    if (number != KP_ABSENT) {
        return number;
    }
    number = (uint32_t)names->count;
    char *copy = kp_text_copy(text);
    if (!copy || !KP_GROW(&names->texts, &names->capacity, names->count + 1) ||
        !kp_index_put(&names->index, hash, number)) {
        free(copy);
        return KP_ABSENT;
    }
    names->texts[names->count++] = (kp_text){copy, text.size};
    names->bytes += text.size;
    return number;
}

bool kp_names_keep(kp_names *names, kp_text *text) {
    uint32_t number = kp_names_intern(names, *text);
    if (number != KP_ABSENT) {
        *text = kp_names_text(names, number);
    }
    return number != KP_ABSENT;
}

uint32_t kp_names_find(const kp_names *names, kp_text text) {
    return kp_index_get(&names->index, kp_text_hash(text));
}

void kp_names_free(kp_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free((char *)names->texts[i].at);
    }
    free(names->texts);
    kp_index_free(&names->index);
    *names = (kp_names){0};
}
