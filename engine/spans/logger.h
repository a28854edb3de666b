/* What writing the log cost the server, and times with that taken out. docs/time.md explains. */
#ifndef KP_SPANS_LOGGER_H
#define KP_SPANS_LOGGER_H

#include "spans/facts.h"
#include "spans/span.h"

/* Nanoseconds for each byte. */
typedef struct kp_rates {
    double structured;
    double plain;
    bool structured_measured; /* false: a default */
    bool plain_measured;
    bool off; /* raw times were asked for */
} kp_rates;

kp_rates kp_logger_rates(const int64_t facts[KP_FACT_COUNT], bool raw_times);

/* The clock's usual step in nanoseconds; 0 if the log does not show it. */
double kp_logger_resolution(const int64_t facts[KP_FACT_COUNT]);

/* The nanoseconds of `cost` that were the logger's, from 0 to its raw time. `scale` multiplies
 * the part that is estimated from bytes; it is 1 unless a total has to be met. */
double kp_logging_of(const kp_rates *rates, const kp_cost *cost, double scale);

/* Seconds of each part, without the logger, and for attempts without GC. Match, condition, SMT and
 * LLVM together fit in the total, and so does SELF. */
void kp_settle(const kp_rates *rates, const kp_cost cost[KP_PART_COUNT], kp_kind kind,
               double seconds[KP_PART_COUNT]);

/* What the lines so far in one input suggest; it only decides which gaps are taken whole. */
typedef struct kp_logger {
    double usual_rate; /* a running median, for large lines */
    double usual_tick;
    unsigned large_lines;
} kp_logger;

kp_logger kp_logger_start(void);

/* The line before a gap, as far as the logger's cost goes. */
typedef struct kp_written {
    int64_t structured;
    int64_t plain;
    bool by_booster; /* whose work between two lines is slight, unlike Kore's */
    bool idle_after; /* a failed match: nothing is done before the next attempt's line */
    bool same_stamp; /* as the line before it */
} kp_written;

/* Learns from a gap, and says whether all of it is to be taken as the logger's. */
bool kp_logger_observe(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_written *before,
                       int64_t gap);

#endif
