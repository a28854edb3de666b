/* kprof record: runs a proof with logging on, and reports on it. */
#ifndef KP_CLI_RECORD_RECORD_H
#define KP_CLI_RECORD_RECORD_H

/* Returns the recorded command's exit status, unless that is 0 and kprof itself failed. */
int kp_command_record(int argc, char **argv);

#endif
