/* A KCFG stores no request and no time, so executes are matched with it by their order.
 *
 * A move is what pyk made of one node: an edge, a branch, or a dead end. pyk numbers nodes as it
 * makes them and works on them in that order. So with one thread, executes begin in the order of
 * their moves' sources; with several, they end in the order of their targets. Each execute takes
 * the first free move that agrees with it in depth and rules.
 *
 * An edge with steps needs an execute. Any other move may have had one of depth 0, or have come
 * with the answer before it, or be the semantics' own work. Executes that find no move must come
 * last: pyk throws away what is queued when a proof fails. Where edges were merged, several
 * executes share one, and a request that more than one edge could take gets no node. */
#include "proofs/align.h"

#include <stdlib.h>

#include "base/facts.h"

typedef struct move {
    uint32_t order;
    kp_link *link;
    kp_range steps;
    int64_t length, done; /* in steps */
    bool needed;          /* it cannot have come about without an execute */
    bool closed;          /* it takes no further execute */
    bool cached;
    uint32_t request;
    size_t turn; /* when it last advanced */
} move;

typedef struct execute {
    uint64_t order;
    kp_exchange *exchange;
    move *taken;
    bool doubtful; /* another move could have taken it */
    bool verified; /* its logged rules are those of the move */
} execute;

typedef struct alignment {
    kp_proofs *proofs;
    kp_graph *graph;
    move *moves;
    uint32_t *move_of; /* for each node */
    execute *executes;
    size_t move_count, execute_count, needed, with_steps;
    bool threaded; /* the executes come from several clients */
    bool narrated; /* the log has their depths */
} alignment;

typedef struct score {
    size_t matched, verified, thrown; /* executes */
    size_t left, skipped; /* needed moves without an execute; those of them between two with one */
    bool broken;
} score;

static int by_move_order(const void *left, const void *right) {
    uint32_t a = ((const move *)left)->order;
    uint32_t b = ((const move *)right)->order;
    return (a > b) - (a < b);
}

static int by_execute_order(const void *left, const void *right) {
    uint64_t a = ((const execute *)left)->order;
    uint64_t b = ((const execute *)right)->order;
    return (a > b) - (a < b);
}

static void list_executes(alignment *state, const kp_proof_session *session) {
    kp_text client = KP_NO_TEXT;
    for (size_t i = 0; i < session->exchanges.count; i++) {
        kp_exchange *exchange = kp_session_at(state->proofs, session, i);
        if (exchange->method == KP_METHOD_EXECUTE) {
            kp_text own = kp_request_id_of(exchange->id).client;
            state->threaded |= state->execute_count > 0 && !kp_text_equal(own, client);
            state->narrated |= exchange->has_depth;
            state->with_steps += kp_exchange_depth(exchange) > 0;
            client = own;
            state->executes[state->execute_count++] =
                (execute){.order = exchange->last_line, .exchange = exchange};
        }
    }
    if (state->threaded) {
        qsort(state->executes, state->execute_count, sizeof(execute), by_execute_order);
    }
}

static void list_moves(alignment *state) {
    kp_graph *graph = state->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        const kp_kcfg_node *source = &graph->nodes[i];
        kp_link *link = kp_link_from(graph, source);
        state->move_of[i] = KP_ABSENT;
        if (!link || link->kind == KP_LINK_COVER) {
            continue;
        }
        const kp_kcfg_node *target = &graph->nodes[link->target];
        bool is_edge = link->kind == KP_LINK_EDGE;
        bool is_own = source->stepped || (is_edge && target->has_log) ||
                      (!graph->knows_stepped && !(is_edge && graph->knows_logs));
        kp_range steps = is_edge ? target->steps : (kp_range){0};
        bool is_custom = is_edge && link->depth == 1 && steps.count == 0 && link->rules.count > 0 &&
                         target->has_log;
        if (is_own && !is_custom && link->request == KP_ABSENT) {
            move *added = &state->moves[state->move_count++];
            *added = (move){.order = state->threaded ? target->id : source->id,
                            .link = link,
                            .steps = steps,
                            .length = steps.count > 0 && graph->merged ? steps.count : link->depth,
                            .needed = is_edge && (link->depth > 1 || steps.count > 0)};
            state->needed += added->needed;
        }
    }
    qsort(state->moves, state->move_count, sizeof(move), by_move_order);
    for (size_t i = 0; i < state->move_count; i++) {
        state->move_of[state->moves[i].link->source] = (uint32_t)i;
    }
}

