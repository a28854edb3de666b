/* `kprof filter` */
#ifndef KP_CLI_FILTER_H
#define KP_CLI_FILTER_H

/* argv[0] is not read, and argv[argc] is NULL. Returns the exit status. */
int kp_command_filter(int argc, char **argv);

#endif
