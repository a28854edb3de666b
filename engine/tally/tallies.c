#include "tally/tallies.h"

#include <stdlib.h>

static bool append(kp_tally_list *list, kp_tally *tally) {
    if (!kp_grow(&list->all, &list->capacity, list->count + 1, sizeof(kp_tally *))) {
        return false;
    }
    list->all[list->count++] = tally;
    return true;
}

bool kp_tallies_init(kp_tallies *tallies, kp_profile *profile) {
    *tallies = (kp_tallies){.profile = profile};
    kp_tally_spec spec = {.selector.kinds = KP_KIND_BIT(KP_KIND_REQUEST), .each = true};
    tallies->requests = kp_tallies_get(tallies, KP_TEXT("kprof.requests"), &spec);
    return tallies->requests != NULL;
}

void kp_tallies_free(kp_tallies *tallies) {
    for (size_t i = 0; i < tallies->list.count; i++) {
        kp_tally_free(tallies->list.all[i]);
    }
    free(tallies->list.all);
    for (size_t kind = 0; kind < KP_KIND_COUNT; kind++) {
        free(tallies->of_kind[kind].all);
    }
}

kp_tally *kp_tallies_find(const kp_tallies *tallies, kp_text name) {
    for (size_t i = 0; i < tallies->list.count; i++) {
        if (kp_text_equal(name, kp_text_of(tallies->list.all[i]->name))) {
            return tallies->list.all[i];
        }
    }
    return NULL;
}

kp_tally *kp_tallies_get(kp_tallies *tallies, kp_text name, const kp_tally_spec *spec) {
    kp_tally *tally = kp_tallies_find(tallies, name);
    if (tally) {
        return tally;
    }
    tally = kp_tally_new(name, spec);
    if (!tally || !append(&tallies->list, tally)) {
        kp_tally_free(tally);
        kp_fail_memory(tallies->profile->error);
        return NULL;
    }
    for (size_t kind = 0; kind < KP_KIND_COUNT; kind++) {
        if ((spec->selector.kinds & KP_KIND_BIT(kind)) && !append(&tallies->of_kind[kind], tally)) {
            kp_fail_memory(tallies->profile->error);
            return NULL;
        }
    }
    return tally;
}

static bool add_span(void *self, const kprof_span *span) {
    kp_tallies *tallies = self;
    const kp_tally_list *list = &tallies->of_kind[span->kind];
    for (size_t i = 0; i < list->count; i++) {
        kp_tally *tally = list->all[i];
        /* An eventlog's own spans lie outside requests; joined, they come a second time. */
        bool foreign = tally->spec.own_time && span->source.size > 0;
        if (!foreign && kp_selector_admits(&tally->spec.selector, span) &&
            !kp_tally_add_span(tally, span)) {
            return kp_fail_memory(tallies->profile->error);
        }
    }
    return tallies->profile->error->status == KPROF_OK;
}

static bool settle(void *self) {
    kp_tallies *tallies = self;
    kp_rates rates = kp_profile_rates(tallies->profile);
    const kp_tally *requests = tallies->requests;
    tallies->logging = 0;
    for (size_t i = 0; i < requests->count; i++) {
        tallies->logging += kp_row_settle(requests, requests->rows[i], &rates).logging * 1e9;
    }
    for (size_t i = 0; i < tallies->list.count; i++) {
        kp_tally_settle(tallies->list.all[i], &rates, tallies->logging);
    }
    return true;
}

bool kp_tallies_listen(kp_tallies *tallies) {
    kp_listener listener = {.self = tallies, .end = add_span, .finish = settle};
    for (size_t kind = 0; kind < KP_KIND_COUNT; kind++) {
        listener.ends |= tallies->of_kind[kind].count > 0 ? KP_KIND_BIT(kind) : 0;
    }
    return kp_profile_listen(tallies->profile, &listener);
}
