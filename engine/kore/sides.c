/* The front end wraps a rule's parts in conjunctions, whose order has changed between its releases:
 *
 *   rewrite    \rewrites(\and(LEFT, CONDITION), \and(RIGHT, ensures))
 *   lemma      \implies(CONDITION, \equals(LEFT, \and(RIGHT, ensures)))
 *   function   \implies(\and(CONDITION, \in(X0, ARGUMENT), ...), \equals(f(X0), \and(RIGHT,
 * ensures)))
 *
 * So each conjunct is told by its form. A function's arguments are put back into the tree in place
 * of X0 and the like, after which title and partial functions are read off it. */
#include "kore/sentences.h"

#include "kore/symbol.h"

#define IS(text, literal) kp_text_equal(text, KP_TEXT(literal))

enum { LONGEST_TITLE = 60, MOST_PARTIAL = 16 };

static uint32_t first_conjunct(const kp_node *nodes, uint32_t at) {
    while (nodes[at].first && kp_node_is_connective(&nodes[at], "And")) {
        at = nodes[at].first;
    }
    return at;
}

/* 0 after the last one under `top`. */
static uint32_t next_conjunct(const kp_node *nodes, uint32_t at, uint32_t top) {
    while (at != top && !nodes[at].next) {
        at = nodes[at].parent;
    }
    return at == top ? 0 : first_conjunct(nodes, nodes[at].next);
}

static uint32_t term_in(const kp_node *nodes, uint32_t top) {
    while (nodes[top].last && kp_node_is_connective(&nodes[top], "Exists")) {
        top = nodes[top].last;
    }
    for (uint32_t at = first_conjunct(nodes, top); at; at = next_conjunct(nodes, at, top)) {
        if (nodes[at].kind != KP_NODE_CONNECTIVE) {
            return at;
        }
    }
    return top;
}

/* A Boolean condition stands as \equals(CONDITION, true). `\not` is what `owise` has become. */
static uint32_t condition_in(const kp_node *nodes, uint32_t top) {
    for (uint32_t at = first_conjunct(nodes, top); at; at = next_conjunct(nodes, at, top)) {
        const kp_node *node = &nodes[at];
        if (node->arity == 2 && kp_node_is_connective(node, "Equals")) {
            const kp_node *last = &nodes[node->last];
            return last->kind == KP_NODE_VALUE && IS(last->name, "true") ? node->first : at;
        }
    }
    return 0;
}

static void put_in_place(kp_node *nodes, uint32_t place, uint32_t term) {
    kp_node moved = nodes[term];
    moved.parent = nodes[place].parent;
    moved.next = nodes[place].next;
    nodes[place] = moved;
    for (uint32_t child = moved.first; child; child = nodes[child].next) {
        nodes[child].parent = place;
    }
}

/* Gives the text of the left side, which the axiom does not have in one piece. */
static kp_text bind_arguments(kp_axiom_reader *reader, uint32_t left, uint32_t premise) {
    kp_node *nodes = reader->tree.nodes;
    uint32_t argument = nodes[left].first;
    uint32_t at = first_conjunct(nodes, premise);
    for (; at && argument; at = next_conjunct(nodes, at, premise)) {
        if (nodes[at].arity == 2 && kp_node_is_connective(&nodes[at], "In") &&
            kp_text_equal(nodes[nodes[at].first].name, nodes[argument].name)) {
            put_in_place(nodes, argument, nodes[at].last);
            argument = nodes[argument].next;
        }
    }
    if (argument == nodes[left].first) {
        return nodes[left].text;
    }
    kp_buffer_add(&reader->left, nodes[left].name);
    for (at = nodes[left].first; at; at = nodes[at].next) {
        kp_buffer_add(&reader->left, at == nodes[left].first ? KP_TEXT("{}(") : KP_TEXT(", "));
        kp_buffer_add(&reader->left, nodes[at].text);
    }
    kp_buffer_add_byte(&reader->left, ')');
    return kp_buffer_text(&reader->left);
}

