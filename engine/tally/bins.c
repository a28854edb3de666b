/* Most spans differ only in their times, so those that agree in every bounded field are added up in
 * one bin, with one look-up. A tally over such fields is a view of the bins, and gets their sums
 * when it is read. Only other tallies see each span. */
#include "tally/tally.h"

#include <stdlib.h>

#include "base/facts.h"

enum { MOST_BINS = 32768, CACHE_LINE = 64, USUAL_LINES = 4 };

/* With a row, the bin's sum goes there. Without, the tally has to see each span. */
typedef struct target {
    kp_tally *tally;
    kp_row *row;
    bool nested;
} target;

struct kp_bin {
    uint64_t hash;
    kp_bin *next;  /* that was used after this one, last time */
    size_t singly; /* the first targets: those without a row */
    size_t target_count;
    bool timed;
    int64_t spans;
    kp_cost cost[KP_PART_COUNT];
    target targets[];
};

/* clang-format off */
#define WORD_CHOICE(name) span->name
#define WORD_FLAG(name) span->name
#define WORD_KINDS(name) span->name
#define WORD_RULE(name) (uintptr_t)span->name
#define WORD_TEXT(name) (uintptr_t)span->name.at
#define WORD_LABEL(name) (uintptr_t)span->origin->name.at
#define WORD_MADE(name) made_##name
#define ADD_BOUNDED(constant, word) hash += factors[KP_FIELD_##constant] * (word);
#define ADD_FREE(constant, word)
#define ADD(constant, name, type, range) ADD_##range(constant, WORD_##type(name))
/* clang-format on */

/* Each field has a factor of its own, so the products do not wait for each other. */
static uint64_t likeness(const kprof_span *span, const uint64_t *factors) {
    uint64_t made_recursive = span->recursion > 0;
    uint64_t made_stack = span->stack_hash;
    uint64_t hash = span->origin->timed;
    KP_FIELDS(ADD)
    return kp_hash_mix(hash >> 32, hash);
}

void kp_bins_tell_apart(kp_bins *bins, kp_field field) {
    bins->factors[field] = kp_hash_mix(kp_hash_mix(field, 1), 1) | 1;
}

typedef enum interest { IN_NONE, IN_EACH, IN_SUM } interest;

static interest interest_of(const kp_tally *tally, const kprof_span *span) {
    const kp_tally_spec *spec = &tally->spec;
    bool in_sum = !spec->each && spec->measures.count == 0;
    for (size_t i = 0; i < spec->selector.count; i++) {
        const kp_condition *condition = &spec->selector.conditions[i];
        if (!kp_field_is_bounded(condition->field)) {
            in_sum = false;
        } else if (!kp_condition_is_met(condition, span)) {
            return IN_NONE;
        }
    }
    for (size_t i = 0; i < spec->by.count; i++) {
        in_sum &= kp_field_is_bounded(spec->by.fields[i]);
    }
    return !in_sum ? IN_EACH : kp_selector_admits(&spec->selector, span) ? IN_SUM : IN_NONE;
}

/* The first span of its sort goes the usual way, which makes the rows that the bin then points to.
 */
static bool open_bin(kp_bins *bins, uint64_t hash, const kprof_span *span, kp_tally *const *tallies,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!kp_tally_offer(tallies[i], span)) {
            return false;
        }
    }
    if (bins->count == MOST_BINS) {
        kp_bins_empty(bins);
    }
    kp_bin *bin = calloc(1, sizeof *bin + count * sizeof(target));
    if (!bin || !KP_GROW(&bins->all, &bins->capacity, bins->count + 1) ||
        !kp_index_put(&bins->index, hash, (uint32_t)bins->count)) {
        free(bin);
        return false;
    }
    bins->all[bins->count++] = bin;
    bin->hash = hash;
    bin->timed = kp_span_is_timed(span);
    for (size_t i = 0; i < count; i++) {
        if (interest_of(tallies[i], span) == IN_EACH) {
            bin->targets[bin->singly++].tally = tallies[i];
        }
    }
    bin->target_count = bin->singly;
    for (size_t i = 0; i < count; i++) {
        if (interest_of(tallies[i], span) == IN_SUM) {
            tallies[i]->bins = bins;
            bin->targets[bin->target_count++] = (target){
                tallies[i], kp_tally_row_of(tallies[i], span), kp_tally_nests(tallies[i], span)};
        }
    }
    return true;
}

/* Rules are tried in the same order again and again, and the log streaming by has pushed their bins
 * out of the cache each time. So the bins to come are guessed, and fetched early. */
static kp_bin *find(kp_bins *bins, uint64_t hash) {
    kp_bin *bin = bins->last ? bins->last->next : NULL;
    if (!bin || bin->hash != hash) {
        uint32_t at = kp_index_get(&bins->index, hash);
        if (at == KP_ABSENT) {
            return NULL;
        }
        bin = bins->all[at];
        if (bins->last) {
            bins->last->next = bin;
        }
    }
    const kp_bin *soon = bin->next ? bin->next->next : NULL;
    for (size_t line = 0; soon && line < USUAL_LINES; line++) {
        __builtin_prefetch((const char *)soon + line * CACHE_LINE);
    }
    return bins->last = bin;
}

bool kp_bins_add(kp_bins *bins, const kprof_span *span, kp_tally *const *tallies, size_t count) {
    uint64_t hash = likeness(span, bins->factors);
    kp_bin *bin = find(bins, hash);
    if (!bin) {
        return open_bin(bins, hash, span, tallies, count);
    }
    bin->spans++;
    for (int part = 0; part < (span->has_inner_parts ? KP_PART_COUNT : KP_PART_CONDITION); part++) {
        kp_cost_add(&bin->cost[part], &span->cost[part]);
    }
    for (size_t i = 0; i < bin->singly; i++) {
        if (!kp_tally_offer(bin->targets[i].tally, span)) {
            return false;
        }
    }
    return true;
}

static void pour(kp_bin *bin) {
    for (size_t i = bin->singly; i < bin->target_count; i++) {
        const target *to = &bin->targets[i];
        kp_sum_add(&to->row->count, bin->spans);
        kp_row_add_times(to->row, bin->cost, bin->spans, bin->timed ? bin->spans : 0, to->nested);
    }
}

void kp_bins_empty(kp_bins *bins) {
    for (size_t i = 0; i < bins->count; i++) {
        pour(bins->all[i]);
        free(bins->all[i]);
    }
    if (bins->count > 0) {
        kp_index_clear(&bins->index);
    }
    bins->count = 0;
    bins->last = NULL;
}

void kp_bins_free(kp_bins *bins) {
    for (size_t i = 0; i < bins->count; i++) {
        free(bins->all[i]);
    }
    free(bins->all);
    kp_index_free(&bins->index);
}
