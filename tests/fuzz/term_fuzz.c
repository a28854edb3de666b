/* Reads each input as Kore JSON and as a printed term, and asks everything of it. */
#include <stdlib.h>

#include "kore/cells.h"
#include "kore/symbol.h"
#include "kore/tree.h"

enum { WIDTH = 300 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void check_tree(const kp_tree *tree, kp_message term, kp_buffer *out) {
    kp_tree_print(tree, WIDTH, out);
    require(out->size <= WIDTH);
    kp_cells cells = {0};
    require(kp_cells_read_by_tree(&cells, term) == KP_TERM_OK);
    require(cells.nodes == tree->nodes[tree->root].size);
    kp_cells_free(&cells);
}

static void check_cells(kp_message term, kp_buffer *out) {
    kp_cells cells = {0};
    size_t count = kp_cells_read(&cells, term) == KP_TERM_OK ? cells.count : 0;
    for (size_t i = 0; i < count; i++) {
        const kp_cell *cell = &cells.at[i];
        require(cell->nested <= cell->size && cell->size < cells.nodes);
        kp_symbol_name(out, cell->name);
        kp_term_content_head((kp_message){cell->text, term.form}, out);
    }
    kp_cells_free(&cells);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const kp_message_form forms[] = {KP_MESSAGE_JSON, KP_MESSAGE_PLAIN};
    for (size_t i = 0; i < KP_COUNT(forms); i++) {
        kp_message term = {{(const char *)data, size}, forms[i]};
        kp_tree tree = {0};
        kp_buffer out = {0};
        if (kp_tree_read(&tree, term) == KP_TERM_OK) {
            check_tree(&tree, term, &out);
        }
        kp_term_head(term, &out);
        check_cells(term, &out);
        kp_buffer_free(&out);
        kp_tree_free(&tree);
    }
    return 0;
}
