/* Reads printed terms into a tree: Kore's own syntax, and Booster's notation in text logs. Booster
 * prints K labels as they are, brackets and commas included: if(_)_else__IMP_Stmt(a, b, c). */
#include "base/json.h"
#include "base/vocabulary.h"
#include "kore/tree.h"

enum { LONGEST_GROUP = 200, LONGEST_PREAMBLE = 200 };

typedef struct reader {
    kp_tree *tree;
    const char *at;
    const char *end;
    bool kore_syntax;
} reader;

static bool is_space(char c) {
    return (unsigned char)c <= ' ';
}

static bool is_one_of(char c, const char *marks) {
    /* Marks are punctuation and most bytes are not, so most are spared the search. */
    bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return !is_letter && c != '_' && c != '\0' && strchr(marks, c);
}

static char peek(const reader *in, size_t ahead) {
    if ((size_t)(in->end - in->at) <= ahead) {
        return '\0';
    }
    return in->at[ahead];
}

static bool take(reader *in, const char *word) {
    kp_text wanted = kp_text_of(word);
    bool found = kp_text_starts(kp_text_between(in->at, in->end), wanted);
    in->at += found ? wanted.size : 0;
    return found;
}

static void skip_past(reader *in, kp_text mark) {
    const char *found = kp_text_find(kp_text_between(in->at, in->end), mark);
    in->at = found ? found + mark.size : in->end;
}

static void skip_space(reader *in) {
    while (in->at < in->end) {
        if (is_space(*in->at)) {
            in->at++;
        } else if (*in->at == '/' && take(in, "/*")) {
            skip_past(in, KP_TEXT("*/"));
        } else if (*in->at == '/' && in->kore_syntax && take(in, "//")) {
            skip_past(in, KP_TEXT("\n"));
        } else {
            return;
        }
    }
}

/* The length of a bracketed group that is part of a label; 0 if the bracket holds terms. A label
 * has no spaces or quotes, and goes on after the group. */
static size_t label_group(const reader *in) {
    size_t depth = 0;
    for (size_t i = 0; !in->kore_syntax && i < LONGEST_GROUP; i++) {
        char c = peek(in, i);
        if (is_space(c) || (c == '"' && !(i == 1 && *in->at == '{' && peek(in, 2) == '_') &&
                            !(depth == 1 && *in->at == '{' && peek(in, i + 1) == '}'))) {
            return 0;
        }
        depth += is_one_of(c, "([{");
        if (is_one_of(c, ")]}") && --depth == 0) {
            char after = peek(in, i + 1);
            bool sorts_follow = *in->at == '{' && after == '(' && peek(in, 1) != '_';
            return is_space(after) || is_one_of(after, ",)]}") || sorts_follow ? 0 : i + 1;
        }
    }
    return 0;
}

static bool ends_name(const reader *in) {
    char c = *in->at;
    if (c == ',') {
        return in->kore_syntax || peek(in, 1) != '_';
    }
    if (c == ':') {
        return in->kore_syntax || (peek(in, 1) == 'S' && peek(in, 2) == 'o' && peek(in, 3) == 'r');
    }
    return is_space(c) || c == ')' || c == ']' || c == '}' || c == '"';
}

static kp_text take_name(reader *in) {
    const char *start = in->at;
    while (in->at < in->end && !ends_name(in)) {
        size_t size = *in->at == '(' || *in->at == '[' || *in->at == '{' ? label_group(in) : 1;
        if (size == 0) {
            break;
        }
        in->at += size;
    }
    return kp_text_between(start, in->at);
}

/* Skips sort parameters, and returns the name of the first. */
static kp_text take_sorts(reader *in) {
    if (in->kore_syntax) {
        skip_space(in);
    }
    if (!take(in, "{")) {
        return KP_NO_TEXT;
    }
    const char *start = in->at;
    const char *first_end = NULL;
    for (size_t depth = 1; depth > 0 && in->at < in->end; in->at++) {
        if (*in->at == '{' || *in->at == '}') {
            first_end = first_end ? first_end : in->at;
            depth = *in->at == '{' ? depth + 1 : depth - 1;
        }
    }
    return kp_text_trim(kp_text_between(start, first_end ? first_end : start));
}

static bool read_string(reader *in) {
    kp_text rest = kp_text_between(in->at, in->end);
    kp_text quoted = KP_NO_TEXT;
    if (!kp_json_take_value(&rest, &quoted)) {
        return false;
    }
    in->at = quoted.at + quoted.size;
    return kp_tree_open(in->tree, KP_NODE_VALUE, kp_json_string_body(quoted), quoted.at);
}

/* Opens the node that starts here. `whole` says that it has no operands to read. */
static bool open_term(reader *in, bool *whole) {
    const char *start = in->at;
    *whole = true;
    if (peek(in, 0) == '"') {
        return read_string(in);
    }
    kp_text name = take_name(in);
    if (name.size == 0) {
        *whole = false;
        return (take(in, "{") || take(in, "[")) &&
               kp_tree_open(in->tree, KP_NODE_COLLECTION, (kp_text){start, 1}, start);
    }
    const char *after_name = in->at;
    kp_text sort = take_sorts(in);
    skip_space(in);
    if (take(in, ":")) {
        skip_space(in);
        take_name(in);
        take_sorts(in);
        return kp_tree_open(in->tree, KP_NODE_VARIABLE, name, start);
    }
    if (kp_text_equal(name, KP_TEXT("..."))) { /* before the rest of a map, list or set */
        in->at = after_name;
        return kp_tree_open(in->tree, KP_NODE_VARIABLE, name, start);
    }
    *whole = false;
    kp_node_kind kind = name.at[0] == '\\' ? KP_NODE_CONNECTIVE : KP_NODE_SYMBOL;
    if (!take(in, "(") || !kp_tree_open(in->tree, kind, name, start)) {
        return false;
    }
    in->tree->nodes[in->tree->open].sort = sort;
    return true;
}

