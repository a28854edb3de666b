#include "proofs/known.h"

#include <stdlib.h>

#include "base/limits.h"

static void release(void *self) {
    kp_proofs *proofs = self;
    for (size_t i = 0; i < proofs->graph_count; i++) {
        kp_graph_free(&proofs->graphs[i]);
    }
    for (size_t i = 0; i < proofs->session_count; i++) {
        free(proofs->sessions[i].exchanges.at);
        kp_index_free(&proofs->sessions[i].by_id);
    }
    for (size_t i = 0; i < proofs->exchange_count; i++) {
        free(proofs->exchanges[i].rules.at);
    }
    free(proofs->graphs);
    free(proofs->sessions);
    free(proofs->exchanges);
    free(proofs->patterns.at);
    free(proofs->client.extensions.at);
    kp_index_free(&proofs->client.by_port);
    kp_index_free(&proofs->survey.by_process);
    kp_index_free(&proofs->graph_by_key);
    kp_index_free(&proofs->found);
    kp_names_free(&proofs->texts);
    kp_buffer_free(&proofs->scratch);
    free(proofs);
}

kp_proofs *kp_proofs_new(kp_profile *profile) {
    kp_proofs *proofs = calloc(1, sizeof *proofs);
    if (!proofs) {
        kp_fail_memory(profile->error);
        return NULL;
    }
    proofs->profile = profile;
    proofs->client.latest = proofs->survey.bundle = KP_ABSENT;
    proofs->client.starting = KP_NO_STAMP;
    if (!kp_profile_listen(profile, &(kp_listener){.self = proofs, .release = release})) {
        return NULL;
    }
    profile->labeller = (kp_labeller){proofs, kp_proofs_label};
    return proofs;
}

void kp_proofs_attach(kp_proofs *proofs, kp_input_settings *settings,
                      const kp_format *const *log_formats) {
    settings->proofs = proofs;
    settings->client_line = kp_client_line;
    proofs->survey.settings = *settings;
    proofs->survey.settings.sink = kp_survey_sink(proofs);
    proofs->survey.settings.formats = log_formats;
    settings->survey = &proofs->survey.settings;
}

static bool over_limit(const kp_proofs *proofs, kp_text file, int limit, const char *what) {
    return kp_fail(proofs->profile->error, KPROF_ERROR_LIMIT, "%.*s: past the limit of %d %s",
                   (int)file.size, file.at, limit, what);
}

bool kp_proofs_remember(kp_proofs *proofs, uint64_t key, uint32_t place) {
    return kp_index_put(&proofs->found, key, place) || kp_proofs_no_memory(proofs);
}

uint32_t kp_proofs_keep(kp_proofs *proofs, kp_text *text) {
    if (proofs->texts.bytes > KP_MAX_PROOF_TEXT_BYTES) {
        over_limit(proofs, KP_TEXT("proofs"), KP_MAX_PROOF_TEXT_BYTES >> 20, "MiB of names");
        return KP_ABSENT;
    }
    uint32_t number = kp_names_intern(&proofs->texts, *text);
    if (number == KP_ABSENT) {
        kp_proofs_no_memory(proofs);
    } else {
        *text = kp_names_text(&proofs->texts, number);
    }
    return number;
}

bool kp_proofs_count_steps(kp_proofs *proofs, kp_text file) {
    return ++proofs->steps <= KP_MAX_PROOF_STEPS ||
           over_limit(proofs, file, KP_MAX_PROOF_STEPS, "steps and nodes of proofs");
}

static kp_graph *graph_for(kp_proofs *proofs, kp_text folder, kp_text id) {
    uint64_t key = kp_hash_mix(kp_text_hash(folder), kp_text_hash(id));
    uint32_t at = kp_index_get(&proofs->graph_by_key, key);
    if (at != KP_ABSENT) {
        return &proofs->graphs[at];
    }
    if (proofs->graph_count >= KP_MAX_PROOFS) {
        over_limit(proofs, folder.size > 0 ? folder : id, KP_MAX_PROOFS, "proofs");
        return NULL;
    }
    if (kp_proofs_keep(proofs, &folder) == KP_ABSENT || kp_proofs_keep(proofs, &id) == KP_ABSENT ||
        !KP_GROW(&proofs->graphs, &proofs->graph_capacity, proofs->graph_count + 1) ||
        !kp_index_put(&proofs->graph_by_key, key, (uint32_t)proofs->graph_count)) {
        kp_proofs_no_memory(proofs);
        return NULL;
    }
    proofs->graphs[proofs->graph_count] = (kp_graph){.id = id, .folder = folder};
    return &proofs->graphs[proofs->graph_count++];
}

