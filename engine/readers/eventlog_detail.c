/* Single runs, collections, migrations and markers. Each is given at once as a span, for exports
 * and callbacks. The report's timeline needs them too, also from a saved profile, and a tally's row
 * for each would cost several times the rest of the reading. So each also becomes a line of text,
 * and at the end all lines of a sort are given in one counter. A sort that exceeds its budget is
 * left out whole, since a timeline with some of the runs would mislead. */
#include <inttypes.h>
#include <stdio.h>

#include "readers/eventlog.h"

enum { MAX_LABELS = 100000, LONGEST_LABEL = 60, LONGEST_MARK = 200 };

static const struct {
    size_t most;
    const char *name;
} budgets[KP_DETAIL_SORTS] = {[KP_DETAIL_RUNS] = {60000, "runs"},
                              [KP_DETAIL_MARKERS] = {10000, "markers"},
                              [KP_DETAIL_MESSAGES] = {2000, "messages"}};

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

static kp_text label_of(const kp_eventlog *log, uint32_t thread) {
    uint32_t label =
        thread > 0 ? kp_index_get(&log->details.labels, kp_hash_mix(0, thread)) : KP_ABSENT;
    return label == KP_ABSENT ? KP_NO_TEXT : kp_names_text(&log->details.texts, label);
}

void kp_name_thread(const kp_eventlog *log, uint32_t id, kp_thread_number *number,
                    kprof_span *span) {
    if (id > 0) {
        snprintf(number->text, sizeof number->text, "%" PRIu32, id);
        span->thread = kp_text_of(number->text);
        span->command = label_of(log, id);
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
    return kp_reader_emit(&log->reader, &span);
}

/* Not by printf, which would double the time of reading. */
static void add_number(kp_buffer *line, uint64_t number) {
    char digits[24];
    char *end = digits + sizeof digits;
    char *first = end - 1;
    *first = '\t';
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    kp_buffer_add(line, kp_text_between(first, end));
}

static void add_text(kp_buffer *line, kp_text text, char ending) {
    size_t first = line->size;
    kp_buffer_add(line, kp_text_first(text, LONGEST_MARK));
    for (size_t i = first; i < line->size && (i += strcspn(line->at + i, "\t\n")) < line->size;
         i++) {
        line->at[i] = ' ';
    }
    kp_buffer_add_byte(line, ending);
}

bool kp_details_hold(kp_eventlog *log, kp_detail_sort sort, kp_detail detail) {
    kp_detail_list *list = &log->details.lists[sort];
    if (++list->count > budgets[sort].most) {
        return true;
    }
    add_number(&list->lines, (uint64_t)detail.start);
    add_number(&list->lines, (uint64_t)(detail.end - detail.start));
    add_number(&list->lines, detail.thread);
    add_text(&list->lines, kp_text_of(detail.name), '\t');
    add_text(&list->lines, kp_text_of(detail.track), '\t');
    add_text(&list->lines, label_of(log, detail.thread), '\t');
    add_text(&list->lines, detail.reason, '\n');
    return !list->lines.failed || kp_fail_memory(log->reader.error);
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
        kprof_span span = kp_eventlog_span(log, KP_KIND_COUNTER, 0, 0);
        span.module = KP_TEXT("detail");
        span.name = kp_text_of(budgets[sort].name);
        span.weight = (double)list->count;
        span.stack = list->count <= budgets[sort].most ? kp_buffer_text(&list->lines) : KP_NO_TEXT;
        if (list->count > 0 && !kp_reader_emit(&log->reader, &span)) {
            return false;
        }
    }
    return true;
}

void kp_details_free(kp_details *details) {
    for (size_t sort = 0; sort < KP_DETAIL_SORTS; sort++) {
        kp_buffer_free(&details->lists[sort].lines);
    }
    kp_index_free(&details->labels);
    kp_names_free(&details->texts);
}
