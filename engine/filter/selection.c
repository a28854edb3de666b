#include "filter/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/vocabulary.h"

bool kp_selection_add_pattern(kp_selection *selection, const char *pattern) {
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    if (!KP_GROW(&selection->patterns, &selection->pattern_capacity,
                 selection->pattern_count + 1)) {
        return kp_fail_memory(selection->error);
    }
    kp_pattern *parsed = kp_pattern_new(pattern, selection->error);
    if (parsed) {
        selection->patterns[selection->pattern_count++] = parsed;
    }
    return parsed != NULL;
}

bool kp_selection_add_request(kp_selection *selection, const char *id) {
    return kp_names_intern(&selection->requests, kp_text_of(id)) != KP_ABSENT ||
           kp_fail_memory(selection->error);
}

void kp_selection_free(kp_selection *selection) {
    for (size_t i = 0; i < selection->pattern_count; i++) {
        kp_pattern_free(selection->patterns[i]);
    }
    free(selection->patterns);
    kp_names_free(&selection->requests);
    kp_buffer_free(&selection->current);
    kp_buffer_free(&selection->judged);
}

static void replace(kp_buffer *buffer, kp_text text) {
    kp_buffer_truncate(buffer, 0);
    kp_buffer_add(buffer, text);
}

void kp_selection_begin(kp_selection *selection, const kp_source *source) {
    selection->source = source->name;
    selection->first_stamp = KP_NO_STAMP;
    selection->outside = false;
    replace(&selection->current, source->stem);
}

static void find_request(kp_selection *selection, const kp_record *record, kp_standing *standing) {
    kp_message_match said = {0};
    if (record->request.size == 0 && record->depth == 1 &&
        record->context[0].word == KP_WORD_PROXY) {
        said = kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text);
    }
    standing->announces = said.meaning == KP_SAYS_PROCESSING;
    if (standing->announces) {
        replace(&selection->current, kp_text_trim(said.rest));
    }
    if (standing->announces || record->request.size > 0) {
        selection->outside = false;
    } else if (said.meaning == KP_SAYS_LOADING || said.meaning == KP_SAYS_SHUTDOWN) {
        selection->outside = true;
    }
    standing->of_server = selection->outside;
    if (!standing->of_server) {
        standing->request =
            record->request.size > 0 ? record->request : kp_buffer_text(&selection->current);
    }
}

static bool wants_request(kp_selection *selection, kp_text request) {
    if (selection->requests.count == 0 || request.size == 0) {
        return selection->requests.count == 0;
    }
    if (!kp_text_equal(request, kp_buffer_text(&selection->judged))) {
        replace(&selection->judged, request);
        selection->judged_wanted = kp_names_find(&selection->requests, request) != KP_ABSENT;
        for (uint32_t i = 0; i < selection->requests.count; i++) {
            selection->judged_wanted |= fnmatch(kp_names_text(&selection->requests, i).at,
                                                kp_buffer_text(&selection->judged).at, 0) == 0;
        }
    }
    return selection->judged_wanted;
}

static bool wants_time(const kp_selection *selection, int64_t stamp) {
    int64_t start = selection->first_stamp;
    return (!selection->from.kind || kp_moment_compare(selection->from, start, stamp) >= 0) &&
           (!selection->to.kind || kp_moment_compare(selection->to, start, stamp) <= 0);
}

bool kp_selection_place(kp_selection *selection, const kp_record *record, kp_standing *standing) {
    if (record->stamp == KP_NO_STAMP && (selection->from.kind || selection->to.kind)) {
        return kp_fail(selection->error, KPROF_ERROR_INPUT,
                       "%s:%" PRIu64 ": --from and --to need timestamps, and this line has none: "
                       "log with --log-timestamps",
                       selection->source, record->line);
    }
    if (selection->first_stamp == KP_NO_STAMP) {
        selection->first_stamp = record->stamp;
    }
    *standing = (kp_standing){0};
    find_request(selection, record, standing);
    standing->wanted =
        wants_request(selection, standing->request) && wants_time(selection, record->stamp);
    return (!selection->current.failed && !selection->judged.failed) ||
           kp_fail_memory(selection->error);
}

static bool check_memory(const kp_selection *selection, const kp_pattern *pattern) {
    return !pattern->scratch.failed || kp_fail_memory(selection->error);
}

bool kp_selection_matches(kp_selection *selection, kp_text request, const kp_record *record) {
    for (size_t i = 0; i < selection->pattern_count; i++) {
        kp_pattern *pattern = selection->patterns[i];
        bool matches =
            kp_pattern_matches(pattern, selection->names, request, record->context, record->depth);
        if (!check_memory(selection, pattern) || matches) {
            return matches;
        }
    }
    return selection->pattern_count == 0;
}

bool kp_selection_admits(kp_selection *selection, kp_text request) {
    for (size_t i = 0; i < selection->pattern_count; i++) {
        kp_pattern *pattern = selection->patterns[i];
        bool admits = kp_pattern_admits(pattern, request);
        if (!check_memory(selection, pattern) || admits) {
            return admits;
        }
    }
    return selection->pattern_count == 0;
}
