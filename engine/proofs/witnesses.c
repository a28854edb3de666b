/* Finds a log's proof without looking at any KCFG: by the labels of its clients, by another witness
 * of the same requests, or by its definition's path. */
#include <math.h>
#include <stdlib.h>

#include "proofs/known.h"

typedef struct numbered {
    int64_t number;
    uint32_t exchange;
} numbered;

static int by_number(const void *left, const void *right) {
    const numbered *a = left;
    const numbered *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : (a->exchange > b->exchange) - (a->exchange < b->exchange);
}

/* A client that counts from the start again is another one. One that only simplifies may carry a
 * stale label, and is left open. */
static bool hand_to_client(kp_proofs *proofs, uint32_t server, uint32_t at) {
    kp_text file = proofs->sessions[server].file;
    kp_exchange *exchange = &proofs->exchanges[at];
    kp_request_id id = kp_request_id_of(exchange->id);
    uint64_t key = kp_key(KP_KEY_CLIENT, id.client, KP_NO_TEXT, server);
    uint32_t place = kp_index_get(&proofs->found, key);
    kp_proof_session *client = place == KP_ABSENT ? NULL : &proofs->sessions[place];
    exchange->session = KP_ABSENT;
    if (client &&
        kp_request_id_of(kp_session_at(proofs, client, client->exchanges.count - 1)->id).number >=
            id.number) {
        kp_index_remove(&proofs->found, key);
        client = NULL;
    }
    if (!client) {
        if (exchange->method == KP_METHOD_SIMPLIFY || exchange->method == KP_METHOD_NONE) {
            return true;
        }
        place = (uint32_t)proofs->session_count;
        client = kp_proofs_add_session(proofs, KP_BY_LOG, file);
        if (!client || !kp_proofs_remember(proofs, key, place)) {
            return false;
        }
        client->proof = id.labelled ? id.client : KP_NO_TEXT;
        client->paired_by = KP_TEXT("request ids");
    }
    exchange->session = place;
    client->has_executed |= exchange->method == KP_METHOD_EXECUTE;
    return kp_numbers_add(&client->exchanges, at) || kp_proofs_no_memory(proofs);
}

bool kp_cut_into_clients(kp_proofs *proofs, uint32_t server) {
    kp_proof_session *whole = &proofs->sessions[server];
    size_t count = whole->exchanges.count;
    numbered *order = calloc(count + 1, sizeof *order);
    if (!order) {
        return kp_proofs_no_memory(proofs);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t number = kp_request_id_of(kp_session_at(proofs, whole, i)->id).number;
        order[i] = (numbered){whole->is_bundle ? number : 0, whole->exchanges.at[i]};
    }
    qsort(order, count, sizeof *order, by_number);
    whole->proof = KP_NO_TEXT;
    whole->paired = true;
    bool cut = true;
    for (size_t i = 0; i < count && cut; i++) {
        cut = hand_to_client(proofs, server, order[i].exchange);
    }
    free(order);
    return cut;
}

/* How far a witness's requests are from the log's, in seconds; infinite if it lacks one. The time
 * zone is unknown, but all zones are whole quarters of an hour. */
static double distance(const kp_proofs *proofs, const kp_proof_session *log,
                       const kp_proof_session *witness) {
    enum { QUARTER_HOUR = 900, FARTHEST = 30 };
    double sum = 0;
    size_t timed = 0;
    for (size_t i = 0; i < log->exchanges.count; i++) {
        const kp_exchange *logged = kp_session_at(proofs, log, i);
        uint32_t at = kp_index_get(&witness->by_id, kp_text_hash(logged->id));
        if (at == KP_ABSENT) {
            return INFINITY;
        }
        int64_t sent = proofs->exchanges[at].start;
        if (sent != KP_NO_STAMP && logged->start != KP_NO_STAMP) {
            sum += fabs(remainder((double)(logged->start - sent) / 1e9, QUARTER_HOUR));
            timed++;
        }
    }
    if (timed == 0) {
        return witness->exchanges.count > log->exchanges.count;
    }
    return sum / (double)timed > FARTHEST ? INFINITY : sum / (double)timed;
}

static void ask_witnesses(kp_proofs *proofs, kp_proof_session *log, kp_witness kind, kp_text name) {
    const kp_proof_session *best = NULL;
    double least = INFINITY;
    double second = INFINITY;
    for (size_t i = 0; i < proofs->session_count && log->exchanges.count > 0; i++) {
        const kp_proof_session *witness = &proofs->sessions[i];
        double far = witness->witness == kind ? distance(proofs, log, witness) : INFINITY;
        second = fmin(second, fmax(far, least));
        best = far < least ? witness : best;
        least = fmin(least, far);
    }
    if (best && kp_clearly_less(least, second, 0.005) && best->proof.size > 0) {
        log->proof = best->proof;
        log->paired_by = name;
    }
}

/* kmir keeps each proof's definition as PROOF/haskell/definition.kore. */
static void ask_definition(const kp_proofs *proofs, kp_proof_session *log) {
    const char *end = kp_text_find(log->definition, KP_TEXT("/haskell/definition.kore"));
    const kp_graph *graph =
        end ? kp_proofs_find(proofs, kp_file_name(kp_text_between(log->definition.at, end))) : NULL;
    if (graph) {
        log->proof = graph->id;
        log->paired_by = KP_TEXT("definition's path");
    }
}

void kp_name_directly(kp_proofs *proofs, kp_proof_session *log) {
    if (log->proof.size == 0 && proofs->client.by_port.count > 0) {
        ask_witnesses(proofs, log, KP_BY_CLIENT, KP_TEXT("pyk's output"));
    }
    if (log->proof.size == 0 && proofs->has_bug_report) {
        ask_witnesses(proofs, log, KP_BY_BUG_REPORT, KP_TEXT("bug report"));
    }
    if (log->proof.size == 0) {
        ask_definition(proofs, log);
    }
}
