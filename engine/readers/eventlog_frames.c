/* User messages "ONAME" and "CNAME" open and close a frame on the thread that wrote them.
 * "Opening file" is just a message, though. So a name is a frame's if it starts with a colon, as
 * Kore's do; or the log both opens and closes it; or it is one word in a log that has frames. */
#include "readers/eventlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "kore/symbol.h"

enum {
    MAX_OPEN_FRAMES = 20000,
    MAX_NAME_BYTES = 8 * 1024 * 1024, /* of all open frames */
    MOST_NAMES = 500000,              /* that are remembered before the replay */
    QUOTED_BYTES = 80,
    THREAD_FINISHED = 5
};

enum { OPENS = 1, CLOSES = 2 };

/* Without the scheduler's events, a capability stands in for its threads. */
#define CAPABILITY_IDS ((uint64_t)1 << 32)

typedef struct kp_frame {
    kprof_span span;
    struct kp_frame *below;
    uint64_t key; /* in `innermost` */
} frame;

typedef struct kp_thread {
    uint64_t id;
    char *track;
    kp_text number, label;
    kp_buffer stack;
    frame *top;
} thread;

static thread *find(const kp_frames *frames, uint64_t id) {
    uint32_t place = kp_index_get(&frames->by_id, kp_hash_mix(0, id));
    return place == KP_ABSENT ? NULL : &frames->threads[place];
}

static thread *add(kp_frames *frames, uint64_t id, kp_text track) {
    char *copy = kp_text_copy(track);
    if (!copy || !KP_GROW(&frames->threads, &frames->capacity, frames->count + 1) ||
        !kp_index_put(&frames->by_id, kp_hash_mix(0, id), (uint32_t)frames->count)) {
        free(copy);
        return NULL;
    }
    frames->threads[frames->count] = (thread){.id = id, .track = copy};
    return &frames->threads[frames->count++];
}

static bool forget(kp_frames *frames, thread *gone) {
    kp_index_remove(&frames->by_id, kp_hash_mix(0, gone->id));
    free(gone->track);
    kp_buffer_free(&gone->stack);
    size_t place = (size_t)(gone - frames->threads);
    *gone = frames->threads[--frames->count];
    return place == frames->count ||
           kp_index_put(&frames->by_id, kp_hash_mix(0, gone->id), (uint32_t)place);
}

static uint64_t writer_id(const kp_eventlog *log, const kp_event *event) {
    uint32_t id = log->capabilities[event->capability].thread;
    return id > 0 ? id : CAPABILITY_IDS + (uint64_t)event->capability;
}

static thread *writer(kp_eventlog *log, const kp_event *event) {
    uint64_t id = writer_id(log, event);
    thread *known = find(&log->frames, id);
    if (known) {
        return known;
    }
    if (id >= CAPABILITY_IDS) {
        return add(&log->frames, id, kp_text_of(log->capabilities[event->capability].lane.track));
    }
    kp_thread_number number;
    kprof_span named = {0};
    kp_name_thread(log, (uint32_t)id, &number, &named);
    char track[128];
    if (named.command.size > 0) {
        snprintf(track, sizeof track, "thread %s (%s)", number.text, named.command.at);
    } else {
        snprintf(track, sizeof track, "thread %s", number.text);
    }
    thread *added = add(&log->frames, id, kp_text_of(track));
    if (added) {
        added->number = (kp_text){added->track + strlen("thread "), named.thread.size};
        added->label = named.command;
    }
    return added;
}

static uint64_t frame_key(uint64_t thread_id, kp_text name) {
    return kp_hash_mix(kp_text_hash(name), thread_id);
}

static void point_into(kprof_span *span, const kp_buffer *stack) {
    span->stack.at = stack->at;
    span->name.at = stack->at + span->stack.size - 1 - span->name.size;
}

static bool push_name(thread *on, kp_text name) {
    size_t capacity = on->stack.capacity;
    kp_stack_push(&on->stack, name);
    for (frame *open = on->top; open && on->stack.capacity != capacity; open = open->below) {
        point_into(&open->span, &on->stack);
    }
    return !on->stack.failed;
}

static frame *new_frame(kp_frames *frames) {
    frame *spare = frames->spare;
    if (!spare) {
        return malloc(sizeof *spare);
    }
    frames->spare = spare->below;
    return spare;
}

