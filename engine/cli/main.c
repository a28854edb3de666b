#include <string.h>

#include "cli/diff.h"
#include "cli/export.h"
#include "cli/filter.h"
#include "cli/merge.h"
#include "cli/record/record.h"
#include "cli/report.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"record", kp_command_record}, {"diff", kp_command_diff},     {"merge", kp_command_merge},
    {"filter", kp_command_filter}, {"export", kp_command_export},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return kp_command_report(argc, argv);
}
