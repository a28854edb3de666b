/* From one axiom of a definition.kore to the K rule that it stands for. */
#include "kore/sentences.h"

#include <stdlib.h>

#include "base/json.h"
#include "kore/symbol.h"

#define IS(text, literal) kp_text_equal(text, KP_TEXT(literal))
#define UNIQUE_ID "UNIQUE'Unds'ID"
#define FRONTEND "org'Stop'kframework'Stop'"

/* Kore's escapes are JSON's, and \xNN for the code points below 256. */
static void add_unescaped(kp_buffer *out, kp_text body) {
    size_t done = 0;
    for (size_t i = 0; i + 3 < body.size;) {
        if (body.at[i] != '\\' || body.at[i + 1] != 'x') {
            i += body.at[i] == '\\' ? 2 : 1;
        } else {
            char escape[] = {'\\', 'u', '0', '0', body.at[i + 2], body.at[i + 3]};
            kp_json_unescape(out, (kp_text){body.at + done, i - done});
            kp_json_unescape(out, (kp_text){escape, sizeof escape});
            done = i += 4;
        }
    }
    kp_json_unescape(out, kp_text_from(body, done));
}

/* What stands in "Source(...)" or "Location(...)". */
static kp_text inside(kp_text text, kp_text opening) {
    if (!kp_text_starts(text, opening) || !kp_text_ends(text, KP_TEXT(")"))) {
        return text;
    }
    return (kp_text){text.at + opening.size, text.size - opening.size - 1};
}

static void read_location(kp_text text, kp_defined_rule *rule) {
    uint32_t *fields[] = {&rule->line, &rule->column, &rule->end_line};
    int64_t number = 0;
    for (size_t i = 0; i < KP_COUNT(fields) && kp_text_take_integer(&text, &number); i++) {
        *fields[i] = number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
        text = kp_text_from(text, 1);
    }
}

static void add_attribute(kp_buffer *out, const kp_node *nodes, const kp_node *attribute) {
    kp_buffer_add(out, out->size > 0 ? KP_TEXT(", ") : KP_NO_TEXT);
    kp_buffer_add(out, attribute->name);
    if (!attribute->first || nodes[attribute->first].name.size == 0) {
        return;
    }
    for (uint32_t at = attribute->first; at; at = nodes[at].next) {
        kp_buffer_add(out, at == attribute->first ? KP_TEXT("(") : KP_TEXT(", "));
        if (nodes[at].kind == KP_NODE_VARIABLE) {
            kp_variable_unmangle(out, nodes[at].name);
        } else {
            add_unescaped(out, nodes[at].name);
        }
    }
    kp_buffer_add_byte(out, ')');
}

/* False for a macro, which the front end has expanded already. */
static bool read_attributes(kp_axiom_reader *reader, const kp_node *list, kp_defined_rule *rule) {
    const kp_node *nodes = reader->tree.nodes;
    for (uint32_t at = list->first; at; at = nodes[at].next) {
        kp_text name = nodes[at].name;
        kp_text value = nodes[at].first ? nodes[nodes[at].first].name : KP_NO_TEXT;
        if (IS(name, "macro") || IS(name, "macro-rec") || IS(name, "alias") ||
            IS(name, "alias-rec")) {
            return false;
        }
        if (IS(name, UNIQUE_ID)) {
            rule->id = value;
        } else if (IS(name, "label")) {
            add_unescaped(&reader->label, value);
        } else if (IS(name, FRONTEND "attributes'Stop'Source")) {
            add_unescaped(&reader->file, inside(value, KP_TEXT("Source(")));
        } else if (IS(name, FRONTEND "attributes'Stop'Location")) {
            read_location(inside(value, KP_TEXT("Location(")), rule);
        } else if (!kp_text_starts(name, KP_TEXT(FRONTEND)) && !IS(name, "sortParams")) {
            rule->kind = IS(name, "simplification") ? name : rule->kind;
            add_attribute(&reader->attributes, nodes, &nodes[at]);
        }
    }
    rule->file = kp_buffer_text(&reader->file);
    return true;
}

/* An equation is \implies(condition, \equals(left, right)), or the \equals alone. */
static void read_head(kp_axiom_reader *reader, const kp_node *equation) {
    const kp_node *nodes = reader->tree.nodes;
    if (!kp_node_is_connective(equation, "Equals") || !equation->first) {
        return;
    }
    const kp_node *left = &nodes[equation->first];
    while (left->first && IS(left->name, "inj")) {
        left = &nodes[left->first];
    }
    if (left->kind == KP_NODE_CONNECTIVE) {
        kp_connective_name(&reader->head, left->name);
    } else if (left->kind == KP_NODE_SYMBOL) {
        kp_symbol_name(&reader->head, left->name);
    }
}

