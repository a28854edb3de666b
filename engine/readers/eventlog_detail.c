/* Single runs, collections, migrations and markers. Each is given at once as a span, for exports
 * and callbacks. For the report's timeline they are also held, and given at the end as counters,
 * but only if all of their sort fit its budget: a timeline with some of the runs would mislead. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "readers/eventlog.h"

enum { MAX_LABELS = 100000, LONGEST_LABEL = 60, LONGEST_MARK = 200 };

static const struct {
    size_t most;
    const char *left_out;
} budgets[KP_DETAIL_SORTS] = {[KP_DETAIL_RUNS] = {60000, "runs left out"},
                              [KP_DETAIL_MARKERS] = {10000, "markers left out"},
                              [KP_DETAIL_MESSAGES] = {2000, "messages left out"}};

bool kp_labels_define(kp_eventlog *log, kp_text body) {
    kp_details *details = &log->details;
    kp_text label = kp_text_first(kp_text_from(body, 4), LONGEST_LABEL);
    if (label.size == 0 || details->labels.count >= MAX_LABELS) {
        return true;
    }
    uint32_t number = kp_names_intern(&details->texts, label);
    return (number != KP_ABSENT &&
            kp_index_put(&details->labels, kp_hash_mix(0, kp_big_endian(body, 0, 4)), number)) ||
           kp_fail_memory(log->reader.error);
}

void kp_name_thread(const kp_eventlog *log, uint32_t id, kp_thread_number *number,
                    kprof_span *span) {
    if (id > 0) {
        snprintf(number->text, sizeof number->text, "%" PRIu32, id);
        span->thread = kp_text_of(number->text);
        uint32_t label = kp_index_get(&log->details.labels, kp_hash_mix(0, id));
        span->command = label == KP_ABSENT ? KP_NO_TEXT : kp_names_text(&log->details.texts, label);
    }
}

static bool emit(const kp_eventlog *log, kp_kind kind, const kp_detail *detail) {
    if (!(log->reader.settings->profile->ends & KP_KIND_BIT(kind))) {
        return true;
    }
    kprof_span span = kp_eventlog_span(log, kind, detail->start, detail->end);
    kp_thread_number number;
    kp_name_thread(log, detail->thread, &number, &span);
    span.name = kp_text_of(detail->name);
    span.track = kp_text_of(detail->track);
    span.reason = detail->reason;
    if (kind == KP_KIND_COUNTER) {
        span.module = KP_TEXT("detail");
        span.number = detail->start;
    }
    return kp_reader_emit(&log->reader, &span);
}

bool kp_details_hold(kp_eventlog *log, kp_detail_sort sort, kp_detail detail) {
    kp_detail_list *list = &log->details.lists[sort];
    if (++list->count > budgets[sort].most) {
        return true;
    }
    uint32_t reason =
        kp_names_intern(&log->details.texts, kp_text_first(detail.reason, LONGEST_MARK));
    if (reason == KP_ABSENT || !KP_GROW(&list->items, &list->capacity, list->count)) {
        return kp_fail_memory(log->reader.error);
    }
    detail.reason = kp_names_text(&log->details.texts, reason);
    list->items[list->count - 1] = detail;
    return true;
}

bool kp_details_stretch(kp_eventlog *log, const kp_detail *stretch, bool is_idle) {
    return emit(log, KP_KIND_ACTIVITY, stretch) &&
           (is_idle || kp_details_hold(log, KP_DETAIL_RUNS, *stretch));
}

bool kp_details_mark(kp_eventlog *log, const kp_event *event) {
    if (!kp_window_holds(log->window, event->time)) {
        return true;
    }
    kp_detail mark = {.start = event->time, .end = event->time, .reason = event->body};
    if (event->capability != KP_NO_CAPABILITY) {
        mark.track = log->capabilities[event->capability].lane.track;
        mark.thread = log->capabilities[event->capability].thread;
    }
    bool is_marker = event->type == KP_EVENT_USER_MARKER;
    kp_detail_sort sort = is_marker ? KP_DETAIL_MARKERS : KP_DETAIL_MESSAGES;
    mark.name = is_marker ? "marker" : "message";
    char target[32];
    if (event->type == KP_EVENT_MIGRATE_THREAD) {
        snprintf(target, sizeof target, "to capability %" PRIu64, kp_big_endian(event->body, 4, 2));
        sort = KP_DETAIL_RUNS;
        mark.name = "migration";
        mark.thread = (uint32_t)kp_big_endian(event->body, 0, 4);
        mark.reason = kp_text_of(target);
    }
    return emit(log, KP_KIND_MARKER, &mark) && kp_details_hold(log, sort, mark);
}

bool kp_details_finish(const kp_eventlog *log) {
    for (size_t sort = 0; sort < KP_DETAIL_SORTS; sort++) {
        const kp_detail_list *list = &log->details.lists[sort];
        bool fits = list->count <= budgets[sort].most;
        if (!fits && !kp_runtime_total(log, budgets[sort].left_out, "", (double)list->count)) {
            return false;
        }
        for (size_t i = 0; fits && i < list->count; i++) {
            if (!emit(log, KP_KIND_COUNTER, &list->items[i])) {
                return false;
            }
        }
    }
    return true;
}

void kp_details_free(kp_details *details) {
    for (size_t sort = 0; sort < KP_DETAIL_SORTS; sort++) {
        free(details->lists[sort].items);
    }
    kp_index_free(&details->labels);
    kp_names_free(&details->texts);
}
