/* Names the proof of each surveyed server, by the first of these that tells:
 *
 *   1. the label of its `add-module` requests;
 *   2. pyk's output or a bug report that has all of its request ids;
 *   3. the folder that its definition lies in;
 *   4. the one KCFG that its executes fit. Among equals, the proof's recorded time decides.
 *
 * A server that several proofs share is first cut into its clients. Doubt leaves a server open. */
#include <math.h>
#include <stdlib.h>

#include "proofs/align.h"

#define SECOND 1e9

/* Servers that stay without a proof, or without nodes, for one reason. */
typedef struct doubt {
    size_t count;
    kp_text file, proof;
} doubt;

static void add_doubt(doubt *sum, const kp_proof_session *session, kp_text proof) {
    if (sum->count++ == 0) {
        sum->file = session->file;
        sum->proof = proof;
    }
}

static bool is_new_log(const kp_proof_session *session) {
    return session->witness == KP_BY_LOG && !session->paired && !session->shared;
}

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
        client = kp_proofs_add_session(proofs, KP_BY_LOG, proofs->sessions[server].file);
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

static bool cut_into_clients(kp_proofs *proofs, uint32_t server) {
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
            sum += fabs(remainder((double)(logged->start - sent) / SECOND, QUARTER_HOUR));
            timed++;
        }
    }
    if (timed == 0) {
        return witness->exchanges.count > log->exchanges.count;
    }
    return sum / (double)timed > FARTHEST ? INFINITY : sum / (double)timed;
}

static bool clearly_less(double best, double second, double margin) {
    return 2 * best + margin < second;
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
    if (best && clearly_less(least, second, 0.005) && best->proof.size > 0) {
        log->proof = best->proof;
        log->paired_by = name;
    }
}

/* kmir keeps each proof's definition as PROOF/haskell/definition.kore. */
static void ask_definition(const kp_proofs *proofs, kp_proof_session *log) {
    const char *end = kp_text_find(log->definition, KP_TEXT("/haskell/definition.kore"));
    const char *start = end;
    while (start && start > log->definition.at && start[-1] != '/') {
        start--;
    }
    const kp_graph *graph = end ? kp_proofs_find(proofs, kp_text_between(start, end)) : NULL;
    if (graph) {
        log->proof = graph->id;
        log->paired_by = KP_TEXT("definition's path");
    }
}

