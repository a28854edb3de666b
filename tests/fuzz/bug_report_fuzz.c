/* Bug reports, and whatever they hold as requests and as answers. */
#include <kprof/bug_report.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_requests(kprof_bug_report *report) {
    for (size_t i = 0; i < kprof_bug_report_count(report); i++) {
        const char *name = NULL;
        const char *request = kprof_bug_report_request(report, i, &name);
        if (!request || !strstr(name, "_request.json")) {
            abort();
        }
        size_t whole = strlen(request);
        size_t size = 0;
        const char *member = kprof_json_member(request, whole, "params", &size);
        if (member && (member < request || member + size > request + whole)) {
            abort();
        }
        kprof_digest_answer(request, whole);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = tmpfile();
    if (!file || fwrite(data, 1, size, file) != size || fseek(file, 0, SEEK_SET) != 0) {
        abort();
    }
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    kprof_bug_report *report = kprof_bug_report_open(path, "/dev/null", "/dev/null");
    if (!kprof_bug_report_error(report)) {
        kprof_bug_report_program(report);
        kprof_bug_report_module(report);
        for (size_t i = 0; kprof_bug_report_argument(report, i); i++) {
        }
        read_requests(report);
    }
    kprof_bug_report_free(report);
    fclose(file);
    return 0;
}
