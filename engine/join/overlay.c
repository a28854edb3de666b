#include "join/overlay.h"

#include <stdlib.h>

enum {
    MOST_PAUSES = 1 << 19,
    MOST_SOLVER_CALLS = 1 << 18,
    MOST_SAMPLES = 1 << 19,
    MOST_TEXT_BYTES = 12 * 1024 * 1024,
    MOST_TEXTS = 100000,
    SHAPE_TEXTS = 10
};

/* Samples that differ only in their time, address and period share one packed text: this, then the
 * fields. */
typedef struct shape {
    int64_t nanoseconds;
    uint32_t sizes[SHAPE_TEXTS];
    uint32_t depth, source;
} shape;

static void release(void *self) {
    kp_overlay *overlay = self;
    for (size_t i = 0; i < overlay->capacity; i++) {
        free(overlay->recordings[i].pauses.items);
        free(overlay->recordings[i].solver_calls.items);
        free(overlay->recordings[i].samples);
    }
    free(overlay->recordings);
    kp_names_free(&overlay->texts);
    kp_buffer_free(&overlay->scratch);
    free(overlay);
}

kp_overlay *kp_overlay_of(kp_profile *profile) {
    if (profile->overlay) {
        return profile->overlay;
    }
    kp_overlay *overlay = calloc(1, sizeof *overlay);
    if (!overlay) {
        kp_fail_memory(profile->error);
        return NULL;
    }
    overlay->profile = profile;
    if (kp_profile_listen(profile, &(kp_listener){.self = overlay, .release = release})) {
        profile->overlay = overlay;
    }
    return profile->overlay;
}

/* Counts one more of something, unless that or its text would be too much. */
static bool take_room(kp_overlay *overlay, size_t *count, size_t most, kp_text text) {
    const kp_names *texts = &overlay->texts;
    bool room = *count < most &&
                (text.size == 0 || kp_names_find(texts, text) != KP_ABSENT ||
                 (texts->count < MOST_TEXTS && texts->bytes + text.size <= MOST_TEXT_BYTES));
    overlay->recordings[overlay->count].capped |= !room;
    *count += room;
    return room;
}

static bool keep_interval(kp_overlay *overlay, kp_intervals *list, const kprof_span *span,
                          int64_t tag) {
    if (tag == KP_ABSENT || !KP_GROW(&list->items, &list->capacity, list->count + 1)) {
        return kp_fail_memory(overlay->profile->error);
    }
    list->items[list->count++] =
        (kp_interval){.start = span->start, .end = span->end, .tag = (int32_t)tag};
    return true;
}

static bool is_solver_call(const kprof_span *span) {
    return span && span->kind == KP_KIND_FRAME && kp_text_starts(span->name, KP_KORE_SOLVER_FRAME);
}

static bool keep_time(kp_overlay *overlay, const kprof_span *span) {
    kp_recording *recording = &overlay->recordings[overlay->count];
    if (span->kind == KP_KIND_GC) {
        return !take_room(overlay, &overlay->pause_count, MOST_PAUSES, KP_NO_TEXT) ||
               keep_interval(overlay, &recording->pauses, span, span->number);
    }
    /* The end of a call that was never closed is not known. */
    if (!is_solver_call(span) || is_solver_call(span->parent) || span->cut ||
        !take_room(overlay, &overlay->solver_call_count, MOST_SOLVER_CALLS, span->name)) {
        return true;
    }
    return keep_interval(overlay, &recording->solver_calls, span,
                         kp_names_intern(&overlay->texts, span->name));
}

static void list_texts(kprof_span *span, kp_text *file, kp_text *texts[SHAPE_TEXTS]) {
    kp_text *all[SHAPE_TEXTS] = {&span->name,   &span->stack,  &span->module, &span->location,
                                 &span->track,  &span->reason, &span->event,  &span->command,
                                 &span->thread, file};
    memcpy(texts, all, sizeof all);
}

static kp_text pack(kp_buffer *out, const kprof_span *sample) {
    kprof_span copy = *sample;
    kp_text file = sample->origin->file;
    kp_text *texts[SHAPE_TEXTS];
    list_texts(&copy, &file, texts);
    shape head = {.nanoseconds = sample->end - sample->start,
                  .depth = sample->depth,
                  .source = sample->source};
    for (size_t i = 0; i < SHAPE_TEXTS; i++) {
        head.sizes[i] = (uint32_t)texts[i]->size;
    }
    kp_buffer_truncate(out, 0);
    kp_buffer_add(out, (kp_text){(const char *)&head, sizeof head});
    for (size_t i = 0; i < SHAPE_TEXTS; i++) {
        kp_buffer_add(out, *texts[i]);
    }
    return kp_buffer_text(out);
}

