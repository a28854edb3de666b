/* A source can stand in for a view's spans if it took in all that the view wants, and kept apart,
 * as keys, whatever the view groups by or tests beyond that. Its rows are then regrouped as if each
 * were one span. The order of keys and a tally's limit play no part. Each kind of span is taken
 * from the best source for it, and from that one only, so nothing counts twice.
 *
 * Counts, own time and self time add up under any grouping. The other parts of a time leave out
 * nested spans, and which those are depends on the grouping. So they are given only if the source
 * left out the same ones, or is the base table, which left out none and has the keys to tell. */
#include "tally/tally.h"

#include "base/facts.h"

#define ANY_GROUPING (KP_PART_BIT(KP_PART_OWN) | KP_PART_BIT(KP_PART_SELF))

/* Where a source keeps what a view needs. */
typedef struct plan {
    const kp_tally *source;
    kp_kinds kinds; /* that it gives */
    kp_parts unsaved;
    int rank; /* 0: it gives nothing; else higher is better */
    size_t keys[KP_MOST_COLUMNS], measures[KP_MOST_COLUMNS], examples[KP_MOST_COLUMNS];
} plan;

/* The source row's value of a field; NULL if it is no key. */
static const kp_value *key_of(const kp_tally *source, const kp_value *keys, kp_field field) {
    const kp_columns *by = &source->spec.by;
    for (size_t i = 0; i < by->count; i++) {
        if (by->fields[i] == field) {
            return &keys[i];
        }
    }
    static const kp_value nil = {0};
    return source->always_nil && source->always_nil(field) ? &nil : NULL;
}

static bool has_key(const kp_tally *source, kp_field field) {
    return kp_columns_have(&source->spec.by, field) ||
           (source->always_nil && source->always_nil(field));
}

static kp_kinds kinds_in(const kp_value *list) {
    kp_kinds kinds = 0;
    if (list && list->type == KP_VALUE_TEXT) {
        kp_kinds_named(list->as.text, &kinds, &(kp_error){0});
    }
    return kinds;
}

static bool find_columns(const kp_columns *wanted, const kp_columns *held,
                         bool (*nil)(kp_field field), size_t *places) {
    bool found = true;
    for (size_t i = 0; i < wanted->count; i++) {
        places[i] = kp_columns_find(held, wanted->names[i]);
        found &= places[i] < held->count || (nil && nil(wanted->fields[i]));
    }
    return found;
}

static bool can_select(const kp_selector *view, const kp_tally *source) {
    const kp_selector *held = &source->spec.selector;
    bool can =
        view->inside == held->inside || (held->inside == 0 && has_key(source, KP_FIELD_INSIDE));
    for (size_t i = 0; i < held->count; i++) {
        can &= kp_selector_implies(view, &held->conditions[i]);
    }
    for (size_t i = 0; i < view->count; i++) {
        can &= kp_selector_implies(held, &view->conditions[i]) ||
               has_key(source, view->conditions[i].field);
    }
    return can;
}

static kp_kinds kinds_given(const kp_tally_spec *view, const kp_tally_spec *source,
                            kp_kinds wanted) {
    /* A tally of own times has only those pauses that were joined with a log. */
    if (view->own_time != source->own_time && !source->base) {
        wanted &= ~KP_KIND_BIT(KP_KIND_GC);
    }
    kp_kinds held = source->selector.kinds;
    return kp_columns_have(&source->by, KP_FIELD_KIND) || (held & ~wanted) == 0 ? held & wanted : 0;
}

static plan plan_for(const kp_tally *view, const kp_tally *source, kp_kinds wanted) {
    const kp_tally_spec *to = &view->spec, *from = &source->spec;
    plan made = {
        .source = source, .kinds = kinds_given(to, from, wanted), .unsaved = source->unsaved};
    bool covers = kp_text_equal(to->fed, from->fed) && (made.kinds != 0 || to->fed.size > 0);
    bool is_empty = source->count == 0 && !source->rest && from->selector.count == 0 &&
                    from->selector.inside == 0;
    if (covers && is_empty) {
        return (plan){.source = source, .kinds = made.kinds, .rank = 4};
    }
    if (!covers || to->each > from->each || to->percentiles > from->percentiles ||
        to->base > from->base || !can_select(&to->selector, source) ||
        !find_columns(&to->by, &from->by, source->always_nil, made.keys) ||
        !find_columns(&to->measures, &from->measures, source->always_nil, made.measures) ||
        !find_columns(&to->examples, &from->examples, source->always_nil, made.examples)) {
        return made;
    }
    for (int kind = 0; kind < KP_KIND_COUNT && !from->base; kind++) {
        if ((made.kinds & KP_KIND_BIT(kind)) && view->nests_in[kind] != source->nests_in[kind]) {
            made.unsaved |= KP_ALL_PARTS & ~ANY_GROUPING;
        }
    }
    /* Rows stand in the order they began, which does not tell which of them ended last. */
    bool coarser = to->by.count < from->by.count || to->each < from->each;
    made.unsaved |= coarser && to->measures.count > 0 ? KP_LAST_VALUES : 0;
    bool has_times = !(made.unsaved & KP_PART_BIT(to->own_time ? KP_PART_OWN : KP_PART_TOTAL));
    made.rank = kp_specs_are_identical(to, from) ? 5 : 1 + has_times + (source->rest ? 0 : 2);
    return made;
}

