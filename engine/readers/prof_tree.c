#include "readers/prof_tree.h"

#include <math.h>
#include <stdlib.h>

#include "base/limits.h"

enum { MAX_NODES = 20 * 1000 * 1000, MOST_STACKS = 10000 };
#define MAX_COST 0x1p53
#define SMALL KP_TEXT("[small]")

bool kp_cost_tree_add(kp_cost_tree *tree, const kp_reader *reader, const kp_cost_node *node) {
    if (node->depth >= KP_MAX_NESTING) {
        return kp_reader_over_limit(reader, reader->account.lines, "levels of nesting",
                                    KP_MAX_NESTING);
    }
    if (tree->count >= MAX_NODES) {
        return kp_reader_over_limit(reader, reader->account.lines, "cost-centre stacks", MAX_NODES);
    }
    if (!KP_GROW(&tree->nodes, &tree->capacity, tree->count + 1)) {
        return kp_fail_memory(reader->error);
    }
    size_t parent = node->depth > 0 ? tree->count - 1 : 0;
    while (node->depth > 0 && tree->nodes[parent].depth >= node->depth) {
        parent = tree->nodes[parent].parent;
    }
    tree->nodes[tree->count] = *node;
    tree->nodes[tree->count++].parent = parent;
    return true;
}

static double sane(double cost) {
    return fmin(fmax(cost, 0), MAX_COST);
}

static int largest_first(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first < second) - (first > second);
}

/* Fills the first half of `shares` with each subtree's share of the time plus its share of the
 * allocation. Returns the share that a node must exceed to keep a stack of its own. */
static double weigh(const kp_cost_tree *tree, double *shares) {
    double ticks = 1;
    double bytes = 1;
    for (size_t i = 0; i < tree->count; i++) {
        ticks += sane(tree->nodes[i].ticks);
        bytes += sane(tree->nodes[i].bytes);
    }
    for (size_t i = tree->count; i-- > 0;) {
        const kp_cost_node *node = &tree->nodes[i];
        shares[i] += sane(node->ticks) / ticks + sane(node->bytes) / bytes;
        shares[node->parent] += node->depth > 0 ? shares[i] : 0;
    }
    if (tree->count <= MOST_STACKS) {
        return -1;
    }
    double *ranked = memcpy(shares + tree->count, shares, tree->count * sizeof *shares);
    qsort(ranked, tree->count, sizeof *ranked, largest_first);
    return ranked[MOST_STACKS];
}

typedef struct path {
    kp_buffer text;
    size_t depth;
} path;

static void descend(path *stack, size_t depth, kp_text name) {
    for (; stack->depth > depth; stack->depth--) {
        kp_buffer_truncate(&stack->text, kp_stack_last(kp_buffer_text(&stack->text)));
    }
    kp_stack_push(&stack->text, name);
    stack->depth++;
}

static bool emit_node(const kp_cost_tree *tree, const kp_reader *reader, const kp_cost_node *node,
                      const kp_buffer *stack) {
    if (stack->failed) {
        return kp_fail_memory(reader->error);
    }
    if (stack->size > KP_MAX_STACK_BYTES) {
        return kp_reader_over_limit(reader, reader->account.lines, "bytes in a stack",
                                    KP_MAX_STACK_BYTES);
    }
    kp_cost_centre centre = kp_cost_centres_get(&tree->centres, node->id);
    kprof_span span = kp_reader_span(reader, KP_KIND_SAMPLE, 0,
                                     llround(sane(node->ticks * tree->tick_nanoseconds)));
    span.depth = (uint32_t)node->depth;
    span.stack = kp_buffer_text(stack);
    span.name = centre.name;
    span.module = centre.module;
    span.location = centre.location;
    span.number = llround(sane(node->entries));
    span.weight = sane(node->ticks);
    span.bytes = round(sane(node->bytes));
    span.inferred = tree->rounded;
    return kp_reader_emit(reader, &span);
}

/* A large program has millions of stacks, nearly all of them tiny. Those share one stack under
 * their nearest large caller, so that totals stay whole and trees stay small. */
bool kp_cost_tree_emit(const kp_cost_tree *tree, const kp_reader *reader) {
    double *shares = calloc(2 * tree->count, sizeof *shares);
    if (!shares) {
        return kp_fail_memory(reader->error);
    }
    double small = weigh(tree, shares);
    path stack = {0};
    bool emitted = kp_reader_check_clock(reader, KP_CLOCK_NONE);
    for (size_t i = 0; i < tree->count && emitted; i++) {
        const kp_cost_node *node = &tree->nodes[i];
        if (shares[i] > small) {
            descend(&stack, node->depth, kp_cost_centres_get(&tree->centres, node->id).name);
        } else if (node->depth == 0 || shares[node->parent] > small) {
            descend(&stack, node->depth, SMALL);
        }
        bool is_spent =
            tree->rounded && node->id == KP_REMAINDER_ID && node->ticks + node->bytes == 0;
        emitted = is_spent || emit_node(tree, reader, node, &stack.text);
    }
    free(shares);
    kp_buffer_free(&stack.text);
    return emitted &&
           (small < 0 ||
            kp_reader_note(reader,
                           "of %zu stacks, all but the %d largest stand as %s. Self costs are "
                           "exact; a cost centre's cost with callees may be too low.",
                           tree->count, MOST_STACKS, SMALL.at));
}

void kp_cost_tree_free(kp_cost_tree *tree) {
    kp_cost_centres_free(&tree->centres);
    free(tree->nodes);
}
