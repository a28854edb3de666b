/* The contents of pyk's --bug-report tarball. A member's name is never used as a path: what is
 * needed goes to files that kprof names, so no member can land anywhere else. */
#ifndef KP_CLI_RECORD_BUG_REPORT_H
#define KP_CLI_RECORD_BUG_REPORT_H

#include <stdio.h>

#include "cli/record/files.h"
#include "cli/record/strings.h"

typedef struct kp_stored_request {
    char *name;
    off_t offset; /* in the spool */
    size_t size;
    int64_t turn;    /* its number in sequence/; -1 if it has none */
    size_t position; /* in the tarball, among those with a turn */
} kp_stored_request;

/* Zero-initialise it, and set the two paths. */
typedef struct kp_bug_report {
    kp_path definition;
    kp_path llvm_definition;
    bool has_llvm_definition;
    kp_buffer instance; /* the text of server_instance.json */
    FILE *spool;
    kp_stored_request *requests; /* in the order to send them */
    size_t count, capacity;
} kp_bug_report;

bool kp_bug_report_read(kp_bug_report *report, const char *tarball, kp_error *error);

/* Replaces what `text` holds by a request's text. */
bool kp_bug_report_request(const kp_bug_report *report, size_t number, kp_buffer *text,
                           kp_error *error);
void kp_bug_report_free(kp_bug_report *report);

#endif
