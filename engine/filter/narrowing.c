#include "filter/narrowing.h"

#include <stdlib.h>

#include "base/vocabulary.h"

static kp_last_match *find_last_match(kp_narrowing *narrowing, uint64_t request) {
    for (size_t age = 0; age < KP_NARROWING_REQUESTS; age++) {
        kp_last_match *last = &narrowing->last[(narrowing->latest - age) % KP_NARROWING_REQUESTS];
        if (last->request == request) {
            return last;
        }
    }
    kp_last_match *oldest = &narrowing->last[++narrowing->latest % KP_NARROWING_REQUESTS];
    oldest->request = request;
    oldest->depth = 0;
    return oldest;
}

static bool remember(kp_last_match *last, const kp_record *record, kp_error *error) {
    if (!KP_GROW(&last->context, &last->capacity, record->depth)) {
        return kp_fail_memory(error);
    }
    last->depth = record->depth;
    if (record->depth > 0) {
        memcpy(last->context, record->context, record->depth * sizeof *last->context);
    }
    return true;
}

/* Whether an entry encloses work, as opposed to said what one line is. */
static bool encloses(kp_entry entry) {
    return (entry.value != KP_NO_VALUE && entry.word != KP_WORD_CACHED) ||
           entry.word == KP_WORD_CONSTRAINT;
}

static bool is_engine_or_method(kp_entry entry) {
    const kp_words known = KP_HAS(BOOSTER) | KP_HAS(KORE) | KP_HAS(EXECUTE) | KP_HAS(SIMPLIFY) |
                           KP_HAS(IMPLIES) | KP_HAS(GET_MODEL) | KP_HAS(ADD_MODULE);
    return entry.word < KP_WORD_COUNT && (known >> entry.word & 1);
}

/* Keeps the engine and method, and those spans of the last matching line that this one is in. */
static void cut_down(kp_record *record, kp_last_match *last) {
    const kp_entry *context = record->context;
    size_t kept = 0;
    while (kept < record->depth && is_engine_or_method(context[kept])) {
        kept++;
    }
    size_t shared = 0;
    for (; shared < record->depth && shared < last->depth &&
           context[shared].word == last->context[shared].word &&
           context[shared].value == last->context[shared].value;
         shared++) {
        if (shared >= kept && encloses(context[shared])) {
            kept = shared + 1;
        }
    }
    /* Another attempt of the same rule, and not a selected one. */
    if (kept > 0 && kept < record->depth && context[kept].word == KP_WORD_DETAIL &&
        context[kept - 1].value != KP_NO_VALUE) {
        kept--;
    }
    last->depth = kept < shared ? kept : shared;
    record->depth = kept;
    record->message = (kp_message){KP_NO_TEXT, KP_MESSAGE_PLAIN};
}

bool kp_narrowing_pass(kp_narrowing *narrowing, kp_record *record) {
    kp_selection *selection = &narrowing->selection;
    kp_standing standing;
    if (!kp_selection_place(selection, record, &standing)) {
        return false;
    }
    if (standing.of_server || !standing.wanted || selection->pattern_count == 0) {
        return standing.of_server || standing.wanted; /* start-up names the definition and rules */
    }
    kp_last_match *last =
        find_last_match(narrowing, kp_hash_mix(kp_text_hash(standing.request), record->server));
    if (!standing.announces &&
        (kp_selection_matches(selection, standing.request, record) ||
         (record->request.size == 0 && kp_selection_matches(selection, KP_NO_TEXT, record)))) {
        return remember(last, record, selection->error);
    }
    bool names_request = standing.announces || record->request.size > 0;
    if (names_request && !kp_selection_admits(selection, standing.request)) {
        return false;
    }
    if (record->depth > 0 && record->context[0].word != KP_WORD_PROXY) {
        cut_down(record, last);
    }
    return selection->error->status == KPROF_OK;
}

void kp_narrowing_free(kp_narrowing *narrowing) {
    kp_selection_free(&narrowing->selection);
    for (size_t i = 0; i < KP_NARROWING_REQUESTS; i++) {
        free(narrowing->last[i].context);
    }
}
