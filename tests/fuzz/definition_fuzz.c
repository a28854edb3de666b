/* Reads each input as a definition.kore, whole and in small chunks, which must agree. */
#include <stdlib.h>

#include "kore/sentences.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool hash_rule(void *self, const kp_defined_rule *rule) {
    const kp_text texts[] = {rule->id,   rule->kind,       rule->label, rule->module, rule->head,
                             rule->file, rule->attributes, rule->title, rule->partial};
    uint64_t *hash = self;
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        *hash = *hash * 31 + kp_text_hash(texts[i]) + rule->line;
    }
    return true;
}

static uint64_t read_in_chunks(kp_text text, size_t chunk) {
    uint64_t hash = 0;
    kp_error error = {0};
    kp_sentences sentences = {.name = "f", .callback = hash_rule, .self = &hash, .error = &error};
    bool ok = true;
    for (; ok && text.size > 0; text = kp_text_from(text, chunk)) {
        ok = kp_sentences_feed(&sentences,
                               (kp_text){text.at, chunk < text.size ? chunk : text.size});
    }
    ok = ok && kp_sentences_finish(&sentences);
    kp_sentences_free(&sentences);
    return hash + ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kp_text text = {(const char *)data, size};
    if (read_in_chunks(text, size) != read_in_chunks(text, 7)) {
        abort();
    }
    return 0;
}