static void name_directly(kp_proofs *proofs, kp_proof_session *log) {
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

/* How far the server's lifetime is from the proof's recorded time; infinite if either is unknown.
 */
static double time_apart(const kp_proof_session *log, const kp_graph *graph) {
    return log->first == KP_NO_STAMP || graph->nanoseconds == 0
               ? INFINITY
               : fabs((double)(log->last - log->first) - (double)graph->nanoseconds) / SECOND;
}

static bool is_near(const kp_proof_session *log, const kp_graph *graph) {
    return time_apart(log, graph) < 2 + 0.15 * (double)graph->nanoseconds / SECOND;
}

typedef struct findings {
    doubt misfits, behind, other_times, twins, strangers;
} findings;

static bool settle(kp_proofs *proofs, kp_proof_session *log, kp_graph *graph, findings *found) {
    kp_fit fit = KP_FITS_NOT;
    log->paired = true;
    log->proof = graph->id;
    graph->paired_by = log->has_executed || !graph->claimed ? log->paired_by : graph->paired_by;
    if (!log->has_executed || graph->node_count == 0 || graph->damaged) {
        graph->claimed |= log->has_executed;
        return true;
    }
    if (!kp_align(proofs, log, graph, true, &fit)) {
        return false;
    }
    if (fit == KP_FITS_NOT) {
        add_doubt(&found->misfits, log, graph->id);
    } else if (fit == KP_FITS_LOOSELY && graph->status == KP_STATUS_PENDING) {
        add_doubt(&found->behind, log, graph->id);
    } else if (fit == KP_FITS_WHOLLY && !graph->claimed && isfinite(time_apart(log, graph)) &&
               !is_near(log, graph) && log->last - log->first > graph->nanoseconds) {
        add_doubt(&found->other_times, log, graph->id);
    }
    graph->claimed = true;
    return fit == KP_FITS_NOT || kp_align_checks(proofs, log, graph);
}

/* Of several folders with this id, the one that fits best; without any, an empty graph. */
static kp_graph *graph_named(kp_proofs *proofs, const kp_proof_session *log) {
    kp_graph *best = kp_proofs_find(proofs, log->proof);
    if (!best || best->folder.size == 0) {
        return kp_proofs_told(proofs, log->proof);
    }
    double best_rank = -1;
    for (kp_graph *graph = best; graph < proofs->graphs + proofs->graph_count; graph++) {
        kp_fit fit = KP_FITS_NOT;
        if (graph->folder.size == 0 || graph->id.at != best->id.at) {
            continue;
        }
        if (!kp_align(proofs, log, graph, false, &fit)) {
            return NULL;
        }
        double rank = (double)fit + 1 / (2 + time_apart(log, graph));
        best = rank > best_rank ? graph : best;
        best_rank = fmax(rank, best_rank);
    }
    return best;
}

typedef struct candidate {
    uint32_t session, graph;
    kp_fit fit;
} candidate;

typedef struct candidates {
    candidate *at;
    size_t count, capacity;
} candidates;

/* Lists the graphs that fit the server best. */
static bool add_candidates(kp_proofs *proofs, uint32_t session, candidates *list) {
    const kp_proof_session *log = &proofs->sessions[session];
    size_t first = list->count;
    for (uint32_t at = 0; at < proofs->graph_count; at++) {
        kp_graph *graph = &proofs->graphs[at];
        kp_fit fit = KP_FITS_NOT;
        if (graph->folder.size > 0 && !kp_align(proofs, log, graph, false, &fit)) {
            return false;
        }
        kp_fit best = list->count > first ? list->at[first].fit : KP_FITS_IN_NUMBER;
        if (fit < best || fit == KP_FITS_LOOSELY ||
            (fit == KP_FITS_IN_NUMBER && (graph->claimed || !is_near(log, graph)))) {
            continue;
        }
        list->count = fit > best ? first : list->count;
        if (!KP_GROW(&list->at, &list->capacity, list->count + 1)) {
            return kp_proofs_no_memory(proofs);
        }
        list->at[list->count++] = (candidate){session, at, fit};
    }
    return true;
}

/* Two parts of one proof are no rivals. */
static bool are_rivals(const kp_proofs *proofs, const candidate *one, const candidate *other) {
    bool same_graph = one->graph == other->graph &&
                      (one->fit != KP_FITS_IN_PART || other->fit != KP_FITS_IN_PART);
    return one != other && !proofs->sessions[other->session].paired &&
           (one->session == other->session || (same_graph && other->fit >= one->fit));
}

/* Whether it beats its rivals; `by_time` is set if there were any. */
static bool wins(const kp_proofs *proofs, const candidates *list, const candidate *one,
                 bool *by_time) {
    const kp_proof_session *log = &proofs->sessions[one->session];
    const kp_graph *graph = &proofs->graphs[one->graph];
    *by_time = one->fit == KP_FITS_IN_NUMBER;
    if (log->paired || (graph->claimed && one->fit != KP_FITS_IN_PART)) {
        return false;
    }
    for (size_t place = 0; place < list->count; place++) {
        const candidate *other = &list->at[place];
        const kp_graph *rival = &proofs->graphs[other->graph];
        *by_time |= other != one && other->session == one->session;
        if (!are_rivals(proofs, one, other) || (rival->claimed && other->fit != KP_FITS_IN_PART)) {
            continue;
        }
        *by_time = true;
        double apart = time_apart(&proofs->sessions[other->session], rival);
        if (!is_near(log, graph) || !isfinite(apart) ||
            !clearly_less(time_apart(log, graph), apart, 0.1)) {
            return false;
        }
    }
    return true;
}

static bool choose(kp_proofs *proofs, const candidates *list, findings *found) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t place = 0; place < list->count; place++) {
            const candidate *one = &list->at[place];
            bool by_time = false;
            if (wins(proofs, list, one, &by_time)) {
                kp_proof_session *log = &proofs->sessions[one->session];
                log->paired_by = by_time ? KP_TEXT("steps and time") : KP_TEXT("steps");
                changed = true;
                if (!settle(proofs, log, &proofs->graphs[one->graph], found)) {
                    return false;
                }
            }
        }
    }
    for (size_t place = 0; place < list->count; place++) {
        const candidate *one = &list->at[place];
        kp_proof_session *log = &proofs->sessions[one->session];
        if (!log->paired) {
            add_doubt(&found->twins, log, proofs->graphs[one->graph].id);
        }
        log->paired = true;
    }
    return true;
}

