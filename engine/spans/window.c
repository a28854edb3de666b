/* With several runtime threads, blocks of a request's lines reach the file up to a second late.
 * Held lines are a list in the order of their stamps, copied into large blocks. A new line is
 * placed by a walk from the end, which in an orderly log takes no step. A line leaves once a later
 * one is HELD_FOR newer, or memory is short. So whoever gets a line can look at those that follow
 * it. */
#include "spans/run.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
    MOST_BYTES = 12 * 1024 * 1024,
    STEPS_FOR_EACH_LINE = 200,
    MOST_STEPS = 1000000,
    /* After a silence many lines are due at once. They leave a few for each that comes, so that
     * the workers are not left waiting meanwhile. */
    PACE = 3
};
static const int64_t HELD_FOR = 1500000000;
static const int64_t ANOTHER_RUN = 10000000000;

struct kp_held {
    kp_record record; /* first, so that its `next` is the next one held */
    kp_held *before;
    kp_window_block *chunk;
};

static kp_held *after(const kp_held *held) {
    return (kp_held *)held->record.next;
}

struct kp_window_block {
    kp_window_block *next_spare;
    size_t size, used;
    size_t holds; /* records in it, and one while it is being filled */
    alignas(kp_held) char bytes[];
};

static void let_go(kp_window *window, kp_window_block *chunk) {
    if (!chunk || --chunk->holds > 0) {
        return;
    }
    window->bytes -= chunk->size;
    if (chunk->size == CHUNK_BYTES) {
        chunk->next_spare = window->spare;
        window->spare = chunk;
    } else {
        free(chunk);
    }
}

static bool start_chunk(kp_window *window, size_t needed) {
    let_go(window, window->filling);
    size_t size = needed > CHUNK_BYTES ? needed : CHUNK_BYTES;
    kp_window_block *chunk = size == CHUNK_BYTES ? window->spare : NULL;
    if (chunk) {
        window->spare = chunk->next_spare;
    } else {
        chunk = malloc(sizeof *chunk + size);
    }
    window->filling = chunk;
    if (!chunk) {
        return false;
    }
    *chunk = (kp_window_block){.size = size, .holds = 1};
    window->bytes += size;
    return true;
}

static kp_held *copy(kp_window *window, const kp_record *record) {
    size_t size = sizeof(kp_held) + kp_record_parts_size(record, true);
    if ((!window->filling || window->filling->size - window->filling->used < size) &&
        !start_chunk(window, size)) {
        return NULL;
    }
    kp_window_block *chunk = window->filling;
    kp_held *held = (kp_held *)(void *)(chunk->bytes + chunk->used);
    chunk->used += size;
    chunk->holds++;
    kp_record_fetch_after(&held->record);
    held->chunk = chunk;
    kp_record_copy(&held->record, held + 1, record, true);
    held->record.raw = KP_NO_TEXT;
    return held;
}

/* The record that this one goes after; NULL for the front. The clock is cached, so
 * many stamps are equal: where it can, a line stays right behind the one it arrived after, if that
 * is its own request's. */
static kp_held *place_for(kp_window *window, const kp_record *record) {
    int64_t stamp = record->stamp;
    kp_held *place = window->newest;
    if (place && after(place) && place->record.stamp <= stamp &&
        after(place)->record.stamp >= stamp && place->record.server == record->server &&
        kp_text_equal(place->record.request, record->request)) {
        return place;
    }
    for (place = window->last; place && place->record.stamp > stamp; place = place->before) {
        if (window->patience == 0) {
            window->profile->facts[KP_FACT_LATE_LINES]++;
            return window->last;
        }
        window->patience--;
    }
    return place;
}

static void insert(kp_window *window, kp_held *held) {
    kp_held *place = place_for(window, &held->record);
    if (held->record.stamp < window->delivered) {
        window->profile->facts[KP_FACT_LATE_LINES]++;
    } else if (place != window->last) {
        window->profile->facts[KP_FACT_REORDERED_LINES]++;
    }
    held->before = place;
    held->record.next = (const kp_record *)(place ? after(place) : window->first);
    if (place) {
        place->record.next = &held->record;
    } else {
        window->first = held;
    }
    *(after(held) ? &after(held)->before : &window->last) = held;
    window->newest = held;
    window->patience += window->patience < MOST_STEPS ? STEPS_FOR_EACH_LINE : 0;
}

static kp_held *take_first(kp_window *window) {
    kp_held *held = window->first;
    window->first = after(held);
    *(after(held) ? &after(held)->before : &window->last) = NULL;
    if (window->newest == held) {
        window->newest = NULL;
    }
    return held;
}

static bool deliver_first(kp_window *window) {
    kp_held *held = take_first(window);
    if (held->record.stamp > window->delivered) {
        window->delivered = held->record.stamp;
    }
    bool delivered = window->deliver(window->self, &held->record);
    let_go(window, held->chunk);
    return delivered;
}

bool kp_window_add(kp_window *window, const kp_record *record) {
    kp_held *held = copy(window, record);
    if (!held) {
        return kp_fail_memory(window->profile->error);
    }
    insert(window, held);
    int64_t due = record->stamp - HELD_FOR;
    for (size_t left = 0; window->first && (window->bytes > MOST_BYTES ||
                                            (window->first->record.stamp < due && left < PACE));
         left++) {
        if (!deliver_first(window)) {
            return false;
        }
    }
    return true;
}

bool kp_window_is_behind(const kp_window *window, int64_t stamp) {
    return stamp < (window->last ? window->last->record.stamp : window->delivered) - ANOTHER_RUN;
}

bool kp_window_flush(kp_window *window) {
    while (window->first) {
        if (!deliver_first(window)) {
            return false;
        }
    }
    window->delivered = 0;
    return true;
}

void kp_window_free(kp_window *window) {
    while (window->first) {
        let_go(window, take_first(window)->chunk);
    }
    let_go(window, window->filling);
    while (window->spare) {
        kp_window_block *next = window->spare->next_spare;
        free(window->spare);
        window->spare = next;
    }
}
