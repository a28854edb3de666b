/* Feeds a log from standard input to kprof, and prints each request and each slow SMT query as it
 * ends. Build it against an installed kprof:
 *
 *   cc spans.c $(pkg-config --cflags --libs kprof) -o spans */
#include <stdio.h>
#include <string.h>

#include <kprof/span.h>

static const char *text_of(const kprof_span *span, const char *field) {
    const char *text = kprof_span_text(span, field);
    return text ? text : "?";
}

static bool print_span(void *user, const kprof_span *span) {
    const double *slow = user;
    double seconds = 0;
    if (!kprof_span_number(span, "raw_seconds", &seconds)) {
        return true; /* the log has no timestamps */
    }
    if (strcmp(text_of(span, "kind"), "request") == 0) {
        printf("%8.3f s  %s request\n", seconds, text_of(span, "method"));
    } else if (seconds >= *slow) {
        printf("%8.3f s    SMT query for %s\n", seconds, text_of(span, "rule"));
    }
    return true;
}

static kprof_status profile(kprof *engine, FILE *log) {
    double slow = 0.1;
    kprof_status status = kprof_on_span(engine, "request,smt", print_span, &slow);
    char chunk[65536];
    while (status == KPROF_OK && !feof(log) && !ferror(log)) {
        status = kprof_feed(engine, chunk, fread(chunk, 1, sizeof chunk, log));
    }
    return status == KPROF_OK ? kprof_finish(engine) : status;
}

int main(void) {
    kprof *engine = kprof_new();
    if (!engine) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    bool failed = profile(engine, stdin) != KPROF_OK || ferror(stdin);
    if (failed) {
        fprintf(stderr, "%s\n", ferror(stdin) ? "cannot read the log" : kprof_error(engine));
    }
    kprof_free(engine);
    return failed;
}
