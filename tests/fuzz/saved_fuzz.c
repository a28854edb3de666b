/* Reads each input twice as a saved profile, as a merge would, then settles and saves the sum. */
#include "saved/saved.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool add(kp_tallies *tallies, kp_saved_state *state, kp_text text, size_t first_chunk) {
    kp_saved_reader *reader = kp_saved_reader_new(tallies, state, "fuzz");
    bool added = reader && kp_saved_reader_feed(reader, (kp_text){text.at, first_chunk}) &&
                 kp_saved_reader_feed(reader, kp_text_from(text, first_chunk)) &&
                 kp_saved_reader_finish(reader);
    if (reader) {
        kp_saved_reader_free(reader);
    }
    return added;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kp_text text = {(const char *)data, size};
    kp_error error = {0};
    kp_profile profile = {0};
    kp_tallies tallies = {0};
    kp_saved_state state = {.to_be_saved = true};
    kp_buffer saved = {0};
    if (kp_profile_init(&profile, &error) && kp_tallies_init(&tallies, &profile) &&
        kp_tallies_listen(&tallies) && add(&tallies, &state, text, size) &&
        add(&tallies, &state, text, size / 2) && kp_profile_finish(&profile)) {
        kp_saved_write(&tallies, &state, &saved);
    }
    kp_buffer_free(&saved);
    kp_tallies_free(&tallies);
    kp_profile_free(&profile);
    return 0;
}
