/* The nodes of requests other than `execute`. Before it steps a node, pyk checks with `implies`
 * whether the target subsumes it, provided both are terminal or neither is. So the checks between
 * two executes are those of the nodes between theirs, if their numbers agree. What follows the last
 * check explains the failing nodes. */
#include <stdlib.h>

#include "proofs/align.h"

static int rising(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* 0 unless just one node fails. */
static uint32_t only_failing(const kp_graph *graph) {
    uint32_t failing = 0;
    for (size_t place = 0; place < graph->node_count; place++) {
        const kp_kcfg_node *node = &graph->nodes[place];
        if (kp_leaf_status(graph, node) == KP_STATUS_FAILED) {
            if (failing != 0) {
                return 0;
            }
            failing = node->id;
        }
    }
    return failing;
}

typedef struct stretch {
    size_t first, end; /* among the session's exchanges */
    const uint32_t *nodes;
    size_t count;
} stretch;

static void assign(const kp_proofs *proofs, const kp_proof_session *session, stretch gap,
                   uint32_t failing) {
    size_t checks = 0;
    for (size_t i = gap.first; i < gap.end; i++) {
        checks += kp_session_at(proofs, session, i)->method == KP_METHOD_IMPLIES;
    }
    if (failing == 0 ? checks != gap.count : checks < gap.count) {
        return;
    }
    for (size_t i = gap.first, used = 0; i < gap.end; i++) {
        kp_exchange *exchange = kp_session_at(proofs, session, i);
        if (used == gap.count) {
            exchange->node = failing;
        } else if (exchange->method == KP_METHOD_IMPLIES) {
            exchange->node = gap.nodes[used++];
        }
    }
}

static void walk(const kp_proofs *proofs, const kp_proof_session *session, const kp_graph *graph,
                 const kp_numbers *checked) {
    stretch gap = {.nodes = checked->at};
    const uint32_t *end = checked->at + checked->count;
    uint32_t reached = 0;
    for (gap.end = 0; gap.end < session->exchanges.count; gap.end++) {
        const kp_exchange *exchange = kp_session_at(proofs, session, gap.end);
        if (exchange->method != KP_METHOD_EXECUTE) {
            continue;
        }
        if (exchange->node <= reached) { /* thrown away, or several threads are at work */
            return;
        }
        reached = exchange->node;
        while (gap.nodes + gap.count < end && gap.nodes[gap.count] <= reached) {
            gap.count++;
        }
        assign(proofs, session, gap, 0);
        gap = (stretch){gap.end + 1, gap.end, gap.nodes + gap.count, 0};
    }
    gap.count = (size_t)(end - gap.nodes);
    assign(proofs, session, gap, only_failing(graph));
}

bool kp_align_checks(kp_proofs *proofs, const kp_proof_session *session, const kp_graph *graph) {
    const kp_kcfg_node *target = kp_graph_find(graph, graph->target);
    kp_numbers checked = {0};
    bool listed = true;
    for (size_t i = 0; target && listed && i < graph->node_count; i++) {
        const kp_kcfg_node *node = &graph->nodes[i];
        if (node->stepped && !node->bounded && node->terminal == target->terminal) {
            listed = kp_numbers_add(&checked, node->id);
        }
    }
    if (listed && checked.count > 0) {
        qsort(checked.at, checked.count, sizeof *checked.at, rising);
        walk(proofs, session, graph, &checked);
    }
    free(checked.at);
    return listed || kp_proofs_no_memory(proofs);
}
