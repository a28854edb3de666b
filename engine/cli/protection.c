/* No output may replace what the run reads, or a recording that took hours to make. */
#include <kprof/files.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "cli/commands.h"
#include "cli/output.h"

/* What `filter` writes is a log too, but the same command must be able to run again. So the file
 * gets an attribute, where its file system has them, with the size that it was left at. */
#ifdef __linux__
#define FILTERED "user.kprof.filtered"

void kp_mark_filtered(FILE *file) {
    off_t size = ftello(file);
    fsetxattr(fileno(file), FILTERED, &size, sizeof size, 0);
}

static bool is_filtered(const char *path, off_t size) {
    off_t marked = 0;
    return getxattr(path, FILTERED, &marked, sizeof marked) == sizeof marked && marked == size;
}
#else
void kp_mark_filtered(FILE *file) {
    (void)file;
}

static bool is_filtered(const char *path, off_t size) {
    (void)path, (void)size;
    return false;
}
#endif

typedef struct search {
    struct stat target;
    bool found;
    bool is_profile; /* of a folder's files, only those that kprof reads are inputs */
} search;

/* One spelling for a file that may not be there yet. */
static void resolve(const char *path, kp_path resolved) {
    kp_path folder;
    kp_path real;
    kp_path_printf(folder, "%.*s.", (int)(kp_base_name(path) - path), path);
    if (kp_is_standard_stream(path) || !realpath(path, resolved)) {
        kp_path_printf(resolved, "%s/%s", realpath(folder, real) ? real : folder,
                       kp_base_name(path));
    }
}

static bool is_one_place(const char *a, const char *b) {
    kp_path places[2];
    resolve(a, places[0]);
    resolve(b, places[1]);
    return strcmp(places[0], places[1]) == 0;
}

static void compare(void *user, const char *path, bool in_folder) {
    search *self = user;
    struct stat status;
    self->found |= (!in_folder || self->is_profile) && kp_stat_input(path, &status) &&
                   kp_same_file(&status, &self->target);
}

static bool is_input(const kp_command_line *line, search *wanted) {
    for (size_t i = 0; i < line->operands.count; i++) {
        kprof_list_files(line->operands.at[i], compare, wanted);
    }
    for (size_t i = 0; i < line->count; i++) {
        kp_option option = line->given[i].option;
        if (option == KP_OPTION_SCRIPT || option == KP_OPTION_DEFINITION ||
            option == KP_OPTION_EDITED || option == KP_OPTION_BUG_REPORT) {
            compare(wanted, line->given[i].value, false);
        }
    }
    return wanted->found;
}

/* Why the file at `path` must stay; NULL if there is none, or it may go. */
static const char *objection(const kp_command_line *line, const char *path, bool is_for_profile) {
    search wanted = {0};
    for (size_t i = 0; kp_option_given(line, KP_OPTION_FOLLOW) && i < line->operands.count; i++) {
        if (is_one_place(path, line->operands.at[i])) { /* that log may come yet */
            return "it is an input too";
        }
    }
    if (stat(path, &wanted.target) != 0 || !S_ISREG(wanted.target.st_mode)) {
        return NULL;
    }
    kprof_file_kind kind = kprof_identify_file(path);
    wanted.is_profile = kind == KPROF_FILE_PROFILE;
    if (is_input(line, &wanted)) {
        return "it is an input too";
    }
    if (line->command == KP_FILTER && is_filtered(path, wanted.target.st_size)) {
        return NULL;
    }
    switch (kind) {
    case KPROF_FILE_LOG: return "it is a log";
    case KPROF_FILE_RECORDING: return "it is a recording or a proof";
    case KPROF_FILE_PROVERS: return "it is a prover's or a compiler's file";
    case KPROF_FILE_PROFILE: return is_for_profile ? NULL : "it is a saved profile";
    default: return NULL;
    }
}

static bool can_write(const kp_command_line *line, const char *path, bool is_for_profile) {
    struct stat status;
    if (kp_is_standard_stream(path)) {
        return true;
    }
    const char *reason = objection(line, path, is_for_profile);
    if (reason) {
        kp_say("cannot write %s: %s, and would be lost. Remove it first, or name another file",
               path, reason);
        return false;
    }
    /* Opening a pipe would wait for its reader, and closing it would end that. */
    bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    kp_output output;
    return special || (kp_output_open(&output, path) && kp_output_close(&output, false));
}

int kp_check_outputs(const kp_command_line *line) {
    const char *output = kp_option_value(line, KP_OPTION_OUTPUT);
    const char *save = kp_option_value(line, KP_OPTION_SAVE);
    if (save && is_one_place(save, output ? output : "-")) {
        return kp_wrong_usage(line, "--save and the report would both go to %s", save);
    }
    return can_write(line, output, line->command == KP_MERGE) && can_write(line, save, true)
               ? KP_EXIT_OK
               : KP_EXIT_FAILURE;
}
