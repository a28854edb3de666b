/* One proof and its KCFG, from its folder or from pyk's output. */
#ifndef KP_PROOFS_GRAPH_H
#define KP_PROOFS_GRAPH_H

#include "base/buffer.h"
#include "base/index.h"
#include "model/span.h"

typedef enum kp_status {
    KP_STATUS_UNKNOWN,
    KP_STATUS_PASSED,
    KP_STATUS_PENDING,
    KP_STATUS_FAILED /* a later one outranks an earlier one among a proof's parts */
} kp_status;

typedef enum kp_link_kind {
    KP_LINK_EDGE,
    KP_LINK_SPLIT,
    KP_LINK_CHOICE, /* a non-deterministic branch */
    KP_LINK_COVER,
    KP_LINK_STUCK, /* these two have no target */
    KP_LINK_VACUOUS
} kp_link_kind;

typedef struct kp_numbers {
    uint32_t *at;
    size_t count, capacity;
} kp_numbers;

/* A part of one of the graph's lists. */
typedef struct kp_range {
    uint32_t first, count;
} kp_range;

typedef struct kp_step {
    uint32_t rule; /* its id's number among the proofs' texts */
    uint32_t mark; /* kp_rule_mark of that id */
    kp_engine engine;
} kp_step;

typedef struct kp_kcfg_node {
    uint32_t id;
    uint32_t in, out; /* the link that made it, and the first from it; KP_ABSENT for none */
    kp_range steps;   /* of the edge that ends here */
    bool exists;      /* the KCFG still has it */
    bool stepped;     /* this proof worked on it, and did not copy it from setUp */
    bool has_log, terminal, bounded, refuted;
} kp_kcfg_node;

typedef struct kp_link {
    kp_link_kind kind;
    uint32_t source, target; /* places among the nodes */
    int64_t depth;
    kp_range rules;
    uint32_t request; /* the first that made it, or KP_ABSENT */
    bool cached;      /* it came with the answer for the edge before it */
} kp_link;

typedef struct kp_graph {
    kp_text id;
    kp_text folder; /* empty for one from pyk's output */
    kp_status status;
    int64_t nanoseconds; /* as the client measured them; 0 if it did not */
    uint32_t target;     /* a node's id */
    bool has_proof_file, has_kcfg_file, needs_kcfg;
    bool knows_stepped, knows_logs; /* some node is `stepped`; some `has_log` */
    bool damaged, admitted;
    bool merged;  /* an edge may hold the steps of several requests */
    bool claimed; /* a server's executes are known to be this proof's */
    kp_text paired_by;
    kp_kcfg_node *nodes;
    kp_link *links;
    kp_step *steps;
    size_t node_count, node_capacity, link_count, link_capacity, step_count, step_capacity;
    kp_index by_id;
    kp_numbers rules, subproofs; /* numbers among the proofs' texts */
} kp_graph;

/* Logs may have only the first seven digits of an id, so a mark stands for those. */
static inline uint32_t kp_rule_mark(kp_text id) {
    return (uint32_t)kp_text_hash(kp_text_first(id, 7));
}

/* The first link from the node; NULL if it has none. */
static inline kp_link *kp_link_from(const kp_graph *graph, const kp_kcfg_node *node) {
    return node->out == KP_ABSENT ? NULL : &graph->links[node->out];
}

/* These fail only when out of memory. */
bool kp_numbers_add(kp_numbers *numbers, uint32_t number);
uint32_t kp_graph_node(kp_graph *graph, uint32_t id); /* its place; added if it is new */
kp_link *kp_graph_link(kp_graph *graph, kp_link_kind kind, uint32_t source, uint32_t target);

/* NULL if the graph has no such node. */
kp_kcfg_node *kp_graph_find(const kp_graph *graph, uint32_t id);
void kp_graph_free(kp_graph *graph);

/* "pending", "failing", "stuck" and so on; NULL unless the node is a leaf other than the target. */
const char *kp_leaf_name(const kp_graph *graph, const kp_kcfg_node *node);
kp_status kp_leaf_status(const kp_graph *graph, const kp_kcfg_node *node);

#endif
