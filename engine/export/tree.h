/* The spans kept for an export: one node for each span on a timeline, or else for each stack. A
 * node's cost includes its children's, so leaving a node out moves its time to its parent. */
#ifndef KP_EXPORT_TREE_H
#define KP_EXPORT_TREE_H

#include <kprof/export.h>

#include "base/buffer.h"
#include "base/names.h"
#include "model/span.h"

/* frames.c: the names that an export gives to spans. */

typedef struct kp_export_frame {
    const kp_rule *rule; /* its name may still improve, so it is read late */
    kp_text name;        /* these two count only without a rule */
    kp_text location;
    uint8_t kind; /* of its spans */
} kp_export_frame;

/* Zero-initialised is empty. */
typedef struct kp_export_frames {
    kp_export_frame *items;
    size_t count;
    size_t capacity;
    kp_index index;
    kp_names texts;
    kp_buffer scratch;
} kp_export_frames;

/* These give a frame's number, or KP_ABSENT when out of memory. Equal kinds and names are one
 * frame, with the first location that came. */
uint32_t kp_export_frames_of_span(kp_export_frames *frames, const kprof_span *span);
uint32_t kp_export_frames_named(kp_export_frames *frames, kp_kind kind, kp_text name,
                                kp_text location);

kp_text kp_export_frame_name(const kp_export_frame *frame);
kp_text kp_export_frame_location(const kp_export_frame *frame);

/* Splits the location into its file and its line, which is 0 where there is none. */
kp_text kp_export_frame_file(const kp_export_frame *frame, int64_t *line);
void kp_export_frames_free(kp_export_frames *frames);

/* tree.c */

#define KP_NO_START INT64_MIN

typedef struct kp_span_node {
    kp_cost cost;    /* `raw` is the weight, in the tree's unit */
    int64_t start;   /* KP_NO_START: right after the sibling before it */
    uint64_t line;   /* where it starts in the log; 0 if it has no one place */
    char *arguments; /* on a timeline, as JSON members; owned by the node, and may be NULL */
    uint32_t parent; /* always before the node; KP_ABSENT for a root */
    uint32_t frame;
    uint32_t track;
    bool open;      /* its span has not ended, so it must stay; set only while pruning */
    bool hidden;    /* filtered out, and waiting for its span to end */
    bool childless; /* all below it is filtered out */
    bool repeat;    /* hidden as recursion */
} kp_span_node;

/* A thread or capability, or the requests of context logs. Without a timeline only perf's threads
 * stay apart. */
typedef struct kp_track {
    kp_text name;
    kp_span_source source;
    int64_t elapsed; /* the weight of its samples so far */
} kp_track;

typedef enum kp_unit {
    KP_UNIT_NANOSECONDS,
    KP_UNIT_ATTEMPTS,
    KP_UNIT_SAMPLES,
    KP_UNIT_EVENTS,
    KP_UNIT_BYTES
} kp_unit;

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

/* prune.c: makes an export's tree smaller, by the user's filters and by folding its lightest nodes.
 * Both may run while spans are still open. */

typedef struct kp_export_filters {
    kp_names texts[KPROF_EXPORT_NOT_MATCHING_CHILDREN + 1]; /* by kprof_export_filter_kind */
    bool collapse_recursion;
} kp_export_filters;

/* What has been folded so far. */
typedef struct kp_folding {
    uint64_t nodes;
    int64_t heaviest;
    kp_cost roots; /* of those that had no parent to go to */
} kp_folding;

bool kp_export_filters_keep(const kp_export_filters *filters, kp_text name);

/* These return false when out of memory, and the tree can then only be freed. */
bool kp_prune_filter(kp_span_tree *tree, const kp_export_filters *filters);
bool kp_prune_fold(kp_span_tree *tree, size_t keep, kp_folding *folding);

#endif