/* Whether Booster's part of these steps is among the rules that the log shows, in order. A log that
 * shows too few rules says nothing against it. */
static bool rules_agree(const alignment *state, const move *tried, execute *request) {
    const kp_numbers *logged = &request->exchange->rules;
    size_t end =
        (size_t)kp_least(tried->done + kp_exchange_depth(request->exchange), tried->steps.count);
    size_t wanted = 0;
    size_t at = 0;
    for (size_t i = (size_t)tried->done; i < end; i++) {
        const kp_step *step = &state->graph->steps[tried->steps.first + i];
        if (step->engine == KP_ENGINE_BOOSTER) {
            while (at < logged->count && logged->at[at] != step->mark) {
                at++;
            }
            at++;
            wanted++;
        }
    }
    request->verified = wanted > 0 && at <= logged->count;
    return at <= logged->count || logged->count < wanted;
}

static bool takes_no_step(const move *tried, kp_halt ending) {
    switch (tried->link->kind) {
    case KP_LINK_EDGE:
        return tried->link->depth == 1 &&
               (ending == KP_HALT_CUT_POINT || ending == KP_HALT_BRANCHING);
    case KP_LINK_SPLIT:
    case KP_LINK_CHOICE: return ending == KP_HALT_BRANCHING;
    default: return ending != KP_HALT_CUT_POINT;
    }
}

static bool agrees(const alignment *state, const move *tried, execute *request) {
    const kp_graph *graph = state->graph;
    const kp_exchange *exchange = request->exchange;
    int64_t depth = kp_exchange_depth(exchange);
    if (!exchange->has_depth) {
        return !state->narrated && tried->needed;
    }
    if (depth == 0) {
        return takes_no_step(tried, exchange->ending) ||
               (graph->merged && tried->needed && exchange->ending == KP_HALT_CUT_POINT);
    }
    if (tried->link->kind != KP_LINK_EDGE || (!tried->needed && graph->step_count > 0)) {
        return false;
    }
    /* For a state that turns out to be vacuous, the proxy reports its last round alone. */
    const kp_link *next = kp_link_from(graph, &graph->nodes[tried->link->target]);
    if (next && next->kind == KP_LINK_VACUOUS && exchange->last_steps == tried->length) {
        return true;
    }
    return (graph->merged ? tried->done + depth <= tried->length : depth == tried->length) &&
           rules_agree(state, tried, request);
}

/* The nearest move above that has or needs an execute; NULL if there is none. */
static const move *edge_before(const alignment *state, const move *below) {
    enum { MOST_LEVELS = 64 };
    const kp_graph *graph = state->graph;
    uint32_t node = below->link->source;
    for (int level = 0; level < MOST_LEVELS && graph->nodes[node].in != KP_ABSENT; level++) {
        node = graph->links[graph->nodes[node].in].source;
        const move *above =
            state->move_of[node] == KP_ABSENT ? NULL : &state->moves[state->move_of[node]];
        if (above && (above->needed || above->request != KP_ABSENT)) {
            return above;
        }
    }
    return NULL;
}

static bool follows_a_step(const kp_graph *graph, uint32_t node) {
    for (size_t level = 0; level < graph->link_count && graph->nodes[node].in != KP_ABSENT;
         level++) {
        const kp_link *in = &graph->links[graph->nodes[node].in];
        if (in->kind != KP_LINK_SPLIT) {
            return true;
        }
        node = in->source;
    }
    return false;
}

/* Whether executes take their moves strictly one after the other. */
static bool is_in_order(const alignment *state) {
    return !state->threaded && !state->graph->merged;
}