static uint32_t close_term(reader *in) {
    kp_node *node = &in->tree->nodes[in->tree->open];
    if (node->arity == 1 && kp_node_is_connective(node, "dv")) {
        *node = (kp_node){.text = node->text,
                          .name = in->tree->nodes[node->first].name,
                          .sort = node->sort,
                          .parent = node->parent,
                          .kind = KP_NODE_VALUE,
                          .cut = node->cut};
    }
    return kp_tree_close(in->tree, in->at);
}

static bool is_infix(const kp_node *node) {
    return node->kind == KP_NODE_PAIR ||
           (node->kind == KP_NODE_CONNECTIVE && kp_text_equal(node->name, KP_TEXT("And")));
}

static bool take_closer(reader *in) {
    const kp_node *open = &in->tree->nodes[in->tree->open];
    if (open->kind == KP_NODE_COLLECTION) {
        return take(in, open->name.at[0] == '{' ? "}" : "]");
    }
    return open->kind != KP_NODE_LIST && !is_infix(open) && take(in, ")");
}

/* Attaches a finished term, to the infix operator after it if there is one. */
static bool attach_term(reader *in, uint32_t term) {
    kp_tree *tree = in->tree;
    if (is_infix(&tree->nodes[tree->open])) {
        kp_tree_attach(tree, term);
        term = kp_tree_close(tree, in->at);
    }
    skip_space(in);
    const char *start = tree->nodes[term].text.at;
    bool in_map = tree->nodes[tree->open].kind == KP_NODE_COLLECTION;
    bool opened = true;
    if (take(in, "/\\ ")) {
        opened = kp_tree_open(tree, KP_NODE_CONNECTIVE, KP_TEXT("And"), start);
    } else if (take(in, "-> ")) {
        opened = kp_tree_open(tree, KP_NODE_PAIR, in_map ? KP_TEXT("|->") : KP_TEXT(":="), start);
    } else if (take(in, "== ")) {
        opened = kp_tree_open(tree, KP_NODE_PAIR, KP_TEXT("=?="), start);
    } else if (take(in, "=/= ")) {
        opened = kp_tree_open(tree, KP_NODE_PAIR, KP_TEXT("=/="), start);
    } else {
        take(in, ",");
    }
    if (opened) {
        kp_tree_attach(tree, term);
    }
    return opened;
}

static bool read_terms(reader *in) {
    for (skip_space(in); in->at < in->end; skip_space(in)) {
        bool whole = take_closer(in);
        if ((!whole && !open_term(in, &whole)) || (whole && !attach_term(in, close_term(in)))) {
            return false;
        }
    }
    return in->tree->open == 1;
}

/* Messages such as "Uncertain about match with rule. Remainder: a == b" start with prose. */
static void skip_preamble(reader *in) {
    kp_text head = kp_text_between(in->at, in->end);
    head.size = head.size < LONGEST_PREAMBLE ? head.size : LONGEST_PREAMBLE;
    const char *colon = kp_text_find(head, KP_TEXT(": "));
    if (colon && head.at[0] >= 'A' && head.at[0] <= 'Z') {
        kp_text prose = kp_text_between(head.at, colon);
        if (!memchr(prose.at, '"', prose.size) && !memchr(prose.at, '{', prose.size)) {
            in->at = colon + 2;
        }
    }
}

/* Ends the open nodes where the server cut the text, in a last leaf for what is missing. False if
 * reading stopped for another reason. Each of them keeps the mark, so it reads as cut again. */
static bool close_at_cut(reader *in, const char *end) {
    kp_tree *tree = in->tree;
    bool in_string = peek(in, 0) == '"';
    if (tree->status != KP_TERM_OK || tree->open <= 1 || (in->at < in->end && !in_string)) {
        return false;
    }
    kp_text rest = kp_text_between(in->at + in_string, in->end);
    if (!kp_tree_open(tree, in_string ? KP_NODE_VALUE : KP_NODE_VARIABLE, rest, in->at)) {
        return false;
    }
    in->at = in->end = end;
    while (tree->open > 1) {
        tree->nodes[tree->open].cut = true;
        kp_tree_attach(tree, close_term(in));
    }
    tree->status = KP_TERM_CUT;
    return true;
}

void kp_tree_read_text(kp_tree *tree, kp_text text, bool kore_syntax) {
    reader in = {tree, text.at, text.at + text.size, kore_syntax};
    bool cut = !kore_syntax && kp_text_ends(text, KP_CUT_MARK);
    in.end -= cut ? KP_CUT_MARK.size : 0;
    if (!kore_syntax) {
        skip_preamble(&in);
    }
    if (kp_tree_open(tree, KP_NODE_LIST, KP_NO_TEXT, in.at) &&
        (read_terms(&in) || (cut && close_at_cut(&in, text.at + text.size)))) {
        const kp_node *all = &tree->nodes[kp_tree_close(tree, in.end)];
        bool single = all->arity == 1 && tree->nodes[all->first].kind != KP_NODE_PAIR;
        if (all->arity > 0) {
            kp_tree_attach(tree, single ? all->first : 1);
        }
    } else if (tree->status == KP_TERM_OK) {
        tree->status = KP_TERM_UNKNOWN;
    }
}
