/* Nodes lie in one array and link by number. A reader opens a node, reads its operands, closes it,
 * and attaches it to the node that is then open; sizes and depths are summed on attaching. The open
 * nodes are the chain of parents from `open`, so no reader needs a stack of its own. */
#include "kore/tree.h"

#include <stdlib.h>
#include <strings.h>

#include "base/limits.h"

bool kp_tree_open(kp_tree *tree, kp_node_kind kind, kp_text name, const char *at) {
    if (tree->count > KP_MAX_TERM_NODES || tree->nesting > KP_MAX_NESTING) {
        tree->status = KP_TERM_UNKNOWN;
        return false;
    }
    if (!KP_GROW(&tree->nodes, &tree->capacity, tree->count + 1)) {
        tree->status = KP_TERM_NO_MEMORY;
        return false;
    }
    tree->nodes[tree->count] =
        (kp_node){.text = {at, 0}, .name = name, .parent = tree->open, .kind = (uint8_t)kind};
    tree->open = (uint32_t)tree->count++;
    tree->nesting++;
    return true;
}

uint32_t kp_tree_close(kp_tree *tree, const char *end) {
    uint32_t closed = tree->open;
    kp_node *node = &tree->nodes[closed];
    bool counts = node->kind != KP_NODE_LIST && node->kind != KP_NODE_PAIR;
    node->text = kp_text_between(node->text.at, end);
    node->size += counts;
    node->depth += counts;
    tree->open = node->parent;
    tree->nesting--;
    return closed;
}

void kp_tree_attach(kp_tree *tree, uint32_t child) {
    kp_node *parent = &tree->nodes[tree->open];
    kp_node *node = &tree->nodes[child];
    node->parent = tree->open;
    if (!parent->first) {
        parent->first = parent->last = child;
    } else if (node->leads) {
        node->next = parent->first;
        parent->first = child;
    } else {
        tree->nodes[parent->last].next = child;
        parent->last = child;
    }
    parent->arity++;
    parent->size += node->size;
    parent->depth = node->depth > parent->depth ? node->depth : parent->depth;
}

static bool begin(kp_tree *tree, kp_text text) {
    *tree = (kp_tree){.nodes = tree->nodes, .capacity = tree->capacity};
    return kp_tree_open(tree, KP_NODE_LIST, KP_NO_TEXT, text.at);
}

static kp_term_status finish(kp_tree *tree) {
    if (tree->status == KP_TERM_OK && (tree->open != 0 || tree->nodes[0].arity != 1)) {
        tree->status = KP_TERM_UNKNOWN;
    }
    tree->root =
        tree->status == KP_TERM_OK || tree->status == KP_TERM_CUT ? tree->nodes[0].first : 0;
    return tree->status;
}

kp_term_status kp_tree_read(kp_tree *tree, kp_message term) {
    if (begin(tree, term.text) && term.text.size > 0) {
        if (term.form == KP_MESSAGE_JSON) {
            kp_tree_read_json(tree, term.text);
        } else if (term.form == KP_MESSAGE_PLAIN) {
            kp_tree_read_text(tree, term.text, false);
        }
    }
    return finish(tree);
}

kp_term_status kp_tree_read_kore(kp_tree *tree, kp_text pattern) {
    if (begin(tree, pattern) && pattern.size > 0) {
        kp_tree_read_text(tree, pattern, true);
    }
    return finish(tree);
}

void kp_tree_free(kp_tree *tree) {
    free(tree->nodes);
    *tree = (kp_tree){0};
}

uint32_t kp_tree_next(const kp_tree *tree, uint32_t node, uint32_t top) {
    if (tree->nodes[node].first) {
        return tree->nodes[node].first;
    }
    while (node != top && !tree->nodes[node].next) {
        node = tree->nodes[node].parent;
    }
    return node == top ? 0 : tree->nodes[node].next;
}

static kp_text without_backslash(kp_text name) {
    return kp_text_from(name, kp_text_starts(name, KP_TEXT("\\")));
}

bool kp_node_is_connective(const kp_node *node, const char *tag) {
    kp_text name = without_backslash(node->name);
    return node->kind == KP_NODE_CONNECTIVE && name.size > 0 && name.size == strlen(tag) &&
           strncasecmp(name.at, tag, name.size) == 0;
}

void kp_connective_name(kp_buffer *out, kp_text name) {
    name = without_backslash(name);
    kp_buffer_add_byte(out, '#');
    if (name.size > 0 && name.at[0] >= 'a' && name.at[0] <= 'z') {
        kp_buffer_add_byte(out, (char)(name.at[0] - 'a' + 'A'));
        name = kp_text_from(name, 1);
    }
    kp_buffer_add(out, name);
}
