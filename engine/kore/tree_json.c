/* Reads Kore JSON into a tree. Members come in any order, so what an object is, is settled only
 * when it closes. */
#include "base/json.h"
#include "kore/tree.h"

#define IS(text, literal) kp_text_equal(text, KP_TEXT(literal))

/* An object with no tag so far: a wrapper such as {"format":"KORE","term":...}. */
enum { UNTAGGED = KP_NODE_SORT + 1 };

static void set_tag(kp_node *node, kp_text tag) {
    if (IS(tag, "App") || IS(tag, "LeftAssoc") || IS(tag, "RightAssoc")) {
        node->kind = KP_NODE_SYMBOL;
    } else if (kp_text_starts(tag, KP_TEXT("Sort"))) {
        node->kind = KP_NODE_SORT;
    } else if (IS(tag, "DV") || IS(tag, "String")) {
        node->kind = KP_NODE_VALUE;
    } else if (IS(tag, "EVar") || IS(tag, "SVar")) {
        node->kind = KP_NODE_VARIABLE;
    } else {
        node->kind = KP_NODE_CONNECTIVE;
        node->name = tag;
    }
}

static bool set_member(kp_tree *tree, kp_text key, kp_text value) {
    kp_node *node = &tree->nodes[tree->open];
    kp_text body = kp_json_string_body(value);
    if (IS(key, "tag")) {
        set_tag(node, body);
    } else if (IS(key, "name") || IS(key, "value") || IS(key, "symbol")) {
        node->name = body;
    } else if (IS(key, "var")) {
        if (!kp_tree_open(tree, KP_NODE_VARIABLE, body, value.at)) {
            return false;
        }
        tree->nodes[tree->open].leads = true;
        kp_tree_attach(tree, kp_tree_close(tree, value.at + value.size));
    }
    return true;
}

static void close_object(kp_tree *tree, const char *end) {
    kp_node *node = &tree->nodes[tree->open];
    bool wrapper = node->kind == UNTAGGED;
    node->kind = wrapper ? KP_NODE_LIST : node->kind;
    uint32_t closed = kp_tree_close(tree, end);
    if (node->kind == KP_NODE_SORT) {
        tree->nodes[tree->open].sort = node->name;
        tree->count = closed;
    } else if (!wrapper || node->arity > 0) {
        kp_tree_attach(tree, wrapper && node->arity == 1 ? node->first : closed);
    }
}

static void close_list(kp_tree *tree, const char *end) {
    uint32_t closed = kp_tree_close(tree, end);
    kp_node *node = &tree->nodes[closed];
    const kp_node *parent = &tree->nodes[tree->open];
    if (node->arity == 2 && tree->open != 0 && parent->kind == KP_NODE_LIST) {
        node->kind = KP_NODE_PAIR;
        node->name = IS(parent->name, "substitution") ? KP_TEXT(":=") : KP_TEXT("=?=");
    }
    kp_tree_attach(tree, closed);
}

static bool holds_operands(kp_text key) {
    return IS(key, "args") || IS(key, "sorts") || IS(key, "patterns") || IS(key, "argss");
}

/* Acts on one bracket or other mark, which follows `key` if that is not empty. */
static bool take_mark(kp_tree *tree, kp_text key, const char *at) {
    bool in_list = tree->nodes[tree->open].kind == KP_NODE_LIST;
    switch (*at) {
    case '{':
        if (!kp_tree_open(tree, (kp_node_kind)UNTAGGED, KP_NO_TEXT, at)) {
            return false;
        }
        tree->nodes[tree->open].leads =
            IS(key, "first") || IS(key, "source") || IS(key, "input") || IS(key, "antecedent");
        return true;
    case '}':
        if (!in_list) {
            close_object(tree, at + 1);
        }
        return !in_list;
    case '[': return holds_operands(key) || kp_tree_open(tree, KP_NODE_LIST, key, at);
    case ']':
        if (tree->open == 0) {
            return false;
        }
        if (in_list) {
            close_list(tree, at + 1);
        }
        return true;
    default: return true;
    }
}

static bool read_json(kp_tree *tree, kp_text rest) {
    kp_text key = KP_NO_TEXT;
    kp_text string = KP_NO_TEXT;
    while (rest.size > 0) {
        char mark = rest.at[0];
        if (mark == '"') {
            bool in_object = tree->nodes[tree->open].kind != KP_NODE_LIST;
            if (!kp_json_take_value(&rest, &string) ||
                (in_object && !set_member(tree, key, string))) {
                return false;
            }
            continue;
        }
        if (mark == ':') {
            key = kp_json_string_body(string);
        } else if ((unsigned char)mark > ' ') {
            if (!take_mark(tree, key, rest.at)) {
                return false;
            }
            key = KP_NO_TEXT;
        }
        rest = kp_text_from(rest, 1);
    }
    return true;
}

void kp_tree_read_json(kp_tree *tree, kp_text json) {
    if (!read_json(tree, json) && tree->status == KP_TERM_OK) {
        tree->status = KP_TERM_UNKNOWN;
    }
}