static void unpack(kp_text packed, kprof_span *sample, kp_text *file) {
    kp_text *texts[SHAPE_TEXTS];
    list_texts(sample, file, texts);
    shape head;
    memcpy(&head, packed.at, sizeof head);
    const char *at = packed.at + sizeof head;
    for (size_t i = 0; i < SHAPE_TEXTS; at += head.sizes[i++]) {
        *texts[i] = (kp_text){at, head.sizes[i]};
    }
    sample->depth = head.depth;
    sample->source = (uint8_t)head.source;
    sample->end = sample->start + head.nanoseconds;
    sample->cost[KP_PART_TOTAL].raw = head.nanoseconds;
    sample->cost[KP_PART_OWN] = sample->cost[KP_PART_SELF] = sample->cost[KP_PART_TOTAL];
}

static bool hold_sample(kp_overlay *overlay, const kprof_span *sample) {
    kp_recording *recording = &overlay->recordings[overlay->count];
    kp_text packed = pack(&overlay->scratch, sample);
    if (!take_room(overlay, &overlay->sample_count, MOST_SAMPLES, packed)) {
        return kp_profile_emit(overlay->profile, sample);
    }
    uint32_t number = kp_names_intern(&overlay->texts, packed);
    if (overlay->scratch.failed || number == KP_ABSENT ||
        !KP_GROW(&recording->samples, &recording->sample_capacity, recording->sample_count + 1)) {
        return kp_fail_memory(overlay->profile->error);
    }
    recording->samples[recording->sample_count++] =
        (kp_held_sample){sample->start, sample->address, sample->period, number, false};
    return true;
}

static bool make_room_for_recording(kp_overlay *overlay) {
    return KP_GROW(&overlay->recordings, &overlay->capacity, overlay->count + 1) ||
           kp_fail_memory(overlay->profile->error);
}

bool kp_overlay_add(kp_overlay *overlay, const kprof_span *span) {
    if (span->start < KP_EARLIEST_UNIX_TIME) {
        return kp_profile_emit(overlay->profile, span);
    }
    return make_room_for_recording(overlay) &&
           (span->kind == KP_KIND_SAMPLE
                ? hold_sample(overlay, span)
                : keep_time(overlay, span) && kp_profile_emit(overlay->profile, span));
}

/* Intervals and held samples both begin with their time. */
static int by_time(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void sort_intervals(kp_intervals *list) {
    if (list->count > 0) {
        qsort(list->items, list->count, sizeof *list->items, by_time);
    }
    int64_t reach = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].reach = reach = kp_most(reach, list->items[i].end);
    }
}

bool kp_overlay_end_recording(kp_overlay *overlay, const kp_recording *described) {
    kp_text name = described->name;
    if (!make_room_for_recording(overlay) || !kp_profile_text(overlay->profile, &name)) {
        return false;
    }
    kp_recording *recording = &overlay->recordings[overlay->count++];
    recording->name = name;
    recording->source = described->source;
    recording->start = described->start;
    recording->end = described->end;
    recording->has_own_log = described->has_own_log;
    sort_intervals(&recording->pauses);
    sort_intervals(&recording->solver_calls);
    if (recording->sample_count > 0) {
        qsort(recording->samples, recording->sample_count, sizeof *recording->samples, by_time);
    }
    return true;
}

bool kp_overlay_deliver(kp_overlay *overlay, kp_held_sample *sample, const kprof_span *place) {
    kp_origin origin = place->origin ? *place->origin : (kp_origin){.timed = true};
    kprof_span span = *place;
    span.profile = overlay->profile;
    span.origin = &origin;
    span.id = ++overlay->profile->last_span_id;
    span.kind = KP_KIND_SAMPLE;
    span.counted = span.measured = true;
    span.start = sample->time;
    span.weight = 1;
    span.address = sample->address;
    span.period = sample->period;
    unpack(kp_names_text(&overlay->texts, sample->shape), &span, &origin.file);
    sample->delivered = true;
    return kp_profile_emit(overlay->profile, &span);
}
