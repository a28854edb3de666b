/* Censuses are held until the source ends, since only then is it known which bands are large. What
 * is given is bounded: the bands with the highest peaks, the others as one, in evenly spaced
 * censuses that include the first, the last and the largest. */
#include "readers/heap.h"

#include <stdlib.h>

#include "base/limits.h"

enum { MAX_ENTRIES = 20 * 1000 * 1000, MOST_BANDS = 200, MOST_CENSUSES = 250 };

typedef struct kp_census {
    int64_t time;
    size_t first; /* its first entry */
    double bytes;
} census;

typedef struct kp_residency {
    uint32_t band;
    double bytes;
} residency;

bool kp_heap_add(kp_heap *heap, const kp_reader *reader, int64_t time, kp_text band, double bytes) {
    uint64_t line = reader->account.lines;
    if (heap->entry_count >= MAX_ENTRIES) {
        return kp_reader_over_limit(reader, line, "entries in a heap profile", MAX_ENTRIES);
    }
    if (heap->bands.count >= KP_MAX_NAMES || heap->bands.bytes > KP_MAX_NAME_BYTES) {
        return kp_reader_over_limit(reader, line, "bands, or 128 MiB of their names", KP_MAX_NAMES);
    }
    uint32_t number = kp_names_intern(&heap->bands, band);
    if (number == KP_ABSENT ||
        !KP_GROW(&heap->entries, &heap->entry_capacity, heap->entry_count + 1) ||
        !KP_GROW(&heap->censuses, &heap->census_capacity, heap->census_count + 1)) {
        return kp_fail_memory(reader->error);
    }
    if (heap->census_count == 0 || heap->censuses[heap->census_count - 1].time != time) {
        heap->censuses[heap->census_count++] = (census){time, heap->entry_count, 0};
    }
    heap->censuses[heap->census_count - 1].bytes += bytes;
    heap->entries[heap->entry_count++] = (residency){number, bytes};
    return true;
}

void kp_heap_drop(kp_heap *heap, int64_t time) {
    if (heap->census_count > 0 && heap->censuses[heap->census_count - 1].time == time) {
        heap->entry_count = heap->censuses[--heap->census_count].first;
    }
}

static int largest_first(const void *a, const void *b) {
    const residency *first = a;
    const residency *second = b;
    return first->bytes != second->bytes ? (first->bytes < second->bytes ? 1 : -1)
                                         : (first->band > second->band ? 1 : -1);
}

/* Orders the bands by their peaks, and gives each its place, which is MOST_BANDS for the small. */
static void rank(const kp_heap *heap, residency *ranked, uint32_t *places) {
    for (uint32_t i = 0; i < heap->bands.count; i++) {
        ranked[i].band = i;
    }
    for (size_t i = 0; i < heap->entry_count; i++) {
        residency *peak = &ranked[heap->entries[i].band];
        peak->bytes = heap->entries[i].bytes > peak->bytes ? heap->entries[i].bytes : peak->bytes;
    }
    qsort(ranked, heap->bands.count, sizeof *ranked, largest_first);
    for (uint32_t i = 0; i < heap->bands.count; i++) {
        places[ranked[i].band] = i < MOST_BANDS ? i : MOST_BANDS;
    }
}

static bool emit_census(const kp_heap *heap, const kp_reader *reader, size_t number, int64_t epoch,
                        const residency *ranked, const uint32_t *places) {
    const census *taken = &heap->censuses[number];
    size_t end = number + 1 < heap->census_count ? taken[1].first : heap->entry_count;
    double sums[MOST_BANDS + 1] = {0};
    for (size_t i = taken->first; i < end; i++) {
        sums[places[heap->entries[i].band]] += heap->entries[i].bytes;
    }
    for (size_t i = 0; i <= MOST_BANDS; i++) {
        if (sums[i] > 0) {
            int64_t time = epoch + taken->time;
            kprof_span span = kp_reader_span(reader, KP_KIND_BAND, time, time);
            span.name =
                i < MOST_BANDS ? kp_names_text(&heap->bands, ranked[i].band) : KP_TEXT("[small]");
            span.number = taken->time;
            span.bytes = sums[i];
            if (!kp_reader_emit(reader, &span)) {
                return false;
            }
        }
    }
    return true;
}

static bool note_bounds(const kp_heap *heap, const kp_reader *reader, size_t stride) {
    return (stride == 1 ||
            kp_reader_note(reader,
                           "of %zu heap censuses, one in %zu is kept, with the last and the "
                           "largest. --from and --to keep more of a part.",
                           heap->census_count, stride)) &&
           (heap->bands.count <= MOST_BANDS ||
            kp_reader_note(reader, "of %zu heap bands, all but the %d largest stand as [small].",
                           heap->bands.count, MOST_BANDS));
}

bool kp_heap_emit(const kp_heap *heap, const kp_reader *reader, int64_t epoch) {
    if (heap->census_count == 0) {
        return true;
    }
    residency *ranked = calloc(heap->bands.count, sizeof *ranked);
    uint32_t *places = calloc(heap->bands.count, sizeof *places);
    bool going = (ranked && places) || kp_fail_memory(reader->error);
    if (going) {
        rank(heap, ranked, places);
    }
    size_t largest = 0;
    for (size_t i = 0; i < heap->census_count; i++) {
        largest = heap->censuses[i].bytes > heap->censuses[largest].bytes ? i : largest;
    }
    size_t stride = (heap->census_count - 1) / MOST_CENSUSES + 1;
    for (size_t i = 0; going && i < heap->census_count; i++) {
        if (i % stride == 0 || i == largest || i + 1 == heap->census_count) {
            going = emit_census(heap, reader, i, epoch, ranked, places);
        }
    }
    free(ranked);
    free(places);
    return going && note_bounds(heap, reader, stride);
}

void kp_heap_free(kp_heap *heap) {
    kp_names_free(&heap->bands);
    free(heap->censuses);
    free(heap->entries);
}
