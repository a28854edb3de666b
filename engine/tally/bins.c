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
    size_t row_start;
    bool nested;
} target;

struct kp_bin {
    kp_bin *next; /* that was used after this one, last time */
    uint64_t next_hash;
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
        target to = {tallies[i], 0, kp_tally_nests(tallies[i], span)};
        if (wanted == IN_SUM) {
            tallies[i]->bins = bins;
            const kp_row *row = kp_tally_count(tallies[i], span);
            counted = row != NULL;
            to.row_start = counted ? (size_t)((const char *)row - tallies[i]->store.at) : 0;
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
    bin->timed = kp_span_is_timed(span);
    return show_singly(bin, span);
}

static void fetch(const kp_bin *bin) {
    for (size_t line = 0; bin && line < USUAL_LINES; line++) {
        __builtin_prefetch((const char *)bin + line * CACHE_LINE);
    }
}

/* Rules are tried in the same order again and again, and the log streaming by has pushed their bins
 * out of the cache each time. So the bins to come are guessed, and fetched early. */
static kp_bin *find(kp_bins *bins, uint64_t hash) {
    kp_bin *last = bins->last;
    if (last && last->next && last->next_hash == hash) {
        const kp_bin *after = last->next->next;
        fetch(after ? after->next : NULL);
        return bins->last = last->next;
    }
    uint32_t at = kp_index_get(&bins->index, hash);
    if (at == KP_ABSENT) {
        return NULL;
    }
    fetch(bins->all[at]);
    if (last) {
        last->next = bins->all[at];
        last->next_hash = hash;
    }
    return bins->last = bins->all[at];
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
        kp_row *row = kp_tally_row_from(to->tally, to->row_start);
        kp_sum_add(&row->count, bin->spans);
        kp_row_add_times(row, bin->cost, bin->spans, bin->timed ? bin->spans : 0, to->nested);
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
