/* Prints a tree in K's notation. Each node gets a pattern, such as "_ +Int _", whose holes its
 * operands fill in turn. */
#include <stdlib.h>

#include "kore/symbol.h"
#include "kore/tree.h"

#define HOLE "\1"
#define ELLIPSIS "\xE2\x80\xA6"

enum { LONGEST_VALUE = 80 };

typedef struct frame {
    uint32_t node;
    uint32_t operand; /* the next one to print */
    size_t start;     /* of its pattern, which ends where the next frame's starts */
    size_t at;
    bool bracketed;
} frame;

typedef struct printer {
    const kp_node *nodes;
    size_t limit;
    bool sketch;
    bool ended; /* at the place where the text was cut */
    kp_buffer patterns;
    kp_buffer label;
    frame *frames;
    size_t depth;
    size_t capacity;
} printer;

static void add(printer *p, const char *string) {
    kp_buffer_add(&p->patterns, kp_text_of(string));
}

/* Text from the log must not pass for a hole, or reach a terminal as a control character. */
static void add_plain(printer *p, kp_text text) {
    for (size_t i = 0; i < text.size && i <= p->limit; i++) {
        bool control = (unsigned char)text.at[i] < ' ' || text.at[i] == '\x7F';
        kp_buffer_add_byte(&p->patterns, (char)(control ? '?' : text.at[i]));
    }
}

static void add_holes(printer *p, const char *before, size_t count, const char *between,
                      const char *after) {
    add(p, before);
    for (size_t i = 0; i < count && i <= p->limit; i++) {
        add(p, i > 0 ? between : "");
        add(p, HOLE);
    }
    add(p, after);
}

static size_t character_start(const char *text, size_t at) {
    while (at > 0 && ((unsigned char)text[at] & 0xC0) == 0x80) {
        at--;
    }
    return at;
}

static bool needs_quotes(const kp_node *value) {
    if (value->sort.size > 0) {
        return kp_text_equal(value->sort, KP_TEXT("SortString")) ||
               kp_text_equal(value->sort, KP_TEXT("SortBytes"));
    }
    size_t i = kp_text_starts(value->name, KP_TEXT("-"));
    while (i < value->name.size && value->name.at[i] >= '0' && value->name.at[i] <= '9') {
        i++;
    }
    return (i == 0 || i < value->name.size) && !kp_text_equal(value->name, KP_TEXT("true")) &&
           !kp_text_equal(value->name, KP_TEXT("false"));
}

static void add_value(printer *p, const kp_node *value) {
    const char *quote = needs_quotes(value) ? "\"" : "";
    kp_text shown = value->name;
    if (shown.size > LONGEST_VALUE) {
        shown.size = character_start(shown.at, LONGEST_VALUE / 2);
    }
    add(p, kp_text_equal(value->sort, KP_TEXT("SortBytes")) ? "b" : "");
    add(p, quote);
    add_plain(p, shown);
    add(p, shown.size < value->name.size || value->cut ? ELLIPSIS : "");
    add(p, value->cut ? "" : quote);
}

static bool is_letter(char c) {
    return (c | ' ') >= 'a' && (c | ' ') <= 'z';
}

/* With `words`, an underscore between letters belongs to a word, as in _in_keys(_). */
static bool is_hole(kp_text syntax, size_t at, bool words) {
    return syntax.at[at] == '_' && !(words && at > 0 && at + 1 < syntax.size &&
                                     is_letter(syntax.at[at - 1]) && is_letter(syntax.at[at + 1]));
}

static size_t count_holes(kp_text syntax, bool words) {
    size_t holes = 0;
    for (size_t i = 0; i < syntax.size; i++) {
        holes += is_hole(syntax, i, words);
    }
    return holes;
}

static void add_mixfix(printer *p, kp_text syntax, bool words) {
    for (size_t i = 0; i < syntax.size; i++) {
        if (!is_hole(syntax, i, words)) {
            add_plain(p, (kp_text){syntax.at + i, 1});
            continue;
        }
        bool spaced_before = i > 0 && !strchr(p->sketch ? "([{_," : "([{_", syntax.at[i - 1]);
        bool spaced_after = i + 1 < syntax.size && !strchr(")]},;[", syntax.at[i + 1]);
        add(p, spaced_before ? " " HOLE : HOLE);
        add(p, spaced_after ? " " : "");
    }
}

