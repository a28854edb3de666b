/* Collects spans within a size budget, and writes them for another viewer. */
#ifndef KP_EXPORT_EXPORT_H
#define KP_EXPORT_EXPORT_H

#include "export/layout.h"
#include "export/marks.h"
#include "export/tree.h"
#include "model/profile.h"

enum {
    KP_EXPORT_LEAST_BYTES = 4096,
    KP_EXPORT_USUAL_BYTES = 16 << 20,
    KP_EXPORT_MOST_BYTES = 1 << 30
};

typedef struct kp_export {
    /* Set these before the first span. */
    kprof_export_format format;
    size_t max_bytes;
    kp_export_filters filters;
    kprof_export_subject wanted;
    bool by_attempts, by_allocation;

    kp_profile *profile;
    kprof_export_subject subject; /* of the tree */
    unsigned subjects;            /* a bit for each that the input has */
    int64_t whole;                /* the weight of the subject, before any filter */
    kp_span_tree tree;
    kp_names events; /* of its samples; only the first is exported */
    kp_marks marks;
    size_t prune_at; /* a number of nodes */
    kp_folding folding;
    kp_buffer title;
    kp_buffer note;
    kp_buffer out;
    bool rendered;
} kp_export;

/* The profile owns the export. NULL on failure. */
kp_export *kp_export_new(kp_profile *profile, kprof_export_format format);

/* Fills `out` and `note`, once the profile has finished. */
bool kp_export_render(kp_export *export);

/* note.c: what an export tells its user. */

void kp_export_write_note(kp_export *export, const kp_layout *layout);

/* Adds what a report's preface would say of damaged input. */
void kp_export_add_caveats(kp_export *export);

/* Says why there is nothing to export, and returns false. */
bool kp_export_fail_empty(kp_export *export);

#endif
