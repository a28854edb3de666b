/* Reads each input as a context pattern and as a time, and matches with the pattern. */
#include <stdlib.h>

#include "base/vocabulary.h"
#include "filter/pattern.h"
#include "filter/selection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void match(kp_pattern *pattern) {
    static const kp_entry context[] = {{KP_WORD_BOOSTER, KP_NO_VALUE},
                                       {KP_WORD_TERM, 0xABC},
                                       {KP_WORD_REWRITE, KP_WORD_SIMPLIFICATION},
                                       {KP_WORD_DETAIL, KP_NO_VALUE}};
    kp_lexicon lexicon;
    bool seeded = kp_lexicon_init(&lexicon);
    for (size_t depth = 0; seeded && depth <= KP_COUNT(context); depth++) {
        if (kp_pattern_matches(pattern, &lexicon, KP_TEXT("7"), context, depth) &&
            !kp_pattern_admits(pattern, KP_TEXT("7"))) {
            abort();
        }
    }
    kp_lexicon_free(&lexicon);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = kp_text_copy((kp_text){(const char *)data, size});
    kp_error error = {0};
    kp_pattern *pattern = text ? kp_pattern_new(text, &error) : NULL;
    if (pattern) {
        match(pattern);
    }
    kp_moment moment;
    kp_moment_parse(text ? text : "", &moment, &error);
    kp_pattern_free(pattern);
    free(text);
    return 0;
}
