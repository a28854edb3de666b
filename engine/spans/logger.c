#include "spans/logger.h"

#include <math.h>

enum {
    LARGE_BYTES = 2000,
    ENOUGH_LARGE_LINES = 10,
    ENOUGH_TICKS = 20,
    /* Nanoseconds a byte: the defaults, and the most that a logger is believed to take. */
    DEFAULT_STRUCTURED = 300,
    DEFAULT_PLAIN = 80,
    MOST_STRUCTURED = 5000,
    MOST_PLAIN = 1000,
    LEAST_USUAL_RATE = 50,
    LONGEST_TICK = 50000000
};

/* Of the time after a failed match, the rest goes to the rule loop and to collecting garbage. */
static const double LOGGER_SHARE = 0.8;

/* A gap this many times the usual one after such a line holds work of the server's too. */
static const double UNUSUAL = 3;

kp_rates kp_logger_rates(const int64_t facts[KP_FACT_COUNT], bool raw_times) {
    kp_rates rates = {DEFAULT_STRUCTURED, DEFAULT_PLAIN, false, false, raw_times};
    if (facts[KP_FACT_SMALL_TICKS] >= ENOUGH_TICKS && facts[KP_FACT_SMALL_BYTES] > 0) {
        double rate =
            LOGGER_SHARE * (double)facts[KP_FACT_SMALL_TIME] / (double)facts[KP_FACT_SMALL_BYTES];
        rates.plain_measured = rate >= 0 && rate <= MOST_PLAIN;
        rates.plain = rates.plain_measured ? rate : rates.plain;
    }
    if (facts[KP_FACT_LARGE_LINES] >= ENOUGH_LARGE_LINES && facts[KP_FACT_LARGE_BYTES] > 0) {
        double rate = (double)facts[KP_FACT_LARGE_TIME] / (double)facts[KP_FACT_LARGE_BYTES];
        rates.structured_measured = rate >= 0 && rate <= MOST_STRUCTURED;
        rates.structured = rates.structured_measured ? rate : rates.structured;
    }
    return rates;
}

double kp_logger_resolution(const int64_t facts[KP_FACT_COUNT]) {
    if (facts[KP_FACT_CLOCK_TICKS] < ENOUGH_TICKS) {
        return 0;
    }
    double mean = (double)facts[KP_FACT_CLOCK_LOGARITHMS] / (double)facts[KP_FACT_CLOCK_TICKS];
    return fmin(exp(mean / 1000), LONGEST_TICK);
}

double kp_logging_of(const kp_rates *rates, const kp_cost *cost, double scale) {
    if (rates->off) {
        return 0;
    }
    double by_bytes =
        rates->structured * (double)cost->structured + rates->plain * (double)cost->plain;
    return fmax(0, fmin((double)cost->raw, (double)cost->logging + scale * by_bytes));
}

static double work_of(const kp_rates *rates, const kp_cost *cost) {
    return fmax(0, (double)cost->raw - kp_logging_of(rates, cost, 1));
}

void kp_settle(const kp_rates *rates, const kp_cost cost[KP_PART_COUNT], kp_kind kind,
               double seconds[KP_PART_COUNT]) {
    double work[KP_PART_COUNT];
    for (int part = 0; part < KP_PART_COUNT; part++) {
        work[part] = work_of(rates, &cost[part]);
    }
    /* Bytes that Booster wrote must not be paid for out of what Kore, z3 or LLVM did. */
    kp_cost rest = cost[KP_PART_TOTAL];
    kp_cost_subtract(&rest, &cost[KP_PART_KORE]);
    kp_cost_subtract(&rest, &cost[KP_PART_LLVM]);
    double outside = work[KP_PART_SMT] + work[KP_PART_LLVM] + work[KP_PART_GC];
    double total = fmax(work_of(rates, &rest) + work[KP_PART_KORE] + work[KP_PART_LLVM], outside);
    double named = work[KP_PART_MATCH] + work[KP_PART_CONDITION];
    if (named > total - outside) {
        work[KP_PART_MATCH] *= (total - outside) / named;
        work[KP_PART_CONDITION] *= (total - outside) / named;
    }
    work[KP_PART_TOTAL] = total - (KP_KIND_BIT(kind) & KP_ATTEMPT_KINDS ? work[KP_PART_GC] : 0);
    work[KP_PART_SELF] = fmin(work[KP_PART_SELF], work[KP_PART_TOTAL]);
    for (int part = 0; part < KP_PART_COUNT; part++) {
        seconds[part] = work[part] / 1e9;
    }
}

kp_logger kp_logger_start(void) {
    return (kp_logger){DEFAULT_STRUCTURED, 2e6, 0};
}

static bool observe_large(kp_logger *logger, int64_t facts[KP_FACT_COUNT], int64_t bytes,
                          int64_t gap) {
    double usual = logger->usual_rate * (double)bytes;
    /* Long strides at first, so that the median is near after a handful of lines. */
    double stride = 1.02 + 1.0 / (2.0 + logger->large_lines);
    logger->large_lines += logger->large_lines < 1000;
    logger->usual_rate = (double)gap > usual ? fmin(logger->usual_rate * stride, MOST_STRUCTURED)
                                             : fmax(logger->usual_rate / stride, LEAST_USUAL_RATE);
    if ((double)gap > UNUSUAL * usual + 2 * logger->usual_tick) {
        return false;
    }
    facts[KP_FACT_LARGE_LINES]++;
    facts[KP_FACT_LARGE_BYTES] += bytes;
    kp_sum_add(&facts[KP_FACT_LARGE_TIME], gap);
    return true;
}

bool kp_logger_observe(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_written *before,
                       int64_t gap) {
    if (before->structured >= LARGE_BYTES) {
        return before->by_booster &&
               observe_large(logger, facts, before->structured + before->plain, gap);
    }
    if (before->idle_after && gap <= LONGEST_TICK) {
        facts[KP_FACT_SMALL_TICKS] += gap > 0;
        facts[KP_FACT_SMALL_BYTES] += before->plain;
        facts[KP_FACT_SMALL_TIME] += gap;
    }
    if (gap > 0 && gap <= LONGEST_TICK && before->same_stamp) {
        logger->usual_tick += ((double)gap - logger->usual_tick) / 32;
        facts[KP_FACT_CLOCK_TICKS]++;
        facts[KP_FACT_CLOCK_LOGARITHMS] += (int64_t)(1000 * log((double)gap));
    }
    return false;
}
