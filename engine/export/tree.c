#include "export/tree.h"

#include <math.h>
#include <stdlib.h>

#include "base/facts.h"
#include "export/marks.h"
#include "model/fields.h"

static uint32_t find_track(kp_span_tree *tree, kp_text name) {
    uint32_t track = kp_names_intern(&tree->track_names, name);
    if (track == KP_ABSENT || !KP_GROW(&tree->tracks, &tree->track_capacity, (size_t)track + 1)) {
        return KP_ABSENT;
    }
    tree->tracks[track].name = kp_names_text(&tree->track_names, track);
    return track;
}

static uint32_t track_of(kp_span_tree *tree, const kprof_span *root) {
    if (root->source == KP_SOURCE_LOG && root->origin->proof.size > 0) {
        return find_track(tree, root->origin->proof);
    }
    kp_text name = root->source == KP_SOURCE_LOG ? KP_TEXT("requests")
                                                 : kp_text_of(kp_source_names[root->source]);
    bool apart = root->track.size > 0 && (tree->timeline || root->source == KP_SOURCE_PERF);
    uint32_t track = find_track(tree, apart ? root->track : name);
    if (track != KP_ABSENT) {
        tree->tracks[track].source = root->source;
    }
    return track;
}

static uint32_t append(kp_span_tree *tree, const kp_span_node *node) {
    if (node->frame == KP_ABSENT || node->track == KP_ABSENT ||
        !KP_GROW(&tree->nodes, &tree->capacity, tree->count + 1)) {
        return KP_ABSENT;
    }
    tree->nodes[tree->count] = *node;
    return (uint32_t)tree->count++;
}

/* The node of an equal stack, if one ends where `node` starts; else a new one. */
static uint32_t merge(kp_span_tree *tree, const kp_span_node *node) {
    uint64_t key = kp_span_node_key(node);
    uint32_t found = kp_index_get(&tree->stacks, key);
    if (found != KP_ABSENT) {
        const kp_span_node *equal = &tree->nodes[found];
        if (!tree->timeline || node->start - equal->start == equal->cost.raw) {
            return found;
        }
    }
    found = append(tree, node);
    return found != KP_ABSENT && kp_index_put(&tree->stacks, key, found) ? found : KP_ABSENT;
}

static uint32_t make_node(kp_span_tree *tree, const kprof_span *span, uint32_t parent) {
    kp_span_node node = {.start = KP_NO_START, .parent = parent};
    node.track = parent == KP_ABSENT ? track_of(tree, span) : tree->nodes[parent].track;
    node.frame = kp_export_frames_of_span(&tree->frames, span);
    return tree->timeline ? append(tree, &node) : merge(tree, &node);
}

static uint64_t key_of(const kprof_span *span) {
    return kp_hash_mix(0, span->id);
}

/* Makes nodes for the span and for those around it that have none yet. */
static uint32_t make_nodes(kp_span_tree *tree, const kprof_span *span) {
    size_t missing = 0;
    uint32_t node = KP_ABSENT;
    for (const kprof_span *above = span->parent; above; above = above->parent) {
        node = kp_index_get(&tree->open, key_of(above));
        if (node != KP_ABSENT) {
            break;
        }
        if (!KP_GROW(&tree->path, &tree->path_capacity, missing + 1)) {
            return KP_ABSENT;
        }
        tree->path[missing++] = above;
    }
    while (missing > 0) {
        const kprof_span *above = tree->path[--missing];
        node = make_node(tree, above, node);
        if (node == KP_ABSENT || !kp_index_put(&tree->open, key_of(above), node)) {
            return KP_ABSENT;
        }
    }
    return make_node(tree, span, node);
}

static bool place_on_timeline(kp_span_tree *tree, kp_span_node *node, const kprof_span *span) {
    uint32_t frame = kp_export_frames_of_span(&tree->frames, span); /* more is known by its end */
    if (frame == KP_ABSENT) {
        return false;
    }
    node->frame = frame;
    node->line = span->source != KP_SOURCE_LOG ? 0 : span->line;
    bool timed =
        tree->unit == KP_UNIT_NANOSECONDS && (span->origin->timed || span->source != KP_SOURCE_LOG);
    node->start = timed ? span->start : KP_NO_START;
    tree->first = node->start >= 0 && node->start < tree->first ? node->start : tree->first;
    kp_buffer arguments = {0};
    if (!node->arguments) {
        kp_add_trace_arguments(&arguments, span);
        node->arguments = arguments.at;
    }
    return !arguments.failed;
}

