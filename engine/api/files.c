#include <kprof/files.h>
#include <kprof/filter.h>

#include "api/engine.h"
#include "base/json.h"
#include "base/vocabulary.h"
#include "input/detection.h"
#include "input/listing.h"
#include "input/unpack.h"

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

size_t kprof_uncompressed_name_size(const char *name) {
    return kp_without_compression(kp_text_of(name)).size;
}

typedef struct identification {
    kprof_file_kind kind;
    bool may_be_log; /* it has text in which records may stand further on */
} identification;

/* A report may quote lines of a log, and a log may have a title above it. */
static bool is_document(kp_text head) {
    if (!kp_text_starts(head, KP_TEXT("#")) && !kp_text_starts(head, KP_TEXT("<"))) {
        return false;
    }
    const char *end = memchr(head.at, '\n', head.size);
    return end && !kp_starts_json_log(kp_text_trim(kp_text_from(head, (size_t)(end - head.at)))) &&
           (head.at[0] == '<' || kp_text_starts(head, KP_TEXT("##")) ||
            kp_text_starts(kp_text_between(end, head.at + head.size), KP_TEXT("\n\n")));
}

static bool identify(void *user, const char *name, bool in_archive, kp_stream *content) {
    identification *self = user;
    kp_source source = {.name = name, .head = kp_stream_head(content), .is_member = in_archive};
    const kp_format *format = kp_detect_format(kp_formats, &source);
    kp_content diagnosis = kp_diagnose(&source);
    if (kp_starts_json_log(source.head)) {
        self->kind = KPROF_FILE_LOG;
    } else if (format == &kp_saved_format) {
        self->kind = KPROF_FILE_PROFILE;
    } else if (diagnosis == KP_CONTENT_REPORT) { /* whatever its name */
        self->kind = KPROF_FILE_OTHER;
    } else if (!format->is_log || diagnosis == KP_CONTENT_PERF_DATA) {
        self->kind = KPROF_FILE_RECORDING;
    } else if (!is_document(source.head)) {
        self->may_be_log = true;
        bool is_definition = diagnosis == KP_CONTENT_DEFINITION && source.head.at[0] == '[';
        if (is_definition || diagnosis == KP_CONTENT_BUG_REPORT ||
            diagnosis == KP_CONTENT_CLIENT_OUTPUT) {
            self->kind = KPROF_FILE_PROVERS;
        }
    }
    return self->kind == KPROF_FILE_OTHER;
}

static bool take_record(void *kind, const char *line, size_t size) {
    (void)line, (void)size;
    *(kprof_file_kind *)kind = KPROF_FILE_LOG;
    return false;
}

kprof_file_kind kprof_identify_file(const char *path) {
    identification found = {0};
    kp_unpacker unpacker = {.visit = identify, .self = &found};
    if (path) {
        kp_unpack(&unpacker, path, path);
    }
    kprof *engine = found.may_be_log ? kprof_new() : NULL;
    if (engine) {
        kprof_filter(engine, 1, &path, take_record, &found.kind);
        kprof_free(engine);
    }
    return found.kind;
}

static kp_meaning meaning_of(const char *line) {
    kp_text message = kp_json_string_body(kp_json_member(kp_text_of(line), KP_TEXT("message")));
    return kp_vocabulary_match(KP_SPEAKER_PROXY, message).meaning;
}

bool kprof_line_starts_server(const char *line) {
    return meaning_of(line) == KP_SAYS_LOADING;
}

bool kprof_line_stops_server(const char *line) {
    return meaning_of(line) == KP_SAYS_SHUTDOWN;
}

void kprof_make_printable(char *text) {
    kp_text_make_printable(text, kp_text_of(text).size);
}