/* A damaged log may run backwards; frames still nest. */
static int64_t not_before_children(const frame *open, int64_t time) {
    return open && open->span.end > time ? open->span.end : time;
}

static bool open_frame(kp_eventlog *log, const kp_event *event, kp_text name) {
    kp_frames *frames = &log->frames;
    if (frames->open >= MAX_OPEN_FRAMES) {
        return kp_reader_over_limit(&log->reader, 0, "frames open at once", MAX_OPEN_FRAMES);
    }
    if (frames->name_bytes + name.size > MAX_NAME_BYTES) {
        return kp_reader_over_limit(&log->reader, 0, "bytes in open frames' names", MAX_NAME_BYTES);
    }
    thread *on = writer(log, event);
    frame *opened = on && push_name(on, name) ? new_frame(frames) : NULL;
    if (!opened) {
        return kp_fail_memory(log->reader.error);
    }
    int64_t start =
        not_before_children(on->top, log->epoch + kp_window_clamp(log->window, event->time));
    kprof_span *span = &opened->span;
    *span = kp_reader_span(&log->reader, KP_KIND_FRAME, start, start);
    opened->below = on->top;
    opened->key = frame_key(on->id, name);
    if (on->top) {
        span->parent = &on->top->span;
        span->depth = on->top->span.depth + 1;
        span->inside = KP_KIND_BIT(KP_KIND_FRAME);
    }
    span->recursion = kp_index_get(&frames->innermost, opened->key) + 1;
    span->track = kp_text_of(on->track);
    span->thread = on->number;
    span->command = on->label;
    span->continued = !kp_window_holds(log->window, event->time);
    span->name.size = name.size;
    span->stack.size = on->stack.size;
    point_into(span, &on->stack);
    on->top = opened;
    frames->open++;
    frames->name_bytes += name.size;
    return kp_index_put(&frames->innermost, opened->key, span->recursion) ||
           kp_fail_memory(log->reader.error);
}

static bool close_top(kp_eventlog *log, thread *on, int64_t time, bool cut) {
    kp_frames *frames = &log->frames;
    frame *closed = on->top;
    kprof_span *span = &closed->span;
    span->end = not_before_children(closed, log->epoch + kp_window_clamp(log->window, time));
    span->cut = cut;
    int64_t total = span->end - span->start;
    span->cost[KP_PART_TOTAL].raw = total;
    span->cost[KP_PART_OWN].raw += total;
    span->cost[KP_PART_SELF] = span->cost[KP_PART_OWN];
    if ((!span->continued || total > 0) && !kp_reader_emit(&log->reader, span)) {
        return false;
    }
    if (closed->below) {
        closed->below->span.cost[KP_PART_OWN].raw -= total;
        closed->below->span.end = span->end;
    }
    kp_buffer_truncate(&on->stack, span->stack.size - span->name.size - 1);
    on->top = closed->below;
    closed->below = frames->spare;
    frames->spare = closed;
    frames->open--;
    frames->name_bytes -= span->name.size;
    if (span->recursion == 0) {
        kp_index_remove(&frames->innermost, closed->key);
        return true;
    }
    return kp_index_put(&frames->innermost, closed->key, span->recursion - 1) ||
           kp_fail_memory(log->reader.error);
}

static void count_mismatch(kp_frames *frames, kp_text name, int64_t time) {
    if (frames->mismatches++ == 0) {
        snprintf(frames->first_mismatch, sizeof frames->first_mismatch, "\"%.*s\" at %.0f ms",
                 name.size < QUOTED_BYTES ? (int)name.size : QUOTED_BYTES, name.at,
                 (double)time / 1e6);
    }
}

static bool close_frame(kp_eventlog *log, const kp_event *event, kp_text name) {
    uint64_t id = writer_id(log, event);
    uint64_t key = frame_key(id, name);
    thread *on = find(&log->frames, id);
    if (!on || !on->top || on->top->key != key) {
        count_mismatch(&log->frames, name, event->time);
    }
    if (!on || kp_index_get(&log->frames.innermost, key) == KP_ABSENT) {
        return true;
    }
    for (bool reached = false; on->top && !reached;) {
        reached = on->top->key == key;
        if (!close_top(log, on, event->time, !reached)) {
            return false;
        }
    }
    return true;
}

