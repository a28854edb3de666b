/* Where a command's result goes: standard output, or a file that is whole or not there at all. */
#ifndef KP_CLI_OUTPUT_H
#define KP_CLI_OUTPUT_H

#include <kprof/files.h>

#include "cli/files.h"
#include "cli/options.h"

typedef struct kp_output {
    FILE *file;
    kp_path path;      /* "" for standard output */
    kp_path temporary; /* renamed to `path` at the end; "" for devices and pipes */
    int failure;       /* the errno of the first write that failed */
    void (*on_pipe)(int), (*on_size)(int); /* handlers that are set aside meanwhile */
} kp_output;

/* `path` may be NULL or "-". These tell the user when they fail. */
bool kp_output_open(kp_output *output, const char *path);
bool kp_output_write(kp_output *output, const void *bytes, size_t size);

/* Without `keep`, or after a failure, an earlier file of that name stays as it was. A reader that
 * has closed the pipe is no failure. */
bool kp_output_close(kp_output *output, bool keep);

/* All three at once. The first two return an exit status. */
int kp_output_whole(const char *path, const void *bytes, size_t size);
int kp_output_text(const char *path, const char *text);
bool kp_output_compressed(const char *path, FILE *plain, kprof_compression compression);

/* Lets a later `kprof filter` replace the file, which has been written to its end. */
void kp_mark_filtered(FILE *file);

/* Removes an unfinished output, and ends the process by this signal. It serves as a handler. */
void kp_end_by_signal(int number);

bool kp_output_is_terminal(const kp_command_line *line);

/* Sets `format` from --format, else from where the output goes. False if --format names none. */
bool kp_output_format(const kp_command_line *line, kprof_format *format);

#endif
