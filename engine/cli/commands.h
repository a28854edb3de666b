/* The commands, and the steps that they share. What returns an int returns an exit status, and has
 * told the user of any failure. */
#ifndef KP_CLI_COMMANDS_H
#define KP_CLI_COMMANDS_H

#include "cli/options.h"

/* Each gets a new engine. */
int kp_command_report(kprof *engine, kp_command_line *line);
int kp_command_record(kprof *engine, kp_command_line *line);
int kp_command_try(kprof *engine, kp_command_line *line);
int kp_command_diff(kprof *baseline, kp_command_line *line);
int kp_command_merge(kprof *engine, kp_command_line *line);
int kp_command_filter(kprof *engine, kp_command_line *line);
int kp_command_export(kprof *engine, kp_command_line *line);

/* Gives the engine the line's settings, criteria and markers. */
kprof_status kp_apply_settings(kprof *engine, const kp_command_line *line);

/* Checks, before a long run depends on it, that the outputs can be written and destroy nothing. */
int kp_check_outputs(const kp_command_line *line);

/* Checks the line's outputs, and sets the engine up as the line says. If the line names no script,
 * the shipped report `usual_script` is loaded. With NULL, no script is. */
int kp_set_up(kprof *engine, const kp_command_line *line, const char *usual_script);

/* Reads the logs with a progress bar on a terminal, and finishes. After Ctrl-C it finishes early,
 * and the profile is marked partial. */
kprof_status kp_read_logs(kprof *engine, size_t count, char *const *paths);

/* Renews the report as the line's logs grow, until Ctrl-C or the end of a pipe. Then finishes. */
kprof_status kp_follow(kprof *engine, const kp_command_line *line);

/* Reads the line's logs with an engine that is set up, and writes the results. */
int kp_profile_logs(kprof *engine, const kp_command_line *line);

/* Renders a finished engine's report in the line's format, for the terminal as it is now. */
kprof_status kp_render_report(kprof *engine, const kp_command_line *line, const char **text,
                              size_t *size);

/* Writes a finished engine's report, and tells of what a script failed the run for. */
int kp_write_report(kprof *engine, const kp_command_line *line);

/* Writes a finished profile, compressed unless it goes to standard output or a JSON file. */
int kp_save_profile(kprof *engine, const char *path);

/* In seconds, by a clock that never steps back. */
double kp_now(void);

/* From now on the first SIGINT or SIGTERM only sets what kp_interrupted tells. */
void kp_catch_interrupts(void);
bool kp_interrupted(void);

#endif