static bool close_all(kp_eventlog *log, thread *on, int64_t time) {
    while (on->top) {
        log->frames.unclosed++;
        if (!close_top(log, on, time, true)) {
            return false;
        }
    }
    return true;
}

static bool stop(kp_eventlog *log, const kp_event *event) {
    if (kp_big_endian(event->body, 4, 2) != THREAD_FINISHED) {
        return true;
    }
    thread *finished = find(&log->frames, kp_big_endian(event->body, 0, 4));
    return !finished || (close_all(log, finished, event->time) &&
                         (forget(&log->frames, finished) || kp_fail_memory(log->reader.error)));
}

/* OPENS or CLOSES, or 0 for a message that can do neither. */
static uint32_t role_of(kp_text message) {
    return message.size < 2 ? 0 : message.at[0] == 'O' ? OPENS : message.at[0] == 'C' ? CLOSES : 0;
}

static bool is_kores(kp_text name) {
    return name.at[0] == ':';
}

bool kp_frames_notice(kp_eventlog *log, kp_text message) {
    kp_frames *frames = &log->frames;
    kp_text name = kp_text_from(message, 1);
    if (!role_of(message) || is_kores(name)) {
        frames->has_pairs |= role_of(message) == CLOSES;
        return true;
    }
    uint64_t key = kp_text_hash(name);
    uint32_t seen = kp_index_get(&frames->names, key);
    uint32_t roles = role_of(message) | (seen == KP_ABSENT ? 0 : seen);
    frames->has_pairs |= roles == (OPENS | CLOSES);
    return roles == seen || (seen == KP_ABSENT && frames->names.count >= MOST_NAMES) ||
           kp_index_put(&frames->names, key, roles) || kp_fail_memory(log->reader.error);
}

static bool is_frame(const kp_frames *frames, kp_text name) {
    return is_kores(name) || (frames->has_pairs && !kp_text_find(name, KP_TEXT(" "))) ||
           kp_index_get(&frames->names, kp_text_hash(name)) == (OPENS | CLOSES);
}

bool kp_frames_event(kp_eventlog *log, const kp_event *event) {
    if (event->type != KP_EVENT_USER_MESSAGE) {
        return event->type != KP_EVENT_STOP_THREAD || stop(log, event);
    }
    uint32_t role = event->capability == KP_NO_CAPABILITY ? 0 : role_of(event->body);
    kp_text name = kp_text_from(event->body, 1);
    if (!role || !is_frame(&log->frames, name)) {
        return kp_details_mark(log, event);
    }
    if (is_kores(name)) {
        kp_buffer_truncate(&log->frames.name, 0);
        kp_frame_unmangle(&log->frames.name, name);
        if (log->frames.name.failed) {
            return kp_fail_memory(log->reader.error);
        }
        name = kp_buffer_text(&log->frames.name);
    }
    return role == OPENS ? open_frame(log, event, name) : close_frame(log, event, name);
}

bool kp_frames_finish(kp_eventlog *log) {
    const kp_frames *frames = &log->frames;
    for (size_t i = 0; i < frames->count; i++) {
        if (!close_all(log, &frames->threads[i], log->last)) {
            return false;
        }
    }
    return (frames->mismatches == 0 ||
            kp_reader_note(&log->reader,
                           "warning: mismatched closes: %" PRIu64 ", the first of %s. Each ended "
                           "the frames inside its own, or was ignored if its own was not open.",
                           frames->mismatches, frames->first_mismatch)) &&
           (frames->unclosed == 0 || kp_reader_note(&log->reader,
                                                    "frames never closed: %" PRIu64
                                                    ". Each ends with its thread or the log.",
                                                    frames->unclosed));
}

static void free_frames(frame *top) {
    while (top) {
        frame *below = top->below;
        free(top);
        top = below;
    }
}

void kp_frames_free(kp_frames *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        free_frames(frames->threads[i].top);
        free(frames->threads[i].track);
        kp_buffer_free(&frames->threads[i].stack);
    }
    free_frames(frames->spare);
    free(frames->threads);
    kp_buffer_free(&frames->name);
    kp_index_free(&frames->by_id);
    kp_index_free(&frames->names);
    kp_index_free(&frames->innermost);
}
