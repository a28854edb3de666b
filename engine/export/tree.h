/* The spans kept for an export: one node for each span on a timeline, or else for each stack. A
 * node's cost includes its children's, so leaving a node out moves its time to its parent. */
#ifndef KP_EXPORT_TREE_H
#define KP_EXPORT_TREE_H

#include "export/frames.h"

#define KP_NO_START INT64_MIN

typedef struct kp_span_node {
    kp_cost cost;    /* `raw` is the weight, in the tree's unit */
    int64_t start;   /* KP_NO_START: right after the sibling before it */
    uint64_t line;   /* where it starts in the log; 0 if it has no one place */
    char *request;   /* a request's id on a timeline, owned by the node; else NULL */
    uint32_t parent; /* always before the node; KP_ABSENT for a root */
    uint32_t frame;
    uint32_t track;
    bool open;      /* its span has not ended, so it must stay; set only while pruning */
    bool hidden;    /* filtered out, and waiting for its span to end */
    bool childless; /* all below it is filtered out */
    bool repeat;    /* hidden as recursion */
} kp_span_node;

/* A thread or capability, or the requests of context logs. Without a timeline: a whole source. */
typedef struct kp_track {
    kp_text name;
    int64_t elapsed; /* the weight of its samples so far */
} kp_track;

typedef enum kp_unit { KP_UNIT_NANOSECONDS, KP_UNIT_ATTEMPTS, KP_UNIT_SAMPLES } kp_unit;

typedef struct kp_span_tree {
    bool timeline;
    bool sampled; /* its spans are samples */
    kp_unit unit;
    int64_t first; /* the earliest start, which no filter changes; set it to INT64_MAX at first */
    kp_export_frames frames;
    kp_span_node *nodes;
    size_t count;
    size_t capacity;
    kp_index stacks; /* by kp_span_node_key: the node that equal stacks go to */
    kp_index open;   /* by span: the nodes of the spans whose descendants have begun to end */
    kp_track *tracks;
    size_t track_capacity;
    kp_names track_names;
    const kprof_span **path; /* scratch */
    size_t path_capacity;
} kp_span_tree;

kp_cost kp_span_tree_weigh(const kp_span_tree *tree, const kprof_span *span);

/* Takes a span that has just ended. False when out of memory. */
bool kp_span_tree_add(kp_span_tree *tree, const kprof_span *span);

/* Adds a root that stands for no span, on a track of the same name. */
bool kp_span_tree_add_root(kp_span_tree *tree, kp_text name, const kp_cost *cost);
void kp_span_tree_free(kp_span_tree *tree);

static inline uint64_t kp_span_node_key(const kp_span_node *node) {
    return kp_hash_mix(kp_hash_mix(0, (uint64_t)node->parent << 32 | node->frame), node->track);
}

#endif
