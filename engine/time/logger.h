/* What writing the log cost the server, and times with that taken out. docs/time.md explains. */
#ifndef KP_TIME_LOGGER_H
#define KP_TIME_LOGGER_H

#include "model/facts.h"
#include "model/span.h"

/* A term of this many bytes takes a good part of a clock tick to write. */
enum { KP_LARGE_TERM = 2000 };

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
void kp_settle(const kp_rates *rates, const kp_cost *cost, kp_kind kind,
               double seconds[KP_PART_COUNT]);

/* What the lines so far in one file suggest; it only decides which gaps are taken whole. */
typedef struct kp_logger {
    double usual_rate; /* a running median, for large terms */
    double usual_tick;
    unsigned large_lines, ticks;
    bool was_unusual[256]; /* the last gap after a large term, by the hash of its rule */
    uint64_t pauses; /* bit n: the server has stood still for about 2^n ns where it had no work */
} kp_logger;

kp_logger kp_logger_start(void);

/* What Booster does between two lines. Kore's work is never known to be slight. */
typedef enum kp_work {
    KP_WORK_ANY,
    KP_WORK_SLIGHT, /* as a rule: matching, or whatever follows a large term */
    KP_WORK_NONE    /* from a verdict to the next rule, or from a configuration to its step */
} kp_work;

/* A gap, and the line before it. */
typedef struct kp_gap {
    int64_t time;
    int64_t structured; /* bytes, as in kp_cost */
    int64_t plain;
    uint64_t rule; /* the hash of the one being tried, or 0 */
    kp_work work;
    bool ends_tick; /* the line had the same stamp as the one before it */
} kp_gap;

/* Learns from a gap, and says whether all of it is to be taken as the logger's. */
bool kp_logger_observe(kp_logger *logger, int64_t facts[KP_FACT_COUNT], const kp_gap *gap);

#endif