static bool is_selected(const kp_tally_spec *view, const plan *from, const kp_value *keys) {
    const kp_value *kind = key_of(from->source, keys, KP_FIELD_KIND);
    const kp_value *inside = key_of(from->source, keys, KP_FIELD_INSIDE);
    const kp_value *source = key_of(from->source, keys, KP_FIELD_SOURCE);
    bool selected =
        view->fed.size > 0 ||
        ((!kind || (kinds_in(kind) & from->kinds)) &&
         (!inside || view->selector.inside == 0 || (kinds_in(inside) & view->selector.inside)) &&
         !(view->own_time && source && kp_value_is_set(source)));
    for (size_t i = 0; i < view->selector.count && selected; i++) {
        const kp_value *key = key_of(from->source, keys, view->selector.conditions[i].field);
        selected = !key || kp_condition_allows(&view->selector.conditions[i], key);
    }
    return selected;
}

static bool is_nested(const kp_tally *view, const kp_tally *source, const kp_value *keys) {
    kp_kinds kind = source->spec.base ? kinds_in(key_of(source, keys, KP_FIELD_KIND)) : 0;
    const kp_value *recursive = key_of(source, keys, KP_FIELD_RECURSIVE);
    return kind != 0 && kp_is_nested(view->nests_in[__builtin_ctzll(kind)],
                                     kinds_in(key_of(source, keys, KP_FIELD_INSIDE)),
                                     recursive && kp_value_is_set(recursive));
}

/* What the source folded away is the view's too, unless the view would have to select from it. */
static bool owns_rest(const kp_tally *view, const plan *from) {
    const kp_selector *wanted = &view->spec.selector, *held = &from->source->spec.selector;
    bool all = from->kinds == held->kinds && wanted->inside == held->inside;
    for (size_t i = 0; i < wanted->count; i++) {
        all &= kp_selector_implies(held, &wanted->conditions[i]);
    }
    return all;
}

static bool add_row(kp_tally *view, const plan *from, const kp_row *more, bool is_rest) {
    const kp_tally_spec *spec = &view->spec;
    const kp_tally_spec *held = &from->source->spec;
    kp_value held_keys[KP_MOST_COLUMNS], keys[KP_MOST_COLUMNS];
    kp_row_keys(held, more, held_keys);
    if (!is_rest && !is_selected(spec, from, held_keys)) {
        return true;
    }
    for (size_t i = 0; i < spec->by.count; i++) {
        keys[i] = from->keys[i] < held->by.count ? held_keys[from->keys[i]] : (kp_value){0};
    }
    bool made = false;
    kp_row *row = is_rest ? kp_tally_rest(view) : kp_tally_row(view, keys, &made);
    if (!row) {
        return false;
    }
    kp_sum_add(&row->count, more->count);
    kp_row_add_times(row, more->cost, more->spans, more->timed,
                     is_nested(view, from->source, held_keys));
    bool added = true;
    for (size_t i = 0; i < spec->measures.count; i++) {
        added &= from->measures[i] == held->measures.count ||
                 kp_measure_merge(&row->measures[i], &more->measures[from->measures[i]]);
    }
    for (size_t i = 0; i < spec->examples.count && made; i++) {
        added &= from->examples[i] == held->examples.count ||
                 kp_value_keep(&kp_row_examples(spec, row)[i],
                               &kp_row_examples(held, more)[from->examples[i]]);
    }
    return added;
}

bool kp_view_fill(kp_tally *view, const kp_tally_list *sources) {
    kp_kinds wanted = view->spec.selector.kinds;
    do {
        plan best = {0};
        for (size_t i = 0; i < sources->count; i++) {
            plan next = plan_for(view, sources->all[i], wanted);
            best = next.rank > best.rank ? next : best;
        }
        if (best.rank == 0) {
            return view->missing = true;
        }
        const kp_tally *source = best.source;
        for (size_t i = 0; i < source->count; i++) {
            if (!add_row(view, &best, kp_tally_row_at(source, i), false)) {
                return false;
            }
        }
        if (source->rest && !(owns_rest(view, &best) ? add_row(view, &best, source->rest, true)
                                                     : kp_tally_rest(view) != NULL)) {
            return false;
        }
        view->unsaved |= best.unsaved;
        wanted &= ~best.kinds;
    } while (wanted != 0);
    return true;
}
