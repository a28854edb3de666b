/* One server's clock: when each line was written, and what writing it cost. */
#ifndef KP_TIME_CLOCK_H
#define KP_TIME_CLOCK_H

#include "base/facts.h"
#include "base/record.h"

/* A term of this many bytes takes a good part of a tick to write. */
enum { KP_LARGE_TERM = 2000 };

/* The nanoseconds that a byte of a term takes, until that is measured. */
enum { KP_TERM_BYTE_COST = 330 };

/* What the clock says of a line and of the gap after it. Times are nanoseconds. */
typedef struct kp_line_time {
    int64_t time;     /* its stamp, moved on to its place in the tick; KP_NO_STAMP without one */
    int64_t logging;  /* the start of the gap, which went to writing this line */
    int64_t variance; /* of the rest of the gap, as in kp_cost */
} kp_line_time;

/* A median that follows its samples. */
typedef struct kp_usual {
    double value;
    int64_t samples;
} kp_usual;

/* How the time of the lines that share the current stamp is divided. */
typedef struct kp_tick_plan {
    size_t lines, lines_read;
    int64_t stamp, passed; /* from that to the next of them */
    bool spread;           /* they get times of their own */
    double speed, rate;    /* the logger's: for short lines, and nanoseconds a byte of a term */
    double share;          /* the work in each gap but the last */
    double pause;          /* in the last gap */
    double variance;       /* of each gap with work */
    double doubt;          /* more of that, for the last gap */
} kp_tick_plan;

enum { KP_NOTED_LINES = 256 };

/* What the survey of a tick found of a line. */
typedef struct kp_line_note {
    uint8_t gap;
    bool is_term, is_large;
} kp_line_note;

typedef struct kp_clock {
    kp_tick_plan plan;
    kp_line_note notes[KP_NOTED_LINES];                    /* of the tick's first lines */
    double idle_time, idle_nominal, idle_gaps, idle_ticks; /* see GAP_IDLE */
    double nominal, charged;                               /* of all short lines so far */
    double pause_credit;
    kp_usual cap;   /* on the logger's speed */
    kp_usual work;  /* in one gap */
    kp_usual rate;  /* for large terms */
    int64_t *facts; /* the run's, to which it adds its account */
} kp_clock;

kp_clock kp_clock_start(int64_t facts[KP_FACT_COUNT]);

/* Call it for each of the server's lines, in order. It looks ahead through the line's `next`. */
kp_line_time kp_clock_read(kp_clock *clock, const kp_record *line);

/* The usual length of a tick in nanoseconds; 0 if the log does not show it. */
double kp_clock_resolution(const int64_t facts[KP_FACT_COUNT]);

#endif
