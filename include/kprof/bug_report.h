/* What is needed to replay a tarball that pyk's --bug-report wrote. A member's name is never used
 * as a path, so nothing is written but the files that the caller names. */
#ifndef KPROF_BUG_REPORT_H
#define KPROF_BUG_REPORT_H

#include <kprof/kprof.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kprof_bug_report kprof_bug_report;

/* Reads the tarball, and writes its definitions to the two paths; the second only if it has one for
 * LLVM. NULL when out of memory. Other failures show in kprof_bug_report_error. */
KPROF_API kprof_bug_report *kprof_bug_report_open(const char *tarball, const char *definition,
                                                  const char *llvm_definition);
KPROF_API void kprof_bug_report_free(kprof_bug_report *report);

/* Why a call failed; NULL if none has. */
KPROF_API const char *kprof_bug_report_error(const kprof_bug_report *report);

/* Each text from the next four functions lives until the next call of any of them. */

/* The server's program, and its main module; "" if the tarball does not say. */
KPROF_API const char *kprof_bug_report_program(kprof_bug_report *report);
KPROF_API const char *kprof_bug_report_module(kprof_bug_report *report);

/* A word of the server's further arguments, counting from 0; NULL past the last. */
KPROF_API const char *kprof_bug_report_argument(kprof_bug_report *report, size_t number);

/* A request's text, counting from 0 in the order of sending, and its member's name. NULL past the
 * last, or on failure. */
KPROF_API const char *kprof_bug_report_request(kprof_bug_report *report, size_t number,
                                               const char **name);
KPROF_API size_t kprof_bug_report_count(const kprof_bug_report *report);

/* Finds a member of a request or an answer, however deep its terms are. Returns where the member's
 * JSON text starts in `object`, and sets `size`. NULL if there is no such member, or `object` is
 * not one whole JSON object. */
KPROF_API const char *kprof_json_member(const char *object, size_t object_size, const char *name,
                                        size_t *size);

/* Answers to one request agree in what their digests agree in. What only tells how an answer came
 * about, such as its logs, is left out. Digests may differ between releases. */
typedef struct kprof_answer_digest {
    uint64_t outcome; /* why and where it stopped, its verdict, or its error */
    uint64_t state;   /* all else */
} kprof_answer_digest;
KPROF_API kprof_answer_digest kprof_digest_answer(const char *answer, size_t size);

#ifdef __cplusplus
}
#endif

#endif
