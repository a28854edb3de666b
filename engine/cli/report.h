/* `kprof [options] LOG... [-- script options]` */
#ifndef KP_CLI_REPORT_H
#define KP_CLI_REPORT_H

/* argv[0] is not read, and argv[argc] is NULL. Returns the exit status. */
int kp_command_report(int argc, char **argv);

/* Does all of that which needs no log, so that a mistake shows before a long recording. */
int kp_check_report(int argc, char **argv);

#endif
