#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/process.h"
#include "cli/record/recording.h"

#define LLVM_DEFINITION "%s/llvm-definition.kore"
#define LIBRARY_OPTION "--llvm-backend-library"

/* The options that change how a proof goes. A tarball comes from someone else, so no other is taken
 * from it: some name files to write or code to load. */
static const struct {
    const char *name;
    bool has_value;
} safe_options[] = {
    {"--smt-timeout", true},
    {"--smt-retry-limit", true},
    {"--smt-tactic", true},
    {"--fallback-on", true},
    {"--interim-simplification", true},
    {"--equation-max-iterations", true},
    {"--equation-max-recursion", true},
    {"--equation-max-local-steps", true},
    {"--index-cells", true},
    {"--simplify-each", true},
    {"--no-post-exec-simplify", false},
    {"--no-fallback-simplify", false},
    {"--no-booster-smt", false},
    {"--no-smt", false},
};

/* Neither an option, nor a solver command other than a check. */
static bool is_safe_value(const char *value) {
    return value && !strchr(value, '"') &&
           (isalnum((unsigned char)value[0]) || kp_starts(value, "(check-sat"));
}

static void add_options(kprof_bug_report *report, kp_strings *command) {
    kp_strings recorded = {0};
    for (const char *word; (word = kprof_bug_report_argument(report, recorded.count));) {
        kp_strings_add(&recorded, word);
    }
    for (size_t i = 0; i < KP_LENGTH(safe_options); i++) {
        const char *name = safe_options[i].name;
        const char *value = kp_strings_value(&recorded, name);
        if (kp_strings_has(&recorded, name) && !kp_strings_has(command, name) &&
            (!safe_options[i].has_value || is_safe_value(value))) {
            kp_strings_add(command, name);
            if (safe_options[i].has_value) {
                kp_strings_add(command, value);
            }
        }
    }
    for (size_t i = 0; i < recorded.count; i++) {
        char *word = recorded.at[i];
        word[strcspn(word, "=")] = '\0';
        if (word[0] == '-' && !kp_strings_has(command, word) && strcmp(word, LIBRARY_OPTION) != 0) {
            kp_say("the replay leaves out the tarball's server option %s", word);
        }
    }
    kp_strings_free(&recorded);
}

/* kompile puts the main module last. */
static void find_last_module(const char *definition, kp_path module) {
    FILE *file = fopen(definition, "r");
    if (!file) {
        return;
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        if (kp_starts(line, "module ")) {
            const char *name = line + strlen("module ");
            kp_path_printf(module, "%.*s", (int)strcspn(name, " \t\r\n"), name);
        }
    }
    free(line);
    fclose(file);
}

static bool add_module(kprof_bug_report *report, const char *definition, kp_strings *command) {
    kp_path module;
    kp_path_printf(module, "%s", kprof_bug_report_module(report));
    if (!module[0]) {
        find_last_module(definition, module);
    }
    if (!is_safe_value(module)) {
        kp_say("the tarball names no main module: end the command with "
               "`-- kore-rpc-booster --module NAME`");
        return false;
    }
    kp_strings_add(command, "--module");
    kp_strings_add(command, module);
    return true;
}

static int run_tool(char *const *words) {
    kp_child child;
    kp_child_start(&child, words, STDERR_FILENO);
    return kp_child_wait(&child);
}

/* NULL if the library is built; else why it is not. */
static const char *build_library(const char *work, kp_path library) {
    kp_path definition;
    kp_path trees;
    kp_path output;
    kp_path_printf(definition, LLVM_DEFINITION, work);
    kp_path_printf(trees, "%s/dt", work);
    kp_path_printf(output, "%s/interpreter", work);
    if (access(definition, F_OK) != 0) {
        return "the tarball has no llvm_definition";
    }
    kp_folder_make(trees);
    kp_say("building the LLVM library, which can take minutes");
    run_tool((char *[]){"llvm-kompile-matching", definition, "qbaL", trees, "1/2", NULL});
    int status = run_tool(
        (char *[]){"llvm-kompile", definition, trees, "c", "--", "-fPIC", "-o", output, NULL});
    static const char *const endings[] = {".so", ".dylib", ""};
    for (size_t i = 0; status == 0 && i < KP_LENGTH(endings); i++) {
        kp_path_printf(library, "%s%s", output, endings[i]);
        if (access(library, R_OK) == 0) {
            return NULL;
        }
    }
    return status == KP_STATUS_NOT_FOUND ? "llvm-kompile is not on PATH" : "llvm-kompile failed";
}

static void add_library(const char *work, kp_strings *command) {
    kp_path library;
    const char *hindrance = build_library(work, library);
    if (hindrance) {
        kp_say("warning: %s, so the server runs without an LLVM library and will differ from the "
               "original run. To give it one, end the command with "
               "`-- kore-rpc-booster " LIBRARY_OPTION " FILE`",
               hindrance);
        return;
    }
    kp_strings_add(command, LIBRARY_OPTION);
    kp_strings_add(command, library);
}

kprof_bug_report *kp_replay_open(const char *tarball, const char *definition, const char *work) {
    kp_path llvm_definition;
    kp_path_printf(llvm_definition, LLVM_DEFINITION, work);
    kprof_bug_report *report = kprof_bug_report_open(tarball, definition, llvm_definition);
    if (kprof_bug_report_error(report)) {
        kp_say("%s", kprof_bug_report_error(report));
        kprof_bug_report_free(report);
        return NULL;
    }
    return report;
}

/* Only a known name is taken from the tarball, and looked up on PATH. */
void kp_replay_server_program(kprof_bug_report *report, const kp_strings *given, bool without_kore,
                              kp_strings *command) {
    const char *recorded = kp_base_name(kprof_bug_report_program(report));
    if (given->count > 0) {
        kp_strings_add_all(command, given->count, given->at);
    } else if (without_kore && strcmp(recorded, KP_DEVELOPERS_SERVER) == 0) {
        kp_strings_add(command, KP_DEVELOPERS_SERVER);
    } else {
        kp_strings_add(command, KP_SERVER);
        if (recorded[0] && strcmp(recorded, KP_SERVER) != 0) {
            kp_say("warning: the tarball was made with %s. The replay runs " KP_SERVER
                   ", and may differ from the original run",
                   recorded);
        }
    }
}

bool kp_replay_server_arguments(kprof_bug_report *report, const char *definition, const char *work,
                                kp_strings *command) {
    if (!kp_strings_has(command, "--module") && !add_module(report, definition, command)) {
        return false;
    }
    add_options(report, command);
    if (!kp_strings_has(command, LIBRARY_OPTION)) {
        add_library(work, command);
    }
    return true;
}
