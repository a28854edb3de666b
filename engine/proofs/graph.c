#include "proofs/graph.h"

#include <stdlib.h>

bool kp_numbers_add(kp_numbers *numbers, uint32_t number) {
    if (!KP_GROW(&numbers->at, &numbers->capacity, numbers->count + 1)) {
        return false;
    }
    numbers->at[numbers->count++] = number;
    return true;
}

kp_kcfg_node *kp_graph_find(const kp_graph *graph, uint32_t id) {
    uint32_t at = kp_index_get(&graph->by_id, kp_hash_mix(0, id));
    return at == KP_ABSENT ? NULL : &graph->nodes[at];
}

uint32_t kp_graph_node(kp_graph *graph, uint32_t id) {
    uint32_t at = kp_index_get(&graph->by_id, kp_hash_mix(0, id));
    if (at != KP_ABSENT) {
        return at;
    }
    at = (uint32_t)graph->node_count;
    if (!KP_GROW(&graph->nodes, &graph->node_capacity, graph->node_count + 1) ||
        !kp_index_put(&graph->by_id, kp_hash_mix(0, id), at)) {
        return KP_ABSENT;
    }
    graph->nodes[graph->node_count++] = (kp_kcfg_node){.id = id, .in = KP_ABSENT, .out = KP_ABSENT};
    return at;
}

kp_link *kp_graph_link(kp_graph *graph, kp_link_kind kind, uint32_t source, uint32_t target) {
    bool has_target = kind < KP_LINK_STUCK;
    uint32_t from = kp_graph_node(graph, source);
    uint32_t to = has_target ? kp_graph_node(graph, target) : from;
    if (from == KP_ABSENT || to == KP_ABSENT ||
        !KP_GROW(&graph->links, &graph->link_capacity, graph->link_count + 1)) {
        return NULL;
    }
    uint32_t at = (uint32_t)graph->link_count++;
    graph->nodes[from].exists = graph->nodes[to].exists = true;
    if (graph->nodes[from].out == KP_ABSENT) {
        graph->nodes[from].out = at;
    }
    if (kind < KP_LINK_COVER) {
        graph->nodes[to].in = at;
    }
    graph->links[at] = (kp_link){.kind = kind, .source = from, .target = to, .request = KP_ABSENT};
    return &graph->links[at];
}

void kp_graph_free(kp_graph *graph) {
    free(graph->nodes);
    free(graph->links);
    free(graph->steps);
    free(graph->rules.at);
    free(graph->subproofs.at);
    kp_index_free(&graph->by_id);
}

const char *kp_leaf_name(const kp_graph *graph, const kp_kcfg_node *node) {
    const kp_link *out = kp_link_from(graph, node);
    if (!node->exists || node->id == graph->target || (out && out->kind < KP_LINK_STUCK)) {
        return NULL;
    }
    if (node->refuted || node->bounded) {
        return node->refuted ? "refuted" : "bounded";
    }
    if (out) {
        return out->kind == KP_LINK_STUCK ? "stuck" : "vacuous";
    }
    return node->terminal ? "failing" : "pending";
}

kp_status kp_leaf_status(const kp_graph *graph, const kp_kcfg_node *node) {
    const char *name = kp_leaf_name(graph, node);
    if (name && (strcmp(name, "failing") == 0 || strcmp(name, "stuck") == 0)) {
        return KP_STATUS_FAILED;
    }
    return name && strcmp(name, "pending") == 0 ? KP_STATUS_PENDING : KP_STATUS_PASSED;
}
