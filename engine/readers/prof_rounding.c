/* Under plain `-p` a row below 0.05% reads 0.0, so a cost centre that is called from thousands of
 * places can vanish from the tree. The flat table has its true total. What the tree lacks of that
 * is shared among the centre's rows that read 0.0. Each gets a part in proportion to the remainder
 * nearest above it, divided by the rows that could own that remainder, and the remainder shrinks by
 * as much. So a listed centre's total is right, and its split among callers is an estimate. Time
 * and allocation are treated alike, one after the other. */
#include "readers/prof_rounding.h"

#include <math.h>
#include <stdlib.h>

/* Half of the last printed digit, as a share of the whole. */
#define ROUNDING 0.0005

typedef struct centre_sums {
    double listed; /* in the flat table */
    double shown;  /* in the tree */
    double claims;
} centre_sums;

typedef struct node_state {
    size_t remainder; /* the position of the nearest one at or above it; 0 for none */
    double owners;    /* of a remainder: the rows that could own it */
    double claim;     /* of a row that reads 0.0 */
} node_state;

typedef struct reconciling {
    kp_cost_tree *tree;
    bool of_bytes;
    double whole;
    kp_index listed; /* from an id to its place in `sums` */
    centre_sums *sums;
    node_state *states;
} reconciling;

static double *cost_of(const reconciling *work, size_t node) {
    return work->of_bytes ? &work->tree->nodes[node].bytes : &work->tree->nodes[node].ticks;
}

static centre_sums *sums_of(const reconciling *work, size_t node) {
    uint32_t place = kp_index_get(&work->listed, work->tree->nodes[node].id);
    return place == KP_ABSENT ? NULL : &work->sums[place];
}

static void find_remainders(const reconciling *work) {
    const kp_cost_tree *tree = work->tree;
    node_state *states = work->states;
    memset(states, 0, tree->count * sizeof *states);
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->nodes[i].id == KP_REMAINDER_ID && *cost_of(work, i) > 0) {
            states[tree->nodes[i].parent].remainder = i;
        }
    }
    for (size_t i = 0; i < tree->count; i++) {
        if (states[i].remainder == 0 && tree->nodes[i].depth > 0) {
            states[i].remainder = states[tree->nodes[i].parent].remainder;
        }
        states[states[i].remainder].owners += sums_of(work, i) && *cost_of(work, i) == 0;
    }
}

/* A row without a remainder above it gets something only if no other row has one. */
static void stake_claims(const reconciling *work) {
    for (size_t i = 0; i < work->tree->count; i++) {
        centre_sums *sums = sums_of(work, i);
        node_state *state = &work->states[i];
        if (sums && *cost_of(work, i) == 0) {
            size_t above = state->remainder;
            state->claim = above ? *cost_of(work, above) / work->states[above].owners : 1e-9;
            sums->claims += state->claim;
        } else if (sums) {
            sums->shown += *cost_of(work, i);
        }
    }
}

static void correct(const reconciling *work, size_t node) {
    const centre_sums *sums = sums_of(work, node);
    double lacking = sums ? sums->listed - sums->shown : 0;
    if (fabs(lacking) <= ROUNDING * work->whole) {
        return;
    }
    double *cost = cost_of(work, node);
    if (lacking < 0 || sums->claims == 0) {
        *cost *= sums->shown > 0 ? sums->listed / sums->shown : 0;
        return;
    }
    const node_state *state = &work->states[node];
    double part = lacking * state->claim / sums->claims;
    *cost += part;
    if (state->remainder) {
        *cost_of(work, state->remainder) = fmax(*cost_of(work, state->remainder) - part, 0);
    }
}

/* Remainders may hold only what no cost centre has. */
static void cap_remainders(const reconciling *work) {
    double room = work->whole;
    double held = 0;
    for (size_t i = 0; i < work->tree->count; i++) {
        bool is_remainder = work->tree->nodes[i].id == KP_REMAINDER_ID;
        held += is_remainder ? *cost_of(work, i) : 0;
        room -= is_remainder ? 0 : *cost_of(work, i);
    }
    for (size_t i = 0; held > room && held > 0 && i < work->tree->count; i++) {
        *cost_of(work, i) *= work->tree->nodes[i].id == KP_REMAINDER_ID ? fmax(room, 0) / held : 1;
    }
}

bool kp_cost_tree_reconcile(kp_cost_tree *tree, const kp_cost_node *flat, size_t count,
                            const kp_cost_node *whole, kp_error *error) {
    reconciling work = {.tree = tree,
                        .sums = calloc(count + 1, sizeof *work.sums),
                        .states = calloc(tree->count, sizeof *work.states)};
    bool ready = work.sums && work.states;
    for (size_t i = 0; ready && i < count; i++) {
        ready = kp_index_put(&work.listed, flat[i].id, (uint32_t)i);
    }
    for (int pass = 0; ready && count > 0 && pass < 2; pass++) {
        work.of_bytes = pass == 1;
        work.whole = work.of_bytes ? whole->bytes : whole->ticks;
        memset(work.sums, 0, count * sizeof *work.sums);
        for (size_t i = 0; i < count; i++) {
            work.sums[kp_index_get(&work.listed, flat[i].id)].listed +=
                work.of_bytes ? flat[i].bytes : flat[i].ticks;
        }
        find_remainders(&work);
        stake_claims(&work);
        for (size_t i = 0; i < tree->count; i++) {
            correct(&work, i);
        }
        cap_remainders(&work);
    }
    kp_index_free(&work.listed);
    free(work.sums);
    free(work.states);
    return ready || kp_fail_memory(error);
}