static bool pair_by_steps(kp_proofs *proofs, findings *found) {
    enum { MOST_CANDIDATES = 20000 }; /* rivals are compared in pairs */
    candidates list = {0};
    bool going = true;
    for (uint32_t at = 0; going && at < proofs->session_count; at++) {
        const kp_proof_session *log = &proofs->sessions[at];
        going = !is_new_log(log) || !log->has_executed || add_candidates(proofs, at, &list);
        if (list.count > MOST_CANDIDATES) {
            list.count = 0;
            break;
        }
    }
    going = going && (list.count == 0 || choose(proofs, &list, found));
    free(list.at);
    return going;
}

static bool note(kp_proofs *proofs, const doubt *about, const char *before, const char *after) {
    kp_buffer *others = &proofs->scratch;
    kp_buffer_truncate(others, 0);
    if (about->count > 1) {
        kp_buffer_printf(others, " The same holds for %zu more.", about->count - 1);
    }
    return about->count == 0 ||
           kp_profile_note(proofs->profile, "%s %s%s%s%s", about->file.at, before,
                           about->proof.size > 0 ? about->proof.at : "", after,
                           kp_buffer_text(others).at);
}

static bool write_notes(kp_proofs *proofs, const findings *found) {
    return note(proofs, &found->misfits, "is of the proof ",
                ", but does not fit its KCFG, which may be from another run or minimised. Its "
                "edges have no times, and its status may be that other run's.") &&
           note(proofs, &found->behind, "goes further than the KCFG of ",
                ", which is still being written or from another run.") &&
           note(proofs, &found->other_times, "lasts longer than the time recorded for ",
                ", so that proof's folder may be from another run.") &&
           note(proofs, &found->twins, "is left without a proof: it fits ",
                ", but so does another log, or it fits another proof as well. pyk's --verbose "
                "output would tell them apart.") &&
           note(proofs, &found->strangers, "is left without a proof: ",
                "none of the proofs that were given fits its requests. They may be from another "
                "run, or still being written.");
}

bool kp_proofs_pair(void *self) {
    kp_proofs *proofs = self;
    bool has_proofs = proofs->graph_count > 0;
    findings found = {0};
    proofs->survey.bundle = KP_ABSENT;
    proofs->survey.appetite = KP_WANTS_MORE;
    if (!kp_folders_conclude(proofs)) {
        return false;
    }
    kp_client_conclude(proofs);
    for (uint32_t at = 0; at < proofs->session_count; at++) {
        kp_proof_session *log = &proofs->sessions[at];
        if (log->witness == KP_BY_LOG && log->shared && !log->paired) {
            if (!cut_into_clients(proofs, at)) {
                return false;
            }
        } else if (is_new_log(log)) {
            name_directly(proofs, log);
            kp_graph *graph = log->proof.size > 0 ? graph_named(proofs, log) : NULL;
            if (log->proof.size > 0 && (!graph || !settle(proofs, log, graph, &found))) {
                return false;
            }
        }
    }
    if (has_proofs && !pair_by_steps(proofs, &found)) {
        return false;
    }
    for (size_t at = 0; at < proofs->session_count; at++) {
        kp_proof_session *log = &proofs->sessions[at];
        if (has_proofs && is_new_log(log) && log->has_executed) {
            add_doubt(&found.strangers, log, KP_NO_TEXT);
        }
        log->paired |= log->witness == KP_BY_LOG;
    }
    return write_notes(proofs, &found);
}
