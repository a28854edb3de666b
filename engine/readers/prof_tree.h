/* The tree of cost-centre stacks that a .prof file holds. */
#ifndef KP_READERS_PROF_TREE_H
#define KP_READERS_PROF_TREE_H

#include "readers/prof_centres.h"

/* A stack's own costs, without those of the stacks below it. */
typedef struct kp_cost_node {
    uint64_t id;   /* of its cost centre */
    size_t parent; /* its position; set when the node is added */
    size_t depth;
    double entries, ticks, bytes;
} kp_cost_node;

/* Zero-initialised is empty. */
typedef struct kp_cost_tree {
    kp_cost_centres centres;
    kp_cost_node *nodes; /* each before its children */
    size_t count, capacity;
    double tick_nanoseconds;
    bool rounded; /* ticks and bytes come from percentages */
} kp_cost_tree;

/* The node lies at most one deeper than the one before it. */
bool kp_cost_tree_add(kp_cost_tree *tree, const kp_reader *reader, const kp_cost_node *node);

/* Gives a sample for each node. */
bool kp_cost_tree_emit(const kp_cost_tree *tree, const kp_reader *reader);
void kp_cost_tree_free(kp_cost_tree *tree);

#endif
