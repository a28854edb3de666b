/* Lays an export's tree out as boxes that nest, never overlap on a lane, and show the logger's
 * time as boxes of their own. */
#ifndef KP_EXPORT_LAYOUT_H
#define KP_EXPORT_LAYOUT_H

#include "export/tree.h"

typedef struct kp_box {
    const kp_span_node *node; /* NULL for logging */
    uint32_t frame;
    int64_t start, end;              /* from the start of the export */
    int64_t own;                     /* the weight that no box inside it has */
    int64_t gaps_left, logging_left; /* the walk's own */
} kp_box;

/* Requests that overlap in time lie on several lanes of their track. */
typedef struct kp_export_lane {
    uint32_t track;
    uint32_t number; /* within the track, from 0 */
    int64_t start, end;
} kp_export_lane;

/* Any function may be NULL. `stack` runs from the root to the box, at `depth`, itself. */
typedef struct kp_visitor {
    void *self;
    void (*begin_lane)(void *self, const kp_export_lane *lane);
    void (*enter)(void *self, const kp_box *stack, size_t depth);
    void (*leave)(void *self, const kp_box *stack, size_t depth);
    void (*end_lane)(void *self);
    const kp_buffer *out; /* the walk stops once this has more than `limit` bytes */
    size_t limit;
} kp_visitor;

typedef struct kp_placement kp_placement;
typedef struct kp_ordered kp_ordered;

typedef struct kp_layout {
    const kp_span_tree *tree;
    uint32_t logging_frame;
    int64_t total;   /* of the roots */
    int64_t logging; /* of the logging boxes */
    kp_placement *placements;
    kp_ordered *order;
    kp_export_lane *lanes;
    size_t lane_count, lane_capacity;
    kp_box *stack;
} kp_layout;

/* False when out of memory. Free the layout either way. */
bool kp_layout_make(kp_layout *layout, const kp_span_tree *tree);

/* Gives the logger's time boxes of this frame. */
void kp_layout_add_logging(kp_layout *layout, uint32_t frame);

/* Visits the boxes lane by lane, in the order of time. */
void kp_layout_walk(const kp_layout *layout, const kp_visitor *visitor);
void kp_layout_free(kp_layout *layout);

#endif
