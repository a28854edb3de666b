#include "time/logger.h"

#include <math.h>

enum {
    ENOUGH_LARGE_LINES = 10,
    ENOUGH_TICKS = 20,
    LONGEST_RARE = 10, /* times the usual gap */
    /* Nanoseconds a byte: the defaults, and the most that a logger is believed to take. */
    DEFAULT_STRUCTURED = 300,
    DEFAULT_PLAIN = 80,
    MOST_STRUCTURED = 5000,
    MOST_PLAIN = 1000,
    LEAST_USUAL_RATE = 50,
    LONGEST_TICK = 50000000,
    LONGEST_PAUSE = 2000000000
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

void kp_settle(const kp_rates *rates, const kp_cost *cost, kp_kind kind,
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
    return (kp_logger){.usual_rate = DEFAULT_STRUCTURED, .usual_tick = 2e6};
}

/* The runtime stops now and then to collect garbage, most of which is the logger's. Such a pause
 * is known by its length: one about as long has been seen where the server had nothing to do. */
static bool is_pause(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_gap *gap) {
    if (gap->work == KP_WORK_ANY || gap->time > LONGEST_PAUSE) {
        return false;
    }
    int power = ilogb((double)gap->time);
    if (gap->work == KP_WORK_NONE) {
        int64_t microseconds = gap->time / 1000;
        logger->pauses |= (uint64_t)1 << power;
        kp_sum_add(&facts[KP_FACT_PAUSE_TIME], microseconds);
        kp_sum_add(&facts[KP_FACT_PAUSE_SQUARES], microseconds * microseconds);
    }
    return (logger->pauses << 1 >> power & 7) != 0;
}

static bool observe_large(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_gap *gap) {
    int64_t bytes = gap->structured + gap->plain;
    double usual = logger->usual_rate * (double)bytes;
    /* Long strides at first, so that the median is near after a handful of lines. */
    double stride = 1.02 + 1.0 / (2.0 + logger->large_lines);
    logger->large_lines += logger->large_lines < 1000;
    logger->usual_rate = (double)gap->time > usual
                             ? fmin(logger->usual_rate * stride, MOST_STRUCTURED)
                             : fmax(logger->usual_rate / stride, LEAST_USUAL_RATE);
    /* Work that a rule does there, it does again and again; a pause hits it only now and then. */
    bool *was_unusual = &logger->was_unusual[gap->rule % KP_COUNT(logger->was_unusual)];
    bool rare = !*was_unusual && (double)gap->time <= LONGEST_RARE * usual;
    *was_unusual = (double)gap->time > UNUSUAL * usual + 2 * logger->usual_tick;
    if (*was_unusual) {
        return logger->large_lines >= ENOUGH_LARGE_LINES && (is_pause(logger, facts, gap) || rare);
    }
    facts[KP_FACT_LARGE_LINES]++;
    facts[KP_FACT_LARGE_BYTES] += bytes;
    kp_sum_add(&facts[KP_FACT_LARGE_TIME], gap->time);
    return true;
}

bool kp_logger_observe(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_gap *gap) {
    if (gap->structured > 0) {
        return gap->work != KP_WORK_ANY && observe_large(logger, facts, gap);
    }
    if (gap->time > 0 && gap->time <= LONGEST_TICK && gap->ends_tick) {
        logger->ticks += logger->ticks < 32;
        logger->usual_tick += ((double)gap->time - logger->usual_tick) / logger->ticks;
        facts[KP_FACT_CLOCK_TICKS]++;
        facts[KP_FACT_CLOCK_LOGARITHMS] += (int64_t)(1000 * log((double)gap->time));
    }
    if (gap->time > 0 && logger->ticks >= ENOUGH_TICKS &&
        (double)gap->time > UNUSUAL * logger->usual_tick && is_pause(logger, facts, gap)) {
        return true;
    }
    if (gap->work == KP_WORK_NONE && gap->time <= LONGEST_TICK) {
        facts[KP_FACT_SMALL_TICKS] += gap->time > 0;
        facts[KP_FACT_SMALL_BYTES] += gap->plain;
        facts[KP_FACT_SMALL_TIME] += gap->time;
    }
    return false;
}
