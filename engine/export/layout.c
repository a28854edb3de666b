#include "export/layout.h"

#include <math.h>
#include <stdlib.h>

#include "base/facts.h"

struct kp_placement {
    kp_cost own; /* `raw` includes logging */
    int64_t start, end;
    int64_t logging;
    uint32_t first_child; /* its place in `order`; KP_ABSENT for a leaf */
    uint32_t rank;        /* its own place there */
};

/* Sorted so that siblings are neighbours, and the roots come last. */
struct kp_ordered {
    uint32_t parent;
    uint32_t lane; /* a root's; its track until lanes are given out */
    int64_t start;
    uint32_t node;
};

static int in_order(const void *left, const void *right) {
    const kp_ordered *a = left, *b = right;
    if (a->parent != b->parent) {
        return a->parent < b->parent ? -1 : 1;
    }
    if (a->lane != b->lane) {
        return a->lane < b->lane ? -1 : 1;
    }
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return (a->node > b->node) - (a->node < b->node);
}

static void sort_nodes(kp_layout *layout) {
    const kp_span_tree *tree = layout->tree;
    for (uint32_t i = 0; i < tree->count; i++) {
        const kp_span_node *node = &tree->nodes[i];
        int64_t start = node->start >= 0 ? node->start - tree->first : KP_NO_START;
        layout->order[i] = (kp_ordered){node->parent, node->track, start, i};
        layout->placements[i] = (kp_placement){.own = node->cost, .first_child = KP_ABSENT};
    }
    qsort(layout->order, tree->count, sizeof *layout->order, in_order);
}

/* The first lane of the root's track that is free in time, or a new one. NULL if out of memory. */
static kp_export_lane *find_lane(kp_layout *layout, const kp_ordered *root) {
    uint32_t number = 0;
    if (layout->lane_count && layout->lanes[layout->lane_count - 1].track == root->lane) {
        number = layout->lanes[layout->lane_count - 1].number + 1;
    }
    for (size_t i = layout->lane_count - number; i < layout->lane_count; i++) {
        if (root->start == KP_NO_START || layout->lanes[i].end <= root->start) {
            return &layout->lanes[i];
        }
    }
    if (!KP_GROW(&layout->lanes, &layout->lane_capacity, layout->lane_count + 1)) {
        return NULL;
    }
    int64_t start = kp_most(root->start, 0);
    layout->lanes[layout->lane_count] = (kp_export_lane){root->lane, number, start, start};
    return &layout->lanes[layout->lane_count++];
}

static bool place_roots(kp_layout *layout, size_t first) {
    size_t count = layout->tree->count;
    for (kp_ordered *root = layout->order + first; root < layout->order + count; root++) {
        kp_export_lane *lane = find_lane(layout, root);
        if (!lane) {
            return false;
        }
        kp_placement *placed = &layout->placements[root->node];
        placed->start = placed->end = kp_most(lane->end, root->start);
        kp_sum_add(&placed->end, kp_most(placed->own.raw, 0));
        kp_sum_add(&layout->total, placed->end - placed->start);
        lane->end = placed->end;
        root->lane = (uint32_t)(lane - layout->lanes);
    }
    qsort(layout->order + first, count - first, sizeof *layout->order, in_order);
    return true;
}

/* A child moves only as far as it must to lie in its parent and clear of its siblings. */
static void place_children(kp_layout *layout, size_t first, size_t end) {
    kp_placement *parent = &layout->placements[layout->order[first].parent];
    int64_t room = parent->end - parent->start;
    for (size_t i = first; i < end; i++) {
        kp_placement *child = &layout->placements[layout->order[i].node];
        kp_cost_subtract(&parent->own, &child->own);
        child->own.raw = kp_least(kp_most(child->own.raw, 0), room);
        room -= child->own.raw;
    }
    parent->own.raw = room;
    parent->first_child = (uint32_t)first;
    int64_t cursor = parent->start;
    for (size_t i = first; i < end; i++) {
        kp_placement *child = &layout->placements[layout->order[i].node];
        int64_t gap = kp_least(kp_most(layout->order[i].start, cursor) - cursor, room);
        room -= gap;
        child->start = cursor + gap;
        child->end = cursor = child->start + child->own.raw;
    }
}

bool kp_layout_make(kp_layout *layout, const kp_span_tree *tree) {
    *layout = (kp_layout){.tree = tree};
    layout->placements = calloc(tree->count + 1, sizeof *layout->placements);
    layout->order = calloc(tree->count + 1, sizeof *layout->order);
    layout->stack = malloc((tree->count + 1) * sizeof *layout->stack);
    if (!layout->placements || !layout->order || !layout->stack) {
        return false;
    }
    sort_nodes(layout);
    size_t roots = tree->count;
    while (roots > 0 && layout->order[roots - 1].parent == KP_ABSENT) {
        roots--;
    }
    if (!place_roots(layout, roots)) {
        return false;
    }
    for (size_t first = 0, end = 0; first < roots; first = end) {
        while (end < roots && layout->order[end].parent == layout->order[first].parent) {
            end++;
        }
        place_children(layout, first, end);
    }
    for (uint32_t i = 0; i < tree->count; i++) {
        layout->placements[layout->order[i].node].rank = i;
    }
    return true;
}

