/* Corrects a tree that was read from rounded percentages by the file's flat table. */
#ifndef KP_READERS_PROF_ROUNDING_H
#define KP_READERS_PROF_ROUNDING_H

#include "readers/prof_tree.h"

/* `flat` has a node for each row of the flat table, and `whole` the header's totals. */
bool kp_cost_tree_reconcile(kp_cost_tree *tree, const kp_cost_node *flat, size_t count,
                            const kp_cost_node *whole, kp_error *error);

#endif