/* The term without injections, and without the name that `#as` gives it. */
static uint32_t bare(const kp_node *nodes, uint32_t at) {
    while (nodes[at].first &&
           (IS(nodes[at].name, "inj") || kp_node_is_connective(&nodes[at], "And"))) {
        at = nodes[at].first;
    }
    return at;
}

static bool is_blank(kp_text sketch) {
    return sketch.size == 0 || strspn(sketch.at, "_ ") >= sketch.size;
}

/* K names a freezer after its production and hole: #freezer_+__EXP_Exp_Exp_Exp1_ is #freezer_+_. */
static bool add_freezer(kp_buffer *title, kp_text name, size_t room) {
    size_t start = title->size;
    if (!kp_text_starts(name, KP_TEXT("Lbl'Hash'freezer"))) {
        return false;
    }
    kp_symbol_unmangle(title, name);
    kp_text label = kp_text_from(kp_buffer_text(title), start);
    while (label.size > 0 && strchr("_0123456789", label.at[label.size - 1])) {
        label.size--;
    }
    label = kp_symbol_syntax(label);
    kp_buffer_truncate(title, start + (label.size <= room ? label.size : 0));
    return label.size <= room;
}

/* "#call _ _ _" is "#call". What has no word of its own keeps its variables' names. */
static void add_item(kp_axiom_reader *reader, uint32_t item) {
    kp_buffer *title = &reader->title;
    size_t start = title->size;
    size_t room = LONGEST_TITLE - start;
    if (add_freezer(title, reader->tree.nodes[item].name, room)) {
        return;
    }
    kp_node_print(&reader->tree, item, true, room, title);
    kp_text sketch = kp_text_from(kp_buffer_text(title), start);
    const char *hole = kp_text_find(sketch, KP_TEXT(" _"));
    if (is_blank(sketch)) {
        kp_buffer_truncate(title, start);
        kp_node_print(&reader->tree, item, false, room, title);
    } else if (hole && sketch.at[0] != '_' && !memchr(sketch.at, ' ', (size_t)(hole - sketch.at)) &&
               is_blank(kp_text_of(hole))) {
        kp_buffer_truncate(title, (size_t)(hole - title->at));
    }
}

/* The items of a K sequence that are not variables; with `any`, its first item whatever it is. */
static void add_items(kp_axiom_reader *reader, uint32_t rest, bool any) {
    enum { SHORTEST_ITEM = 12 };
    const kp_node *nodes = reader->tree.nodes;
    while (rest && reader->title.size + SHORTEST_ITEM < LONGEST_TITLE) {
        rest = bare(nodes, rest);
        bool is_pair = nodes[rest].arity == 2 && IS(nodes[rest].name, "kseq");
        uint32_t item = is_pair ? bare(nodes, nodes[rest].first) : rest;
        bool is_end = IS(nodes[item].name, "dotk") && reader->title.size > 0;
        if (any ? is_pair : nodes[item].kind != KP_NODE_VARIABLE && !is_end) {
            kp_buffer_add(&reader->title, reader->title.size > 0 ? KP_TEXT(" ~> ") : KP_NO_TEXT);
            add_item(reader, item);
        }
        rest = is_pair && !any ? nodes[rest].last : 0;
    }
}

/* A rewrite is called after what it takes from <k>, or else after the first cell that it looks
 * into, or else after the first that it names. */
static void add_rewrite_title(kp_axiom_reader *reader, uint32_t left) {
    const kp_tree *tree = &reader->tree;
    const kp_node *nodes = tree->nodes;
    uint32_t k = 0;
    uint32_t inspected = 0;
    uint32_t named = 0;
    for (uint32_t at = left; at && !(k && inspected); at = kp_tree_next(tree, at, left)) {
        if (nodes[at].arity != 1 || !kp_symbol_is_cell(nodes[at].name)) {
            continue;
        }
        const kp_node *content = &nodes[bare(nodes, nodes[at].first)];
        if (IS(nodes[at].name, "Lbl'-LT-'k'-GT-'")) {
            k = k ? k : nodes[at].first;
        } else if (content->kind == KP_NODE_VARIABLE) {
            named = named ? named : at;
        } else if (!inspected && !kp_symbol_is_cell(content->name)) {
            inspected = at;
        }
    }
    add_items(reader, k, false);
    if (reader->title.size == 0) {
        add_items(reader, k, true);
    }
    if (reader->title.size == 0) {
        uint32_t shown = inspected ? inspected : named ? named : left;
        kp_node_print(tree, shown, shown != named, LONGEST_TITLE, &reader->title);
    }
}

