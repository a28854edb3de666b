/* Which lines --context, --request, --from and --to select. */
#ifndef KP_FILTER_SELECTION_H
#define KP_FILTER_SELECTION_H

#include "filter/pattern.h"
#include "input/reader.h"

/* moment.c: the times that --from and --to take. */

/* Reads "90", "1.5s", "2m30s" or "250ms" as an offset, and a log's own timestamp as a stamp. */
bool kp_moment_parse(const char *text, kp_moment *moment, kp_error *error);

/* As a stamp, for a log that begins at `start`; `otherwise` if no moment was given. */
int64_t kp_moment_resolve(kp_moment moment, int64_t start, int64_t otherwise);

/* Zero-initialised, with `lexicon` and `error` set, selects everything. */
typedef struct kp_selection {
    kp_lexicon *lexicon;
    kp_error *error;
    kp_pattern **patterns; /* a line must match one */
    size_t pattern_count, pattern_capacity;
    kp_names requests; /* ids, or shell patterns for them */
    kp_moment from, to;
    /* Of the source being read. */
    const char *source;
    int64_t first_stamp;
    kp_stretch stretch; /* that `from` and `to` come to */
    bool announced;     /* the last line was the proxy's "Processing request" */
    bool outside;       /* its server is starting up or shutting down */
    kp_buffer current;  /* the request that lines without an entry for one belong to */
    kp_buffer judged;   /* the last request that was looked up in `requests` */
    bool judged_wanted;
} kp_selection;

bool kp_selection_add_pattern(kp_selection *selection, const char *pattern);
bool kp_selection_add_request(kp_selection *selection, const char *id);
void kp_selection_free(kp_selection *selection);

void kp_selection_begin(kp_selection *selection, const kp_source *source);

/* These two take each line of a source in turn, and fill the error on failure. The first says
 * whether the line is selected as it stands. The second marks it for the building of spans. */
bool kp_selection_has(kp_selection *selection, const kp_record *record);
void kp_selection_mark(kp_selection *selection, kp_record *record);

#endif
