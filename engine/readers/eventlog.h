/* The state that the parts of the eventlog reader share. eventlog.c decodes the file, and at its
 * end replays the events in time order to the frames, the runtime, the samples and the heap. Each
 * of those sees every event, and clamps its time to the window, so that adjacent windows add up. */
#ifndef KP_READERS_EVENTLOG_H
#define KP_READERS_EVENTLOG_H

#include "readers/eventlog_spool.h"
#include "readers/heap.h"
#include "readers/prof_tree.h"

#define KP_MAX_EVENT_TIME ((uint64_t)1 << 55) /* over a year */

/* GHC's numbers for the events that kprof looks into. */
typedef enum kp_event_type {
    KP_EVENT_CREATE_THREAD = 0,
    KP_EVENT_RUN_THREAD = 1,
    KP_EVENT_STOP_THREAD = 2,
    KP_EVENT_MIGRATE_THREAD = 4,
    KP_EVENT_GC_START = 9,
    KP_EVENT_GC_END = 10,
    KP_EVENT_BLOCK = 18,
    KP_EVENT_USER_MESSAGE = 19,
    KP_EVENT_SPARK_COUNTERS = 34,
    KP_EVENT_WALL_CLOCK = 43,
    KP_EVENT_THREAD_LABEL = 44,
    KP_EVENT_HEAP_ALLOCATED = 49,
    KP_EVENT_HEAP_SIZE = 50,
    KP_EVENT_HEAP_LIVE = 51,
    KP_EVENT_HEAP_PARAMETERS = 52,
    KP_EVENT_GC_STATISTICS = 53,
    KP_EVENT_USER_MARKER = 58,
    KP_EVENT_COST_CENTRE = 161,
    KP_EVENT_CENSUS_BEGIN = 162,
    KP_EVENT_CENSUS_STACK = 163,
    KP_EVENT_CENSUS_LABEL = 164,
    KP_EVENT_BIOGRAPHY_BEGIN = 166,
    KP_EVENT_SAMPLE = 167,
    KP_EVENT_PROFILE_BEGIN = 168,
    KP_EVENT_MARK_BEGIN = 200, /* this and the next five: the non-moving collector's phases */
    KP_EVENT_SWEEP_END = 205
} kp_event_type;

enum { KP_SPARK_COUNTERS = 6 };

typedef enum kp_activity {
    KP_IDLE,
    KP_RUNNING,
    KP_COLLECTING,
    KP_MARKING, /* this and the next two are the non-moving collector's */
    KP_SYNCHRONISING,
    KP_SWEEPING,
    KP_ACTIVITY_COUNT
} kp_activity;

/* A row of the timeline. */
typedef struct kp_lane {
    char track[24];
    bool tells_idle;
    kp_activity activity;
    int64_t since;
    uint32_t thread;    /* that is running */
    const char *reason; /* why it stopped; set just before the switch */
    int64_t slice;      /* the start of the one being filled */
    int64_t in_slice[KP_ACTIVITY_COUNT], in_all[KP_ACTIVITY_COUNT];
} kp_lane;

typedef struct kp_capability {
    kp_lane lane;    /* its track is empty for a number that the log does not use */
    int64_t last;    /* the time of its last event */
    uint32_t thread; /* running, or 0 */
    /* Its latest collection. Only the capability that leads one gets its statistics. */
    int64_t gc_start, gc_end;
    bool gc_ended, gc_led;
    int64_t generation;
    double copied;
    /* The latest readings. They only grow, so the window has what they grew by in it. */
    double allocated;
    double sparks[KP_SPARK_COUNTERS];
} kp_capability;

/* The highest reading of a gauge in the current slice of time. */
typedef struct kp_gauge {
    double peak;
    int64_t time;
} kp_gauge;

typedef struct kp_runtime {
    int64_t slice; /* the width of the timeline's slices */
    size_t collecting;
    int64_t collecting_since;
    kp_lane nonmoving;
    kp_gauge heap_size, heap_live;
    double allocation_area;
    double allocated;
    double sparks[KP_SPARK_COUNTERS];
} kp_runtime;

typedef struct kp_frames {
    struct kp_thread *threads;
    size_t count, capacity;
    kp_index by_id;
    kp_index innermost; /* from a thread and a name to the recursion of its innermost such frame */
    kp_index names;     /* from a name to whether it is ever opened, and closed, as bits */
    bool has_pairs;     /* some name is both */
    kp_buffer name;     /* of the frame at hand, unmangled */
    struct kp_frame *spare;
    size_t open, name_bytes;
    uint64_t mismatches, unclosed;
    char first_mismatch[160];
} kp_frames;

typedef struct kp_samples {
    kp_cost_centres centres;
    kp_buffer stack;
    int64_t interval;
    bool started, ended; /* whether each marker has been seen */
} kp_samples;

typedef struct kp_event_kind {
    bool declared;
    uint16_t size;
    uint32_t description;
    uint64_t count;
    uint64_t outside; /* how many of those lie outside the window */
} kp_event_kind;

