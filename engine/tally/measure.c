#include "tally/spec.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/facts.h"

enum { STEPS_TO_DOUBLE = 16, OFFSET = 20000 };

static int32_t index_of(double value) {
    if (value == 0) {
        return 0;
    }
    int32_t index = OFFSET + (int32_t)lround(STEPS_TO_DOUBLE * log2(fabs(value)));
    return value < 0 ? -index : index;
}

static double value_of(int32_t index) {
    double size = exp2((fabs((double)index) - OFFSET) / STEPS_TO_DOUBLE);
    return index == 0 ? 0 : index < 0 ? -size : size;
}

bool kp_measure_add_bucket(kp_measure *measure, kp_bucket more) {
    size_t low = 0;
    for (size_t high = measure->bucket_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (measure->buckets[middle].index < more.index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low < measure->bucket_count && measure->buckets[low].index == more.index) {
        kp_sum_add(&measure->buckets[low].count, more.count);
        return true;
    }
    if (!KP_GROW(&measure->buckets, &measure->bucket_capacity, measure->bucket_count + 1)) {
        return false;
    }
    kp_bucket *place = &measure->buckets[low];
    memmove(place + 1, place, (measure->bucket_count++ - low) * sizeof *place);
    *place = more;
    return true;
}

bool kp_measure_merge(kp_measure *measure, const kp_measure *later) {
    if (later->count == 0) {
        return true;
    }
    if (measure->count == 0) {
        measure->first = later->first;
        measure->min = later->min;
        measure->max = later->max;
    }
    kp_sum_add(&measure->count, later->count);
    measure->sum += later->sum;
    measure->min = later->min < measure->min ? later->min : measure->min;
    measure->max = later->max > measure->max ? later->max : measure->max;
    measure->last = later->last;
    for (size_t i = 0; i < later->bucket_count; i++) {
        if (!kp_measure_add_bucket(measure, later->buckets[i])) {
            return false;
        }
    }
    return true;
}

bool kp_measure_add(kp_measure *measure, double value, bool percentiles) {
    kp_measure one = {1, value, value, value, value, value, NULL, 0, 0};
    return kp_measure_merge(measure, &one) &&
           (!percentiles || kp_measure_add_bucket(measure, (kp_bucket){index_of(value), 1}));
}

double kp_measure_percentile(const kp_measure *measure, double share) {
    double wanted = share * (double)measure->count;
    double seen = 0;
    for (size_t i = 0; i < measure->bucket_count; i++) {
        seen += (double)measure->buckets[i].count;
        if (seen >= wanted) {
            return fmin(fmax(value_of(measure->buckets[i].index), measure->min), measure->max);
        }
    }
    return measure->max;
}

void kp_measure_free(kp_measure *measure) {
    free(measure->buckets);
    *measure = (kp_measure){0};
}
