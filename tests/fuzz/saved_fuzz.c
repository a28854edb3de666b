/* Reads each input twice as a saved profile, as a merge would, then saves the sum. */
#include "saved/saved.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool add(kp_tallies *tallies, kp_saved_state *state, kp_text text) {
    kp_saved_reader *reader = kp_saved_reader_new(tallies, state, "fuzz");
    bool added = reader != NULL;
    while (added && text.size > 0) {
        added = kp_saved_reader_line(reader, kp_take_line(&text));
    }
    added = added && kp_saved_reader_finish(reader);
    if (reader) {
        kp_saved_reader_free(reader);
    }
    return added;
}

static bool discard(void *self, kp_text lines) {
    (void)self, (void)lines;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kp_text text = {(const char *)data, size};
    kp_error error = {0};
    kp_profile profile = {0};
    kp_tallies tallies = {.profile = &profile};
    kp_saved_state state = {.to_be_saved = true};
    if (kp_profile_init(&profile, &error) && kp_tallies_keep_base(&tallies) &&
        kp_tallies_listen(&tallies) && add(&tallies, &state, text) && add(&tallies, &state, text) &&
        kp_profile_finish(&profile)) {
        kp_saved_write(&tallies, &state, discard, NULL);
    }
    kp_tallies_free(&tallies);
    kp_profile_free(&profile);
    return 0;
}