static void read_rule(kp_axiom_reader *reader, const kp_node *pattern, kp_defined_rule *rule) {
    if (pattern->last && kp_node_is_connective(pattern, "Implies")) {
        pattern = &reader->tree.nodes[pattern->last];
    }
    if (rule->kind.size == 0) {
        bool rewrites = kp_node_is_connective(pattern, "Rewrites");
        rule->kind = rewrites ? KP_TEXT("rewrite") : KP_TEXT("function");
    }
    read_head(reader, pattern);
    rule->label = kp_buffer_text(&reader->label);
    rule->head = kp_buffer_text(&reader->head);
    rule->attributes = kp_buffer_text(&reader->attributes);
    const char *dot = memchr(rule->label.at, '.', rule->label.size);
    rule->module = dot ? kp_text_between(rule->label.at, dot) : KP_NO_TEXT;
}

#define TEXTS(reader)                                                                              \
    {                                                                                              \
        &(reader)->label, &(reader)->file, &(reader)->head, &(reader)->attributes,                 \
            &(reader)->title, &(reader)->partial, &(reader)->left                                  \
    }

static kp_term_status read_tree(kp_axiom_reader *reader, kp_text text) {
    kp_buffer *texts[] = TEXTS(reader);
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        kp_buffer_truncate(texts[i], 0);
    }
    return kp_tree_read_kore(&reader->tree, text);
}

static kp_term_status status_of_texts(const kp_axiom_reader *reader) {
    const kp_buffer *texts[] = TEXTS(reader);
    bool failed = false;
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        failed |= texts[i]->failed;
    }
    return failed ? KP_TERM_NO_MEMORY : KP_TERM_OK;
}

kp_term_status kp_axiom_read(kp_axiom_reader *reader, kp_text axiom, kp_defined_rule *rule) {
    *rule = (kp_defined_rule){0};
    if (!kp_text_find(axiom, KP_TEXT(UNIQUE_ID))) {
        return KP_TERM_OK;
    }
    if (read_tree(reader, axiom) != KP_TERM_OK) {
        return reader->tree.status;
    }
    const kp_node *nodes = reader->tree.nodes;
    const kp_node *both = &nodes[reader->tree.root];
    if (both->kind != KP_NODE_LIST || both->arity != 2) {
        return KP_TERM_UNKNOWN;
    }
    if (read_attributes(reader, &nodes[both->last], rule)) {
        read_rule(reader, &nodes[both->first], rule);
        kp_axiom_read_sides(reader, both->first, rule);
    } else {
        rule->id = KP_NO_TEXT;
    }
    return status_of_texts(reader);
}

kp_term_status kp_axiom_read_place(kp_axiom_reader *reader, kp_text attributes,
                                   kp_defined_rule *mark) {
    *mark = (kp_defined_rule){0};
    if (read_tree(reader, attributes) != KP_TERM_OK) {
        return reader->tree.status;
    }
    read_attributes(reader, &reader->tree.nodes[reader->tree.root], mark);
    mark->id = mark->kind = KP_NO_TEXT;
    return status_of_texts(reader);
}

static bool has_attribute(const kp_tree *tree, const char *name) {
    uint32_t at = tree->nodes[tree->root].first;
    while (at && !kp_text_equal(tree->nodes[at].name, kp_text_of(name))) {
        at = tree->nodes[at].next;
    }
    return at != 0;
}

static bool note_if_partial(kp_axiom_reader *reader, kp_text name) {
    const kp_tree *tree = &reader->tree;
    if (!has_attribute(tree, "function") || has_attribute(tree, "total") ||
        has_attribute(tree, "functional")) {
        return true;
    }
    uint32_t number = kp_names_intern(&reader->partial_symbols, name);
    if (number == KP_ABSENT ||
        !KP_GROW(&reader->partial_origins, &reader->origin_capacity, (size_t)number + 1)) {
        return false;
    }
    bool generated = has_attribute(tree, "initializer") || has_attribute(tree, "projection");
    reader->partial_origins[number] = generated                     ? " generated"
                                      : has_attribute(tree, "hook") ? " hooked"
                                                                    : "";
    return true;
}

kp_term_status kp_axiom_read_symbol(kp_axiom_reader *reader, kp_text symbol,
                                    kp_defined_rule *mark) {
    const char *list = kp_text_find(symbol, KP_TEXT("["));
    kp_text attributes = list ? kp_text_between(list, symbol.at + symbol.size) : KP_NO_TEXT;
    kp_term_status status = kp_axiom_read_place(reader, attributes, mark);
    if (status != KP_TERM_OK) {
        return status;
    }
    kp_text name = kp_text_trim(kp_take_field(&symbol, '{'));
    kp_symbol_unmangle(&reader->label, name);
    kp_text label = kp_buffer_text(&reader->label);
    kp_text suffix = kp_text_from(label, kp_symbol_syntax(label).size + 1);
    mark->module = kp_take_field(&suffix, '_');
    return note_if_partial(reader, name) ? status_of_texts(reader) : KP_TERM_NO_MEMORY;
}

void kp_axiom_reader_free(kp_axiom_reader *reader) {
    kp_buffer *texts[] = TEXTS(reader);
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        kp_buffer_free(texts[i]);
    }
    kp_tree_free(&reader->tree);
    kp_names_free(&reader->partial_symbols);
    free((void *)reader->partial_origins);
}
