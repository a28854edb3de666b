/* One request's lines: its stack of open spans and its place in time.
 *
 * Each gap between two lines is charged once, to the span on top of the stack at that moment, so
 * spans' own times add up to the request. Nothing here returns an error: frames are reserved before
 * each line, and any other failure stays in the profile's error, which the caller checks.
 *
 * Narrowing changes nothing in how spans are built, only what is delivered. A span that begins on a
 * line that is not selected is `continued`: it is delivered, for its time alone, if it holds a
 * selected span or reaches into the selected stretch. Time outside that stretch is not charged. */
#ifndef KP_SPANS_FRAMES_H
#define KP_SPANS_FRAMES_H

#include "spans/budget.h"
#include "time/clock.h"

typedef struct kp_frame kp_frame;

/* An open span. */
struct kp_frame {
    kprof_span span;
    kp_frame *outer;
    kp_frame *attempt; /* the innermost attempt: itself, or one around it */
    size_t anchor;     /* it ends with a line that shares fewer context entries than this */
    kp_cost nested;    /* of the attempts in it */
    /* Of a call. */
    int64_t began;       /* its start, whatever narrowing leaves of it */
    int64_t lead;        /* its time before its first line, which may turn out not to be its own */
    int64_t spoke_at;    /* that line's time, */
    int64_t silent_work; /* and its own work until then, */
    bool spoke;          /* if there was one */
    bool awaits_line;    /* nothing inside it was logged yet, so the next gap is its own */
    bool match_logged;
    bool saw_false;         /* the last thing its condition evaluated to was `false` */
    bool refuted;           /* its last SMT query showed the condition to be false */
    bool unwound;           /* a loop or limit ended it */
    bool registered;        /* in the request's count of open rules */
    bool finished;          /* a pass or fallback that only waits for lines that comment on it */
    kp_text obstacle;       /* why the solver did not decide its condition */
    bool queried;           /* an SMT query in it was logged */
    uint32_t kore_rewrites; /* a fallback's: the rules that Kore applied in it */
    bool early_or_late;     /* it began outside the stretch that narrowing leaves in */
    bool holds_wanted;      /* a span in it was delivered */
    bool wanted;            /* set when it ends */
    /* These outlive the span, as the frame is used again. */
    kp_buffer kept_message, kept_term, kept_reason;
};

typedef struct kp_kore_call kp_kore_call;

/* The silences that opened a server's calls of Kore; see handovers.c. */
typedef struct kp_silences {
    kp_kore_call *first, *last;
    size_t count;
    int64_t usual;
} kp_silences;

/* What a server's requests share. The flags say what its lines have shown its filter to let
 * through. */
typedef struct kp_evidence {
    bool proxy, timing, differences;
    bool chatter; /* lines that only a broad filter has */
    bool failures, kore_failures;
    bool rewrite_successes, equation_successes, kore_successes;
    bool rewrite_matches, rewrite_mismatches;
    bool microseconds;
    int64_t facts[KP_FACT_COUNT];
    kp_silences silences;
    kp_budget budget;
} kp_evidence;

/* What all requests share. */
typedef struct kp_frame_pool {
    kp_profile *profile;
    kp_frame *spare; /* linked by `outer` */
    size_t spare_count;
    kp_rule **rule_by_name; /* by the number of its id in the profile's names */
    size_t rule_capacity;
    kp_buffer scratch;
} kp_frame_pool;

/* The step in progress, and what it leaves for a fallback. */
typedef struct kp_stepping {
    kp_frame *step;
    kp_frame *undecided; /* rewrites that matched and got no verdict, newest first */
    size_t undecided_count;
    bool obstructed;   /* an attempt in this step made Booster give up or retry */
    bool remainder;    /* a rule applied to only a part of the state */
    bool numbered;     /* this call has `depth` lines */
    int64_t in_call;   /* steps of this call of Booster */
    int64_t before;    /* steps of the request before this call; -1 while the log has not told */
    kp_cause cause;    /* why Booster gave up, */
    kp_rule *aborter;  /* at which rule, */
    kp_rule *blocker;  /* and the last equation that left a function unevaluated */
    kp_message reason; /* of the abort; its text is in `kept` */
    kp_buffer kept;
    kp_rule *guarded;     /* the step's first rewrite whose condition was undecided */
    size_t result_passes; /* since the proxy began to simplify a result, */
    bool result_changed;  /* and whether one changed its state */
} kp_stepping;

