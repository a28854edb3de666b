/* Which lines --context, --request, --from and --to select. */
#ifndef KP_FILTER_SELECTION_H
#define KP_FILTER_SELECTION_H

#include "filter/moment.h"
#include "filter/pattern.h"
#include "input/reader.h"

/* Zero-initialised, with `names` and `error` set, selects everything. */
typedef struct kp_selection {
    const kp_names *names;
    kp_error *error;
    kp_pattern **patterns; /* a line must match one */
    size_t pattern_count, pattern_capacity;
    kp_names requests; /* ids, or shell patterns for them */
    kp_moment from, to;
    /* Of the source being read. */
    const char *source;
    int64_t first_stamp;
    bool outside;      /* its server is starting up or shutting down */
    kp_buffer current; /* the request that lines without an entry for one belong to */
    kp_buffer judged;  /* the last request that was looked up in `requests` */
    bool judged_wanted;
} kp_selection;

/* Where a line stands, apart from what the patterns say of it. */
typedef struct kp_standing {
    kp_text request; /* whether the line names it or not; empty outside requests */
    bool of_server;  /* part of a server's start-up or shutdown */
    bool announces;  /* the proxy's "Processing request" */
    bool wanted;     /* by the requests and times asked for */
} kp_standing;

bool kp_selection_add_pattern(kp_selection *selection, const char *pattern);
bool kp_selection_add_request(kp_selection *selection, const char *id);
void kp_selection_free(kp_selection *selection);

void kp_selection_begin(kp_selection *selection, const kp_source *source);

/* Takes each line of a source in turn. False on failure. */
bool kp_selection_place(kp_selection *selection, const kp_record *record, kp_standing *standing);

/* Whether a pattern matches the line's context below `request`, or there is no pattern. */
bool kp_selection_matches(kp_selection *selection, kp_text request, const kp_record *record);

/* Whether a pattern could match any line of the request. */
bool kp_selection_admits(kp_selection *selection, kp_text request);

#endif
