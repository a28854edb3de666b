/* The server stamps its lines from a cached clock, so a run of lines shares each stamp: a tick. The
 * time to the next stamp is exactly what those lines and the work between them took. This file
 * divides it, once and for good, before any span sees the lines:
 *
 * 1. Each line costs the logger a nominal time, from its size, times the logger's speed. The speed
 *    is measured on the gaps between a failed match and the next rule, where the server does next
 *    to nothing. Large terms have a rate of their own, measured on the gaps after them.
 * 2. What is left is work. Each gap that can hold work gets an even share, up to twice the usual,
 *    and the last gap, in which the clock moved, gets the rest.
 * 3. A long rest in a gap that holds no work is a pause of the runtime, and the logger's, whose
 *    garbage it collects. In matching it is one only as far as pauses were seen in such gaps.
 *
 * No part is negative, and the parts of a tick add up to it. Only a server's own lines count, so
 * its times do not depend on other logs. The constants come from recordings with an exact clock
 * beside them; docs/time.md gives the accuracy. */
#include "time/clock.h"

#include <math.h>

#include "base/vocabulary.h"

/* Nanoseconds at a speed of 1. */
static const double LINE_COST = 34e3, TEXT_BYTE_COST = 105;
static const double FIRST_WORK = 60e3, MOST_USUAL_WORK = 150e3;

/* A match takes at least LEAST_MATCH times as long as writing its rule's line, which caps the
 * speed. Until the speed is measured it is guessed: 1, or as near as lies between LEAST_GUESS of
 * that cap and the cap. The guess counts as much as idle gaps of GUESS_WEIGHT nanoseconds. */
static const double LEAST_MATCH = 0.75, LEAST_GUESS = 0.82, MOST_GUESS = 2;
static const double GUESS_WEIGHT = 0.4e9;

/* The clock moves most readily when the logger flushes, so idle gaps, which follow the longer
 * lines, get more than their share of a slow clock's ticks. The logger's time in them is what they
 * got, times LANDING_FACTOR, times the share of them in which the clock moved to this power. */
static const double LANDING_FACTOR = 1.12, LANDING_POWER = 0.092;

/* Where the clock moved in work, that gap is likelier a long one, and the others get this much. */
static const double SHARE_BESIDE_WORK = 0.7;

/* The work between two of Kore's lines, against that between two of Booster's. */
static const double KORE_GAP = 16;

static const double SHORTEST_PAUSE = 5e6, LONGEST_PAUSE = 1e9, LONGEST_TICK = 50e6;

enum { ENOUGH_SAMPLES = 20, MOST_LINES_AHEAD = 4096 };

typedef enum gap_kind {
    GAP_WORK,
    GAP_MATCH,      /* from Booster's naming a rule to the end of matching it */
    GAP_IDLE,       /* from a failed match to the next rule */
    GAP_AFTER_TERM, /* whatever Booster does there is lost beside the writing */
} gap_kind;

/* The lines that share a stamp. */
typedef struct tick {
    size_t lines;
    double working_gaps, match_gaps, idle_gaps;
    double nominal, match_nominal, idle_nominal; /* of the short lines */
    double short_bytes, term_bytes;
    double length;     /* to the next stamp; 0 if there is none yet */
    gap_kind last_gap; /* in which the clock moved */
    bool in_kore;      /* that gap is */
    bool one_request;  /* and none of its proxy's lines, whose stamps must stand */
} tick;

static bool is_term(const kp_record *line) {
    uint32_t word = line->depth > 0 ? line->context[line->depth - 1].word : KP_WORD_COUNT;
    return line->message.form == KP_MESSAGE_JSON || word == KP_WORD_KORE_TERM ||
           word == KP_WORD_SUBSTITUTION;
}

/* Not by the message's own size, which changes when a log is saved with other spacing. */
static bool is_long(const kp_record *line) {
    enum { USUAL_FRAMING = 100, USUAL_ENTRY = 20 };
    return line->bytes >= KP_LARGE_TERM + USUAL_FRAMING + USUAL_ENTRY * line->depth;
}

