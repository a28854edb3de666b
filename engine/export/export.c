#include "export/export.h"

#include <stdlib.h>

#include "export/writer.h"

/* About what a node takes in a file, with its logging. */
enum { NODE_BYTES = 160, MOST_EVENTS = 16 };

static const struct format {
    void (*write)(kp_writer *writer);
    bool timeline;
} FORMATS[] = {[KPROF_EXPORT_SPEEDSCOPE] = {kp_write_speedscope, true},
               [KPROF_EXPORT_TRACE] = {kp_write_trace, true},
               [KPROF_EXPORT_FOLDED] = {kp_write_folded, false},
               [KPROF_EXPORT_PPROF] = {kp_write_pprof, false}};

static size_t most_nodes(const kp_export *export) {
    return export->max_bytes / NODE_BYTES;
}

/* KPROF_EXPORT_ANY for a span that no export has. */
static kprof_export_subject subject_of(const kp_export *export, const kprof_span *span) {
    if (export->by_allocation) {
        return span->kind == KP_KIND_SAMPLE && span->bytes > 0 ? KPROF_EXPORT_SAMPLES
                                                               : KPROF_EXPORT_ANY;
    }
    switch (span->kind) {
    case KP_KIND_FRAME: return KPROF_EXPORT_FRAMES;
    case KP_KIND_SAMPLE: return span->weight > 0 ? KPROF_EXPORT_SAMPLES : KPROF_EXPORT_ANY;
    case KP_KIND_ACTIVITY: return KPROF_EXPORT_ACTIVITY;
    case KP_KIND_HANDOVER:
    case KP_KIND_BUDGET:
    case KP_KIND_COUNTER: return KPROF_EXPORT_ANY;
    default: return span->source != KP_SOURCE_LOG ? KPROF_EXPORT_ANY : KPROF_EXPORT_REQUESTS;
    }
}

static kp_unit unit_of(const kp_export *export, const kprof_span *first) {
    if (export->subject == KPROF_EXPORT_REQUESTS &&
        (export->by_attempts || !first->origin->timed)) {
        return KP_UNIT_ATTEMPTS;
    }
    if (export->by_allocation) {
        return KP_UNIT_BYTES;
    }
    if (first->kind != KP_KIND_SAMPLE || first->cost[KP_PART_TOTAL].raw > 0) {
        return KP_UNIT_NANOSECONDS;
    }
    return first->period > 0 ? KP_UNIT_EVENTS : KP_UNIT_SAMPLES;
}

/* Forgets what was collected of any other subject. */
static void begin_subject(kp_export *export, const kprof_span *first) {
    kp_span_tree_free(&export->tree);
    export->subject = subject_of(export, first);
    export->tree = (kp_span_tree){.timeline = FORMATS[export->format].timeline,
                                  .sampled = first->kind == KP_KIND_SAMPLE,
                                  .unit = unit_of(export, first),
                                  .first = INT64_MAX};
    export->whole = 0;
    export->folding = (kp_folding){0};
    export->prune_at = most_nodes(export);
    kp_buffer_truncate(&export->title, 0);
    kp_buffer_add(&export->title, kp_file_name(first->origin->file));
}

/* Filters come first, so that the budget goes to what the user asked for. */
static bool prune(kp_export *export) {
    size_t most = most_nodes(export);
    if (!kp_prune_filter(&export->tree, &export->filters) ||
        !kp_prune_fold(&export->tree, most / 4 * 3, &export->folding)) {
        return false;
    }
    size_t ample = export->tree.count / 3 * 4 + 1; /* open spans alone can fill the budget */
    export->prune_at = ample > most ? ample : most;
    return true;
}

static bool wants_marks(const kp_export *export) {
    kprof_export_subject subject =
        export->wanted == KPROF_EXPORT_ANY ? export->subject : export->wanted;
    return export->format == KPROF_EXPORT_TRACE &&
           (subject == KPROF_EXPORT_ACTIVITY || subject == KPROF_EXPORT_ANY);
}

/* Weights of two events cannot be added, so all but the first are only remembered. */
static bool is_of_first_event(kp_export *export, const kprof_span *sample) {
    uint32_t number = kp_names_find(&export->events, sample->event);
    if (number == KP_ABSENT && export->events.count < MOST_EVENTS) {
        number = kp_names_intern(&export->events, sample->event);
        return number == KP_ABSENT ? kp_fail_memory(export->profile->error) : number == 0;
    }
    return number == 0;
}

static bool take_span(void *self, const kprof_span *span) {
    kp_export *export = self;
    kprof_export_subject subject = subject_of(export, span);
    export->subjects |= 1U << subject;
    if (wants_marks(export) && !kp_marks_add(&export->marks, span, export->max_bytes / 4)) {
        return kp_fail_memory(export->profile->error);
    }
    if (subject == KPROF_EXPORT_ANY) {
        return true;
    }
    if (subject != export->subject) {
        bool preferred = export->subject == KPROF_EXPORT_ANY || subject < export->subject;
        if (export->wanted == KPROF_EXPORT_ANY ? !preferred : subject != export->wanted) {
            return true;
        }
        begin_subject(export, span);
    }
    if (subject == KPROF_EXPORT_SAMPLES && !is_of_first_event(export, span)) {
        return export->profile->error->status == KPROF_OK;
    }
    kp_sum_add(&export->whole, span->parent ? 0 : kp_span_tree_weigh(&export->tree, span).raw);
    return (kp_span_tree_add(&export->tree, span) &&
            (export->tree.count <= export->prune_at || prune(export))) ||
           kp_fail_memory(export->profile->error);
}

