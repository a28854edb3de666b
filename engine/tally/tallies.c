#include "tally/tallies.h"

#include <stdlib.h>

enum { MOST_BASE_ROWS = 100000 };

void kp_tallies_free(kp_tallies *tallies) {
    kp_bins_free(&tallies->bins);
    kp_tally_list_free(&tallies->list);
    for (size_t kind = 0; kind < KP_KIND_COUNT; kind++) {
        free(tallies->of_kind[kind].all);
    }
}

kp_tally *kp_tallies_get(kp_tallies *tallies, const kp_tally_spec *spec) {
    for (size_t i = 0; i < tallies->list.count; i++) {
        if (kp_specs_are_identical(spec, &tallies->list.all[i]->spec)) {
            return tallies->list.all[i];
        }
    }
    kp_tally *tally = kp_tally_new(&tallies->list, spec);
    if (!tally) {
        kp_fail_memory(tallies->profile->error);
        return NULL;
    }
    tally->allowance = &tallies->allowance;
    tallies->allowance.used += sizeof *tally;
    return tally;
}

/* Outside logs a stack is not bounded, so those kinds have a table without it. */
bool kp_tallies_keep_base(kp_tallies *tallies) {
    kp_tally_spec of_logs = {.selector.kinds = KP_LOG_KINDS, .limit = MOST_BASE_ROWS, .base = true};
    kp_tally_spec of_others = of_logs;
    of_others.selector.kinds = KP_ALL_KINDS & ~KP_LOG_KINDS;
    for (kp_field field = 0; field < KP_FIELD_COUNT; field++) {
        if (kp_field_is_bounded(field)) {
            kp_columns_add(&of_logs.by, kp_text_of(kp_field_names[field]));
        }
        if (kp_field_is_bounded(field) && field != KP_FIELD_STACK) {
            kp_columns_add(&of_others.by, kp_text_of(kp_field_names[field]));
        }
    }
    return kp_tallies_get(tallies, &of_logs) && kp_tallies_get(tallies, &of_others);
}

static bool add_span(void *self, const kprof_span *span) {
    kp_tallies *tallies = self;
    const kp_tally_list *list = &tallies->of_kind[span->kind];
    bool added = true;
    if (kp_has_likeness(span) && !span->continued) {
        added = kp_bins_add(&tallies->bins, span, list->all, list->count);
    } else {
        for (size_t i = 0; i < list->count && added; i++) {
            added = !kp_tally_admits(list->all[i], span) || kp_tally_count(list->all[i], span);
        }
    }
    if (!added && !kp_allowance_holds(&tallies->allowance)) {
        return kp_fail(tallies->profile->error, KPROF_ERROR_LIMIT,
                       "the scripts' tallies need more than their %zu bytes of memory",
                       tallies->allowance.most);
    }
    return added ? tallies->profile->error->status == KPROF_OK
                 : kp_fail_memory(tallies->profile->error);
}

static bool empty_bins(void *self) {
    kp_bins_empty(&((kp_tallies *)self)->bins);
    return true;
}

static bool uses(const kp_tally_spec *spec, kp_field field) {
    bool found = kp_columns_have(&spec->by, field) || kp_columns_have(&spec->examples, field);
    for (size_t i = 0; i < spec->selector.count; i++) {
        found |= spec->selector.conditions[i].field == field;
    }
    return found;
}

static bool reads_results(const kp_tally_spec *spec) {
    const kprof_span applied = {.outcome = KP_OUTCOME_APPLIED};
    for (size_t i = 0; i < spec->selector.count; i++) {
        const kp_condition *condition = &spec->selector.conditions[i];
        if ((condition->field == KP_FIELD_OUTCOME || condition->field == KP_FIELD_CAUSE) &&
            !kp_condition_is_met(condition, &applied)) {
            return false;
        }
    }
    return (spec->selector.kinds & KP_KIND_BIT(KP_KIND_REWRITE)) &&
           (uses(spec, KP_FIELD_TERM) || uses(spec, KP_FIELD_TEXT));
}

bool kp_tallies_listen(kp_tallies *tallies) {
    kp_listener listener = {.self = tallies,
                            .end = add_span,
                            .finish = empty_bins,
                            .adds_time = true,
                            .ignores_results = true};
    /* These decide which tallies a span goes to, and whether it is nested there. */
    static const kp_field always[] = {KP_FIELD_KIND, KP_FIELD_MEASURED, KP_FIELD_INSIDE,
                                      KP_FIELD_RECURSIVE};
    for (size_t i = 0; i < KP_COUNT(always); i++) {
        kp_likeness_tell_apart(&tallies->bins.likeness, always[i]);
    }
    for (size_t i = 0; i < tallies->list.count; i++) {
        kp_tally *tally = tallies->list.all[i];
        kp_kinds kinds = tally->spec.selector.kinds;
        listener.ends |= kinds;
        listener.ignores_results &= !reads_results(&tally->spec);
        for (kp_field field = 0; field < KP_FIELD_COUNT && (kinds & KP_BINNED_KINDS); field++) {
            if (kp_bins_can_share(field) && uses(&tally->spec, field)) {
                kp_likeness_tell_apart(&tallies->bins.likeness, field);
            }
        }
        for (; kinds != 0; kinds &= kinds - 1) {
            kp_tally_list *list = &tallies->of_kind[__builtin_ctzll(kinds)];
            if (!KP_GROW(&list->all, &list->capacity, list->count + 1)) {
                return kp_fail_memory(tallies->profile->error);
            }
            list->all[list->count++] = tally;
        }
    }
    return kp_profile_listen(tallies->profile, &listener);
}
