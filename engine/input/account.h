/* A summary that owns its texts: of one source, or of all the sources of an input. */
#ifndef KP_INPUT_ACCOUNT_H
#define KP_INPUT_ACCOUNT_H

#include "input/diagnosis.h"
#include "input/input.h"

/* Zero-initialised is empty. Each function returns false when out of memory. */
typedef struct kp_account {
    kp_input_summary summary; /* its `name` and `format` are not owned */
    kp_content content;       /* the most telling of the sources that held no record */
} kp_account;

/* Counts `count` lines from `line` on as skipped. */
bool kp_account_skip(kp_account *account, const char *name, uint64_t line, uint64_t count,
                     const char *cause);

/* Says why reading did not reach the end, unless that is known already. `line` may be 0. */
bool kp_account_mark_partial(kp_account *account, const char *name, uint64_t line,
                             const char *cause);

bool kp_account_add(kp_account *account, const kp_input_summary *part);

/* Frees the texts and leaves it empty. */
void kp_account_clear(kp_account *account);

#endif