/* The nearest whole number from 0 to `limit`. */
static int64_t rounded(double value, int64_t limit) {
    return value >= (double)limit ? limit : kp_most(llround(value), 0);
}

void kp_layout_add_logging(kp_layout *layout, uint32_t frame) {
    layout->logging_frame = frame;
    for (size_t i = 0; i < layout->tree->count; i++) {
        kp_placement *placed = &layout->placements[i];
        if (!layout->tree->nodes[i].childless) {
            placed->logging = kp_least(kp_most(placed->own.logging, 0), placed->own.raw);
            kp_sum_add(&layout->logging, placed->logging);
        }
    }
}

typedef struct walker {
    const kp_layout *layout;
    const kp_visitor *visitor;
    size_t depth; /* the boxes that are open */
} walker;

static bool is_over(const walker *walk) {
    return walk->visitor->out->size > walk->visitor->limit;
}

static void enter(walker *walk, kp_box box) {
    walk->layout->stack[walk->depth] = box;
    if (walk->visitor->enter) {
        walk->visitor->enter(walk->visitor->self, walk->layout->stack, walk->depth);
    }
    walk->depth++;
}

static void leave(walker *walk) {
    walk->depth--;
    if (walk->visitor->leave) {
        walk->visitor->leave(walk->visitor->self, walk->layout->stack, walk->depth);
    }
}

/* On a timeline, a node's logging is spread evenly over the gaps between its children. Without
 * one, the only gap comes after them. */
static void cross_gap(walker *walk, int64_t start, int64_t end) {
    kp_box *box = &walk->layout->stack[walk->depth - 1];
    int64_t gap = end - start, share = 0;
    if (gap > 0 && box->logging_left > 0) {
        share = rounded((double)box->logging_left * (double)gap / (double)box->gaps_left,
                        kp_least(gap, box->logging_left));
        share = kp_most(share, box->logging_left - (box->gaps_left - gap));
    }
    box->logging_left -= share;
    box->gaps_left -= gap;
    if (share > 0) {
        enter(walk, (kp_box){.frame = walk->layout->logging_frame,
                             .start = start,
                             .end = start + share,
                             .own = share});
        leave(walk);
    }
}

static void enter_node(walker *walk, uint32_t number) {
    const kp_span_node *node = &walk->layout->tree->nodes[number];
    const kp_placement *placed = &walk->layout->placements[number];
    enter(walk, (kp_box){.node = node,
                         .frame = node->frame,
                         .start = placed->start,
                         .end = placed->end,
                         .own = placed->own.raw - placed->logging,
                         .gaps_left = placed->own.raw,
                         .logging_left = placed->logging});
}

static void walk_root(walker *walk, uint32_t root) {
    const kp_layout *layout = walk->layout;
    uint32_t open = root, next = layout->placements[root].first_child;
    int64_t cursor = layout->placements[root].start;
    enter_node(walk, root);
    while (open != KP_ABSENT && !is_over(walk)) {
        if (next < layout->tree->count && layout->order[next].parent == open) {
            open = layout->order[next].node;
            cross_gap(walk, cursor, layout->placements[open].start);
            enter_node(walk, open);
            cursor = layout->placements[open].start;
            next = layout->placements[open].first_child;
        } else {
            cross_gap(walk, cursor, layout->placements[open].end);
            leave(walk);
            cursor = layout->placements[open].end;
            next = layout->placements[open].rank + 1;
            open = layout->tree->nodes[open].parent;
        }
    }
}

void kp_layout_walk(const kp_layout *layout, const kp_visitor *visitor) {
    walker walk = {layout, visitor, 0};
    size_t next = 0, count = layout->tree->count;
    while (next < count && layout->order[next].parent != KP_ABSENT) {
        next++;
    }
    for (size_t lane = 0; lane < layout->lane_count; lane++) {
        if (visitor->begin_lane) {
            visitor->begin_lane(visitor->self, &layout->lanes[lane]);
        }
        for (; next < count && layout->order[next].lane == lane && !is_over(&walk); next++) {
            walk_root(&walk, layout->order[next].node);
        }
        if (visitor->end_lane) {
            visitor->end_lane(visitor->self);
        }
    }
}

void kp_layout_free(kp_layout *layout) {
    free(layout->placements);
    free(layout->order);
    free(layout->lanes);
    free(layout->stack);
}
