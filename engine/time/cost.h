/* A stretch of time with the logger's part and the doubt in it. Costs are only ever added up. */
#ifndef KP_TIME_COST_H
#define KP_TIME_COST_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct kp_cost {
    int64_t raw;      /* nanoseconds, logging included */
    int64_t logging;  /* those of them that went to writing the log */
    int64_t ticks;    /* of the log's clock, that the rest relies on */
    int64_t variance; /* of the rest, in square microseconds */
} kp_cost;

/* Sums wrap, as unsigned ones do, rather than overflow: only a made-up log gets there. */
static inline void kp_cost_add(kp_cost *sum, const kp_cost *more) {
    sum->raw = (int64_t)((uint64_t)sum->raw + (uint64_t)more->raw);
    sum->logging = (int64_t)((uint64_t)sum->logging + (uint64_t)more->logging);
    sum->ticks = (int64_t)((uint64_t)sum->ticks + (uint64_t)more->ticks);
    sum->variance = (int64_t)((uint64_t)sum->variance + (uint64_t)more->variance);
}

static inline void kp_cost_subtract(kp_cost *sum, const kp_cost *less) {
    sum->raw = (int64_t)((uint64_t)sum->raw - (uint64_t)less->raw);
    sum->logging = (int64_t)((uint64_t)sum->logging - (uint64_t)less->logging);
    sum->ticks = (int64_t)((uint64_t)sum->ticks - (uint64_t)less->ticks);
    sum->variance = (int64_t)((uint64_t)sum->variance - (uint64_t)less->variance);
}

/* Takes `raw` nanoseconds out of a cost: work as long as there is any, then logging. */
static inline kp_cost kp_cost_take(kp_cost *cost, int64_t raw) {
    int64_t work = cost->raw - cost->logging;
    kp_cost taken = {.raw = raw, .logging = raw > work ? raw - work : 0};
    kp_cost_subtract(cost, &taken);
    return taken;
}

/* With `raw_times` the logger's part stays in. */
static inline double kp_cost_seconds(const kp_cost *cost, bool raw_times) {
    return fmax(0, (double)cost->raw - (raw_times ? 0 : (double)cost->logging)) / 1e9;
}

/* How far those seconds may be off: two standard deviations of the clock's errors, and a twentieth
 * of the logger's part, which is how well its speed is known. */
static inline double kp_cost_error(const kp_cost *cost, bool raw_times) {
    return 2 * sqrt(fmax(0, (double)cost->variance)) / 1e6 +
           (raw_times ? 0 : (double)cost->logging / 20 / 1e9);
}

static inline bool kp_time_is_rough(double seconds, double error) {
    return seconds < 2 * error;
}

#endif
