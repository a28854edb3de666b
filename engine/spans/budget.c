/* Inside requests, the budget is the sum of the spans' own times. Where requests overlap, those are
 * scaled down together to the time in which at least one ran. A wait outside requests goes to the
 * proof of the request after it. It is the client's only if the log shows that the request before
 * it had ended; otherwise the server may still have been at work, and it is unknown. */
#include "spans/budget.h"

#include <stdlib.h>

#define PART_NAME(name, text) text,
static const char *const part_names[] = {KP_BUDGET_PARTS(PART_NAME)};

/* Labels are interned, so equal proofs have one address. NULL on failure. */
static kp_account *account_of(kp_budget *budget, kp_text proof, kp_error *error) {
    for (size_t i = budget->account_count; i > 0; i--) {
        if (budget->accounts[i - 1].proof.at == proof.at) {
            return &budget->accounts[i - 1];
        }
    }
    if (!KP_GROW(&budget->accounts, &budget->account_capacity, budget->account_count + 1)) {
        kp_fail_memory(error);
        return NULL;
    }
    budget->accounts[budget->account_count].proof = proof;
    return &budget->accounts[budget->account_count++];
}

static kp_budget_part part_of(const kp_budget *budget, const kprof_span *span) {
    switch (span->phase) {
    case KP_PHASE_SETUP: return KP_BUDGET_KORE_SETUP;
    case KP_PHASE_SMT:
    case KP_PHASE_SMT_STARTUP: return KP_BUDGET_SMT;
    case KP_PHASE_LLVM: return KP_BUDGET_LLVM;
    case KP_PHASE_GC: return KP_BUDGET_GC;
    default: break;
    }
    switch (span->engine) {
    case KP_ENGINE_KORE: return KP_BUDGET_KORE;
    case KP_ENGINE_BOOSTER: return KP_BUDGET_BOOSTER;
    case KP_ENGINE_PROXY: return budget->has_proxy_times ? KP_BUDGET_PROXY : KP_BUDGET_UNKNOWN;
    default: return KP_BUDGET_UNKNOWN;
    }
}

void kp_budget_add(kp_budget *budget, const kprof_span *span) {
    const kp_cost *own = &span->cost[KP_PART_OWN];
    kp_account *account =
        own->raw > 0 ? account_of(budget, span->origin->proof, span->profile->error) : NULL;
    if (account) {
        kp_sum_add(&account->parts[part_of(budget, span)], own->raw - own->logging);
        kp_sum_add(&account->parts[KP_BUDGET_LOGGING], own->logging);
    }
}

void kp_budget_add_request(kp_budget *budget, const kprof_span *request, int64_t start,
                           bool wanted) {
    kp_error *error = request->profile->error;
    const kp_account *account = wanted ? account_of(budget, request->origin->proof, error) : NULL;
    if (!KP_GROW(&budget->busy, &budget->busy_capacity, budget->busy_count + 1)) {
        kp_fail_memory(error);
    } else if (request->origin->timed) {
        budget->busy[budget->busy_count++] =
            (kp_busy){{start, request->end},
                      account ? (uint32_t)(account - budget->accounts) : KP_ABSENT,
                      request->ending == KP_ENDING_LOGGED};
    }
}

static int by_start(const void *left, const void *right) {
    int64_t a = ((const kp_busy *)left)->time.from, b = ((const kp_busy *)right)->time.from;
    return (a > b) - (a < b);
}

static void scale_for_overlap(kp_budget *budget, kp_stretch stretch, int64_t *facts) {
    double summed = 0, wanted = 0, wall = 0;
    int64_t reached = INT64_MIN;
    for (const kp_busy *busy = budget->busy; busy < budget->busy + budget->busy_count; busy++) {
        double length = (double)kp_stretch_overlap(stretch, busy->time.from, busy->time.to);
        summed += length;
        wanted += busy->account != KP_ABSENT ? length : 0;
        wall +=
            (double)kp_stretch_overlap(stretch, kp_most(reached, busy->time.from), busy->time.to);
        reached = kp_most(reached, busy->time.to);
    }
    double scale = wall < summed ? wall / summed : 1;
    kp_sum_add(&facts[KP_FACT_BUSY_WALL], (int64_t)(fmin(wanted * scale, wall)));
    for (size_t i = 0; i < budget->account_count && scale < 1; i++) {
        for (int64_t *part = budget->accounts[i].parts;
             part < budget->accounts[i].parts + KP_BUDGET_COUNT; part++) {
            *part = (int64_t)((double)*part * scale);
        }
    }
}

