/* Context filters in the syntax of the backend's --log-context; docs/filtering.md describes it. */
#ifndef KP_FILTER_PATTERN_H
#define KP_FILTER_PATTERN_H

#include "base/buffer.h"
#include "base/lexicon.h"
#include "base/record.h"

enum { KP_PATTERN_MOST_STEPS = 63, KP_PATTERN_MOST_NESTING = 60, KP_PATTERN_MEMO_SIZE = 1024 };

typedef enum kp_test_kind {
    KP_TEST_EXACT,
    KP_TEST_PREFIX,
    KP_TEST_SUFFIX,
    KP_TEST_INFIX,
    KP_TEST_NOT,
    KP_TEST_AND,
    KP_TEST_OR,
    KP_TEST_STEP_END
} kp_test_kind;

typedef struct kp_test {
    kp_test_kind kind;
    kp_text text;
} kp_test;

/* Bit N stands for step N. A step is what stands between two of `,` and `>`. */
typedef uint64_t kp_steps;

typedef struct kp_pattern_memo {
    kp_entry entry;
    kp_steps steps;
    bool filled;
} kp_pattern_memo;

typedef struct kp_pattern {
    kp_buffer source;
    kp_test *tests; /* each step's, in postfix order */
    size_t count, capacity;
    kp_steps last;
    kp_steps deep;         /* those after `>` */
    bool closed;           /* it ends in `.` */
    const char *objection; /* why the server would not read it so; NULL if it would */
    kp_buffer scratch;
    kp_pattern_memo memo[KP_PATTERN_MEMO_SIZE];
} kp_pattern;

/* NULL on failure. */
kp_pattern *kp_pattern_new(const char *source, kp_error *error);
void kp_pattern_free(kp_pattern *pattern);

/* Whether the context matches: a `request` entry unless `request` is empty, then `depth` entries.
 * Give every call the same `lexicon`. Out of memory shows as `scratch.failed`. */
bool kp_pattern_matches(kp_pattern *pattern, kp_lexicon *lexicon, kp_text request,
                        const kp_entry *context, size_t depth);

/* Whether any line of this request could match. */
bool kp_pattern_admits(kp_pattern *pattern, kp_text request);

#endif
