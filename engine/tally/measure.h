/* A summary of many numbers, in bounded memory. */
#ifndef KP_TALLY_MEASURE_H
#define KP_TALLY_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers within about 2% of each other: index 0 is zero, and ±(20000 + round(16 log2 |x|)) is
 * any other. */
typedef struct kp_bucket {
    int32_t index;
    int64_t count;
} kp_bucket;

/* Zero-initialised is empty. */
typedef struct kp_measure {
    int64_t count;
    double sum, min, max, first, last;
    kp_bucket *buckets; /* by index; only where percentiles are wanted */
    size_t bucket_count, bucket_capacity;
} kp_measure;

/* These return false when out of memory. `value` must be finite. */
bool kp_measure_add(kp_measure *measure, double value, bool percentiles);
bool kp_measure_add_bucket(kp_measure *measure, kp_bucket more);
bool kp_measure_merge(kp_measure *measure, const kp_measure *later);

/* The value that `share` of the numbers do not exceed. */
double kp_measure_percentile(const kp_measure *measure, double share);
void kp_measure_free(kp_measure *measure);

#endif