static void release(void *self) {
    kp_export *export = self;
    for (size_t i = 0; i < KP_COUNT(export->filters.texts); i++) {
        kp_names_free(&export->filters.texts[i]);
    }
    kp_span_tree_free(&export->tree);
    kp_names_free(&export->events);
    kp_marks_free(&export->marks);
    kp_buffer_free(&export->title);
    kp_buffer_free(&export->note);
    kp_buffer_free(&export->out);
    free(export);
}

kp_export *kp_export_new(kp_profile *profile, kprof_export_format format) {
    kp_export *export = malloc(sizeof *export);
    if (!export) {
        kp_fail_memory(profile->error);
        return NULL;
    }
    *export = (kp_export){.format = format,
                          .max_bytes = KP_EXPORT_USUAL_BYTES,
                          .profile = profile,
                          .marks.first = INT64_MAX};
    kp_listener listener = {.self = export,
                            .ends = KP_ALL_KINDS,
                            .adds_time = true,
                            .end = take_span,
                            .release = release};
    return kp_profile_listen(profile, &listener) ? export : NULL;
}

static bool add_logging(kp_export *export, kp_layout *layout) {
    kp_text name = KP_TEXT("logging");
    if (export->subject != KPROF_EXPORT_REQUESTS || export->tree.unit != KP_UNIT_NANOSECONDS ||
        export->profile->raw_times || !kp_export_filters_keep(&export->filters, name)) {
        return true;
    }
    uint32_t frame =
        kp_export_frames_named(&export->tree.frames, KP_KIND_CONTEXT, name, KP_NO_TEXT);
    kp_layout_add_logging(layout, frame);
    return frame != KP_ABSENT;
}

static bool write_layout(kp_export *export, const kp_layout *layout) {
    size_t frames = export->tree.frames.count + 1;
    kp_writer writer = {.layout = layout,
                        .tree = &export->tree,
                        .marks = &export->marks,
                        .event = export->events.count > 0 ? export->events.texts[0] : KP_NO_TEXT,
                        .title = kp_buffer_text(&export->title),
                        .note = kp_buffer_text(&export->note),
                        .out = &export->out,
                        .limit = export->max_bytes,
                        .numbers = calloc(frames, sizeof *writer.numbers),
                        .used = calloc(frames, sizeof *writer.used)};
    bool ready = writer.numbers && writer.used && !export->title.failed && !export->note.failed;
    if (ready) {
        kp_buffer_truncate(&export->out, 0);
        FORMATS[export->format].write(&writer);
    }
    bool written = ready && !writer.scratch.failed && !export->out.failed;
    free(writer.numbers);
    free(writer.used);
    kp_buffer_free(&writer.scratch);
    return written;
}

/* Writes the `keep` heaviest nodes, or as many of them as fit. */
static bool try_to_write(kp_export *export, size_t keep) {
    kp_span_tree *tree = &export->tree;
    if (!kp_prune_fold(tree, keep, &export->folding)) {
        return false;
    }
    size_t count = tree->count;
    if (export->folding.roots.raw > 0 &&
        !kp_span_tree_add_root(tree, KP_TEXT("folded spans"), &export->folding.roots)) {
        return false;
    }
    kp_layout layout;
    bool written = kp_layout_make(&layout, tree) && add_logging(export, &layout);
    if (written) {
        kp_export_write_note(export, &layout);
        written = write_layout(export, &layout);
    }
    kp_layout_free(&layout);
    tree->count = count;
    return written;
}

static bool has_weight(const kp_export *export) {
    for (size_t i = 0; i < export->tree.count; i++) {
        if (export->tree.nodes[i].cost.raw > 0) {
            return true;
        }
    }
    return export->folding.roots.raw > 0;
}

bool kp_export_render(kp_export *export) {
    if (export->rendered) {
        return true;
    }
    if (!kp_prune_filter(&export->tree, &export->filters)) {
        return kp_fail_memory(export->profile->error);
    }
    if (!has_weight(export)) {
        return kp_export_fail_empty(export);
    }
    if (wants_marks(export)) {
        export->tree.first = kp_least(export->tree.first, export->marks.first);
    } else {
        kp_marks_free(&export->marks);
    }
    bool written = try_to_write(export, export->tree.count);
    while (written && export->out.size > export->max_bytes && export->tree.count > 0) {
        written = try_to_write(export, export->tree.count * 4 / 5);
    }
    kp_export_add_caveats(export);
    export->rendered = written && !export->note.failed &&
                       (export->format != KPROF_EXPORT_PPROF || kp_gzip(&export->out));
    return export->rendered || kp_fail_memory(export->profile->error);
}
