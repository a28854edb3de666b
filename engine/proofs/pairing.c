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

/* How much of a proof's time may lie before its log's first line and after its last. */
enum { UNLOGGED_SECONDS = 1 };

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

/* Seconds between the server's lifetime and the proof's recorded time; infinite without either. */
static double time_apart(const kp_proof_session *log, const kp_graph *graph) {
    return log->first == KP_NO_STAMP || graph->nanoseconds == 0
               ? INFINITY
               : fabs((double)(log->last - log->first) - (double)graph->nanoseconds) / 1e9;
}

static bool is_near(const kp_proof_session *log, const kp_graph *graph) {
    return time_apart(log, graph) < 2 + 0.15 * (double)graph->nanoseconds / 1e9;
}

typedef struct findings {
    doubt misfits, behind, other_times, twins, strangers; /* write_notes says what each is */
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
    bool is_only;    /* for its server */
    bool used_times; /* to rule others out */
} candidate;

typedef struct candidates {
    candidate *at;
    size_t count, capacity;
} candidates;

/* A proof's recorded time includes its server's whole life, so one that is shorter is another's. */
static void drop_too_short(const kp_proofs *proofs, candidates *list, size_t first) {
    enum { SLACK_NANOSECONDS = 50 * 1000 * 1000 };
    size_t kept = first;
    for (size_t i = first; i < list->count; i++) {
        const kp_proof_session *log = &proofs->sessions[list->at[i].session];
        const kp_graph *graph = &proofs->graphs[list->at[i].graph];
        if (isinf(time_apart(log, graph)) ||
            log->last - log->first <= graph->nanoseconds + SLACK_NANOSECONDS) {
            list->at[kept++] = list->at[i];
        }
    }
    bool dropped = kept > first && kept < list->count;
    list->count = dropped ? kept : list->count;
    for (size_t i = first; i < list->count; i++) {
        list->at[i].is_only = list->count == first + 1;
        list->at[i].used_times = dropped;
    }
}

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
        list->at[list->count++] = (candidate){.session = session, .graph = at, .fit = fit};
    }
    drop_too_short(proofs, list, first);
    return true;
}

/* Two parts of one proof are no rivals, and a server with a choice yields to one without. */
static bool are_rivals(const kp_proofs *proofs, const candidate *one, const candidate *other) {
    bool same_graph = one->graph == other->graph &&
                      (one->fit != KP_FITS_IN_PART || other->fit != KP_FITS_IN_PART);
    return one != other && !proofs->sessions[other->session].paired &&
           (one->session == other->session ||
            (same_graph && other->fit >= one->fit && other->is_only >= one->is_only));
}

/* Whether it beats its rivals; `by_time` is set if there were any. */
static bool wins(const kp_proofs *proofs, const candidates *list, const candidate *one,
                 bool *by_time) {
    const kp_proof_session *log = &proofs->sessions[one->session];
    const kp_graph *graph = &proofs->graphs[one->graph];
    *by_time = one->fit == KP_FITS_IN_NUMBER || one->used_times || !one->is_only;
    if (log->paired || (graph->claimed && one->fit != KP_FITS_IN_PART) ||
        (one->used_times && !is_near(log, graph))) {
        return false;
    }
    for (size_t place = 0; place < list->count; place++) {
        const candidate *other = &list->at[place];
        const kp_graph *rival = &proofs->graphs[other->graph];
        if (!are_rivals(proofs, one, other) || (rival->claimed && other->fit != KP_FITS_IN_PART)) {
            continue;
        }
        *by_time = true;
        double apart = time_apart(&proofs->sessions[other->session], rival);
        if (!is_near(log, graph) || !isfinite(apart) ||
            !kp_clearly_less(time_apart(log, graph), apart, UNLOGGED_SECONDS)) {
            return false;
        }
    }
    return true;
}

static bool choose(kp_proofs *proofs, const candidates *list, findings *found) {
    enum { MOST_CANDIDATES = 50000 }; /* rivals are compared in pairs */
    for (bool changed = list->count <= MOST_CANDIDATES; changed;) {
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
    candidates list = {0};
    bool going = true;
    for (uint32_t at = 0; going && at < proofs->session_count; at++) {
        const kp_proof_session *log = &proofs->sessions[at];
        going = !is_new_log(log) || !log->has_executed || add_candidates(proofs, at, &list);
    }
    going = going && choose(proofs, &list, found);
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
            if (!kp_cut_into_clients(proofs, at)) {
                return false;
            }
        } else if (is_new_log(log)) {
            kp_name_directly(proofs, log);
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