kp_graph *kp_proofs_folder(kp_proofs *proofs, kp_text folder) {
    return graph_for(proofs, folder, KP_TEXT(""));
}

kp_graph *kp_proofs_told(kp_proofs *proofs, kp_text id) {
    return graph_for(proofs, KP_TEXT(""), id);
}

kp_graph *kp_proofs_find(const kp_proofs *proofs, kp_text id) {
    uint32_t at = kp_index_get(&proofs->graph_by_key, kp_text_hash(id));
    if (at == KP_ABSENT) {
        at = kp_index_get(&proofs->graph_by_key,
                          kp_hash_mix(kp_text_hash(KP_TEXT("")), kp_text_hash(id)));
    }
    return at == KP_ABSENT ? NULL : &proofs->graphs[at];
}

kp_proof_session *kp_proofs_add_session(kp_proofs *proofs, kp_witness witness, kp_text file) {
    if (proofs->session_count >= KP_MAX_PAIRED_REQUESTS) {
        over_limit(proofs, file, KP_MAX_PAIRED_REQUESTS, "servers to pair with proofs");
        return NULL;
    }
    if (kp_proofs_keep(proofs, &file) == KP_ABSENT ||
        !KP_GROW(&proofs->sessions, &proofs->session_capacity, proofs->session_count + 1)) {
        kp_proofs_no_memory(proofs);
        return NULL;
    }
    proofs->sessions[proofs->session_count] = (kp_proof_session){
        .witness = witness, .file = file, .first = KP_NO_STAMP, .last = KP_NO_STAMP};
    return &proofs->sessions[proofs->session_count++];
}

kp_exchange *kp_proofs_add_exchange(kp_proofs *proofs, kp_proof_session *session, kp_text id,
                                    int64_t stamp) {
    if (proofs->exchange_count >= KP_MAX_PAIRED_REQUESTS) {
        over_limit(proofs, session->file, KP_MAX_PAIRED_REQUESTS, "requests to pair with proofs");
        return NULL;
    }
    uint32_t at = (uint32_t)proofs->exchange_count;
    if (kp_proofs_keep(proofs, &id) == KP_ABSENT ||
        !KP_GROW(&proofs->exchanges, &proofs->exchange_capacity, proofs->exchange_count + 1) ||
        !kp_index_put(&session->by_id, kp_text_hash(id), at) ||
        !kp_numbers_add(&session->exchanges, at)) {
        kp_proofs_no_memory(proofs);
        return NULL;
    }
    uint32_t owner = (uint32_t)(session - proofs->sessions);
    proofs->exchanges[proofs->exchange_count++] = (kp_exchange){
        .id = id, .start = stamp, .server = owner, .session = owner, .same_id = KP_ABSENT};
    return &proofs->exchanges[at];
}

kp_request_id kp_request_id_of(kp_text id) {
    size_t dash = id.size;
    while (dash > 0 && id.at[dash - 1] != '-') {
        dash--;
    }
    kp_request_id parts = {.client = kp_text_first(id, dash > 0 ? dash - 1 : 0)};
    kp_text number = kp_text_from(id, dash);
    if (number.size < 3 || !kp_text_take_integer(&number, &parts.number) || number.size > 0) {
        return (kp_request_id){0};
    }
    for (size_t i = 0; i < parts.client.size; i++) {
        parts.labelled |= parts.client.at[i] < '0' || parts.client.at[i] > '9';
    }
    return parts;
}

/* A proof sends its modules before its first step, right after its label is set. Earlier requests
 * may carry the label of another proof. */
void kp_session_see_method(kp_proof_session *session, kp_exchange *exchange, kp_method method) {
    exchange->method = method;
    session->has_executed |= method == KP_METHOD_EXECUTE;
    if (method != KP_METHOD_ADD_MODULE) {
        return;
    }
    kp_request_id id = kp_request_id_of(exchange->id);
    bool relabelled =
        id.labelled && session->proof.size > 0 && !kp_text_equal(id.client, session->proof);
    session->shared |= relabelled || (session->has_executed && id.number == 1);
    if (id.labelled) {
        session->proof = id.client;
        session->paired_by = KP_TEXT("request ids");
    }
}
