/* `kprof merge` */
#ifndef KP_CLI_MERGE_H
#define KP_CLI_MERGE_H

#include <kprof/kprof.h>

/* Writes the finished profile of an engine that was prepared for it, compressed unless it goes to
 * standard output or a .json or .jsonl file. Returns the exit status. */
int kp_save_profile(kprof *engine, const char *path);

/* argv[0] is not read, and argv[argc] is NULL. Returns the exit status. */
int kp_command_merge(int argc, char **argv);

#endif