static const char *builtin_pattern(kp_text name, size_t arity) {
    static const struct {
        const char *name;
        size_t arity;
        const char *pattern;
    } builtins[] = {{"inj", 1, HOLE},
                    {"dotk", 0, ".K"},
                    {"kseq", 2, HOLE " ~> " HOLE},
                    {"append", 2, HOLE " ~> " HOLE},
                    {"_Map_", 2, HOLE " " HOLE},
                    {"_Set_", 2, HOLE " " HOLE},
                    {"_List_", 2, HOLE " " HOLE}};
    for (size_t i = 0; i < KP_COUNT(builtins); i++) {
        if (arity == builtins[i].arity && kp_text_equal(name, kp_text_of(builtins[i].name))) {
            return builtins[i].pattern;
        }
    }
    return NULL;
}

static void add_symbol(printer *p, const kp_node *node) {
    kp_symbol_unmangle(&p->label, node->name);
    kp_text syntax = kp_symbol_syntax(kp_buffer_text(&p->label));
    const char *builtin = builtin_pattern(syntax, node->arity);
    size_t arity = node->arity;
    if (node->cut && count_holes(syntax, true) > arity) {
        arity = count_holes(syntax, true); /* printing ends before the missing operands */
    }
    bool words = count_holes(syntax, false) != arity;
    if (builtin) {
        bool last = node->arity == 2 && kp_text_equal(p->nodes[node->last].name, KP_TEXT("dotk"));
        add(p, last ? HOLE : builtin);
    } else if (kp_symbol_is_cell(syntax)) {
        add_plain(p, syntax);
        add_holes(p, " ", node->arity, " ", " </");
        add_plain(p, kp_text_from(syntax, 1));
    } else if (arity > 0 && count_holes(syntax, words) == arity) {
        add_mixfix(p, syntax, words);
    } else {
        add_plain(p, syntax);
        add_holes(p, node->arity ? "(" : "", node->arity, p->sketch ? "," : ", ",
                  node->arity ? ")" : "");
    }
}

static void add_connective(printer *p, const kp_node *node) {
    kp_buffer_add_byte(&p->label, ' ');
    kp_connective_name(&p->label, node->name);
    kp_text name = kp_text_from(kp_buffer_text(&p->label), 1);
    if (kp_node_is_connective(node, "Equals")) {
        add_holes(p, node->arity > 1 ? "{" : "", node->arity, " #Equals ", "}");
    } else if (node->arity > 1 &&
               (kp_node_is_connective(node, "And") || kp_node_is_connective(node, "Or"))) {
        add_holes(p, "", node->arity, kp_node_is_connective(node, "Or") ? " #Or " : " #And ", "");
    } else {
        add_plain(p, name);
        add_holes(p, node->arity ? "(" : "", node->arity, ", ", node->arity ? ")" : "");
    }
}

static void add_pattern(printer *p, const kp_node *node) {
    kp_buffer_truncate(&p->label, 0);
    switch (node->kind) {
    case KP_NODE_SYMBOL: add_symbol(p, node); break;
    case KP_NODE_CONNECTIVE: add_connective(p, node); break;
    case KP_NODE_VALUE: add_value(p, node); break;
    case KP_NODE_VARIABLE:
        kp_variable_unmangle(&p->label, node->name);
        add_plain(p, p->sketch ? KP_TEXT("_") : kp_buffer_text(&p->label));
        add(p, node->cut ? ELLIPSIS : "");
        break;
    case KP_NODE_PAIR:
        add(p, HOLE " ");
        add_plain(p, node->name);
        add(p, " " HOLE);
        break;
    case KP_NODE_COLLECTION:
        add_plain(p, node->name);
        add_holes(p, "", node->arity, ", ", node->name.at[0] == '{' ? "}" : "]");
        break;
    default: add_holes(p, "", node->arity, ", ", ""); break;
    }
}

/* K's Int and Bool operators group to the left; its lists, to the right. */
static bool continues_chain(const kp_node *parent, const kp_node *child, bool first) {
    bool arithmetic = kp_text_find(parent->name, KP_TEXT("Int'Unds'")) ||
                      kp_text_find(parent->name, KP_TEXT("Bool'Unds'")) ||
                      kp_text_ends(parent->name, KP_TEXT("Int_")) ||
                      kp_text_ends(parent->name, KP_TEXT("Bool_"));
    return kp_text_equal(parent->name, child->name) && first == arithmetic;
}

