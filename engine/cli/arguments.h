/* Walks a command line. An option's value is the next word, or follows an equals sign. */
#ifndef KP_CLI_ARGUMENTS_H
#define KP_CLI_ARGUMENTS_H

#include <kprof/kprof.h>

enum { KP_EXIT_OK = 0, KP_EXIT_FAILURE = 1, KP_EXIT_USAGE = 2 };

typedef struct kp_arguments {
    char **next;         /* ends in NULL */
    const char *command; /* as "kprof export", for messages */
    bool wrong;          /* the user has been told */
} kp_arguments;

/* Each takes the next word if it is this option. */
bool kp_take_flag(kp_arguments *arguments, const char *name);
bool kp_take_value(kp_arguments *arguments, const char *name, const char **value);

/* A whole number, which may end in k, M or G for powers of 1,024. */
bool kp_take_amount(kp_arguments *arguments, const char *name, int64_t *amount);

/* Takes the next word as an operand. If it looks like an option, that is wrong usage. */
char *kp_take_operand(kp_arguments *arguments);

/* Tells the user what is wrong and where to find help. */
void kp_wrong_usage(kp_arguments *arguments, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the engine's error, if `status` is one, and gives the exit status for it. */
int kp_exit_status(const kprof *engine, kprof_status status);

#endif
