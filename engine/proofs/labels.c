/* Gives each request its proof and node as it begins. A surveyed request is found again by its
 * file, id and stamp. One that was not surveyed, as in a pipe, gets what the ids before it tell. */
#include <fnmatch.h>

#include "proofs/known.h"

bool kp_proofs_select(kp_proofs *proofs, const char *pattern) {
    kp_text text = kp_text_of(pattern);
    uint32_t number = kp_proofs_keep(proofs, &text);
    return number != KP_ABSENT &&
           (kp_numbers_add(&proofs->patterns, number) || kp_proofs_no_memory(proofs));
}

/* The id ends in a NUL. */
bool kp_proofs_selects(const kp_proofs *proofs, kp_text id) {
    for (size_t i = 0; i < proofs->patterns.count && id.size > 0; i++) {
        kp_text pattern = kp_names_text(&proofs->texts, proofs->patterns.at[i]);
        if (kp_text_find(id, pattern) || fnmatch(pattern.at, id.at, 0) == 0) {
            return true;
        }
    }
    return proofs->patterns.count == 0;
}

static kp_exchange *find_surveyed(kp_proofs *proofs, const kp_origin *origin, int64_t stamp) {
    uint64_t next_key = kp_key(KP_KEY_NEXT_REQUEST, origin->file, origin->request, 0);
    uint32_t at = kp_index_get(&proofs->found,
                               kp_key(KP_KEY_REQUEST_AT, origin->file, origin->request, stamp));
    at = at == KP_ABSENT ? kp_index_get(&proofs->found, next_key) : at;
    if (at == KP_ABSENT) {
        return NULL;
    }
    kp_exchange *exchange = &proofs->exchanges[at];
    if (exchange->same_id == KP_ABSENT) {
        kp_index_remove(&proofs->found, next_key);
    } else {
        kp_proofs_remember(proofs, next_key, exchange->same_id);
    }
    exchange->server_name = origin->server;
    return exchange;
}

/* NULL if nothing is known of the server, and nothing need be. */
static kp_proof_session *server_of(kp_proofs *proofs, const kp_origin *origin, uint32_t surveyed,
                                   bool is_needed) {
    uint64_t key = kp_key(KP_KEY_SERVER_NAMED, origin->server, KP_NO_TEXT, 0);
    uint32_t at = surveyed == KP_ABSENT ? kp_index_get(&proofs->found, key) : surveyed;
    if (at == KP_ABSENT && is_needed) {
        at = (uint32_t)proofs->session_count;
        kp_proof_session *added = kp_proofs_add_session(proofs, KP_BY_LOG, origin->file);
        if (!added) {
            return NULL;
        }
        added->paired = true;
    }
    return at != KP_ABSENT && kp_proofs_remember(proofs, key, at) ? &proofs->sessions[at] : NULL;
}

/* Whether a label has started to count again, as a stale one does. */
static bool is_stale(kp_proofs *proofs, const kp_proof_session *server, kp_request_id id) {
    const uint32_t stale = INT32_MAX;
    uint64_t key = kp_key(KP_KEY_COUNTER, id.client, KP_NO_TEXT, server - proofs->sessions);
    uint32_t last = kp_index_get(&proofs->found, key);
    bool again = id.number >= stale || (last != KP_ABSENT && id.number <= last);
    kp_proofs_remember(proofs, key, again ? stale : (uint32_t)id.number);
    return again;
}

/* A label on a server's first client may be stale. It is the proof's once steps without a label
 * follow it, and so is the label of any later client. */
static kp_text proof_in_one_pass(kp_proofs *proofs, kp_proof_session *server, kp_request_id id,
                                 uint64_t ordinal) {
    kp_text label = id.labelled ? id.client : KP_NO_TEXT;
    bool is_later = (uint64_t)id.number < ordinal;
    if (id.labelled && kp_proofs_keep(proofs, &label) == KP_ABSENT) {
        return KP_NO_TEXT;
    }
    if (server->proof.size == 0 && !server->shared) {
        server->proof = id.labelled && is_later ? label : id.labelled ? KP_NO_TEXT : server->label;
        server->label = label;
    }
    if (!id.labelled || (server->proof.size == 0 && !server->shared)) {
        return server->proof;
    }
    server->shared |= !kp_text_equal(label, server->proof);
    server->proof = server->shared ? KP_NO_TEXT : server->proof;
    return is_stale(proofs, server, id) ? KP_NO_TEXT : label;
}

static kp_text label_request(kp_proofs *proofs, kp_origin *origin, uint64_t ordinal,
                             int64_t stamp) {
    kp_request_id id = kp_request_id_of(origin->request);
    const kp_exchange *exchange = find_surveyed(proofs, origin, stamp);
    kp_proof_session *server =
        server_of(proofs, origin, exchange ? exchange->server : KP_ABSENT, id.labelled);
    if (exchange) {
        if (server && id.labelled && exchange->method == KP_METHOD_ADD_MODULE) {
            is_stale(proofs, server, id); /* starts the count for requests past the survey */
        }
        origin->node = exchange->node;
        return exchange->session == KP_ABSENT ? KP_NO_TEXT
                                              : proofs->sessions[exchange->session].proof;
    }
    kp_text proof = server ? proof_in_one_pass(proofs, server, id, ordinal) : KP_NO_TEXT;
    if (proof.size == 0) {
        return proof;
    }
    kp_graph *graph = kp_proofs_find(proofs, proof);
    graph = graph ? graph : kp_proofs_told(proofs, proof);
    if (graph && graph->paired_by.size == 0) {
        graph->paired_by = KP_TEXT("request ids");
    }
    return proof;
}

static kp_text label_server(kp_proofs *proofs, const kp_origin *origin, int64_t stamp) {
    const kp_proof_session *server = server_of(proofs, origin, KP_ABSENT, false);
    if (!server) {
        uint64_t key = kp_key(KP_KEY_SERVER_AT, origin->file, KP_NO_TEXT, stamp);
        server = server_of(proofs, origin, kp_index_get(&proofs->found, key), false);
    }
    return server ? server->proof : KP_NO_TEXT;
}

/* A failure is left in the profile's error, which ends the reading. */
bool kp_proofs_label(void *self, kp_origin *origin, uint64_t ordinal, int64_t stamp) {
    kp_proofs *proofs = self;
    kp_text proof = ordinal == 0 ? label_server(proofs, origin, stamp)
                                 : label_request(proofs, origin, ordinal, stamp);
    if (proof.size > 0 && kp_profile_text(proofs->profile, &proof)) {
        origin->proof = proof;
    }
    return kp_proofs_selects(proofs, origin->proof);
}