/* A stretch of a lane, or a mark if it takes no time. */
typedef struct kp_detail {
    int64_t start, end;
    const char *name, *track;
    kp_text reason;
    uint32_t thread; /* or 0 */
} kp_detail;

typedef enum kp_detail_sort {
    KP_DETAIL_RUNS,
    KP_DETAIL_MARKERS,
    KP_DETAIL_MESSAGES,
    KP_DETAIL_SORTS
} kp_detail_sort;

typedef struct kp_detail_list {
    kp_buffer lines;
    size_t count; /* it counts on past its budget */
} kp_detail_list;

typedef struct kp_details {
    kp_detail_list lists[KP_DETAIL_SORTS];
    kp_index labels; /* from a thread to its last label in `texts` */
    kp_names texts;
} kp_details;

typedef struct kp_thread_number {
    char text[12];
} kp_thread_number;

typedef struct kp_eventlog {
    kp_reader reader;
    enum { KP_AT_MAGIC, KP_IN_HEADER, KP_IN_EVENTS, KP_AT_END } stage;
    kp_event_kind *kinds; /* by type */
    size_t kind_capacity;
    kp_names descriptions;
    uint64_t offset, block_end;
    int block_capability;
    kp_spool spool;
    int64_t epoch;         /* Unix nanoseconds at the program's start; 0 without a wall clock */
    int64_t last;          /* the latest event's time */
    kp_time_window window; /* from 0 on; set for the replay */
    kp_capability *capabilities;
    size_t capability_capacity, capability_count;
    kp_runtime runtime;
    kp_frames frames;
    kp_samples samples;
    kp_details details;
    kp_heap heap;
    int64_t census; /* the time of the latest */
} kp_eventlog;

/* The big-endian number of `size` bytes at `offset`; 0 if the text is too short for it. */
static inline uint64_t kp_big_endian(kp_text text, size_t offset, size_t size) {
    unsigned char bytes[8] = {0};
    if (offset + size <= text.size) {
        memcpy(bytes + sizeof bytes - size, text.at + offset, size);
    }
    /* Written out, so that compilers see one swap of bytes. */
    return (uint64_t)bytes[0] << 56 | (uint64_t)bytes[1] << 48 | (uint64_t)bytes[2] << 40 |
           (uint64_t)bytes[3] << 32 | (uint64_t)bytes[4] << 24 | (uint64_t)bytes[5] << 16 |
           (uint64_t)bytes[6] << 8 | bytes[7];
}

static inline uint64_t kp_eventlog_count(const kp_eventlog *log, kp_event_type type) {
    return type < log->kind_capacity ? log->kinds[type].count : 0;
}

static inline uint64_t kp_eventlog_count_in_window(const kp_eventlog *log, size_t type) {
    return type < log->kind_capacity ? log->kinds[type].count - log->kinds[type].outside : 0;
}

/* How much of the run lies in the window. */
static inline int64_t kp_eventlog_elapsed(const kp_eventlog *log) {
    return kp_window_clamp(log->window, log->last) - log->window.from;
}

/* Times here and below count from the program's start. */
static inline kprof_span kp_eventlog_span(const kp_eventlog *log, kp_kind kind, int64_t start,
                                          int64_t end) {
    return kp_reader_span(&log->reader, kind, log->epoch + start, log->epoch + end);
}

/* The start of the timeline's slice that holds `time`. */
static inline int64_t kp_timeline_slice_at(const kp_eventlog *log, int64_t time) {
    return time - (time - log->window.from) % log->runtime.slice;
}

int64_t kp_timeline_slice_width(const kp_eventlog *log);
bool kp_timeline_switch(kp_eventlog *log, kp_lane *lane, kp_activity next, int64_t time);
bool kp_timeline_finish(kp_eventlog *log, kp_lane *lane, int64_t time);

/* Sets the span's `thread`, which then points into `number`, and its label as `command`. */
void kp_name_thread(const kp_eventlog *log, uint32_t id, kp_thread_number *number,
                    kprof_span *span);
bool kp_labels_define(kp_eventlog *log, kp_text body);
bool kp_details_hold(kp_eventlog *log, kp_detail_sort sort, kp_detail detail);
bool kp_details_stretch(kp_eventlog *log, const kp_detail *stretch, bool is_idle);
bool kp_details_mark(kp_eventlog *log, const kp_event *event);
bool kp_details_finish(const kp_eventlog *log);
void kp_details_free(kp_details *details);

bool kp_census_event(kp_eventlog *log, const kp_event *event);

bool kp_runtime_begin(kp_eventlog *log);
bool kp_runtime_event(kp_eventlog *log, const kp_event *event);
bool kp_runtime_finish(kp_eventlog *log);

/* Takes each user message before the replay. */
bool kp_frames_notice(kp_eventlog *log, kp_text message);
bool kp_frames_event(kp_eventlog *log, const kp_event *event);
bool kp_frames_finish(kp_eventlog *log);
void kp_frames_free(kp_frames *frames);

bool kp_samples_define(kp_eventlog *log, kp_text body);
bool kp_samples_event(kp_eventlog *log, const kp_event *event);
bool kp_samples_finish(const kp_eventlog *log);
void kp_samples_free(kp_samples *samples);

#endif
