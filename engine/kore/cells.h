/* The cells of a configuration and their sizes, in one pass. */
#ifndef KP_KORE_CELLS_H
#define KP_KORE_CELLS_H

#include "kore/tree.h"

typedef struct kp_cell {
    kp_text name;    /* as the log has it: mangled in JSON */
    kp_text text;    /* the whole cell */
    uint32_t size;   /* nodes in its content */
    uint32_t nested; /* of those, the cells in it with their contents */
    uint32_t parent; /* the place of the cell around it, plus one */
    uint32_t level;  /* while reading: how many objects are open around it */
} kp_cell;

/* Zero-initialised is empty. It points into the text that it was read from. */
typedef struct kp_cells {
    kp_cell *at; /* each occurrence, in reading order */
    size_t count;
    size_t capacity;
    uint32_t nodes; /* of the whole term */
} kp_cells;

/* Replaces the cells with those of `term`. */
kp_term_status kp_cells_read(kp_cells *cells, kp_message term);

/* The same, but it may stop once a cell called `name`, such as "<k>", has closed. Only the cells
 * of that name can then be relied on. */
kp_term_status kp_cells_read_until(kp_cells *cells, kp_message term, kp_text name);

/* The same, always through a tree: slower, and right for every notation. */
kp_term_status kp_cells_read_by_tree(kp_cells *cells, kp_message term);
void kp_cells_free(kp_cells *cells);

#endif