/* On a timeline samples stand end to end, and a frame lasts while the next sample has it too. */
static bool add_sample(kp_span_tree *tree, const kprof_span *span, const kp_cost *cost) {
    kp_span_node node = {.start = KP_NO_START, .parent = KP_ABSENT, .track = track_of(tree, span)};
    if (node.track == KP_ABSENT) {
        return false;
    }
    if (tree->timeline) {
        tree->first = 0;
        node.start = tree->tracks[node.track].elapsed;
        kp_sum_add(&tree->tracks[node.track].elapsed, cost->raw);
    }
    kp_text rest = span->stack.size ? span->stack : span->name;
    do {
        kp_text name = kp_take_line(&rest);
        node.frame = kp_export_frames_named(&tree->frames, KP_KIND_SAMPLE, name,
                                            rest.size ? KP_NO_TEXT : span->location);
        node.parent = merge(tree, &node);
        if (node.parent == KP_ABSENT) {
            return false;
        }
        kp_cost_add(&tree->nodes[node.parent].cost, cost);
    } while (rest.size);
    return true;
}

kp_cost kp_span_tree_weigh(const kp_span_tree *tree, const kprof_span *span) {
    switch (tree->unit) {
    case KP_UNIT_ATTEMPTS: return (kp_cost){.raw = span->attempts};
    case KP_UNIT_SAMPLES: return (kp_cost){.raw = (int64_t)fmin(span->weight, 1e18)};
    case KP_UNIT_EVENTS: return (kp_cost){.raw = (int64_t)fmin(fmax(span->period, 1), 1e18)};
    case KP_UNIT_BYTES: return (kp_cost){.raw = (int64_t)fmin(span->bytes, 1e18)};
    default: return span->cost[KP_PART_TOTAL];
    }
}

bool kp_span_tree_add(kp_span_tree *tree, const kprof_span *span) {
    kp_cost cost = kp_span_tree_weigh(tree, span);
    if (span->kind == KP_KIND_SAMPLE) {
        return cost.raw <= 0 || add_sample(tree, span, &cost);
    }
    /* The silence that opens a call of Kore comes after that call, whose node waits for it. */
    bool is_late = span->kind == KP_KIND_SILENCE && span->parent->engine != KP_ENGINE_BOOSTER;
    if (is_late && (span->phase != KP_PHASE_SETUP ||
                    kp_index_get(&tree->open, key_of(span->parent)) == KP_ABSENT)) {
        return true;
    }
    uint32_t node = kp_index_get(&tree->open, key_of(span));
    if (node != KP_ABSENT) {
        kp_index_remove(&tree->open, key_of(span));
    } else if (cost.raw <= 0 && !is_late) {
        return true;
    } else {
        node = make_nodes(tree, span);
    }
    if (node == KP_ABSENT) {
        return false;
    }
    if (is_late) {
        kp_index_remove(&tree->open, key_of(span->parent));
    } else if (span->awaits_child && !kp_index_put(&tree->open, key_of(span), node)) {
        return false;
    }
    kp_cost_add(&tree->nodes[node].cost, &cost);
    return !tree->timeline || place_on_timeline(tree, &tree->nodes[node], span);
}

bool kp_span_tree_add_root(kp_span_tree *tree, kp_text name, const kp_cost *cost) {
    kp_span_node node = {.cost = *cost, .start = KP_NO_START, .parent = KP_ABSENT};
    node.track = find_track(tree, name);
    node.frame = kp_export_frames_named(&tree->frames, KP_KIND_CONTEXT, name, KP_NO_TEXT);
    return append(tree, &node) != KP_ABSENT;
}

void kp_span_tree_free(kp_span_tree *tree) {
    for (size_t i = 0; i < tree->count; i++) {
        free(tree->nodes[i].arguments);
    }
    free(tree->nodes);
    free(tree->tracks);
    free(tree->path);
    kp_export_frames_free(&tree->frames);
    kp_index_free(&tree->stacks);
    kp_index_free(&tree->open);
    kp_names_free(&tree->track_names);
}