static double nominal_cost(const kp_record *line, kp_line_note note) {
    return LINE_COST + (note.is_term ? KP_TERM_BYTE_COST : TEXT_BYTE_COST) * line->bytes;
}

static bool has_word(const kp_record *line, size_t position, kp_word word) {
    return position < line->depth && line->context[position].word == word;
}

static gap_kind kind_of_gap(const kp_record *line, bool is_large, const kp_record *next) {
    if (!next || !has_word(line, 0, KP_WORD_BOOSTER) || !has_word(next, 0, KP_WORD_BOOSTER) ||
        next->depth < 3) {
        return GAP_WORK;
    }
    size_t tail = next->depth - 1;
    bool next_rule = has_word(next, tail, KP_WORD_DETAIL);
    if (has_word(line, line->depth - 1, KP_WORD_DETAIL)) {
        return next_rule || has_word(next, line->depth - 1, KP_WORD_MATCH) ? GAP_MATCH : GAP_WORK;
    }
    if (is_large) {
        return GAP_AFTER_TERM;
    }
    bool failed = has_word(line, tail, KP_WORD_MATCH) && has_word(line, tail + 1, KP_WORD_FAILURE);
    bool same_term = failed && next->context[tail - 2].value == line->context[tail - 2].value;
    return next_rule && same_term ? GAP_IDLE : GAP_WORK;
}

static inline kp_line_note note_of(const kp_record *line, const kp_record *next) {
    bool term = is_term(line), large = term && is_long(line);
    return (kp_line_note){(uint8_t)kind_of_gap(line, large, next), term, large};
}

static bool holds_work(gap_kind kind) {
    return kind == GAP_WORK || kind == GAP_MATCH;
}

static const kp_record *next_of_server(const kp_record *line) {
    const kp_record *next = line->stamp == KP_NO_STAMP ? NULL : line->next;
    for (size_t passed = 0; next && next->server != line->server; next = next->next) {
        if (++passed == MOST_LINES_AHEAD) {
            return NULL;
        }
    }
    return next;
}

static tick survey(kp_clock *clock, const kp_record *first) {
    tick found = {.one_request = true};
    for (const kp_record *line = first, *next;; line = next) {
        next = next_of_server(line);
        kp_record_fetch_after(next);
        kp_line_note note = note_of(line, next);
        if (found.lines < KP_NOTED_LINES) {
            clock->notes[found.lines] = note;
        }
        found.last_gap = note.gap;
        found.lines++;
        found.working_gaps += holds_work(found.last_gap);
        found.match_gaps += found.last_gap == GAP_MATCH;
        if (note.is_large) {
            found.term_bytes += line->bytes;
        } else {
            double nominal = nominal_cost(line, note);
            found.short_bytes += line->bytes;
            found.nominal += nominal;
            found.match_nominal += found.last_gap == GAP_MATCH ? nominal : 0;
            found.idle_gaps += found.last_gap == GAP_IDLE;
            found.idle_nominal += found.last_gap == GAP_IDLE ? nominal : 0;
        }
        found.one_request &= next && kp_text_equal(next->request, first->request);
        if (!next || next->stamp != first->stamp) {
            found.in_kore = has_word(line, 0, KP_WORD_KORE);
            found.length =
                next && next->stamp > first->stamp ? (double)(next->stamp - first->stamp) : 0;
            return found;
        }
        found.one_request &= !has_word(next, 0, KP_WORD_PROXY);
    }
}

/* Long strides at first, so that the median is near after a handful of samples. */
static void follow(kp_usual *usual, double sample, double least, double most) {
    double stride = 1.01 + 1 / (2 + (double)usual->samples++);
    usual->value = sample > usual->value ? fmin(usual->value * stride, most)
                                         : fmax(usual->value / stride, least);
}

/* Earlier lines were charged at earlier estimates, and some ticks were too short to pay. The
 * difference is made up over the next lines, so that the run's total follows the best estimate. */
