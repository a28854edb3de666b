/* Where a command's result goes: standard output, or a file that is whole or not there at all. */
#ifndef KP_CLI_OUTPUT_H
#define KP_CLI_OUTPUT_H

#include <kprof/kprof.h>
#include <stdio.h>

typedef struct kp_output {
    FILE *file;
    char *path;      /* NULL for standard output */
    char *temporary; /* renamed to `path` at the end; NULL for devices and pipes */
    int failure;     /* the errno of the first write that failed */
} kp_output;

/* `path` may be NULL or "-". These tell the user when they fail. */
bool kp_output_open(kp_output *output, const char *path);
bool kp_output_write(kp_output *output, const void *bytes, size_t size);

/* Without `keep`, or after a failure, an earlier file of that name stays as it was. A reader that
 * has closed the pipe is no failure. */
bool kp_output_close(kp_output *output, bool keep);

/* All three at once. */
bool kp_output_whole(const char *path, const void *bytes, size_t size);

/* Checks that `path` can be written and is none of the inputs, before a long run depends on it. */
bool kp_output_check(const char *path, size_t input_count, char *const *inputs);

/* Sets `format` from a name given by the user, else from the ending of `path`; either may be NULL.
 * False if the name is not md, html or json. */
bool kp_output_format(const char *name, const char *path, kprof_format *format);

#endif
