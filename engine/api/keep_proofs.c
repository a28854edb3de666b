/* Keeps a run's proofs with its logs. */
#include <errno.h>
#include <kprof/files.h>
#include <sys/stat.h>

#include "base/json.h"
#include "base/vocabulary.h"
#include "input/listing.h"
#include "input/unpack.h"

typedef struct keeping {
    const char *logs;
    int64_t since;
    kp_names folders; /* of proofs */
    kp_buffer path;
    kp_error error;
    size_t kept;
} keeping;

static kp_text parent_of(kp_text path) {
    size_t end = path.size - kp_file_name(path).size;
    return kp_text_first(path, end > 0 ? end - 1 : 0);
}

/* kontrol has OUT/kompiled beside OUT/proofs, and kmir PROOFS/ID/haskell. */
static bool add_folder_beside(keeping *state, kp_text definition) {
    kp_text kompiled = parent_of(definition);
    kp_text above = parent_of(kompiled);
    bool is_kmirs = kp_text_ends(kompiled, KP_TEXT("/haskell"));
    above = is_kmirs ? parent_of(above) : above;
    kp_buffer folder = {0};
    kp_buffer_add(&folder, above.size > 0 ? above : KP_TEXT("."));
    kp_buffer_add(&folder, is_kmirs ? KP_NO_TEXT : KP_TEXT("/proofs"));
    bool added =
        !folder.failed && kp_names_intern(&state->folders, kp_buffer_text(&folder)) != KP_ABSENT;
    kp_buffer_free(&folder);
    return added || kp_fail_memory(&state->error);
}

static bool read_first_line(void *self, const char *name, bool in_archive, kp_stream *content) {
    (void)name, (void)in_archive;
    keeping *state = self;
    kp_text head = kp_stream_head(content);
    kp_buffer_truncate(&state->path, 0);
    kp_json_unescape(&state->path,
                     kp_json_string_body(kp_json_member(kp_take_line(&head), KP_TEXT("message"))));
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_PROXY, kp_buffer_text(&state->path));
    if (said.meaning == KP_SAYS_LOADING) {
        add_folder_beside(state, kp_vocabulary_definition(said.rest));
    }
    return false;
}

static void find_folders(keeping *state) {
    kp_listing logs = {0};
    kp_listing_add(&logs, state->logs, 0, &state->error);
    for (size_t i = 0; i < logs.count; i++) {
        kp_unpacker unpacker = {.visit = read_first_line, .self = state};
        kp_unpack(&unpacker, logs.files[i].path, logs.files[i].path);
    }
    kp_listing_free(&logs);
}

static bool make_folders(char *path, size_t from) {
    for (char *slash = strchr(path + from, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!made) {
            return false;
        }
    }
    return true;
}

/* A file that is not there is no failure: not every proof has a KCFG. */
static bool copy(keeping *state, kp_text folder, kp_text id, const char *file) {
    kp_buffer *path = &state->path;
    kp_buffer_truncate(path, 0);
    kp_buffer_printf(path, "%s/%.*s/%s", folder.at, (int)id.size, id.at, file);
    FILE *from = path->failed ? NULL : fopen(path->at, "rb");
    if (!from) {
        return !path->failed && errno == ENOENT;
    }
    kp_buffer_truncate(path, 0);
    kp_buffer_printf(path, "%s/proofs/%.*s/%s.zst", state->logs, (int)id.size, id.at, file);
    FILE *to = !path->failed && make_folders(path->at, strlen(state->logs) + 1)
                   ? fopen(path->at, "wb")
                   : NULL;
    bool copied = to && kprof_compress(KPROF_ZSTD, from, to) == KPROF_OK;
    int cause = errno;
    fclose(from);
    errno = cause;
    return to && fclose(to) == 0 && copied;
}

static bool keep_folder(keeping *state, kp_text folder) {
    struct stat status;
    if (stat(folder.at, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return true;
    }
    kp_listing files = {0};
    bool going = kp_listing_add(&files, folder.at, 0, &state->error);
    for (size_t i = 0; going && i < files.count; i++) {
        const char *path = files.files[i].path;
        kp_text id = kp_text_from(kp_text_of(path), folder.size);
        kp_take_literal(&id, KP_TEXT("/"));
        if (kp_text_ends(id, KP_TEXT("/proof.json")) && stat(path, &status) == 0 &&
            status.st_mtime >= state->since) {
            going = copy(state, folder, parent_of(id), "proof.json") &&
                    copy(state, folder, parent_of(id), "kcfg/kcfg.json");
            state->kept += going;
        }
    }
    kp_listing_free(&files);
    return going;
}

kprof_status kprof_keep_proofs(const char *logs, const char *proofs, int64_t since, size_t *kept) {
    if (!logs || !kept) {
        return KPROF_ERROR_USAGE;
    }
    keeping state = {.logs = logs, .since = since};
    if (!proofs) {
        find_folders(&state);
    } else if (kp_names_intern(&state.folders, kp_text_of(proofs)) == KP_ABSENT) {
        kp_fail_memory(&state.error);
    }
    bool going = state.error.status == KPROF_OK;
    for (uint32_t i = 0; going && i < state.folders.count; i++) {
        going = keep_folder(&state, kp_names_text(&state.folders, i));
    }
    bool lacks_memory = state.path.failed || state.error.status == KPROF_ERROR_MEMORY;
    *kept = state.kept;
    kp_names_free(&state.folders);
    kp_buffer_free(&state.path);
    return lacks_memory ? KPROF_ERROR_MEMORY : going ? KPROF_OK : KPROF_ERROR_IO;
}