static double speed_of(const kp_clock *clock) {
    double cap = clock->cap.value;
    double guess = fmin(fmax(1, fmin(LEAST_GUESS * cap, MOST_GUESS)), cap);
    if (clock->idle_ticks < ENOUGH_SAMPLES) {
        return guess;
    }
    double moved = clock->idle_ticks / clock->idle_gaps;
    double measured = LANDING_FACTOR * pow(moved, LANDING_POWER) * clock->idle_time;
    double speed = (measured + guess * GUESS_WEIGHT) / (clock->idle_nominal + GUESS_WEIGHT);
    speed = clock->cap.samples < ENOUGH_SAMPLES ? speed : fmin(speed, cap);
    double arrears =
        (speed * clock->nominal - clock->charged) / fmax(clock->nominal / 8, GUESS_WEIGHT);
    return fmin(fmax(speed + arrears, speed / 2), 2 * speed);
}

/* The part of `rest`, in the tick's last gap, that is a pause. */
static double find_pause(kp_clock *clock, const tick *now, double rest) {
    if (now->last_gap == GAP_AFTER_TERM) {
        double writing = fmax(clock->rate.value, KP_TERM_BYTE_COST) * now->term_bytes;
        if (rest <= 10 * writing + SHORTEST_PAUSE) {
            clock->pause_credit += rest > writing + SHORTEST_PAUSE ? rest : 0;
            return rest;
        }
    }
    if (rest < SHORTEST_PAUSE || rest > LONGEST_PAUSE || now->last_gap == GAP_WORK) {
        return 0;
    }
    if (now->last_gap == GAP_IDLE) {
        int64_t microseconds = (int64_t)(rest / 1000);
        clock->facts[KP_FACT_PAUSE_TIME] += microseconds;
        clock->facts[KP_FACT_PAUSE_SQUARES] += microseconds * microseconds;
        clock->pause_credit += rest;
    } else if (rest > LONGEST_TICK && rest <= clock->pause_credit) {
        clock->pause_credit -= rest;
    } else {
        return 0;
    }
    return rest;
}

static void learn(kp_clock *clock, const tick *now, double work) {
    const kp_tick_plan *plan = &clock->plan;
    if (now->last_gap == GAP_AFTER_TERM) {
        double others = plan->speed * now->nominal + now->working_gaps * clock->work.value;
        follow(&clock->rate, (now->length - others) / now->term_bytes, 50, 2000);
    } else if (now->lines > 1 && now->length <= LONGEST_TICK && now->term_bytes == 0) {
        clock->facts[KP_FACT_CLOCK_TICKS]++;
        clock->facts[KP_FACT_CLOCK_LOGARITHMS] += (int64_t)(1000 * log(now->length));
        follow(&clock->work, work / fmax(1, now->working_gaps), 5e3, MOST_USUAL_WORK);
        if (now->match_gaps + now->idle_gaps > 0.75 * (double)now->lines) {
            follow(&clock->cap, now->length / (now->nominal + LEAST_MATCH * now->match_nominal),
                   0.1, 100);
        }
    }
    if (now->one_request && now->term_bytes == 0) {
        bool idle = now->last_gap == GAP_IDLE;
        clock->idle_gaps += now->idle_gaps;
        clock->idle_nominal += now->idle_nominal;
        clock->idle_ticks += idle;
        clock->idle_time += idle ? fmin(now->length - plan->pause, LONGEST_TICK) : 0;
        clock->nominal += now->nominal;
        clock->charged += plan->speed * now->nominal;
    }
}

static void add_to_facts(kp_clock *clock, const tick *now) {
    int64_t *facts = clock->facts;
    facts[KP_FACT_SHORT_BYTES] += (int64_t)now->short_bytes;
    facts[KP_FACT_SHORT_LOGGING] += (int64_t)(clock->plan.speed * now->nominal);
    facts[KP_FACT_SHORT_MEASURED] +=
        clock->idle_ticks >= ENOUGH_SAMPLES ? (int64_t)now->short_bytes : 0;
    facts[KP_FACT_TERM_BYTES] += (int64_t)now->term_bytes;
    facts[KP_FACT_TERM_LOGGING] += (int64_t)(clock->plan.rate * now->term_bytes);
    facts[KP_FACT_TERM_MEASURED] +=
        clock->rate.samples >= ENOUGH_SAMPLES ? (int64_t)now->term_bytes : 0;
}

