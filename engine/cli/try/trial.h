/* Replays of one bug report under different conditions, and what they measured. */
#ifndef KP_CLI_TRY_TRIAL_H
#define KP_CLI_TRY_TRIAL_H

#include <kprof/bug_report.h>

#include "cli/files.h"
#include "cli/strings.h"

/* These two are options of the provers. They become parameters of the requests. */
#define KP_ASSUME_DEFINED "--assume-defined"
#define KP_BOOSTER_ONLY "--booster-only-simplify"

enum { KP_MOST_REPEATS = 100 };

/* Why Kore was called, as far as a flag can prevent it. */
typedef enum kp_call_kind {
    KP_CALL_PASS_BEFORE,
    KP_CALL_PASS_AFTER,
    KP_CALL_SECOND_OPINION, /* Booster was stuck or branched */
    KP_CALL_STEP,           /* Booster aborted */
    KP_CALL_SIMPLIFY,
    KP_CALL_IMPLIES,
    KP_CALL_OTHER,
    KP_CALL_KINDS_COUNT
} kp_call_kind;

typedef struct kp_measurement {
    double seconds; /* from each request to its answer, added up */
    size_t calls[KP_CALL_KINDS_COUNT];
    size_t errors; /* among the answers */
} kp_measurement;

typedef enum kp_difference { KP_SAME, KP_OTHER_STATE, KP_OTHER_OUTCOME } kp_difference;

/* Zero-initialised is the run as recorded. */
typedef struct kp_trial {
    kp_strings flags;
    const char *definition; /* in place of the tarball's, or NULL */
    bool failed;
    size_t count;
    double least_seconds, most_seconds; /* among the replays */
    kp_measurement replays[KP_MOST_REPEATS];
    kp_difference *differences; /* for each request, the worst from the very first replay */
} kp_trial;

typedef struct kp_bench {
    kprof_bug_report *report;
    kp_strings server; /* its command as recorded, without the definition */
    kp_path work, definition;
    kprof_answer_digest *answers; /* of the very first replay */
    kp_path first_log;
} kp_bench;

/* Adds a replay, unless it fails, which the trial then remembers, or is interrupted. */
void kp_trial_replay(kp_bench *bench, kp_trial *trial);

/* Adds flags, in place of those of the same names. */
void kp_flags_override(kp_strings *flags, const kp_strings *more);

size_t kp_kore_calls(const kp_measurement *replay);

#endif
