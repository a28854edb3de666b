/* A bug report keeps each request as PROOF/CLIENT/ID_request.json. Only those names are read. */
#include "proofs/known.h"

#define REQUEST_ENDING KP_TEXT("_request.json")

typedef struct reported {
    kp_text folder; /* up to the end of the proof's id */
    kp_text proof, id;
} reported;

static kp_text take_last(kp_text *path) {
    kp_text last = kp_file_name(*path);
    path->size -= last.size + (last.size < path->size);
    return last;
}

static bool parse(const kp_source *source, reported *parts) {
    kp_text path = kp_text_from(kp_text_of(source->name), source->member_at);
    if (!kp_text_ends(path, REQUEST_ENDING)) {
        return false;
    }
    path.size -= REQUEST_ENDING.size;
    parts->id = take_last(&path);
    kp_text client = take_last(&path);
    parts->folder = (kp_text){source->name, source->member_at + path.size};
    parts->proof = take_last(&path);
    int64_t address = 0;
    return kp_text_take_integer(&client, &address) && client.size == 0 && parts->proof.size > 0 &&
           !kp_text_equal(parts->proof, KP_TEXT("kore_rpc"));
}

static bool recognises(const kp_source *source) {
    return parse(source, &(reported){0});
}

static bool pass_over(kp_reader *reader, kp_text bytes) {
    (void)reader, (void)bytes;
    return true;
}

static bool finish(kp_reader *reader) {
    kp_proofs *proofs = reader->settings->proofs;
    reported parts = {0};
    if (!parse(&reader->source, &parts)) {
        return true;
    }
    reader->account.records = 1;
    proofs->has_bug_report = true;
    uint64_t key = kp_key(KP_KEY_REPORTED, parts.folder, KP_NO_TEXT, 0);
    uint32_t at = kp_index_get(&proofs->found, key);
    if (at == KP_ABSENT) {
        at = (uint32_t)proofs->session_count;
        kp_proof_session *added = kp_proofs_add_session(proofs, KP_BY_BUG_REPORT, parts.folder);
        if (!added || kp_proofs_keep(proofs, &parts.proof) == KP_ABSENT ||
            !kp_proofs_remember(proofs, key, at)) {
            return false;
        }
        added->proof = parts.proof;
    }
    return kp_proofs_add_exchange(proofs, &proofs->sessions[at], parts.id, KP_NO_STAMP) != NULL;
}

const kp_format kp_bug_report_format = {.name = KP_BUG_REPORT_FORMAT_NAME,
                                        .size = sizeof(kp_reader),
                                        .source = KP_SOURCE_PROOF,
                                        .before_logs = true,
                                        .recognises = recognises,
                                        .bytes = pass_over,
                                        .finish = finish};
