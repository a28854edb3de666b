#include "tally/tallies.h"

#include <stdlib.h>

static bool append(kp_tally_list *list, kp_tally *tally) {
    if (!KP_GROW(&list->all, &list->capacity, list->count + 1)) {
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
    kp_bins_free(&tallies->bins);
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
    bool added = true;
    if ((KP_KIND_BIT(span->kind) & KP_BINNED_KINDS) && span->source == KP_SOURCE_LOG) {
        added = kp_bins_add(&tallies->bins, span, list->all, list->count);
    } else {
        for (size_t i = 0; i < list->count && added; i++) {
            added = kp_tally_offer(list->all[i], span);
        }
    }
    return added ? tallies->profile->error->status == KPROF_OK
                 : kp_fail_memory(tallies->profile->error);
}

static bool settle(void *self) {
    kp_tallies *tallies = self;
    kp_rates rates = kp_profile_rates(tallies->profile);
    const kp_tally *requests = tallies->requests;
    kp_bins_empty(&tallies->bins);
    tallies->logging = 0;
    for (size_t i = 0; i < requests->count; i++) {
        tallies->logging += kp_row_settle(requests, requests->rows[i], &rates).logging * 1e9;
    }
    for (size_t i = 0; i < tallies->list.count; i++) {
        kp_tally_settle(tallies->list.all[i], &rates, tallies->logging);
    }
    return true;
}

static bool has_term(const kp_columns *columns) {
    bool found = false;
    for (size_t i = 0; i < columns->count; i++) {
        found |= columns->fields[i] == KP_FIELD_TERM || columns->fields[i] == KP_FIELD_TEXT;
    }
    return found;
}

static bool reads_results(const kp_tally_spec *spec) {
    const kprof_span applied = {.outcome = KP_OUTCOME_APPLIED};
    bool reads = has_term(&spec->by) || has_term(&spec->examples);
    for (size_t i = 0; i < spec->selector.count; i++) {
        const kp_condition *condition = &spec->selector.conditions[i];
        if ((condition->field == KP_FIELD_OUTCOME || condition->field == KP_FIELD_CAUSE) &&
            !kp_condition_is_met(condition, &applied)) {
            return false;
        }
        reads |= condition->field == KP_FIELD_TERM || condition->field == KP_FIELD_TEXT;
    }
    return reads;
}

bool kp_tallies_listen(kp_tallies *tallies) {
    kp_listener listener = {
        .self = tallies, .end = add_span, .finish = settle, .ignores_results = true};
    const kp_tally_list *of_rewrites = &tallies->of_kind[KP_KIND_REWRITE];
    for (size_t i = 0; i < of_rewrites->count; i++) {
        listener.ignores_results &= !reads_results(&of_rewrites->all[i]->spec);
    }
    for (size_t kind = 0; kind < KP_KIND_COUNT; kind++) {
        listener.ends |= tallies->of_kind[kind].count > 0 ? KP_KIND_BIT(kind) : 0;
    }
    return kp_profile_listen(tallies->profile, &listener);
}
