#include "export/tree.h"

#include <stdlib.h>

#include "model/fields.h"
#include "model/rules.h"

static uint32_t add_frame(kp_export_frames *frames, uint64_t key, kp_export_frame frame) {
    if (!kp_names_keep(&frames->texts, &frame.name) ||
        !KP_GROW(&frames->items, &frames->capacity, frames->count + 1) ||
        !kp_index_put(&frames->index, key, (uint32_t)frames->count)) {
        return KP_ABSENT;
    }
    frames->items[frames->count] = frame;
    return (uint32_t)frames->count++;
}

uint32_t kp_export_frames_named(kp_export_frames *frames, kp_kind kind, kp_text name,
                                kp_text location) {
    uint64_t key = kp_hash_mix(kp_text_hash(name), kind);
    uint32_t number = kp_index_get(&frames->index, key);
    if (number == KP_ABSENT) {
        number = add_frame(frames, key, (kp_export_frame){.name = name, .kind = (uint8_t)kind});
    }
    if (number != KP_ABSENT && location.size && !frames->items[number].location.size) {
        if (!kp_names_keep(&frames->texts, &location)) {
            return KP_ABSENT;
        }
        frames->items[number].location = location;
    }
    return number;
}

static void add_word(kp_buffer *name, kp_text word) {
    if (name->size && word.size) {
        kp_buffer_add_byte(name, ' ');
    }
    kp_buffer_add(name, word);
}

/* Names say nothing of one span alone, so that equal work adds up in the viewer. */
static void write_name(kp_buffer *name, const kprof_span *span) {
    kp_text kind = kp_text_of(kp_kind_names[span->kind]);
    switch (span->kind) {
    case KP_KIND_REQUEST:
        add_word(name, kp_text_of(kp_method_names[span->method]));
        add_word(name, kind);
        break;
    case KP_KIND_CALL:
        add_word(name, kp_text_of(kp_engine_names[span->engine]));
        add_word(name, span->method ? kp_text_of(kp_method_names[span->method]) : kind);
        add_word(name, span->internal ? KP_TEXT("(internal)") : KP_NO_TEXT);
        break;
    case KP_KIND_FALLBACK:
        add_word(name, kind);
        add_word(name, kp_text_of(kp_field_choices(KP_FIELD_CAUSE, &(size_t){0})[span->cause]));
        break;
    case KP_KIND_SILENCE:
        add_word(name, kp_text_of(kp_field_choices(KP_FIELD_PHASE, &(size_t){0})[span->phase]));
        break;
    case KP_KIND_HOOK:
    case KP_KIND_SOLVER:
    case KP_KIND_CACHE:
        add_word(name, kind);
        add_word(name, span->name);
        break;
    case KP_KIND_CONTEXT:
    case KP_KIND_ACTIVITY:
    case KP_KIND_FRAME: add_word(name, span->name.size ? span->name : kind); break;
    default: add_word(name, kind);
    }
}

uint32_t kp_export_frames_of_span(kp_export_frames *frames, const kprof_span *span) {
    if (span->rule && KP_KIND_BIT(span->kind) & KP_ATTEMPT_KINDS) {
        uint32_t number = kp_index_get(&frames->index, span->rule->hash);
        kp_export_frame frame = {.rule = span->rule, .kind = span->kind};
        return number != KP_ABSENT ? number : add_frame(frames, span->rule->hash, frame);
    }
    kp_buffer_truncate(&frames->scratch, 0);
    write_name(&frames->scratch, span);
    if (frames->scratch.failed) {
        return KP_ABSENT;
    }
    return kp_export_frames_named(frames, span->kind, kp_buffer_text(&frames->scratch),
                                  span->location);
}

kp_text kp_export_frame_name(const kp_export_frame *frame) {
    return frame->rule ? kp_rule_name(frame->rule) : frame->name;
}

kp_text kp_export_frame_location(const kp_export_frame *frame) {
    return frame->rule ? frame->rule->location : frame->location;
}

kp_text kp_export_frame_file(const kp_export_frame *frame, int64_t *line) {
    if (frame->rule) {
        *line = frame->rule->line;
        return frame->rule->file;
    }
    /* GHC writes "File.hs:12:3-20" or "File.hs:(12,3)-(14,9)". */
    *line = 0;
    kp_text rest = frame->location;
    kp_text file = kp_take_field(&rest, ':');
    kp_take_literal(&rest, KP_TEXT("("));
    return kp_text_take_integer(&rest, line) && *line > 0 ? file : frame->location;
}

void kp_export_frames_free(kp_export_frames *frames) {
    free(frames->items);
    kp_index_free(&frames->index);
    kp_names_free(&frames->texts);
    kp_buffer_free(&frames->scratch);
}