static move *find_move(const alignment *state, size_t start, size_t from, execute *request) {
    move *best = NULL;
    size_t best_turn = 0;
    for (move *next = state->moves + from; next < state->moves + state->move_count; next++) {
        if (next->closed || !agrees(state, next, request)) {
            continue;
        }
        const move *above = edge_before(state, next);
        if (!is_in_order(state) && above && !above->closed && above >= state->moves + start) {
            continue;
        }
        if (!state->graph->merged) {
            return next;
        }
        size_t turn = next->turn > 0 || !above ? next->turn : above->turn;
        request->doubtful |= best != NULL;
        if (!best || turn < best_turn) {
            best = next;
            best_turn = turn;
        }
    }
    return best;
}

static void take(alignment *state, move *taken, execute *request) {
    const kp_exchange *exchange = request->exchange;
    int64_t depth = kp_exchange_depth(exchange);
    bool at_cut = exchange->ending == KP_HALT_CUT_POINT;
    bool goes_on = at_cut || exchange->ending == KP_HALT_DEPTH_BOUND;
    request->taken = taken;
    if (taken->request == KP_ABSENT && !request->doubtful) {
        taken->request = (uint32_t)(exchange - state->proofs->exchanges);
    }
    taken->done += depth + (at_cut && taken->steps.count == 0);
    taken->turn = (size_t)(request - state->executes) + 1;
    taken->closed = !state->graph->merged || !goes_on || taken->done >= taken->length;
    uint32_t after = state->move_of[taken->link->target];
    bool tells_more =
        at_cut || exchange->ending == KP_HALT_BRANCHING || exchange->ending == KP_HALT_VACUOUS;
    bool brings_next_move =
        depth > 0 && tells_more && follows_a_step(state->graph, taken->link->source);
    if (taken->closed && brings_next_move && after != KP_ABSENT && !state->moves[after].needed) {
        state->moves[after].closed = state->moves[after].cached = true;
        state->moves[after].request = (uint32_t)(exchange - state->proofs->exchanges);
    }
}

/* The log may end before its last execute does, which then made the next edge, if any. */
static move *move_after_cut(const alignment *state, size_t from) {
    for (move *next = state->moves + from; next < state->moves + state->move_count; next++) {
        if (next->needed && !next->closed) {
            return is_in_order(state) ? next : NULL;
        }
    }
    return NULL;
}

static void count_moves(const alignment *state, score *result) {
    size_t gap = 0;
    bool begun = false;
    for (const move *next = state->moves; next < state->moves + state->move_count; next++) {
        bool missed = next->needed && next->turn == 0;
        result->left += missed;
        result->skipped += next->turn > 0 ? gap : 0;
        gap = next->turn > 0 ? 0 : gap + (begun && missed);
        begun |= next->turn > 0;
    }
}

static score walk(alignment *state, size_t start) {
    for (move *next = state->moves; next < state->moves + state->move_count; next++) {
        next->done = 0;
        next->turn = 0;
        next->closed = next->cached = false;
        next->request = KP_ABSENT;
    }
    score result = {0};
    size_t from = start;
    for (size_t i = 0; i < state->execute_count && !result.broken; i++) {
        execute *request = &state->executes[i];
        *request = (execute){.exchange = request->exchange};
        bool unanswered = state->narrated && !request->exchange->answered;
        move *found = find_move(state, start, from, request);
        if (!found && unanswered && i + 1 == state->execute_count) {
            found = move_after_cut(state, from);
        }
        if (!found) {
            result.thrown += !unanswered;
            result.broken = result.matched == 0 && !unanswered;
            continue;
        }
        take(state, found, request);
        result.broken = result.thrown > 0 && !state->threaded;
        result.matched++;
        result.verified += request->verified;
        if (is_in_order(state)) {
            from = (size_t)(found - state->moves);
        }
        while (from < state->move_count && state->moves[from].closed) {
            from++;
        }
    }
    count_moves(state, &result);
    result.broken |=
        result.matched == 0 || (result.thrown > 0 && state->graph->status == KP_STATUS_PASSED);
    return result;
}

