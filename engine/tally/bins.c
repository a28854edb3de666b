/* Most spans differ only in their times, so those that agree in every field that a tally tells
 * apart are added up in one bin, with one look-up. Such a tally gets the bins' sums when it is
 * read. Only tallies with measures, or with a field that few spans share, see each span. */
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

typedef enum interest { IN_NONE, IN_EACH, IN_SUM } interest;

static interest interest_of(const kp_tally *tally, const kprof_span *span) {
    const kp_tally_spec *spec = &tally->spec;
    bool in_sum = !spec->each && spec->measures.count == 0;
    for (size_t i = 0; i < spec->selector.count; i++) {
        const kp_condition *condition = &spec->selector.conditions[i];
        if (!kp_bins_can_share(condition->field)) {
            in_sum = false;
        } else if (!kp_condition_is_met(condition, span)) {
            return IN_NONE;
        }
    }
    for (size_t i = 0; i < spec->by.count; i++) {
        in_sum &= kp_bins_can_share(spec->by.fields[i]);
    }
    return !in_sum ? IN_EACH : kp_tally_admits(tally, span) ? IN_SUM : IN_NONE;
}

static bool show_singly(const kp_bin *bin, const kprof_span *span) {
    for (const target *to = bin->targets; to < bin->targets + bin->singly; to++) {
        if (kp_tally_admits(to->tally, span) && !kp_tally_count(to->tally, span)) {
            return false;
        }
    }
    return true;
}

/* The first span of its sort goes the usual way, which makes the rows that the bin then points to.
 */
static bool open_bin(kp_bins *bins, uint64_t hash, const kprof_span *span, kp_tally *const *tallies,
                     size_t count) {
    kp_bin *bin = calloc(1, sizeof *bin + count * sizeof(target));
    bool counted = bin != NULL;
    for (size_t i = 0; i < count && counted; i++) {
        interest wanted = interest_of(tallies[i], span);
        target to = {tallies[i], NULL, kp_tally_nests(tallies[i], span)};
        if (wanted == IN_SUM) {
            tallies[i]->bins = bins;
            to.row = kp_tally_count(tallies[i], span);
            counted = to.row != NULL;
            bin->targets[bin->target_count++] = to;
        } else if (wanted == IN_EACH) {
            bin->targets[bin->target_count++] = bin->targets[bin->singly];
            bin->targets[bin->singly++] = to;
        }
    }
    if (bins->count == MOST_BINS) {
        kp_bins_empty(bins);
    }
    if (!counted || !KP_GROW(&bins->all, &bins->capacity, bins->count + 1) ||
        !kp_index_put(&bins->index, hash, (uint32_t)bins->count)) {
        free(bin);
        return false;
    }
    bins->all[bins->count++] = bin;
    bin->hash = hash;
    bin->timed = kp_span_is_timed(span);
    return show_singly(bin, span);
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
    uint64_t hash = kp_likeness_of(&bins->likeness, span);
    kp_bin *bin = find(bins, hash);
    if (!bin) {
        return open_bin(bins, hash, span, tallies, count);
    }
    bin->spans++;
    for (int part = 0; part < (span->has_inner_parts ? KP_PART_COUNT : KP_PART_CONDITION); part++) {
        kp_cost_add(&bin->cost[part], &span->cost[part]);
    }
    return show_singly(bin, span);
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
