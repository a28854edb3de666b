#include "cli/arguments.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/messages.h"

void kp_wrong_usage(kp_arguments *arguments, const char *format, ...) {
    if (arguments->wrong) {
        return;
    }
    char problem[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    kp_say("%s; see '%s --help'", problem, arguments->command);
    arguments->wrong = true;
}

bool kp_take_flag(kp_arguments *arguments, const char *name) {
    bool taken = *arguments->next && strcmp(*arguments->next, name) == 0;
    arguments->next += taken;
    return taken;
}

bool kp_take_value(kp_arguments *arguments, const char *name, const char **value) {
    const char *word = *arguments->next;
    size_t size = strlen(name);
    if (!word || strncmp(word, name, size) != 0 || (word[size] != '\0' && word[size] != '=')) {
        return false;
    }
    arguments->next++;
    if (word[size] == '=') {
        *value = word + size + 1;
    } else if (*arguments->next) {
        *value = *arguments->next++;
    } else {
        *value = "";
        kp_wrong_usage(arguments, "%s needs a value", name);
    }
    return true;
}

bool kp_take_amount(kp_arguments *arguments, const char *name, int64_t *amount) {
    static const char units[] = "kmg";
    const char *word = NULL;
    if (!kp_take_value(arguments, name, &word)) {
        return false;
    }
    kp_text rest = kp_text_of(word);
    bool valid = kp_text_take_integer(&rest, amount) && *amount >= 0;
    const char *unit = rest.size == 1 ? strchr(units, rest.at[0] | 0x20) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (valid && (rest.size == 0 || unit) && *amount <= INT64_MAX >> shift) {
        *amount <<= shift;
    } else {
        kp_wrong_usage(arguments, "%s takes a number such as 500 or 64M, not '%s'", name, word);
    }
    return true;
}

char *kp_take_operand(kp_arguments *arguments) {
    char *word = *arguments->next++;
    if (word[0] == '-' && word[1] != '\0') {
        kp_wrong_usage(arguments, "unknown option %s", word);
    }
    return word;
}

int kp_exit_status(const kprof *engine, kprof_status status) {
    if (status == KPROF_OK) {
        return KP_EXIT_OK;
    }
    const char *cause = engine ? kprof_error(engine) : "out of memory";
    if (cause[0]) { /* else it is the command's own failure, and has been told */
        kp_say("%s", cause);
    }
    return status == KPROF_ERROR_USAGE ? KP_EXIT_USAGE : KP_EXIT_FAILURE;
}
