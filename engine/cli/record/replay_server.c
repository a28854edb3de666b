#include "cli/record/replay_server.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/messages.h"
#include "cli/record/process.h"

#define LIBRARY_OPTION "--llvm-backend-library"

/* The options that change how a proof goes. A tarball comes from someone else, so no other is taken
 * from it: some name files to write or code to load. */
static const struct {
    const char *name;
    bool has_value;
} safe_options[] = {
    {"--smt-timeout", true},
    {"--smt-retry-limit", true},
    {"--smt-reset-interval", true},
    {"--smt-tactic", true},
    {"--fallback-on", true},
    {"--interim-simplification", true},
    {"--equation-max-iterations", true},
    {"--equation-max-recursion", true},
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
           (isalnum((unsigned char)value[0]) ||
            kp_text_starts(kp_text_of(value), KP_TEXT("(check-sat")));
}

static void add_json_string(kp_strings *words, kp_text value) {
    kp_buffer text = {0};
    kp_json_unescape(&text, kp_json_string_body(value));
    kp_strings_add(words, kp_buffer_text(&text).at);
    words->failed |= text.failed;
    kp_buffer_free(&text);
}

static void add_options(kp_text instance, kp_strings *command) {
    kp_strings recorded = {0};
    kp_text rest = kp_json_member(instance, KP_TEXT("extra_args"));
    for (kp_text value; kp_json_next_element(&rest, &value);) {
        add_json_string(&recorded, value);
    }
    for (size_t i = 0; i < KP_COUNT(safe_options); i++) {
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
    command->failed |= recorded.failed;
    kp_strings_free(&recorded);
}

/* kompile puts the main module last. */
static void find_last_module(const char *definition, kp_buffer *module) {
    FILE *file = fopen(definition, "r");
    if (!file) {
        return;
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        if (kp_text_starts(kp_text_of(line), KP_TEXT("module "))) {
            const char *name = line + strlen("module ");
            kp_buffer_truncate(module, 0);
            kp_buffer_add(module, (kp_text){name, strcspn(name, " \t\r\n")});
        }
    }
    free(line);
    fclose(file);
}

static bool add_module(const kp_bug_report *report, kp_strings *command, kp_error *error) {
    kp_buffer module = {0};
    kp_text named = kp_json_member(kp_buffer_text(&report->instance), KP_TEXT("module"));
    kp_json_unescape(&module, kp_json_string_body(named));
    if (module.size == 0) {
        find_last_module(report->definition, &module);
    }
    bool found = is_safe_value(module.at);
    kp_strings_add(command, "--module");
    kp_strings_add(command, kp_buffer_text(&module).at);
    kp_buffer_free(&module);
    return found || kp_fail(error, KPROF_ERROR_INPUT,
                            "the tarball names no main module: end the command with "
                            "`-- kore-rpc-booster --module NAME`");
}

/* The exit status of a tool. */
static int run_tool(const char *const *words) {
    kp_strings command = {0};
    for (; *words; words++) {
        kp_strings_add(&command, *words);
    }
    kp_child child;
    kp_error error = {0};
    if (kp_child_start(&child, &command, true, &error)) {
        kp_child_wait(&child, 0);
    }
    kp_strings_free(&command);
    return child.status;
}

/* NULL if the library is built; else why it is not. */
static const char *build_library(const kp_bug_report *report, const char *work, kp_path library) {
    if (!report->has_llvm_definition) {
        return "the tarball has no llvm_definition";
    }
    kp_path trees;
    kp_path output;
    kp_error error = {0};
    kp_path_printf(trees, "%s/dt", work);
    kp_path_printf(output, "%s/interpreter", work);
    kp_folder_make(trees, &error); /* a failure shows in the tools' own */
    const char *definition = report->llvm_definition;
    kp_say("building the LLVM library, which can take minutes");
    run_tool((const char *[]){"llvm-kompile-matching", definition, "qbaL", trees, "1/2", NULL});
    int status = run_tool((const char *[]){"llvm-kompile", definition, trees, "c", "--", "-fPIC",
                                           "-o", output, NULL});
    static const char *const endings[] = {".so", ".dylib", ""};
    for (size_t i = 0; status == 0 && i < KP_COUNT(endings); i++) {
        kp_path_printf(library, "%s%s", output, endings[i]);
        if (access(library, R_OK) == 0) {
            return NULL;
        }
    }
    return status == KP_STATUS_NOT_FOUND ? "llvm-kompile is not on PATH" : "llvm-kompile failed";
}

static void add_library(const kp_bug_report *report, const char *work, kp_strings *command) {
    kp_path library;
    const char *hindrance = build_library(report, work, library);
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

bool kp_replay_server_arguments(const kp_bug_report *report, const char *work, kp_strings *command,
                                kp_error *error) {
    kp_strings_add(command, report->definition);
    if (!kp_strings_has(command, "--module") && !add_module(report, command, error)) {
        return false;
    }
    add_options(kp_buffer_text(&report->instance), command);
    if (!kp_strings_has(command, LIBRARY_OPTION)) {
        add_library(report, work, command);
    }
    return true;
}
