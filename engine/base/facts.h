/* What is known of a server's run. Each fact is a sum, so that runs and profiles can be merged. */
#ifndef KP_BASE_FACTS_H
#define KP_BASE_FACTS_H

#include <stdint.h>

/* Scripts and saved profiles know facts by these names. Times are nanoseconds. */
/* clang-format off */
#define KP_FACTS(X) \
    X(RUNS, "runs") X(REQUESTS, "requests") X(SERIALS, "serials") \
    X(TIMED_LINES, "timed_lines") X(UNTIMED_LINES, "untimed_lines") \
    X(STARTUP, "startup_ns") X(IDLE, "idle_ns") X(UNPLACED, "unplaced_ns") \
    X(EXECUTES, "executes") X(BUNDLED_REQUESTS, "bundled_requests") X(BUSY_WALL, "busy_wall_ns") \
    /* disorder */ \
    X(REORDERED_LINES, "reordered_lines") X(LATE_LINES, "late_lines") \
    X(MIXED_REQUESTS, "mixed_requests") X(MICROSECOND_TIMINGS, "microsecond_timings") \
    /* calibration of the logger and the clock */ \
    X(LOGGING, "logging_ns") \
    X(SHORT_BYTES, "short_bytes") X(SHORT_LOGGING, "short_logging_ns") \
    X(SHORT_MEASURED, "short_measured_bytes") \
    X(TERM_BYTES, "term_bytes") X(TERM_LOGGING, "term_logging_ns") \
    X(TERM_MEASURED, "term_measured_bytes") \
    X(CLOCK_TICKS, "clock_ticks") X(CLOCK_LOGARITHMS, "clock_millilog_ns") \
    X(PAUSE_TIME, "pause_us") X(PAUSE_SQUARES, "pause_us_squared") \
    /* lines of each sort, which show what the log's filter let through */ \
    X(REWRITE_LINES, "rewrite_lines") X(EQUATION_LINES, "equation_lines") \
    X(KORE_LINES, "kore_lines") X(MATCHED_LINES, "matched_lines") \
    X(FAILURE_LINES, "failure_lines") X(KORE_FAILURE_LINES, "kore_failure_lines") \
    X(REWRITE_SUCCESS_LINES, "rewrite_success_lines") \
    X(EQUATION_SUCCESS_LINES, "equation_success_lines") \
    X(KORE_SUCCESS_LINES, "kore_success_lines") X(ABORT_LINES, "abort_lines") \
    X(CONFIGURATION_LINES, "configuration_lines") X(DEPTH_LINES, "depth_lines") \
    X(SMT_LINES, "smt_lines") X(LLVM_LINES, "llvm_lines") X(CACHE_LINES, "cache_lines") \
    X(HOOK_LINES, "hook_lines") X(TIMING_LINES, "timing_lines") \
    X(NARRATION_LINES, "narration_lines") X(DIFFERENCE_LINES, "difference_lines") \
    /* from eventlogs joined with the log */ \
    X(KORE_SOLVER_CALLS, "kore_solver_calls") X(GC_PAUSES, "gc_pauses")
/* clang-format on */

#define KP_FACT_CONSTANT(name, text) KP_FACT_##name,
typedef enum kp_fact { KP_FACTS(KP_FACT_CONSTANT) KP_FACT_COUNT } kp_fact;

extern const char *const kp_fact_names[KP_FACT_COUNT];

static inline int64_t kp_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t kp_most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Adds without overflow, which only a made-up log could cause. */
static inline void kp_sum_add(int64_t *sum, int64_t more) {
    if (__builtin_add_overflow(*sum, more, sum)) {
        *sum = more > 0 ? INT64_MAX : INT64_MIN;
    }
}

#endif
