#include "base/vocabulary.h"

#define WORD_TEXT(name, text) text,
static const char *const words[] = {KP_WORDS(WORD_TEXT)};

bool kp_vocabulary_seed(kp_names *names) {
    for (size_t i = 0; i < KP_COUNT(words); i++) {
        if (kp_names_intern(names, kp_text_of(words[i])) == KP_ABSENT) {
            return false;
        }
    }
    return true;
}
