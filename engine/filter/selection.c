#include "filter/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/vocabulary.h"

bool kp_selection_add_pattern(kp_selection *selection, const char *pattern) {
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

/* Whether the line names it or not; empty in a server's start-up and shutdown. */
static kp_text request_of(kp_selection *selection, const kp_record *record) {
    kp_message_match said = {0};
    if (record->request.size == 0 && record->depth == 1 &&
        record->context[0].word == KP_WORD_PROXY) {
        said = kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text);
    }
    selection->announced = said.meaning == KP_SAYS_PROCESSING;
    if (selection->announced) {
        replace(&selection->current, kp_text_trim(said.rest));
    }
    if (selection->announced || record->request.size > 0) {
        selection->outside = false;
    } else if (said.meaning == KP_SAYS_LOADING || said.meaning == KP_SAYS_SHUTDOWN) {
        selection->outside = true;
    }
    return selection->outside         ? KP_NO_TEXT
           : record->request.size > 0 ? record->request
                                      : kp_buffer_text(&selection->current);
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

static void follow_time(kp_selection *selection, const kp_record *record) {
    if (record->stamp == KP_NO_STAMP && (selection->from.kind || selection->to.kind)) {
        kp_fail(selection->error, KPROF_ERROR_INPUT,
                "%s:%" PRIu64 ": --from and --to need timestamps, and this line has none: "
                "log with --log-timestamps",
                selection->source, record->line);
    } else if (selection->first_stamp == KP_NO_STAMP) {
        selection->first_stamp = record->stamp;
        selection->stretch =
            (kp_stretch){kp_moment_resolve(selection->from, record->stamp, INT64_MIN),
                         kp_moment_resolve(selection->to, record->stamp, INT64_MAX)};
    }
    if (selection->current.failed || selection->judged.failed) {
        kp_fail_memory(selection->error);
    }
}

/* Whether a pattern matches the line's context below `request`, or without a line, could match any
 * line of the request. */
static bool matches(kp_selection *selection, kp_text request, const kp_record *record) {
    bool found = selection->pattern_count == 0;
    for (size_t i = 0; i < selection->pattern_count && !found; i++) {
        kp_pattern *pattern = selection->patterns[i];
        found = record ? kp_pattern_matches(pattern, selection->lexicon, request, record->context,
                                            record->depth)
                       : kp_pattern_admits(pattern, request);
        if (pattern->scratch.failed) {
            kp_fail_memory(selection->error);
        }
    }
    return found;
}

bool kp_selection_has(kp_selection *selection, const kp_record *record) {
    bool wanted = wants_request(selection, request_of(selection, record));
    follow_time(selection, record);
    return wanted && kp_stretch_has(selection->stretch, record->stamp) &&
           matches(selection, record->request, record);
}

void kp_selection_mark(kp_selection *selection, kp_record *record) {
    kp_text request = request_of(selection, record);
    bool unnamed = record->request.size == 0;
    record->other_context = !matches(selection, request, record) &&
                            !(unnamed && matches(selection, KP_NO_TEXT, record));
    /* Where no line names its request, patterns need not either. */
    bool named = !unnamed || selection->announced;
    record->other_request =
        !wants_request(selection, request) || (named && !matches(selection, request, NULL));
    follow_time(selection, record);
}