/* Where the executes would begin if they made the graph's last edges. */
static size_t start_of_last_run(const alignment *state) {
    size_t start = state->move_count;
    for (size_t needed = 0; start > 0 && needed < state->with_steps;) {
        needed += state->moves[--start].needed;
    }
    while (start > 0 && !state->moves[start - 1].needed) {
        start--;
    }
    return start;
}

/* kontrol simplifies a new proof's first node before anything else. */
static bool begins_proof(const kp_proofs *proofs, const kp_proof_session *session) {
    return kp_session_at(proofs, session, 0)->method == KP_METHOD_SIMPLIFY;
}

static score best_walk(alignment *state, const kp_proof_session *session) {
    score first = walk(state, 0);
    if (first.left == 0 || state->graph->merged || state->graph->claimed ||
        (!first.broken && begins_proof(state->proofs, session))) {
        return first;
    }
    score last = walk(state, start_of_last_run(state));
    bool better =
        !last.broken &&
        (first.broken || (last.matched >= first.matched && last.skipped <= first.skipped));
    return better ? last : walk(state, 0);
}

static kp_fit judge(const alignment *state, score result) {
    enum { TELLING_EXECUTES = 3 };
    size_t pending = 0;
    for (size_t i = 0; i < state->graph->node_count && result.thrown > 0; i++) {
        pending += kp_leaf_status(state->graph, &state->graph->nodes[i]) == KP_STATUS_PENDING;
    }
    if (result.broken) {
        return KP_FITS_NOT;
    }
    if (result.thrown > pending || result.skipped > 0) {
        return KP_FITS_LOOSELY;
    }
    if (result.left == 0) {
        return KP_FITS_WHOLLY;
    }
    bool telling = result.verified > 0 || result.matched >= TELLING_EXECUTES;
    return telling && result.thrown == 0 ? KP_FITS_IN_PART : KP_FITS_LOOSELY;
}

static void keep_walk(const alignment *state) {
    for (const move *next = state->moves; next < state->moves + state->move_count; next++) {
        next->link->request = next->request;
        next->link->cached = next->cached;
    }
    for (const execute *next = state->executes; next < state->executes + state->execute_count;
         next++) {
        next->exchange->discarded = !next->taken;
        if (next->taken && !next->doubtful) {
            next->exchange->node = state->graph->nodes[next->taken->link->source].id;
        }
    }
}

static kp_fit try_on(alignment *state, const kp_proof_session *session, bool keep) {
    list_executes(state, session);
    list_moves(state);
    if (state->execute_count == 0) {
        return KP_FITS_NOT;
    }
    if (state->narrated) {
        kp_fit fit = judge(state, best_walk(state, session));
        if (keep && fit != KP_FITS_NOT) {
            keep_walk(state);
        }
        return fit;
    }
    if (keep && state->execute_count == state->needed && !state->graph->merged) {
        walk(state, 0);
        keep_walk(state);
    }
    bool possible = state->execute_count >= state->needed &&
                    (state->execute_count <= state->move_count || state->graph->merged ||
                     state->graph->status != KP_STATUS_PASSED);
    return possible ? KP_FITS_IN_NUMBER : KP_FITS_NOT;
}

bool kp_align(kp_proofs *proofs, const kp_proof_session *session, kp_graph *graph, bool keep,
              kp_fit *fit) {
    alignment state = {.proofs = proofs,
                       .graph = graph,
                       .moves = calloc(graph->node_count + 1, sizeof(move)),
                       .move_of = calloc(graph->node_count + 1, sizeof(uint32_t)),
                       .executes = calloc(session->exchanges.count + 1, sizeof(execute))};
    bool has_memory = state.moves && state.move_of && state.executes;
    *fit = has_memory && !graph->damaged ? try_on(&state, session, keep) : KP_FITS_NOT;
    free(state.moves);
    free(state.move_of);
    free(state.executes);
    return has_memory || kp_proofs_no_memory(proofs);
}
