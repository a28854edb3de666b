/* What a folder's two files say together: whether they are whole, and the proof's status, which
 * pyk does not store but works out from the leaves and from the proofs that this one relies on. */
#include "base/facts.h"
#include "proofs/known.h"

/* With --optimize-kcfg, a node in the middle of an edge is removed once it has been stepped. */
static void inspect(kp_graph *graph) {
    if (graph->needs_kcfg) {
        graph->status = KP_STATUS_PASSED;
    }
    for (size_t place = 0; place < graph->node_count; place++) {
        const kp_kcfg_node *node = &graph->nodes[place];
        graph->knows_stepped |= node->stepped;
        graph->knows_logs |= node->has_log;
        graph->merged |= !node->exists && (node->stepped || node->has_log);
        graph->status = (kp_status)kp_most(graph->status, kp_leaf_status(graph, node));
    }
    if (graph->status == KP_STATUS_UNKNOWN) {
        graph->status = KP_STATUS_PENDING;
    }
}

static bool conclude(kp_proofs *proofs, kp_graph *graph) {
    bool lacks = !graph->has_proof_file || (graph->needs_kcfg && !graph->has_kcfg_file);
    if (lacks && !graph->damaged &&
        !kp_profile_note(proofs->profile, "%s has no %s, so this proof's KCFG is left out.",
                         graph->folder.at,
                         graph->has_proof_file ? "kcfg/kcfg.json" : "proof.json")) {
        return false;
    }
    if (graph->id.size == 0) {
        graph->id = kp_file_name(kp_text_first(graph->folder, graph->folder.size - 1));
    }
    graph->damaged |= lacks;
    if (graph->damaged) {
        graph->status = KP_STATUS_UNKNOWN;
    } else if (graph->node_count > 0 || !graph->needs_kcfg) {
        inspect(graph);
    }
    uint64_t key = kp_text_hash(graph->id);
    return kp_proofs_keep(proofs, &graph->id) != KP_ABSENT &&
           (kp_index_get(&proofs->graph_by_key, key) != KP_ABSENT ||
            kp_index_put(&proofs->graph_by_key, key, (uint32_t)(graph - proofs->graphs)) ||
            kp_proofs_no_memory(proofs));
}

/* Whether the status changed. */
static bool inherit(const kp_proofs *proofs, kp_graph *graph) {
    kp_status before = graph->status;
    for (size_t i = 0; i < graph->subproofs.count && !graph->damaged; i++) {
        const kp_graph *part =
            kp_proofs_find(proofs, kp_names_text(&proofs->texts, graph->subproofs.at[i]));
        graph->status = (kp_status)kp_most(graph->status, part ? part->status : 0);
    }
    graph->status = graph->admitted ? KP_STATUS_PASSED : graph->status;
    return graph->status != before;
}

bool kp_folders_conclude(kp_proofs *proofs) {
    enum { DEEPEST_DEPENDENCY = 100 };
    for (size_t place = 0; place < proofs->graph_count; place++) {
        kp_graph *graph = &proofs->graphs[place];
        if (graph->folder.size > 0 && !conclude(proofs, graph)) {
            return false;
        }
        graph->status = graph->admitted ? KP_STATUS_PASSED : graph->status;
    }
    bool changed = true;
    for (int round = 0; changed && round < DEEPEST_DEPENDENCY; round++) {
        changed = false;
        for (size_t place = 0; place < proofs->graph_count; place++) {
            changed |= inherit(proofs, &proofs->graphs[place]);
        }
    }
    return true;
}