/* What calls were charged since the proxy's last `timing` line; see timing.c. */
typedef struct kp_ledger {
    int64_t booster, kore; /* in calls since the last such line */
    bool booster_called;
    int64_t executing; /* in Booster's execute calls */
    kp_stretch *claims;
    size_t claim_count, claim_capacity;
    /* A SimplifyM line, until the next shows whether the proxy or the client asked for it. */
    bool postponed;
    int64_t postponed_stamp, postponed_booster, postponed_kore;
    kp_text postponed_reason;
    kp_message postponed_message;
    kp_buffer kept_message;
} kp_ledger;

/* A request's place in time. Only frames.c and timing.c move it. */
typedef struct kp_request_time {
    int64_t charged; /* all time up to here is; measured durations can put it ahead of the line */
    int64_t until;   /* where the gap before the current line ends */
    int64_t latest;  /* the current line's time, */
    int64_t stamp;   /* and its stamp */
    kp_line_time line;
    kp_cost owed;            /* by the lines so far, to the time that is charged next */
    int64_t owed_by_execute; /* without timestamps: that logging, apart */
} kp_request_time;

enum {
    KP_RECENT_EQUATIONS = 32,
    KP_FRAMES_FOR_A_LINE = 8 /* the most that a line opens, besides one for each context entry */
};

typedef struct kp_request {
    kp_frame_pool *pool;
    kp_profile *profile;
    kp_evidence *evidence;
    kp_origin origin;
    kp_buffer id;
    kp_frame *top, *root;
    kp_frame *fallback, *pass, *call; /* NULL unless open */
    kp_entry *path;                   /* the context that the open frames stand for */
    size_t path_depth, path_capacity;
    kp_index open_rules;
    kp_request_time time;
    uint64_t line, previous_line;
    uint32_t term_hash;
    bool left_out;                        /* by narrowing, as a whole */
    bool other_context;                   /* as in the current line */
    int64_t steps_early, steps_in_time;   /* made before the stretch, and up to its end */
    bool announced;                       /* by "Processing request" */
    bool unnamed;                         /* no line has given its id */
    bool narrated;                        /* the proxy tells what it does */
    bool finished;                        /* its last `timing` line was read */
    bool mixed;                           /* it has lines of several requests */
    int64_t retries;                      /* of the next SMT query */
    kp_rule *recent[KP_RECENT_EQUATIONS]; /* the equations applied last */
    uint64_t recent_ids[KP_RECENT_EQUATIONS];
    size_t recent_count;
    kp_rule *kore_applied;    /* the equation that Kore may yet say again that it applied, and */
    uint32_t kore_applied_id; /* the value of its context entry */
    kp_rule *added_lemma;     /* sent by add-module, failed in Booster, and not yet seen in Kore */
    bool several_added;       /* more than one such */
    kp_message llvm_term;
    kp_buffer kept_llvm_term;
    kp_kore_call *kore_calls; /* that ended in the open pass or fallback */
    int64_t followed_at;      /* when the server was next seen at something else; 0 if it was not */
    bool by_engine;           /* the current line is one of the open call's */
    kp_stepping stepping;
    kp_ledger ledger;
} kp_request;

/* Makes sure that `count` frames can be opened. */
bool kp_frame_pool_reserve(kp_frame_pool *pool, size_t count);
void kp_frame_pool_free(kp_frame_pool *pool);

/* Puts a span on the stack, starting at the clock. Fill it in, then announce it. */
kp_frame *kp_span_open(kp_request *request, kp_kind kind, size_t anchor);
void kp_span_announce(kp_request *request, const kp_frame *frame);

/* Moves on to the next line: the gap before it is now to be charged. */
void kp_request_advance(kp_request *request, const kp_record *line, kp_line_time next);

/* Charges the time up to `until` to the span on top. */
void kp_request_charge_to(kp_request *request, int64_t until);

/* The same, with nothing cut out of it for an eventlog's pauses and solver calls. */
void kp_request_charge_whole(kp_request *request, int64_t until);

/* Charges what is left of the gap before the current line. */
static inline void kp_request_charge(kp_request *request) {
    kp_request_charge_to(request, request->time.until);
}

/* Ends the span on top at the clock and takes it off the stack, to be delivered later. */
kp_frame *kp_span_detach(kp_request *request);
void kp_span_deliver(kp_request *request, kp_frame *frame);

static inline void kp_span_close(kp_request *request) {
    kp_span_deliver(request, kp_span_detach(request));
}

/* Copies a message that has to outlive its line. */
kp_message kp_request_keep(kp_request *request, kp_buffer *buffer, kp_message message);

/* Gives back the frames of a request that is abandoned, and frees the rest. */
void kp_request_free(kp_request *request);

#endif
