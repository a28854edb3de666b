/* A flat index over a term's text. Nodes link by number, so that no walk needs recursion. */
#ifndef KP_KORE_TREE_H
#define KP_KORE_TREE_H

#include "base/buffer.h"
#include "base/record.h"

enum { KP_MAX_TERM_NODES = 2000000 };

typedef enum kp_term_status {
    KP_TERM_OK,
    KP_TERM_UNKNOWN, /* not a term, cut short, or past the limits */
    KP_TERM_CUT,     /* the server has cut its text; the tree has what is left */
    KP_TERM_NO_MEMORY
} kp_term_status;

typedef enum kp_node_kind {
    KP_NODE_LIST, /* several terms in one message; it does not count as a node */
    KP_NODE_PAIR, /* of a remainder, substitution or map; `name` is the sign between the two */
    KP_NODE_SYMBOL,
    KP_NODE_CONNECTIVE, /* "And" in JSON, "\and" in text */
    KP_NODE_VALUE,      /* `name` is the value, still escaped */
    KP_NODE_VARIABLE,
    KP_NODE_COLLECTION, /* of a text log; `name` is its opening bracket */
    KP_NODE_SORT        /* never in a finished tree */
} kp_node_kind;

/* Node 0 stands above the term, so 0 is also "none" in the links. */
typedef struct kp_node {
    kp_text text; /* the whole subterm */
    kp_text name;
    kp_text sort; /* of a value, where the log gives it */
    uint32_t parent, first, last, next;
    uint32_t arity, size, depth;
    uint8_t kind;
    bool leads; /* comes before its siblings, wherever it was written */
    bool cut;   /* the text ends within it */
} kp_node;

/* Zero-initialised is empty. It points into the text that it was read from. */
typedef struct kp_tree {
    kp_node *nodes;
    size_t count;
    size_t capacity;
    uint32_t root;
    uint32_t open; /* while reading: the innermost unfinished node */
    uint32_t nesting;
    kp_term_status status;
} kp_tree;

/* Replaces the tree with that of a message: Kore JSON, or a term as a text log prints it. */
kp_term_status kp_tree_read(kp_tree *tree, kp_message term);

/* The same for a pattern, or a list of attributes, in the syntax of definition.kore. */
kp_term_status kp_tree_read_kore(kp_tree *tree, kp_text pattern);
void kp_tree_free(kp_tree *tree);

/* The node after `node` in reading order, within the subtree of `top`; 0 after the last. */
uint32_t kp_tree_next(const kp_tree *tree, uint32_t node, uint32_t top);

/* Whether a node is the connective that JSON calls `tag`. */
bool kp_node_is_connective(const kp_node *node, const char *tag);

/* Adds a connective's name in K, as #And. */
void kp_connective_name(kp_buffer *out, kp_text name);

/* Adds the term in K's notation, cut with an ellipsis to at most `limit` bytes. */
void kp_tree_print(const kp_tree *tree, size_t limit, kp_buffer *out);

/* Adds the head, named by kp_symbol_name; false if the message holds no single term. It looks
 * through inj, to the first item of a K sequence, and past the constraints on a term. The head of a
 * value is #token, and that of a variable #variable. */
bool kp_term_head(kp_message term, kp_buffer *out);

/* The same for what a cell holds; for any other term, its own head. */
bool kp_term_content_head(kp_message term, kp_buffer *out);

/* Adds one of its nodes in the same way. A sketch has `_` for each variable. */
void kp_node_print(const kp_tree *tree, uint32_t node, bool sketch, size_t limit, kp_buffer *out);

/* For the readers. A node is opened, closed, and then attached to the node that is open. */
void kp_tree_read_json(kp_tree *tree, kp_text json);
void kp_tree_read_text(kp_tree *tree, kp_text text, bool kore_syntax);
bool kp_tree_open(kp_tree *tree, kp_node_kind kind, kp_text name, const char *at);
uint32_t kp_tree_close(kp_tree *tree, const char *end);
void kp_tree_attach(kp_tree *tree, uint32_t child);

#endif
