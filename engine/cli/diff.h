/* `kprof diff` */
#ifndef KP_CLI_DIFF_H
#define KP_CLI_DIFF_H

/* argv[0] is not read, and argv[argc] is NULL. Returns the exit status. */
int kp_command_diff(int argc, char **argv);

#endif
