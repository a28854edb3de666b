#include "export/tree.h"

#include <stdlib.h>

#include "base/facts.h"

/* What became of a node, which its children need to know. */
typedef struct fate {
    uint32_t place; /* where it stands now; KP_ABSENT if it is gone */
    uint32_t heir;  /* the node that takes its children */
    bool childless;
    bool repeat;
} fate;

/* Moves the nodes that stay to the front, one by one. */
typedef struct sweeper {
    kp_span_tree *tree;
    fate *fates;
    uint32_t kept;
    bool failed;
} sweeper;

static bool begin_sweep(sweeper *sweep, kp_span_tree *tree) {
    *sweep = (sweeper){tree, calloc(tree->count + 1, sizeof(fate)), 0, false};
    for (size_t i = 0; tree->open.slots && i <= tree->open.mask; i++) {
        if (tree->open.slots[i].place) {
            /* A call that waits for its silence stays open after the spans around it have ended. */
            uint32_t node = tree->open.slots[i].place - 1;
            for (; node != KP_ABSENT && !tree->nodes[node].open; node = tree->nodes[node].parent) {
                tree->nodes[node].open = true;
            }
        }
    }
    kp_index_clear(&tree->stacks);
    return sweep->fates != NULL;
}

/* Returns the node's new place, which is that of an equal stack if there is one now. */
static uint32_t keep_node(sweeper *sweep, kp_span_node node) {
    kp_span_tree *tree = sweep->tree;
    if (!node.hidden && (!tree->timeline || tree->sampled)) {
        uint32_t equal = kp_index_get(&tree->stacks, kp_span_node_key(&node));
        if (equal != KP_ABSENT && !tree->timeline) {
            kp_cost_add(&tree->nodes[equal].cost, &node.cost);
            return equal;
        }
        sweep->failed |= !kp_index_put(&tree->stacks, kp_span_node_key(&node), sweep->kept);
    }
    node.open = false;
    tree->nodes[sweep->kept] = node;
    return sweep->kept++;
}

static bool end_sweep(sweeper *sweep) {
    kp_span_tree *tree = sweep->tree;
    for (size_t i = 0; tree->open.slots && i <= tree->open.mask; i++) {
        uint32_t *place = &tree->open.slots[i].place;
        *place = *place ? sweep->fates[*place - 1].place + 1 : 0;
    }
    tree->count = sweep->kept;
    free(sweep->fates);
    return !sweep->failed;
}

static bool matches(const kp_export_filters *filters, kprof_export_filter_kind kind, kp_text name) {
    for (size_t i = 0; i < filters->texts[kind].count; i++) {
        kp_text part = filters->texts[kind].texts[i];
        if (part.size == 0 || kp_text_find(name, part)) {
            return true;
        }
    }
    return false;
}

bool kp_export_filters_keep(const kp_export_filters *filters, kp_text name) {
    return (filters->texts[KPROF_EXPORT_MATCHING].count == 0 ||
            matches(filters, KPROF_EXPORT_MATCHING, name)) &&
           !matches(filters, KPROF_EXPORT_NOT_MATCHING, name);
}

/* A phase under another rule is no recursion; one under a repeated rule goes with that rule. */
static bool is_repeat(const kp_span_tree *tree, const kp_span_node *node, bool under_repeat) {
    const kp_export_frame *frame = &tree->frames.items[node->frame];
    if (!frame->rule && frame->kind != KP_KIND_FRAME && frame->kind != KP_KIND_SAMPLE) {
        return under_repeat && (frame->kind == KP_KIND_MATCH || frame->kind == KP_KIND_CONDITION ||
                                frame->kind == KP_KIND_PASS);
    }
    for (uint32_t above = node->parent; above != KP_ABSENT; above = tree->nodes[above].parent) {
        if (tree->nodes[above].frame == node->frame) {
            return true;
        }
    }
    return false;
}

bool kp_prune_filter(kp_span_tree *tree, const kp_export_filters *filters) {
    sweeper sweep;
    if (!begin_sweep(&sweep, tree)) {
        return false;
    }
    for (size_t i = 0; i < tree->count; i++) {
        kp_span_node node = tree->nodes[i];
        kp_text name = kp_export_frame_name(&tree->frames.items[node.frame]);
        fate above =
            node.parent == KP_ABSENT ? (fate){.heir = KP_ABSENT} : sweep.fates[node.parent];
        node.parent = above.heir;
        node.repeat |= filters->collapse_recursion && is_repeat(tree, &node, above.repeat);
        node.hidden |= above.childless || node.repeat || !kp_export_filters_keep(filters, name);
        node.childless |=
            above.childless || matches(filters, KPROF_EXPORT_NOT_MATCHING_CHILDREN, name);
        uint32_t place = KP_ABSENT;
        if (node.hidden && !node.open) {
            free(node.arguments);
        } else {
            place = keep_node(&sweep, node);
        }
        sweep.fates[i] =
            (fate){place, node.hidden ? above.heir : place, node.childless, node.repeat};
    }
    return end_sweep(&sweep);
}

typedef struct rank {
    int64_t weight;
    size_t node;
} rank;

/* Among equal weights a parent comes before its children. */
static int heaviest_first(const void *left, const void *right) {
    const rank *a = left, *b = right;
    if (a->weight != b->weight) {
        return a->weight > b->weight ? -1 : 1;
    }
    return (a->node > b->node) - (a->node < b->node);
}

/* The heaviest node that is not among the `keep` heaviest; a weight of 0 if all may stay. */
static bool find_cutoff(const kp_span_tree *tree, size_t keep, rank *cutoff) {
    *cutoff = (rank){0, 0};
    if (tree->count <= keep) {
        return true;
    }
    rank *ranks = malloc(tree->count * sizeof *ranks);
    if (!ranks) {
        return false;
    }
    for (size_t i = 0; i < tree->count; i++) {
        ranks[i] = (rank){tree->nodes[i].cost.raw, i};
    }
    qsort(ranks, tree->count, sizeof *ranks, heaviest_first);
    *cutoff = ranks[keep];
    free(ranks);
    return true;
}

static void fold_node(const kp_span_node *node, kp_folding *folding) {
    folding->nodes += node->cost.raw > 0;
    folding->heaviest = kp_most(folding->heaviest, node->cost.raw);
    if (node->parent == KP_ABSENT) {
        kp_cost_add(&folding->roots, &node->cost);
    }
    free(node->arguments);
}

bool kp_prune_fold(kp_span_tree *tree, size_t keep, kp_folding *folding) {
    rank cutoff;
    sweeper sweep;
    if (!find_cutoff(tree, keep, &cutoff) || !begin_sweep(&sweep, tree)) {
        return false;
    }
    /* The end of a timeline gets no more detail than its start has left. */
    int64_t lightest = tree->timeline ? folding->heaviest : 0;
    for (size_t i = 0; i < tree->count; i++) {
        kp_span_node node = tree->nodes[i];
        uint32_t parent = node.parent == KP_ABSENT ? KP_ABSENT : sweep.fates[node.parent].place;
        bool orphan = parent == KP_ABSENT && node.parent != KP_ABSENT;
        bool light =
            node.cost.raw < lightest || heaviest_first(&(rank){node.cost.raw, i}, &cutoff) >= 0;
        if (!node.open && (orphan || light)) {
            fold_node(&node, folding);
            sweep.fates[i].place = KP_ABSENT;
        } else {
            node.parent = parent;
            sweep.fates[i].place = keep_node(&sweep, node);
        }
    }
    return end_sweep(&sweep);
}
