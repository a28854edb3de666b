/* The command line. One table, in options.c, has every command's options and their help. */
#ifndef KP_CLI_OPTIONS_H
#define KP_CLI_OPTIONS_H

#include "cli/strings.h"

/* Bits, so that an option can name all the commands that take it. */
enum {
    KP_REPORT = 1,
    KP_RECORD = 2,
    KP_DIFF = 4,
    KP_MERGE = 8,
    KP_FILTER = 16,
    KP_EXPORT = 32,
    KP_TRY = 64
};

typedef enum kp_option {
    /* These go to the engine as they are, each with its row's code. */
    KP_OPTION_SETTING,
    KP_OPTION_CRITERION,
    KP_OPTION_SAMPLES,
    KP_OPTION_EXPORT_SETTING,
    KP_OPTION_EXPORT_FILTER,
    KP_OPTION_FOR_SCRIPT,
    /* The commands ask for these. */
    KP_OPTION_SCRIPT,
    KP_OPTION_LIST,
    KP_OPTION_PRINT_SCRIPT,
    KP_OPTION_OUTPUT,
    KP_OPTION_FORMAT,
    KP_OPTION_PROJECT,
    KP_OPTION_EXPORT_FORMAT,
    KP_OPTION_DEFINITION,
    KP_OPTION_SAVE,
    KP_OPTION_START,
    KP_OPTION_END,
    KP_OPTION_NO_BINUTILS,
    KP_OPTION_FOLLOW,
    KP_OPTION_FOLDER,
    KP_OPTION_PRESET,
    KP_OPTION_EVENTLOG,
    KP_OPTION_PERF,
    KP_OPTION_PRINT_FLAGS,
    KP_OPTION_BUG_REPORT,
    KP_OPTION_NO_REPORT,
    KP_OPTION_WITH,
    KP_OPTION_EDITED,
    KP_OPTION_REPEAT,
    KP_OPTION_HELP,
    KP_OPTION_VERSION
} kp_option;

typedef struct kp_given {
    kp_option option;
    int code;
    const char *name;
    const char *value; /* "" for a switch */
    int64_t number;    /* an amount, a choice's position from 1, or else 1 */
} kp_given;

typedef struct kp_command_line {
    unsigned command;
    const char *command_name; /* "" for the report */
    kp_given *given;          /* in the user's order */
    size_t count;
    kp_strings operands;
    kp_strings rest; /* what follows `--`, or for `record` the first operand */
} kp_command_line;

/* Fills a line whose command is set. False, having said why, if the usage is wrong. */
bool kp_options_parse(kp_command_line *line, int argc, char **argv);

/* Adds the help of the command's options, a line each. */
void kp_options_help(unsigned command, kp_strings *lines);

/* The last time that the option was given, or NULL. */
const kp_given *kp_option_given(const kp_command_line *line, kp_option option);
const char *kp_option_value(const kp_command_line *line, kp_option option);

/* Says what is wrong and where to find help. Returns KP_EXIT_USAGE. */
int kp_wrong_usage(const kp_command_line *line, const char *format, ...) KP_FORMATTED(2);

#endif