/* Each tick is taken for a sample of where the server is. A long match may also be a pause, and a
 * pause found there a long match. Kore's gaps are long, so the rest may belong to any of them. */
static void estimate_error(kp_clock *clock, const tick *now, double rest) {
    static const double LEAST_SAMPLED = 1e6;
    double gap = 2 * LINE_COST + clock->work.value;
    double sampled = fmin(now->length, gap * (double)now->lines) + LEAST_SAMPLED;
    clock->plan.variance = now->lines > 1 || clock->idle_ticks > 0 ? sampled * gap / 4 : 0;
    bool is_sample =
        (double)clock->facts[KP_FACT_CLOCK_TICKS] + clock->idle_ticks >= ENOUGH_SAMPLES;
    bool doubtful = now->in_kore ? now->lines > 1 && rest < LONGEST_TICK
                                 : is_sample && now->last_gap == GAP_MATCH && rest > SHORTEST_PAUSE;
    clock->plan.doubt = doubtful ? pow(fmin(rest, LONGEST_PAUSE) / 2, 2) : 0;
}

static void divide(kp_clock *clock, const tick *now) {
    kp_tick_plan *plan = &clock->plan;
    double logging = plan->speed * now->nominal + plan->rate * now->term_bytes;
    double affordable = fmin(1, now->length / logging);
    plan->speed *= affordable;
    plan->rate *= affordable;
    double work = fmax(0, now->length - logging);
    plan->spread = now->one_request && clock->facts[KP_FACT_CLOCK_TICKS] >= ENOUGH_SAMPLES;
    if (plan->spread && now->working_gaps > 0) {
        plan->share =
            fmin(work / now->working_gaps, (now->term_bytes > 0 ? 1 : 2) * clock->work.value) *
            (holds_work(now->last_gap) ? SHARE_BESIDE_WORK : 1);
    }
    double rest = work - plan->share * now->working_gaps;
    plan->pause = now->one_request ? find_pause(clock, now, rest) : 0;
    estimate_error(clock, now, rest);
    learn(clock, now, work);
}

kp_clock kp_clock_start(int64_t facts[KP_FACT_COUNT]) {
    return (kp_clock){
        .facts = facts, .cap.value = 1, .work.value = FIRST_WORK, .rate.value = KP_TERM_BYTE_COST};
}

kp_line_time kp_clock_read(kp_clock *clock, const kp_record *line) {
    kp_tick_plan *plan = &clock->plan;
    if (plan->lines_read == plan->lines || line->stamp != plan->stamp) {
        tick now = survey(clock, line);
        *plan = (kp_tick_plan){.stamp = line->stamp,
                               .lines = now.lines,
                               .speed = speed_of(clock),
                               .rate = clock->rate.value};
        if (now.length > 0) {
            divide(clock, &now);
        }
        add_to_facts(clock, &now);
    }
    kp_line_note note = plan->lines_read < KP_NOTED_LINES ? clock->notes[plan->lines_read]
                                                          : note_of(line, next_of_server(line));
    bool last = ++plan->lines_read == plan->lines;
    bool works = holds_work(note.gap);
    double logging =
        note.is_large ? plan->rate * line->bytes : plan->speed * nominal_cost(line, note);
    double gaps = !works ? 0 : has_word(line, 0, KP_WORD_KORE) ? KORE_GAP : 1;
    double variance = gaps * plan->variance + (last ? plan->doubt : 0);
    int64_t passed = plan->passed / 1000 * 1000; /* as coarse as stamps are */
    kp_line_time read = {.time = line->stamp + passed,
                         .logging = (int64_t)(logging + (last ? plan->pause : 0)),
                         .variance = (int64_t)(variance / 1e6)};
    plan->passed += plan->spread ? read.logging + (works ? (int64_t)plan->share : 0) : 0;
    return read;
}

double kp_clock_resolution(const int64_t facts[KP_FACT_COUNT]) {
    double ticks = (double)facts[KP_FACT_CLOCK_TICKS];
    return ticks < ENOUGH_SAMPLES
               ? 0
               : fmin(exp((double)facts[KP_FACT_CLOCK_LOGARITHMS] / ticks / 1000), LONGEST_TICK);
}
