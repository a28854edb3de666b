/* Decodes a GHC eventlog: a header that gives each event type's size, then blocks of events. */
#include "readers/eventlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CAPABILITIES = 1024,
    MAX_HEADER_BYTES = 1024 * 1024,
    PIECE_BYTES = 128 * 1024,
    VARIABLE = 0xFFFF, /* as an event's size */
    END_OF_DATA = 0xFFFF,
    GLOBAL_BLOCK = 0xFFFF,
    EVENT_HEAD = 10
};
#define MAGIC KP_TEXT("hdrbhetb")
#define END_OF_HEADER KP_TEXT("hetehdredatb")
#define MAX_WALL_SECONDS 4000000000U

static bool recognises(const kp_source *source) {
    return kp_text_starts(source->head, MAGIC);
}

/* What was read so far stands. */
static bool give_up(kp_eventlog *log, const char *cause) {
    log->stage = KP_AT_END;
    return kp_reader_give_up(&log->reader, 0, cause);
}

/* An event that makes no sense has no known size, so nothing after it can be read. */
static bool stop_at_damage(kp_eventlog *log, const char *cause) {
    char text[128];
    snprintf(text, sizeof text, "the eventlog is damaged at byte %" PRIu64 ": %s", log->offset,
             cause);
    return give_up(log, text);
}

static bool declare(kp_eventlog *log, size_t type, uint16_t size, kp_text description) {
    uint32_t number = kp_names_intern(&log->descriptions, description);
    if (number == KP_ABSENT || !KP_GROW(&log->kinds, &log->kind_capacity, type + 1)) {
        return kp_fail_memory(log->reader.error);
    }
    log->kinds[type] = (kp_event_kind){.declared = true, .size = size, .description = number};
    return true;
}

/* Each read_ function sets `used`, or leaves it 0 when it needs more bytes. */
static bool read_header(kp_eventlog *log, kp_text bytes, size_t *used) {
    if (bytes.size < END_OF_HEADER.size) {
        return true;
    }
    if (log->stage == KP_AT_MAGIC && kp_text_starts(bytes, MAGIC)) {
        log->stage = KP_IN_HEADER;
        *used = MAGIC.size;
        return true;
    }
    if (kp_text_starts(bytes, END_OF_HEADER)) {
        log->stage = KP_IN_EVENTS;
        *used = END_OF_HEADER.size;
        return true;
    }
    /* "etb\0", type, size, description and extension with their lengths, "ete\0" */
    uint64_t description = kp_big_endian(bytes, 8, 4);
    uint64_t size = 20 + description + kp_big_endian(bytes, 12 + description, 4);
    if (!kp_text_starts(bytes, KP_TEXT("etb\0")) || log->offset + size > MAX_HEADER_BYTES) {
        return stop_at_damage(log, "the header's list of types is malformed");
    }
    if (bytes.size < size) {
        return true;
    }
    *used = size;
    return declare(log, kp_big_endian(bytes, 4, 2), (uint16_t)kp_big_endian(bytes, 6, 2),
                   (kp_text){bytes.at + 12, description});
}

static bool begin_block(kp_eventlog *log, const kp_event *event) {
    size_t number = kp_big_endian(event->body, 12, 2);
    log->block_end = log->offset + kp_big_endian(event->body, 0, 4);
    log->block_capability = KP_NO_CAPABILITY;
    if (number == GLOBAL_BLOCK) {
        return true;
    }
    if (number >= MAX_CAPABILITIES) {
        return kp_reader_over_limit(&log->reader, 0, "capabilities", MAX_CAPABILITIES);
    }
    if (!KP_GROW(&log->capabilities, &log->capability_capacity, number + 1)) {
        return kp_fail_memory(log->reader.error);
    }
    log->block_capability = (int)number;
    kp_capability *capability = &log->capabilities[number];
    if (!capability->lane.track[0]) {
        snprintf(capability->lane.track, sizeof capability->lane.track, "capability %d",
                 (int)number);
        capability->lane.since = event->time;
        log->capability_count++;
    }
    return true;
}

static void set_wall_clock(kp_eventlog *log, const kp_event *event) {
    uint64_t seconds = kp_big_endian(event->body, 4, 8);
    if (seconds < MAX_WALL_SECONDS) {
        int64_t now = (int64_t)(seconds * 1000000000 + kp_big_endian(event->body, 12, 4));
        log->epoch = kp_most(now - event->time, 0);
    }
}

