/* In the server's JSON every node is an object that starts with its tag, so visiting the braces
 * outside strings counts nodes and finds cells without a tree. JSON in another order, and text, go
 * through a tree, which must give the same result. */
#include "kore/cells.h"

#include <stdlib.h>

#include "kore/braces.h"
#include "kore/symbol.h"

enum { BATCH = 64, LOOKAHEAD = 40 };

#define STARTS(at, literal) (memcmp(at, literal, sizeof(literal) - 1) == 0)

typedef struct scan {
    kp_cells *cells;
    const char *start;
    const char *end;
    uint32_t nodes;
    uint32_t level;
    uint32_t open;       /* the innermost open cell's place, plus one */
    uint32_t open_level; /* its level, or UINT32_MAX */
    kp_term_status status;
    kp_text wanted; /* the name between the brackets of the cell to stop at */
    bool found;
} scan;

/* Until the cell closes, `size` is the number of nodes before its content. */
static bool open_cell(scan *s, kp_text name, const char *at) {
    kp_cells *cells = s->cells;
    if (cells->count == KP_MAX_TERM_NODES) {
        s->status = KP_TERM_UNKNOWN;
        return false;
    }
    if (!KP_GROW(&cells->at, &cells->capacity, cells->count + 1)) {
        s->status = KP_TERM_NO_MEMORY;
        return false;
    }
    cells->at[cells->count++] = (kp_cell){name, {at, 0}, s->nodes, 0, s->open, s->level};
    s->open = (uint32_t)cells->count;
    s->open_level = s->level;
    return true;
}

static void close_cell(scan *s, const char *end) {
    kp_cell *cell = &s->cells->at[s->open - 1];
    cell->text = kp_text_between(cell->text.at, end);
    cell->size = s->nodes - cell->size;
    s->open = cell->parent;
    s->open_level = UINT32_MAX;
    if (s->open) {
        s->cells->at[s->open - 1].nested += cell->size + 1;
        s->open_level = s->cells->at[s->open - 1].level;
    }
}

static bool open_if_cell(scan *s, const char *name, const char *brace) {
    const char *quote = memchr(name, '"', (size_t)(s->end - name));
    kp_text whole = kp_text_between(name, quote ? quote : name);
    return !kp_symbol_is_cell(whole) || open_cell(s, whole, brace);
}

/* Counts the object at `brace`, whose first LOOKAHEAD bytes can be read at `at`. False if its
 * members are not in the server's order, or it binds a variable. */
static inline bool open_object(scan *s, const char *brace, const char *at) {
    if (!STARTS(at, "{\"tag\":")) {
        return brace == s->start && STARTS(at, "{\"format\":");
    }
    size_t gap = at[7] == ' ';
    const char *tag = at + 8 + gap;
    if (STARTS(tag, "Sort")) {
        return true;
    }
    s->nodes++;
    if (!STARTS(tag, "App\"")) {
        return !STARTS(tag, "Exis") && !STARTS(tag, "Fora") && tag[1] != 'u';
    }
    const char *key = tag + 5 + gap;
    const char *name = key + 8 + gap;
    return STARTS(key, "\"name\":") && name[-1] == '"' &&
           (!STARTS(name, "Lbl'-LT-") || open_if_cell(s, brace + (name - at), brace));
}

static bool is_wanted(const scan *s, kp_text mangled) {
    kp_text inner = kp_text_from(mangled, sizeof "Lbl'-LT-'" - 1);
    return inner.size == s->wanted.size + sizeof "'-GT-'" - 1 && kp_text_starts(inner, s->wanted);
}

/* False ends the scan. */
static inline bool take_brace(scan *s, const char *brace) {
    if (*brace == '}') {
        if (s->level == 0) {
            return false;
        }
        if (--s->level == s->open_level) {
            s->found = is_wanted(s, s->cells->at[s->open - 1].name);
            close_cell(s, brace + 1);
        }
        return !s->found;
    }
    char padded[LOOKAHEAD];
    const char *at = brace;
    if (s->end - brace < LOOKAHEAD) {
        memset(padded, 0, sizeof padded);
        at = memcpy(padded, brace, (size_t)(s->end - brace));
    }
    bool known = open_object(s, brace, at);
    s->level++;
    return known;
}

static bool take_braces(scan *s, const char *blocks, const uint64_t *braces, size_t count) {
    for (size_t n = 0; n < count; n++) {
        for (uint64_t bits = braces[n]; bits; bits &= bits - 1) {
            if (!take_brace(s, blocks + n * KP_BRACE_BLOCK + __builtin_ctzll(bits))) {
                return false;
            }
        }
    }
    return true;
}

static bool scan_json(scan *s) {
    kp_brace_finder find = kp_braces_fastest();
    kp_brace_state state = {0};
    uint64_t braces[BATCH];
    const char *at = s->start;
    while (s->end - at >= KP_BRACE_BLOCK) {
        size_t count = (size_t)(s->end - at) / KP_BRACE_BLOCK;
        count = count < BATCH ? count : BATCH;
        find(&state, at, count, braces);
        if (!take_braces(s, at, braces, count)) {
            return false;
        }
        at += count * KP_BRACE_BLOCK;
    }
    char tail[KP_BRACE_BLOCK] = {0};
    memcpy(tail, at, (size_t)(s->end - at));
    find(&state, tail, 1, braces);
    return take_braces(s, at, braces, 1) && s->level == 0 && s->nodes > 0;
}

static scan begin(kp_cells *cells, kp_text text) {
    cells->count = 0;
    return (scan){.cells = cells, .start = text.at, .open_level = UINT32_MAX};
}

kp_term_status kp_cells_read(kp_cells *cells, kp_message term) {
    return kp_cells_read_until(cells, term, KP_NO_TEXT);
}

kp_term_status kp_cells_read_until(kp_cells *cells, kp_message term, kp_text name) {
    if (term.form == KP_MESSAGE_JSON && term.text.size > 0) {
        scan s = begin(cells, term.text);
        s.end = s.start + term.text.size;
        s.wanted = name.size > 2 ? (kp_text){name.at + 1, name.size - 2} : KP_NO_TEXT;
        if (scan_json(&s) || s.found || s.status != KP_TERM_OK) {
            cells->nodes = s.nodes;
            return s.status;
        }
    }
    return kp_cells_read_by_tree(cells, term);
}

/* Here a cell's level is the number of its node. */
static void walk(scan *s, const kp_tree *tree) {
    for (uint32_t at = tree->root; at;) {
        const kp_node *node = &tree->nodes[at];
        s->nodes += node->kind != KP_NODE_LIST && node->kind != KP_NODE_PAIR;
        s->level = at;
        if (node->kind == KP_NODE_SYMBOL && kp_symbol_is_cell(node->name) &&
            !open_cell(s, node->name, node->text.at)) {
            return;
        }
        uint32_t next = kp_tree_next(tree, at, tree->root);
        for (; !node->first && at != tree->nodes[next].parent; at = tree->nodes[at].parent) {
            if (at == s->open_level) {
                close_cell(s, tree->nodes[at].text.at + tree->nodes[at].text.size);
            }
        }
        at = next;
    }
}

kp_term_status kp_cells_read_by_tree(kp_cells *cells, kp_message term) {
    scan s = begin(cells, term.text);
    kp_tree tree = {0};
    s.status = kp_tree_read(&tree, term);
    if (s.status == KP_TERM_OK) {
        walk(&s, &tree);
    }
    cells->nodes = s.nodes;
    kp_tree_free(&tree);
    return s.status;
}

void kp_cells_free(kp_cells *cells) {
    free(cells->at);
    *cells = (kp_cells){0};
}
