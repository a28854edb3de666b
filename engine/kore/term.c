/* The head of a logged term, found without a tree where the text allows it. */
#include "kore/tree.h"

#include "base/json.h"
#include "kore/symbol.h"

static bool is_transparent(kp_text name, bool through_cell) {
    return kp_text_equal(name, KP_TEXT("inj")) || kp_text_equal(name, KP_TEXT("kseq")) ||
           (through_cell && kp_symbol_is_cell(name));
}

/* Takes `mark` off the front, with any space after it. */
static bool take(kp_text *rest, kp_text mark) {
    bool found = kp_take_literal(rest, mark);
    kp_take_literal(rest, found ? KP_TEXT(" ") : KP_NO_TEXT);
    return found;
}

static bool take_member(kp_text *rest, kp_text key, kp_text *value) {
    if (!take(rest, key) || !kp_json_take_value(rest, value)) {
        return false;
    }
    take(rest, KP_TEXT(","));
    return true;
}

/* With members in the order that the server writes them, the head stands at the front of the
 * text. False for any other order, and for connectives. */
static bool add_leading_head(kp_text rest, bool through_cell, kp_buffer *out) {
    kp_text tag = KP_NO_TEXT;
    kp_text name = KP_NO_TEXT;
    kp_text skipped = KP_NO_TEXT;
    if (take_member(&rest, KP_TEXT("{\"format\":"), &skipped) &&
        !(take_member(&rest, KP_TEXT("\"version\":"), &skipped) &&
          take(&rest, KP_TEXT("\"term\":")))) {
        return false;
    }
    while (take_member(&rest, KP_TEXT("{\"tag\":"), &tag)) {
        if (kp_text_equal(tag, KP_TEXT("\"DV\""))) {
            kp_buffer_add(out, KP_TEXT("#token"));
            return true;
        }
        bool conjunction = kp_text_equal(tag, KP_TEXT("\"And\""));
        bool symbol = kp_text_equal(tag, KP_TEXT("\"App\"")) &&
                      take_member(&rest, KP_TEXT("\"name\":"), &name);
        if (symbol && !is_transparent(kp_json_string_body(name), through_cell)) {
            kp_symbol_name(out, kp_json_string_body(name));
            return true;
        }
        if (!(symbol || conjunction) ||
            !take_member(&rest, symbol ? KP_TEXT("\"sorts\":") : KP_TEXT("\"sort\":"), &skipped) ||
            !take(&rest, symbol ? KP_TEXT("\"args\":") : KP_TEXT("\"patterns\":"))) {
            return false;
        }
        through_cell = false;
        take(&rest, KP_TEXT("["));
    }
    return false;
}

static bool add_tree_head(const kp_tree *tree, bool through_cell, kp_buffer *out) {
    const kp_node *node = &tree->nodes[tree->root];
    const kp_node *conjunction = NULL;
    for (; node->first; node = &tree->nodes[node->first], through_cell = false) {
        if (kp_node_is_connective(node, "And")) {
            conjunction = node;
        } else if (!(node->kind == KP_NODE_SYMBOL && is_transparent(node->name, through_cell)) &&
                   !(node->kind == KP_NODE_LIST && node->arity == 1)) {
            break;
        }
    }
    switch (node->kind) {
    case KP_NODE_SYMBOL: kp_symbol_name(out, node->name); break;
    case KP_NODE_CONNECTIVE:
        kp_connective_name(out, (conjunction ? conjunction : node)->name);
        break;
    case KP_NODE_VALUE: kp_buffer_add(out, KP_TEXT("#token")); break;
    case KP_NODE_VARIABLE: kp_buffer_add(out, KP_TEXT("#variable")); break;
    case KP_NODE_COLLECTION: kp_buffer_add(out, KP_TEXT("#collection")); break;
    default: return false;
    }
    return true;
}

static bool add_head(kp_message term, bool through_cell, kp_buffer *out) {
    if (term.form == KP_MESSAGE_JSON && add_leading_head(term.text, through_cell, out)) {
        return true;
    }
    kp_tree tree = {0};
    kp_term_status status = kp_tree_read(&tree, term);
    bool found = status == KP_TERM_OK && add_tree_head(&tree, through_cell, out);
    out->failed |= status == KP_TERM_NO_MEMORY;
    kp_tree_free(&tree);
    return found;
}

bool kp_term_head(kp_message term, kp_buffer *out) {
    return add_head(term, false, out);
}

bool kp_term_content_head(kp_message term, kp_buffer *out) {
    return add_head(term, true, out);
}