/* Takes what the replay must know beforehand. */
static bool notice(kp_eventlog *log, const kp_event *event) {
    switch (event->type) {
    case KP_EVENT_BLOCK: return begin_block(log, event);
    case KP_EVENT_COST_CENTRE: return kp_samples_define(log, event->body);
    case KP_EVENT_THREAD_LABEL: return kp_labels_define(log, event->body);
    case KP_EVENT_USER_MESSAGE: return kp_frames_notice(log, event->body);
    case KP_EVENT_WALL_CLOCK: set_wall_clock(log, event); return true;
    case KP_EVENT_PROFILE_BEGIN:
        log->samples.interval = (int64_t)(kp_big_endian(event->body, 0, 8) % KP_MAX_EVENT_TIME);
        return true;
    case KP_EVENT_HEAP_PARAMETERS:
        log->runtime.allocation_area = (double)kp_big_endian(event->body, 14, 8);
        return true;
    default: return true;
    }
}

static bool is_replayed(uint16_t type) {
    switch (type) {
    case KP_EVENT_RUN_THREAD:
    case KP_EVENT_STOP_THREAD:
    case KP_EVENT_MIGRATE_THREAD:
    case KP_EVENT_USER_MESSAGE:
    case KP_EVENT_USER_MARKER:
    case KP_EVENT_GC_START:
    case KP_EVENT_GC_END:
    case KP_EVENT_GC_STATISTICS:
    case KP_EVENT_SPARK_COUNTERS:
    case KP_EVENT_HEAP_ALLOCATED:
    case KP_EVENT_HEAP_SIZE:
    case KP_EVENT_HEAP_LIVE:
    case KP_EVENT_CENSUS_BEGIN:
    case KP_EVENT_CENSUS_STACK:
    case KP_EVENT_CENSUS_LABEL:
    case KP_EVENT_BIOGRAPHY_BEGIN:
    case KP_EVENT_SAMPLE: return true;
    default: return type >= KP_EVENT_MARK_BEGIN && type <= KP_EVENT_SWEEP_END;
    }
}

/* Other events are only counted, the environment too. To be counted in a window, which may rest on
 * a clock that is not known yet, they wait without their bodies. */
static bool accept(kp_eventlog *log, kp_event *event) {
    const kp_input_settings *settings = log->reader.settings;
    bool replayed = is_replayed(event->type);
    if (!notice(log, event)) {
        return false;
    }
    event->body.size = replayed ? event->body.size : 0;
    return !(replayed || settings->from.kind || settings->to.kind) ||
           kp_spool_add(&log->spool, event, log->reader.error);
}

static bool read_event(kp_eventlog *log, kp_text bytes, size_t *used) {
    uint16_t type = (uint16_t)kp_big_endian(bytes, 0, 2);
    if (type == END_OF_DATA) {
        log->stage = KP_AT_END;
        return true;
    }
    if (bytes.size < EVENT_HEAD) {
        return true;
    }
    uint64_t time = kp_big_endian(bytes, 2, 8);
    if (type >= log->kind_capacity || !log->kinds[type].declared) {
        return stop_at_damage(log, "an event of a type that the header does not list");
    }
    if (time >= KP_MAX_EVENT_TIME) {
        return stop_at_damage(log, "an event with an impossible time");
    }
    kp_event_kind *kind = &log->kinds[type];
    size_t head = kind->size == VARIABLE ? EVENT_HEAD + 2 : EVENT_HEAD;
    size_t size = kind->size == VARIABLE ? kp_big_endian(bytes, EVENT_HEAD, 2) : kind->size;
    if (bytes.size < head + size) {
        return true;
    }
    *used = head + size;
    kp_event event = {(int64_t)time, KP_NO_CAPABILITY, type, {bytes.at + head, size}};
    if (log->offset < log->block_end && log->block_capability != KP_NO_CAPABILITY) {
        event.capability = log->block_capability;
        log->capabilities[event.capability].last = event.time;
    }
    log->last = kp_most(log->last, event.time);
    log->reader.account.records += type != KP_EVENT_BLOCK;
    kind->count++;
    return accept(log, &event);
}

