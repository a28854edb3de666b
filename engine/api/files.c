#include <kprof/files.h>

#include "base/json.h"
#include "base/vocabulary.h"
#include "input/listing.h"

kprof_status kprof_list_files(const char *path, kprof_file_callback callback, void *user) {
    if (!path || !callback) {
        return KPROF_ERROR_USAGE;
    }
    kp_listing listing = {0};
    kp_error error = {0};
    kp_listing_add(&listing, path, 0, &error);
    for (size_t i = 0; i < listing.count; i++) {
        callback(user, listing.files[i].path, listing.files[i].in_folder);
    }
    kp_listing_free(&listing);
    return error.status;
}

bool kprof_line_starts_server(const char *line) {
    kp_text message = kp_json_string_body(kp_json_member(kp_text_of(line), KP_TEXT("message")));
    return kp_vocabulary_match(KP_SPEAKER_PROXY, message).meaning == KP_SAYS_LOADING;
}

void kprof_make_printable(char *text) {
    kp_text_make_printable(text, kp_text_of(text).size);
}
