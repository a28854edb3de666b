#include "export/export.h"

#include <inttypes.h>
#include <math.h>

enum { AMPLE_BYTES = 2000 };

static const char *const SUBJECTS[] = {[KPROF_EXPORT_ANY] = "spans",
                                       [KPROF_EXPORT_REQUESTS] = "requests",
                                       [KPROF_EXPORT_FRAMES] = "frames",
                                       [KPROF_EXPORT_SAMPLES] = "samples",
                                       [KPROF_EXPORT_ACTIVITY] = "activity"};

static void add_weight(kp_export *export, int64_t weight) {
    if (export->tree.unit != KP_UNIT_NANOSECONDS) {
        static const char *const nouns[] = {[KP_UNIT_ATTEMPTS] = "attempt",
                                            [KP_UNIT_SAMPLES] = "sample",
                                            [KP_UNIT_EVENTS] = "event",
                                            [KP_UNIT_BYTES] = "allocated byte"};
        kp_buffer_printf(&export->note, "%" PRId64 " %s%s", weight, nouns[export->tree.unit],
                         weight == 1 ? "" : "s");
        return;
    }
    int scale = (weight >= 1000000) + (weight >= 1000000000);
    kp_buffer_printf(&export->note, "%.3f %s", (double)weight / pow(1e3, scale + 1),
                     (const char *[]){"µs", "ms", "s"}[scale]);
}

static void add_other_subjects(kp_export *export) {
    unsigned others = export->subjects & ~(1U << export->subject | 1U << KPROF_EXPORT_ANY);
    const char *before = " This input can also be exported with";
    for (unsigned subject = 0; subject < KP_COUNT(SUBJECTS); subject++) {
        if (others & 1U << subject) {
            kp_buffer_printf(&export->note, "%s --of %s", before, SUBJECTS[subject]);
            before = ",";
        }
    }
    kp_buffer_add(&export->note, others ? KP_TEXT(".") : KP_NO_TEXT);
}

static void add_events(kp_export *export) {
    const kp_names *events = &export->events;
    for (uint32_t i = 0; events->count > 1 && i < events->count; i++) {
        const char *before = i == 0   ? " It has only the samples of"
                             : i == 1 ? ", and leaves out those of"
                                      : ",";
        kp_text name = kp_names_text(events, i);
        kp_buffer_printf(&export->note, "%s %.40s", before,
                         name.size > 0 ? name.at : "cost centres");
    }
    kp_buffer_add(&export->note,
                  events->count > 1 ? KP_TEXT("; --event picks another.") : KP_NO_TEXT);
}

/* Those of a log are about figures that only a report has. */
static void add_readers_notes(kp_export *export) {
    const kp_names *notes = &export->profile->notes;
    for (uint32_t i = 0; export->subject != KPROF_EXPORT_REQUESTS && i < notes->count &&
                         export->note.size < AMPLE_BYTES;
         i++) {
        kp_buffer_printf(&export->note, " %s", kp_names_text(notes, i).at);
    }
}

void kp_export_add_caveats(kp_export *export) {
    const kp_profile *profile = export->profile;
    for (size_t i = 0; i < profile->input_count && export->note.size < AMPLE_BYTES; i++) {
        const kp_input_row *input = &profile->inputs[i];
        if (input->partial.size) {
            kp_buffer_printf(&export->note, " Only a part of %s was read: %s.", input->name.at,
                             input->partial.at);
        }
        if (input->skipped_lines && input->skipped[0].size) {
            kp_buffer_printf(&export->note, " Lines skipped: %" PRIu64 ", the first at %s.",
                             input->skipped_lines, input->skipped[0].at);
        }
    }
    add_readers_notes(export);
    if (!export->note.failed) {
        kp_text_make_printable(export->note.at, export->note.size);
    }
}

void kp_export_write_note(kp_export *export, const kp_layout *layout) {
    kp_buffer *note = &export->note;
    kp_buffer_truncate(note, 0);
    kp_buffer_add(note, KP_TEXT("Exported "));
    add_weight(export, layout->total);
    if (export->tree.unit == KP_UNIT_NANOSECONDS) {
        kp_buffer_printf(note, " of %s", SUBJECTS[export->subject]);
    }
    if (layout->logging > 0) {
        kp_buffer_add(note, KP_TEXT(", with an estimated "));
        add_weight(export, layout->logging);
        kp_buffer_add(note, KP_TEXT(" of logging"));
    }
    kp_buffer_add_byte(note, '.');
    if (export->folding.nodes > 0) {
        kp_buffer_printf(note, " To fit %zu bytes, %" PRIu64 " %s of at most ", export->max_bytes,
                         export->folding.nodes, export->tree.timeline ? "spans" : "stacks");
        add_weight(export, export->folding.heaviest);
        kp_buffer_add(note, KP_TEXT(" each were folded into their parents."));
    }
    if (export->marks.left_out > 0) {
        kp_buffer_printf(note,
                         " %" PRIu64 " migrations, collections or markers do not fit; a larger "
                         "--max-size, or --from and --until, keeps them.",
                         export->marks.left_out);
    }
    add_events(export);
    add_other_subjects(export);
}

bool kp_export_fail_empty(kp_export *export) {
    kp_buffer *note = &export->note;
    kp_buffer_truncate(note, 0);
    if (export->subject == KPROF_EXPORT_ANY && export->by_allocation) {
        kp_buffer_add(note, KP_TEXT("only a .prof file has allocation by stack."));
    } else if (export->subject == KPROF_EXPORT_ANY) {
        const kp_buffer *narrowed = &export->profile->narrowed;
        kp_buffer_printf(note, "the input has no %s%s%s.", SUBJECTS[export->wanted],
                         narrowed->size > 0 ? " after " : "", kp_buffer_text(narrowed).at);
        add_readers_notes(export);
    } else if (export->whole > 0) {
        kp_buffer_add(note, KP_TEXT("the filters leave no frame that weighs anything."));
    } else if (export->tree.unit == KP_UNIT_ATTEMPTS) {
        kp_buffer_add(note, KP_TEXT("no rule attempt is logged, and without timestamps attempts "
                                    "are the weights. Record with `kprof record`."));
    } else {
        kp_buffer_add(note, KP_TEXT("no span took any time."));
    }
    add_other_subjects(export);
    return kp_fail(export->profile->error, KPROF_ERROR_INPUT, "nothing to export: %s",
                   kp_buffer_text(note).at);
}
