/* From one axiom of a definition.kore to the K rule that it stands for. */
#include "kore/sentences.h"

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
    rule->file = kp_buffer_text(&reader->file);
    rule->head = kp_buffer_text(&reader->head);
    rule->attributes = kp_buffer_text(&reader->attributes);
    const char *dot = memchr(rule->label.at, '.', rule->label.size);
    rule->module = dot ? kp_text_between(rule->label.at, dot) : KP_NO_TEXT;
}

kp_term_status kp_axiom_read(kp_axiom_reader *reader, kp_text axiom, kp_defined_rule *rule) {
    *rule = (kp_defined_rule){0};
    if (!kp_text_find(axiom, KP_TEXT(UNIQUE_ID))) {
        return KP_TERM_OK;
    }
    if (kp_tree_read_kore(&reader->tree, axiom) != KP_TERM_OK) {
        return reader->tree.status;
    }
    const kp_node *nodes = reader->tree.nodes;
    const kp_node *both = &nodes[reader->tree.root];
    if (both->kind != KP_NODE_LIST || both->arity != 2) {
        return KP_TERM_UNKNOWN;
    }
    kp_buffer *texts[] = {&reader->label, &reader->file, &reader->head, &reader->attributes};
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        kp_buffer_truncate(texts[i], 0);
    }
    if (read_attributes(reader, &nodes[both->last], rule)) {
        read_rule(reader, &nodes[both->first], rule);
    } else {
        rule->id = KP_NO_TEXT;
    }
    bool failed = false;
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        failed |= texts[i]->failed;
    }
    return failed ? KP_TERM_NO_MEMORY : KP_TERM_OK;
}

void kp_axiom_reader_free(kp_axiom_reader *reader) {
    kp_tree_free(&reader->tree);
    kp_buffer_free(&reader->label);
    kp_buffer_free(&reader->file);
    kp_buffer_free(&reader->head);
    kp_buffer_free(&reader->attributes);
}
