/* GHC's cost centres, and the tree of their stacks that a .prof file holds. */
#ifndef KP_READERS_PROF_CENTRES_H
#define KP_READERS_PROF_CENTRES_H

#include "readers/reader.h"

typedef struct kp_cost_centre {
    kp_text name; /* given as the label; kept and returned as "Module.label" */
    kp_text module;
    kp_text location;
} kp_cost_centre;

/* Cost centres by their ids. Zero-initialised is empty. */
typedef struct kp_cost_centres {
    kp_cost_centre *items;
    size_t count, capacity;
    kp_index by_id;
    kp_names texts;
    kp_buffer scratch;
} kp_cost_centres;

bool kp_cost_centres_add(kp_cost_centres *centres, const kp_reader *reader, uint64_t id,
                         const kp_cost_centre *centre);

/* A stand-in if the id was never added. */
kp_cost_centre kp_cost_centres_get(const kp_cost_centres *centres, uint64_t id);
void kp_cost_centres_free(kp_cost_centres *centres);

/* A stack's own costs, without those of the stacks below it. */
typedef struct kp_cost_node {
    uint64_t id; /* of its cost centre */
    size_t depth;
    double entries, ticks, bytes;
} kp_cost_node;

/* Turns a tree's nodes, given parents first, into samples. Zero-initialised is empty. */
typedef struct kp_cost_tree {
    kp_cost_centres centres;
    double tick_nanoseconds;
    bool rounded; /* ticks and bytes come from percentages */
    kp_buffer stack;
    size_t depth;
} kp_cost_tree;

/* The node lies at most one deeper than the one before it. */
bool kp_cost_tree_add(kp_cost_tree *tree, const kp_reader *reader, const kp_cost_node *node);
void kp_cost_tree_free(kp_cost_tree *tree);

#endif
