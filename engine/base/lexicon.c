#include "base/lexicon.h"

#include "base/limits.h"
#include "base/vocabulary.h"

bool kp_lexicon_init(kp_lexicon *lexicon) {
    *lexicon = (kp_lexicon){.lock = PTHREAD_MUTEX_INITIALIZER};
    return kp_vocabulary_seed(&lexicon->names);
}

void kp_lexicon_free(kp_lexicon *lexicon) {
    kp_names_free(&lexicon->names);
}

static kp_admission add(kp_names *names, kp_text text, size_t percent, uint32_t *number) {
    if (names->count >= KP_MAX_NAMES * (uint64_t)percent / 100) {
        return KP_TOO_MANY_NAMES;
    }
    if (names->bytes + text.size > KP_MAX_NAME_BYTES * (uint64_t)percent / 100) {
        return KP_TOO_MANY_NAME_BYTES;
    }
    *number = kp_names_intern(names, text);
    return *number == KP_ABSENT ? KP_NO_MEMORY_FOR_NAME : KP_ADMITTED;
}

kp_admission kp_lexicon_admit(kp_lexicon *lexicon, kp_text text, size_t percent, uint32_t *number) {
    pthread_mutex_lock(&lexicon->lock);
    *number = kp_names_find(&lexicon->names, text);
    kp_admission admission =
        *number == KP_ABSENT ? add(&lexicon->names, text, percent, number) : KP_ADMITTED;
    pthread_mutex_unlock(&lexicon->lock);
    return admission;
}

uint32_t kp_lexicon_find(kp_lexicon *lexicon, kp_text text) {
    pthread_mutex_lock(&lexicon->lock);
    uint32_t number = kp_names_find(&lexicon->names, text);
    pthread_mutex_unlock(&lexicon->lock);
    return number;
}

kp_text kp_lexicon_text(kp_lexicon *lexicon, uint32_t number) {
    pthread_mutex_lock(&lexicon->lock);
    kp_text text = kp_names_text(&lexicon->names, number);
    pthread_mutex_unlock(&lexicon->lock);
    return text;
}