typedef struct partial_use {
    uint32_t symbol;
    bool left, right;
} partial_use;

/* Notes the partial functions from `at` to the end of `top`. */
static size_t find_partial(const kp_axiom_reader *reader, uint32_t at, uint32_t top, bool left,
                           partial_use *uses, size_t count) {
    for (; at; at = kp_tree_next(&reader->tree, at, top)) {
        const kp_node *node = &reader->tree.nodes[at];
        uint32_t symbol = node->kind == KP_NODE_SYMBOL
                              ? kp_names_find(&reader->partial_symbols, node->name)
                              : KP_ABSENT;
        size_t use = 0;
        while (use < count && uses[use].symbol != symbol) {
            use++;
        }
        if (symbol != KP_ABSENT && use < MOST_PARTIAL) {
            count += use == count;
            uses[use].symbol = symbol;
            *(left ? &uses[use].left : &uses[use].right) = true;
        }
    }
    return count;
}

static void add_partial(kp_axiom_reader *reader, uint32_t left, uint32_t right, bool defines_left) {
    partial_use uses[MOST_PARTIAL] = {0};
    uint32_t start = defines_left ? reader->tree.nodes[left].first : left;
    size_t count = find_partial(reader, start, left, true, uses, 0);
    count = find_partial(reader, right, right, false, uses, count);
    for (const partial_use *use = uses; use < uses + count; use++) {
        kp_symbol_name(&reader->partial, kp_names_text(&reader->partial_symbols, use->symbol));
        kp_buffer_printf(&reader->partial, "\t%s%s%s\n", use->left ? " left" : "",
                         use->right ? " right" : "", reader->partial_origins[use->symbol]);
    }
}

void kp_axiom_read_sides(kp_axiom_reader *reader, uint32_t pattern, kp_defined_rule *rule) {
    const kp_node *nodes = reader->tree.nodes;
    bool implies = nodes[pattern].arity == 2 && kp_node_is_connective(&nodes[pattern], "Implies");
    uint32_t premise = implies ? nodes[pattern].first : 0;
    const kp_node *body = &nodes[implies ? first_conjunct(nodes, nodes[pattern].last) : pattern];
    bool rewrites = kp_node_is_connective(body, "Rewrites");
    if (body->arity != 2 || !(rewrites || kp_node_is_connective(body, "Equals"))) {
        return;
    }
    bool defines = !rewrites && IS(rule->kind, "function");
    uint32_t left = rewrites ? term_in(nodes, body->first) : body->first;
    uint32_t right = rewrites ? term_in(nodes, body->last) : body->last;
    if (!rewrites && nodes[right].arity == 2 && kp_node_is_connective(&nodes[right], "And")) {
        right = nodes[right].first;
    }
    premise = rewrites ? body->first : premise;
    uint32_t condition = premise ? condition_in(nodes, premise) : 0;
    rule->sides[KP_SIDE_LEFT] =
        defines && premise ? bind_arguments(reader, left, premise) : nodes[left].text;
    rule->sides[KP_SIDE_RIGHT] = nodes[right].text;
    rule->sides[KP_SIDE_CONDITION] = condition ? nodes[condition].text : KP_NO_TEXT;
    if (rewrites) {
        add_rewrite_title(reader, left);
    } else {
        kp_node_print(&reader->tree, left, true, LONGEST_TITLE, &reader->title);
    }
    add_partial(reader, left, right, defines);
    rule->title = kp_buffer_text(&reader->title);
    rule->partial = kp_buffer_text(&reader->partial);
}