static bool read_pending(kp_eventlog *log) {
    kp_buffer *pending = &log->reader.pending;
    kp_text rest = kp_buffer_text(pending);
    for (size_t used = 1; used > 0 && log->stage != KP_AT_END;) {
        used = 0;
        if (!(log->stage == KP_IN_EVENTS ? read_event(log, rest, &used)
                                         : read_header(log, rest, &used))) {
            return false;
        }
        rest = kp_text_from(rest, used);
        log->offset += used;
    }
    if (rest.size > 0 && rest.size < pending->size) {
        memmove(pending->at, rest.at, rest.size);
    }
    kp_buffer_truncate(pending, rest.size);
    return true;
}

static bool feed(kp_reader *reader, kp_text bytes) {
    kp_eventlog *log = (kp_eventlog *)reader;
    for (; bytes.size > 0 && log->stage != KP_AT_END; bytes = kp_text_from(bytes, PIECE_BYTES)) {
        kp_buffer_add(&reader->pending, kp_text_first(bytes, PIECE_BYTES));
        if (reader->pending.failed) {
            return kp_fail_memory(reader->error);
        }
        if (!read_pending(log)) {
            return false;
        }
    }
    return true;
}

static bool replay(void *user, const kp_event *event) {
    kp_eventlog *log = user;
    log->kinds[event->type].outside += !kp_window_holds(log->window, event->time);
    bool is_mark = event->type == KP_EVENT_USER_MARKER || event->type == KP_EVENT_MIGRATE_THREAD;
    return !is_replayed(event->type) ||
           (kp_runtime_event(log, event) && kp_frames_event(log, event) &&
            kp_samples_event(log, event) && kp_census_event(log, event) &&
            (!is_mark || kp_details_mark(log, event)));
}

static bool set_window(kp_eventlog *log) {
    kp_time_window *window = &log->window;
    *window = kp_reader_window(&log->reader, log->epoch);
    window->from = kp_most(window->from, 0);
    window->to = kp_most(window->to, window->from);
    bool of_day = log->epoch >= KP_EARLIEST_UNIX_TIME;
    return kp_reader_check_clock(&log->reader, of_day ? KP_CLOCK_OF_DAY : KP_CLOCK_OF_PROGRAM) &&
           ((window->from <= log->last && window->from < window->to) ||
            kp_reader_note(&log->reader, "none of its %.3f s lies between --from and --to.",
                           (double)log->last / 1e9));
}

static bool emit_event_counts(const kp_eventlog *log) {
    for (size_t type = 0; type < log->kind_capacity; type++) {
        const kp_event_kind *kind = &log->kinds[type];
        if (kind->count > kind->outside && type != KP_EVENT_BLOCK) {
            kprof_span span = kp_eventlog_span(log, KP_KIND_COUNTER, 0, 0);
            span.module = KP_TEXT("events");
            span.name = kp_names_text(&log->descriptions, kind->description);
            span.number = (int64_t)type;
            span.weight = (double)kp_eventlog_count_in_window(log, type);
            if (!kp_reader_emit(&log->reader, &span)) {
                return false;
            }
        }
    }
    return true;
}

static bool finish(kp_reader *reader) {
    kp_eventlog *log = (kp_eventlog *)reader;
    /* A killed server leaves this, and its log is still worth reading. */
    if (reader->account.records == 0) {
        return give_up(log, "the eventlog has no events. The runtime writes them as it exits, "
                            "which it does on SIGINT and not on SIGTERM");
    }
    if (log->stage != KP_AT_END && !give_up(log, "the eventlog is cut")) {
        return false;
    }
    return set_window(log) && kp_runtime_begin(log) &&
           kp_spool_merge(&log->spool, replay, log, reader->error) && kp_frames_finish(log) &&
           kp_samples_finish(log) && kp_runtime_finish(log) && kp_details_finish(log) &&
           kp_heap_emit(&log->heap, reader, log->epoch) && emit_event_counts(log) &&
           kp_reader_extent(reader, log->epoch, log->epoch + log->last);
}

static void release(kp_reader *reader) {
    kp_eventlog *log = (kp_eventlog *)reader;
    free(log->kinds);
    free(log->capabilities);
    kp_names_free(&log->descriptions);
    kp_spool_free(&log->spool);
    kp_frames_free(&log->frames);
    kp_samples_free(&log->samples);
    kp_details_free(&log->details);
    kp_heap_free(&log->heap);
}

const kp_format kp_eventlog_format = {.name = "eventlog",
                                      .before_logs = true,
                                      .source = KP_SOURCE_EVENTLOG,
                                      .size = sizeof(kp_eventlog),
                                      .recognises = recognises,
                                      .bytes = feed,
                                      .finish = finish,
                                      .release = release};
