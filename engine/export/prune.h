/* Makes an export's tree smaller, by the user's filters and by folding its lightest nodes. Both
 * may run while spans are still open. */
#ifndef KP_EXPORT_PRUNE_H
#define KP_EXPORT_PRUNE_H

#include <kprof/export.h>

#include "export/tree.h"

typedef struct kp_export_filters {
    kp_names texts[KPROF_EXPORT_NOT_MATCHING_CHILDREN + 1]; /* by kprof_export_filter_kind */
    bool collapse_recursion;
} kp_export_filters;

/* What has been folded so far. */
typedef struct kp_folding {
    uint64_t nodes;
    int64_t heaviest;
    kp_cost roots; /* of those that had no parent to go to */
} kp_folding;

bool kp_export_filters_keep(const kp_export_filters *filters, kp_text name);

/* These return false when out of memory, and the tree can then only be freed. */
bool kp_prune_filter(kp_span_tree *tree, const kp_export_filters *filters);
bool kp_prune_fold(kp_span_tree *tree, size_t keep, kp_folding *folding);

#endif