/* Whether an operand with the pattern from `start` on could be misread in its parent's hole. */
static bool needs_brackets(const printer *p, const kp_node *child, size_t start) {
    const frame *outer = &p->frames[p->depth - 1];
    const kp_node *parent = &p->nodes[outer->node];
    const char *text = p->patterns.at;
    size_t end = p->patterns.size;
    if (parent->kind != KP_NODE_SYMBOL) {
        return parent->kind == KP_NODE_CONNECTIVE && child->kind == KP_NODE_CONNECTIVE &&
               !kp_text_equal(parent->name, child->name) && text[outer->start] == *HOLE &&
               end > start && text[start] == *HOLE;
    }
    if (end - start < 2 || (text[start] != *HOLE && text[end - 1] != *HOLE) ||
        kp_symbol_is_cell(parent->name) || kp_text_equal(parent->name, KP_TEXT("kseq"))) {
        return false;
    }
    bool first = outer->at - 1 == outer->start;
    bool delimited = outer->at < start && strchr(")]},;", text[outer->at]);
    return !delimited && !continues_chain(parent, child, first);
}

/* Whether the node prints as its first operand. A sketch leaves out the name in `X #as Name`. */
static bool is_wrapper(const printer *p, const kp_node *node) {
    return (node->arity == 1 && kp_text_equal(node->name, KP_TEXT("inj"))) ||
           (p->sketch && node->arity == 2 && kp_node_is_connective(node, "And") &&
            p->nodes[node->last].kind == KP_NODE_VARIABLE);
}

static bool enter(printer *p, uint32_t number, kp_buffer *out) {
    while (is_wrapper(p, &p->nodes[number])) {
        number = p->nodes[number].first;
    }
    const kp_node *node = &p->nodes[number];
    size_t start = p->patterns.size;
    add_pattern(p, node);
    if (p->patterns.failed || p->label.failed || !KP_GROW(&p->frames, &p->capacity, p->depth + 1)) {
        return false;
    }
    bool bracketed = p->depth > 0 && needs_brackets(p, node, start);
    kp_buffer_add(out, bracketed ? KP_TEXT("(") : KP_NO_TEXT);
    p->frames[p->depth++] = (frame){number, node->first, start, start, bracketed};
    return true;
}

static bool advance(printer *p, kp_buffer *out) {
    frame *top = &p->frames[p->depth - 1];
    if (top->at == p->patterns.size) {
        p->ended = p->nodes[top->node].cut;
        kp_buffer_add(out, top->bracketed && !p->ended ? KP_TEXT(")") : KP_NO_TEXT);
        kp_buffer_truncate(&p->patterns, top->start);
        p->depth--;
        return true;
    }
    char mark = p->patterns.at[top->at++];
    if (mark != *HOLE) {
        kp_buffer_add_byte(out, mark);
        return true;
    }
    uint32_t operand = top->operand;
    top->operand = p->nodes[operand].next;
    return enter(p, operand, out);
}

void kp_tree_print(const kp_tree *tree, size_t limit, kp_buffer *out) {
    kp_node_print(tree, tree->root, false, limit, out);
}

void kp_node_print(const kp_tree *tree, uint32_t node, bool sketch, size_t limit, kp_buffer *out) {
    printer p = {.nodes = tree->nodes, .limit = limit, .sketch = sketch};
    size_t start = out->size;
    bool ok = enter(&p, node, out);
    while (ok && p.depth > 0 && !p.ended && out->size - start <= limit && !out->failed) {
        ok = advance(&p, out);
    }
    if (out->size - start > limit) {
        bool room = limit >= KP_TEXT(ELLIPSIS).size;
        size_t kept = room ? character_start(out->at + start, limit - KP_TEXT(ELLIPSIS).size) : 0;
        kp_buffer_truncate(out, start + kept);
        kp_buffer_add(out, room ? KP_TEXT(ELLIPSIS) : KP_NO_TEXT);
    }
    out->failed |= !ok;
    kp_buffer_free(&p.patterns);
    kp_buffer_free(&p.label);
    free(p.frames);
}
