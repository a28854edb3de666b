/* `kprof export` */
#ifndef KP_CLI_EXPORT_H
#define KP_CLI_EXPORT_H

/* argv[0] is not read, and argv[argc] is NULL. Returns the exit status. */
int kp_command_export(int argc, char **argv);

#endif
