/* The .hp file that `+RTS -hT`, `-hc` and their like write. After a header, each census is
 *
 *   BEGIN_SAMPLE SECONDS
 *   BAND <tab> BYTES
 *   END_SAMPLE SECONDS
 */
#include <math.h>

#include "readers/heap.h"

#define MAX_SECONDS 1e9

typedef struct heap_text {
    kp_reader reader;
    kp_heap heap;
    bool begun, in_census;
    int64_t time;
} heap_text;

static bool recognises(const kp_source *source) {
    return kp_text_starts(source->head, KP_TEXT("JOB \""));
}

static bool take_figure(kp_text text, double most, double *figure) {
    text = kp_text_trim(text);
    return kp_text_take_decimal(&text, figure) && text.size == 0 && *figure >= 0 && *figure < most;
}

static bool read_band(heap_text *profile, kp_text line) {
    kp_reader *reader = &profile->reader;
    size_t cut = line.size;
    while (cut > 0 && (unsigned char)line.at[cut - 1] > ' ') {
        cut--;
    }
    double bytes = 0;
    if (!profile->in_census || cut == 0 || !take_figure(kp_text_from(line, cut), 0x1p63, &bytes)) {
        return kp_reader_skip_line(reader, "not a band of a heap census");
    }
    reader->account.records++;
    return !kp_window_holds(kp_reader_window(reader, 0), profile->time) ||
           kp_heap_add(&profile->heap, reader, profile->time,
                       kp_text_trim(kp_text_first(line, cut)), bytes);
}

static bool read_line(kp_reader *reader, kp_text line) {
    heap_text *profile = (heap_text *)reader;
    line = kp_text_trim(line);
    if (kp_take_literal(&line, KP_TEXT("BEGIN_SAMPLE "))) {
        double seconds = 0;
        profile->begun = true;
        profile->in_census = take_figure(line, MAX_SECONDS, &seconds);
        /* Old versions round the time, so two censuses can have the same. */
        int64_t time = profile->in_census ? llround(seconds * 1e9) : 0;
        profile->time = kp_most(time, profile->time + 1);
        return profile->in_census || kp_reader_skip_line(reader, "a census without a time");
    }
    if (kp_text_starts(line, KP_TEXT("END_SAMPLE"))) {
        profile->in_census = false;
        return true;
    }
    return !profile->begun || line.size == 0 || reader->unterminated ||
           kp_text_starts(line, KP_TEXT("MARK ")) || read_band(profile, line);
}

static bool finish(kp_reader *reader) {
    heap_text *profile = (heap_text *)reader;
    if (profile->in_census) {
        kp_heap_drop(&profile->heap, profile->time);
        if (!kp_reader_give_up(reader, reader->account.lines, "the last heap census is cut")) {
            return false;
        }
    }
    if (reader->account.records == 0) {
        return kp_reader_give_up(reader, 0,
                                 "the heap profile has no census. A short run needs a shorter "
                                 "interval, such as +RTS -i0.01");
    }
    return kp_reader_check_clock(reader, KP_CLOCK_OF_PROGRAM) &&
           kp_heap_emit(&profile->heap, reader, 0);
}

static void release(kp_reader *reader) {
    kp_heap_free(&((heap_text *)reader)->heap);
}

const kp_format kp_heap_format = {.name = "heap",
                                  .source = KP_SOURCE_HEAP,
                                  .size = sizeof(heap_text),
                                  .recognises = recognises,
                                  .line = read_line,
                                  .finish = finish,
                                  .release = release};
