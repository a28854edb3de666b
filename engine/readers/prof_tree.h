/* The tree of cost-centre stacks that a .prof file holds. */
#ifndef KP_READERS_PROF_TREE_H
#define KP_READERS_PROF_TREE_H

#include "readers/haskell.h"

/* prof_centres.c: GHC's cost centres, as .prof files and eventlogs define them. */

typedef struct kp_cost_centre {
    kp_text name; /* given as the label; kept and returned as "Module.label" */
    kp_text module;
    kp_text location;
    bool shares_name; /* with another, so " (LOCATION)" has been added to it */
} kp_cost_centre;

/* Cost centres by their ids. Zero-initialised is empty. */
typedef struct kp_cost_centres {
    kp_cost_centre *items;
    size_t count, capacity;
    kp_index by_id, by_name;
    kp_names texts;
    kp_buffer scratch;
} kp_cost_centres;

bool kp_cost_centres_add(kp_cost_centres *centres, const kp_reader *reader, uint64_t id,
                         const kp_cost_centre *centre);

/* A stand-in if the id was never added. */
kp_cost_centre kp_cost_centres_get(const kp_cost_centres *centres, uint64_t id);
void kp_cost_centres_free(kp_cost_centres *centres);

/* The id of the nodes that hold what their parent's rows lost to rounding. */
enum { KP_REMAINDER_ID = 0 };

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
