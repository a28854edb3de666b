#include "input/input.h"

#include <sys/stat.h>

#include "input/unpack.h"
#include "kore/sentences.h"

static bool is_file(const kp_buffer *path) {
    struct stat status;
    return !path->failed && stat(path->at, &status) == 0 && S_ISREG(status.st_mode);
}

/* Completes a folder's path to that of the definition in it. */
static bool find_in_folder(kp_buffer *path) {
    static const char *const folders[] = {"", "/kompiled", "/out/kompiled"};
    size_t size = path->size;
    for (size_t i = 0; i < KP_COUNT(folders) * KP_ENDINGS; i++) {
        kp_buffer_printf(path, "%s/definition.kore%s", folders[i / KP_ENDINGS],
                         kp_endings[i % KP_ENDINGS]);
        if (is_file(path)) {
            return true;
        }
        kp_buffer_truncate(path, size);
    }
    return false;
}

/* A bug report's archive has a second definition.kore, which is the LLVM library's. */
static bool is_definition(kp_text member) {
    return kp_text_ends(member, KP_TEXT("definition.kore")) &&
           !kp_text_ends(member, KP_TEXT("llvm_definition/definition.kore"));
}

static bool feed_member(void *self, const char *name, bool in_archive, kp_stream *content) {
    if (in_archive && !is_definition(kp_text_of(name))) {
        return true;
    }
    char bytes[16384];
    size_t size = 0;
    do {
        size = kp_stream_read(content, bytes, sizeof bytes);
    } while (size > 0 && kp_sentences_feed(self, (kp_text){bytes, size}));
    return false;
}

static bool read_file(kp_sentences *sentences) {
    kp_unpacker unpacker = {.visit = feed_member, .self = sentences};
    kp_unpack(&unpacker, sentences->name, sentences->name);
    if (unpacker.fault.status != KPROF_OK) {
        return kp_fail(sentences->error, unpacker.fault.status, "%s: %s", sentences->name,
                       unpacker.fault.message);
    }
    return sentences->error->status == KPROF_OK && kp_sentences_finish(sentences);
}

bool kp_definition_read(const char *path, kp_defined_rule_callback callback, void *self,
                        kp_error *error) {
    kp_buffer file = {0};
    kp_buffer_printf(&file, "%s", path);
    struct stat status;
    bool found = stat(path, &status) != 0 || !S_ISDIR(status.st_mode) || find_in_folder(&file);
    kp_sentences sentences = {.name = file.at, .callback = callback, .self = self, .error = error};
    bool ok = false;
    if (file.failed) {
        kp_fail_memory(error);
    } else if (!found) {
        kp_fail(error, KPROF_ERROR_INPUT,
                "%s: no definition.kore in this folder; give the folder that kompile wrote", path);
    } else {
        ok = read_file(&sentences);
    }
    kp_sentences_free(&sentences);
    kp_buffer_free(&file);
    return ok;
}

static bool try_path(kp_buffer *found, kp_text folder, kp_text name) {
    kp_buffer_truncate(found, 0);
    kp_buffer_add(found, folder);
    kp_buffer_add(found, name);
    return is_file(found);
}

bool kp_definition_locate(kp_text named, const char *log_path, kp_buffer *found) {
    if (named.size == 0 || memchr(named.at, '\0', named.size)) {
        return false;
    }
    const char *slash = log_path && named.at[0] != '/' ? strrchr(log_path, '/') : NULL;
    return (slash && try_path(found, kp_text_between(log_path, slash + 1), named)) ||
           try_path(found, KP_NO_TEXT, named);
}