static int64_t add_wait(kp_budget *budget, uint32_t account, kp_budget_part part, int64_t wait) {
    if (account == KP_ABSENT) {
        return 0;
    }
    kp_sum_add(&budget->accounts[account].parts[part], wait);
    return wait;
}

static void add_waits(kp_budget *budget, kp_stretch stretch, uint32_t own_account, int64_t *facts) {
    const kp_busy *first = budget->busy_count > 0 ? budget->busy : NULL;
    uint32_t account = first ? first->account : own_account;
    int64_t reached = first ? first->time.from : budget->life.to;
    reached = kp_most(budget->life.from,
                      budget->serving > 0 ? kp_least(budget->serving, reached) : reached);
    int64_t startup = kp_stretch_overlap(stretch, budget->life.from, reached);
    kp_sum_add(&facts[KP_FACT_STARTUP], add_wait(budget, account, KP_BUDGET_STARTUP, startup));
    kp_budget_part waiting = KP_BUDGET_CLIENT;
    for (const kp_busy *busy = first; busy && busy < first + budget->busy_count; busy++) {
        account = busy->account;
        int64_t wait = add_wait(budget, account, waiting,
                                kp_stretch_overlap(stretch, reached, busy->time.from));
        kp_sum_add(&facts[waiting == KP_BUDGET_CLIENT ? KP_FACT_IDLE : KP_FACT_UNPLACED],
                   busy > first ? wait : 0);
        if (busy->time.to >= reached) {
            reached = busy->time.to;
            waiting = busy->end_logged ? KP_BUDGET_CLIENT : KP_BUDGET_UNKNOWN;
        }
    }
    int64_t tail =
        add_wait(budget, account, waiting, kp_stretch_overlap(stretch, reached, budget->life.to));
    kp_sum_add(&facts[KP_FACT_UNPLACED], waiting == KP_BUDGET_UNKNOWN ? tail : 0);
}

void kp_budget_deliver(kp_budget *budget, kp_profile *profile, const kp_origin *server,
                       int64_t *facts) {
    if (budget->busy_count > 0) {
        qsort(budget->busy, budget->busy_count, sizeof *budget->busy, by_start);
        scale_for_overlap(budget, profile->stretch, facts);
    }
    /* A server that got no request has a life all the same, unless something else was asked for. */
    bool unused = budget->busy_count == 0 && profile->narrowed.size == 0;
    const kp_account *own = unused ? account_of(budget, server->proof, profile->error) : NULL;
    if (server->timed) {
        add_waits(budget, profile->stretch, own ? (uint32_t)(own - budget->accounts) : KP_ABSENT,
                  facts);
    }
    for (size_t i = 0; i < budget->account_count; i++) {
        kp_origin origin = *server;
        origin.proof =
            budget->accounts[i].proof.size > 0 ? budget->accounts[i].proof : server->proof;
        for (int part = 0; part < KP_BUDGET_COUNT && profile->error->status == KPROF_OK; part++) {
            int64_t time = budget->accounts[i].parts[part];
            kprof_span span = {.profile = profile,
                               .origin = &origin,
                               .id = ++profile->last_span_id,
                               .kind = KP_KIND_BUDGET,
                               .name = kp_text_of(part_names[part]),
                               .counted = true,
                               .measured = true,
                               .start = budget->life.from};
            span.end = span.start + kp_least(time, INT64_MAX - kp_most(0, span.start));
            span.cost[KP_PART_TOTAL].raw = time;
            if (time > 0) {
                kp_profile_emit_whole(profile, &span);
            }
        }
    }
}

void kp_budget_free(kp_budget *budget) {
    free(budget->accounts);
    free(budget->busy);
}
