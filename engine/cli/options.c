#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <kprof/export.h>
#include <kprof/filter.h>
#include <kprof/haskell.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REPORTING = KP_REPORT | KP_RECORD | KP_DIFF | KP_TRY,
    NARROWING = KP_REPORT | KP_DIFF | KP_FILTER | KP_EXPORT,
    SAMPLING = KP_REPORT | KP_DIFF | KP_EXPORT,
    EVERY_COMMAND = REPORTING | NARROWING | KP_MERGE
};

enum { OPERAND = 1, FIRST_ROW = 256, HELP_COLUMN = 29 };

/* A value called BYTES or N is an amount. Choices stand in the order of the library's numbers. */
static const struct row {
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
    unsigned commands;
    kp_option option;
    int code; /* the library's number for a setting, criterion or filter */
    char letter;
} rows[] = {
    {"output", "DIR", "keep the logs here (a new folder in kprof-logs)", KP_RECORD,
     KP_OPTION_FOLDER, 0, 'o'},
    {"preset", "lean|full|aborts|timing",
     "what to log: all but whole configurations (the default);\n"
     "everything; fallbacks; or only the server's own timings",
     KP_RECORD, KP_OPTION_PRESET, 0, 0},
    {"eventlog", NULL, "also keep a GHC eventlog for each server", KP_RECORD, KP_OPTION_EVENTLOG, 0,
     0},
    {"perf", NULL, "also sample each server with perf", KP_RECORD, KP_OPTION_PERF, 0, 0},
    {"print-flags", NULL, "print the recipe for recording by hand, and run nothing", KP_RECORD,
     KP_OPTION_PRINT_FLAGS, 0, 0},
    {"bug-report", "FILE", "replay this tarball's requests on kore-rpc-booster, or SERVER",
     KP_RECORD, KP_OPTION_BUG_REPORT, 0, 0},
    {"report", "FILE", "write the report there; .html, .json and .sarif pick the format", KP_RECORD,
     KP_OPTION_OUTPUT, 0, 0},
    {"no-report", NULL, "only record", KP_RECORD, KP_OPTION_NO_REPORT, 0, 0},

    {"with", "FLAGS", "try these flags, in place of the promising ones; repeatable", KP_TRY,
     KP_OPTION_WITH, 0, 0},
    {"definition", "FILE|DIR", "try this edited definition, likewise", KP_TRY, KP_OPTION_EDITED, 0,
     0},
    {"repeat", "N", "replays of each (3)", KP_TRY, KP_OPTION_REPEAT, 0, 0},

    {"fail-on", "WHAT[:N]",
     "exit with 1 if WHAT rose by more than N, which is a number\n"
     "or a percentage, and 0 unless given; repeatable. WHAT is\n"
     "fallbacks, attempts, steps, requests, time, instructions,\n"
     "kore_calls, changed_passes (in which Kore changed the state),\n"
     "or stopped (rules that no longer apply)\n"
     "Example: --fail-on fallbacks --fail-on attempts:10%",
     KP_DIFF, KP_OPTION_FOR_SCRIPT, 0, 0},
    {"top", "N", "rows to show in each table (10); 0 for all", KP_DIFF, KP_OPTION_FOR_SCRIPT, 0, 0},

    {"to", "speedscope|trace|folded|pprof", "", KP_EXPORT, KP_OPTION_EXPORT_FORMAT, 0, 0},
    {"output", "FILE",
     "write there; .speedscope.json, .trace.json, .folded and .pb.gz\npick the format", KP_EXPORT,
     KP_OPTION_OUTPUT, 0, 'o'},
    {"matching", "TEXT", "keep only frames with TEXT in their name; repeatable", KP_EXPORT,
     KP_OPTION_EXPORT_FILTER, KPROF_EXPORT_MATCHING, 0},
    {"not-matching", "TEXT", "drop such frames, and keep their children; repeatable", KP_EXPORT,
     KP_OPTION_EXPORT_FILTER, KPROF_EXPORT_NOT_MATCHING, 0},
    {"not-matching-children", "TEXT", "keep such frames, and drop all below them; repeatable",
     KP_EXPORT, KP_OPTION_EXPORT_FILTER, KPROF_EXPORT_NOT_MATCHING_CHILDREN, 0},
    {"collapse-recursion", NULL, "drop a frame that is on the stack already", KP_EXPORT,
     KP_OPTION_EXPORT_SETTING, KPROF_EXPORT_COLLAPSE_RECURSION, 0},
    {"max-size", "BYTES", "fold the shortest spans into their parents to fit (16M)", KP_EXPORT,
     KP_OPTION_EXPORT_SETTING, KPROF_EXPORT_MAX_BYTES, 0},
    {"attempts", NULL, "weigh by rule attempts, as without timestamps", KP_EXPORT,
     KP_OPTION_EXPORT_SETTING, KPROF_EXPORT_ATTEMPTS, 0},
    {"cost", "time|allocation", "what to weigh a .prof file's stacks by", KP_EXPORT,
     KP_OPTION_EXPORT_SETTING, KPROF_EXPORT_COST, 0},
    {"of", "requests|frames|samples|activity",
     "what to export; the first of these that the input has", KP_EXPORT, KP_OPTION_EXPORT_SETTING,
     KPROF_EXPORT_SUBJECT, 0},

    {"output", "FILE", "save there, compressed unless it ends in .json or .jsonl", KP_MERGE,
     KP_OPTION_OUTPUT, 0, 'o'},
    {"save", "FILE", "the same", KP_MERGE, KP_OPTION_OUTPUT, 0, 0},
    {"output", "FILE", "write the lines there", KP_FILTER, KP_OPTION_OUTPUT, 0, 'o'},

    {"script", "NAME|FILE", "a report to write instead of the usual one; repeatable", REPORTING,
     KP_OPTION_SCRIPT, 0, 's'},
    {"list", NULL, "describe the shipped reports", KP_REPORT, KP_OPTION_LIST, 0, 0},
    {"print-script", "NAME", "print a shipped report, to copy and change", KP_REPORT,
     KP_OPTION_PRINT_SCRIPT, 0, 0},
    {"output", "FILE", "write there; .html, .json and .sarif pick the format",
     KP_REPORT | KP_DIFF | KP_TRY, KP_OPTION_OUTPUT, 0, 'o'},
    {"format", "md|text|html|json|lint|sarif",
     "text on a terminal, and else md, unless given;\nlint and sarif have only the findings",
     REPORTING, KP_OPTION_FORMAT, 0, 0},
    {"project", "DIR", "lint and sarif give paths from this folder (the current one)",
     KP_REPORT | KP_RECORD | KP_DIFF, KP_OPTION_PROJECT, 0, 0},
    {"definition", "FILE|DIR", "a definition.kore or kompiled folder, for labels and sources",
     KP_REPORT | KP_RECORD | KP_EXPORT, KP_OPTION_DEFINITION, 0, 0},
    {"definition", "FILE|DIR", "for labels; give it twice if each run has its own", KP_DIFF,
     KP_OPTION_DEFINITION, 0, 0},
    {"save", "FILE", "also save the profile, to merge, compare or report on later",
     KP_REPORT | KP_RECORD, KP_OPTION_SAVE, 0, 0},
    {"start", "MARKER", "only an eventlog's samples from the marker that starts so",
     KP_REPORT | KP_EXPORT, KP_OPTION_START, 0, 0},
    {"end", "MARKER", "only those up to it", KP_REPORT | KP_EXPORT, KP_OPTION_END, 0, 0},
    {"event", "NAME", "only perf's samples of this event; repeatable", SAMPLING, KP_OPTION_SAMPLES,
     KPROF_SAMPLES_OF_EVENT, 0},
    {"command", "NAME", "only this command's, or this Haskell thread label's; repeatable", SAMPLING,
     KP_OPTION_SAMPLES, KPROF_SAMPLES_OF_COMMAND, 0},
    {"thread", "ID", "only this thread's samples and frames; repeatable", SAMPLING,
     KP_OPTION_SAMPLES, KPROF_SAMPLES_OF_THREAD, 0},
    {"without", "KINDS", "leave out samples of gc, idle or system, as in gc,idle", SAMPLING,
     KP_OPTION_SAMPLES, KPROF_SAMPLES_WITHOUT, 0},
    {"annotate", "TEXT", "disassemble the symbols with TEXT, not the hottest; repeatable",
     KP_REPORT, KP_OPTION_SAMPLES, KPROF_SAMPLES_ANNOTATE, 0},
    {"no-binutils", NULL, "run no objdump or addr2line on what perf sampled", SAMPLING,
     KP_OPTION_NO_BINUTILS, 0, 0},
    {"follow", NULL, "renew the report as the logs grow", KP_REPORT, KP_OPTION_FOLLOW, 0, 'f'},
    {"context", "PATTERN", "only lines that match, as in --log-context; repeatable", NARROWING,
     KP_OPTION_CRITERION, KPROF_BY_CONTEXT, 0},
    {"request", "ID", "only this request; * and ? work; repeatable", NARROWING, KP_OPTION_CRITERION,
     KPROF_BY_REQUEST, 0},
    {"proof", "PATTERN", "only the proofs whose id has this text; * and ? work; repeatable",
     NARROWING & ~KP_FILTER, KP_OPTION_CRITERION, KPROF_BY_PROOF, 0},
    {"from", "TIME", "only from then on: 2m30s into the log, or a timestamp", NARROWING,
     KP_OPTION_CRITERION, KPROF_FROM, 0},
    {"until", "TIME", "only until then", NARROWING, KP_OPTION_CRITERION, KPROF_TO, 0},
    {"to", "TIME", "the same", NARROWING & ~KP_EXPORT, KP_OPTION_CRITERION, KPROF_TO, 0},
    {"raw-times", NULL, "leave the cost of logging in the times", KP_REPORT | KP_DIFF | KP_EXPORT,
     KP_OPTION_SETTING, KPROF_RAW_TIMES, 0},
    {"strict", NULL, "fail on the first line that is not a log record", NARROWING,
     KP_OPTION_SETTING, KPROF_STRICT, 0},
    {"sandbox", NULL, "give scripts no files, processes or native modules", KP_REPORT | KP_DIFF,
     KP_OPTION_SETTING, KPROF_SANDBOX, 0},
    {"script-memory", "BYTES", "the most that scripts may hold (1G)", KP_REPORT | KP_DIFF,
     KP_OPTION_SETTING, KPROF_SCRIPT_MEMORY, 0},
    {"script-instructions", "N", "the most that scripts may run", KP_REPORT | KP_DIFF,
     KP_OPTION_SETTING, KPROF_SCRIPT_INSTRUCTIONS, 0},
    {"help", NULL, "with --script, that script's options", KP_REPORT, KP_OPTION_HELP, 0, 'h'},
    {"help", NULL, "", EVERY_COMMAND & ~KP_REPORT, KP_OPTION_HELP, 0, 'h'},
    {"version", NULL, "", KP_REPORT, KP_OPTION_VERSION, 0, 0},
};

int kp_wrong_usage(const kp_command_line *line, const char *format, ...) {
    char problem[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    kp_say("%s; see 'kprof %s%s--help'", problem, line->command_name,
           line->command_name[0] ? " " : "");
    return KP_EXIT_USAGE;
}

/* A whole number, which may end in k, M or G for powers of 1,024; -1 if the word is none. */
static int64_t amount_of(const char *word) {
    static const char units[] = "kmg";
    char *rest = NULL;
    errno = 0;
    int64_t amount = strtoll(word, &rest, 10);
    const char *unit = strlen(rest) == 1 ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    bool valid = isdigit((unsigned char)*word) && errno == 0 && (!*rest || unit);
    return valid && amount <= INT64_MAX >> shift ? amount << shift : -1;
}

/* The word's position in "a|b|c", from 1; -1 if it is none of them. */
static int64_t choice_of(const char *word, const char *choices) {
    for (int64_t position = 1; *choices; position++) {
        size_t size = strcspn(choices, "|");
        if (size == strlen(word) && kp_starts(choices, word)) {
            return position;
        }
        choices += size + (choices[size] == '|');
    }
    return -1;
}

static bool take(kp_command_line *line, const struct row *row, const char *value) {
    bool is_amount = value && (strcmp(row->value, "BYTES") == 0 || strcmp(row->value, "N") == 0);
    /* Formats have other spellings too, as file endings do. */
    bool is_choice = value && islower(row->value[0]) && row->option != KP_OPTION_FORMAT;
    int64_t number = is_amount ? amount_of(value) : is_choice ? choice_of(value, row->value) : 1;
    if (number < 0 && is_amount) {
        kp_wrong_usage(line, "--%s takes a number such as 500 or 64M, not '%s'", row->name, value);
    } else if (number < 0) {
        kp_wrong_usage(line, "there is no %s%s '%s': choose among %s",
                       row->option == KP_OPTION_PRESET ? "" : "--", row->name, value, row->value);
    }
    line->given = kp_allocated(realloc(line->given, (line->count + 1) * sizeof *line->given));
    line->given[line->count++] =
        (kp_given){row->option, row->code, row->name, value ? value : "", number};
    return number >= 0;
}

static const struct row *row_of(unsigned command, int found) {
    for (size_t i = 0; i < KP_LENGTH(rows); i++) {
        if ((rows[i].commands & command) &&
            (found == FIRST_ROW + (int)i || found == rows[i].letter)) {
            return &rows[i];
        }
    }
    return NULL;
}

static void refuse(const kp_command_line *line, int found, const char *word) {
    if (found == ':') {
        kp_wrong_usage(line, "%s needs a value", word);
    } else if (optopt >= FIRST_ROW) {
        kp_wrong_usage(line, "--%s takes no value", rows[optopt - FIRST_ROW].name);
    } else if ((line->command & (KP_REPORT | KP_DIFF)) && kp_starts(word, "--")) {
        kp_wrong_usage(line,
                       "unknown option %s. If it is a script's option, it belongs after the logs "
                       "and `--`, as in: kprof LOG -- %s",
                       word, word);
    } else {
        kp_wrong_usage(line, "unknown option %s", word);
    }
}

bool kp_options_parse(kp_command_line *line, int argc, char **argv) {
    struct option known[KP_LENGTH(rows) + 1] = {0};
    /* With '+' the options end at the first operand; with '-' they may stand anywhere. */
    char letters[2 * KP_LENGTH(rows)] = {line->command == KP_RECORD ? '+' : '-', ':'};
    for (size_t i = 0, count = 0; i < KP_LENGTH(rows); i++) {
        if (rows[i].commands & line->command) {
            bool has_value = rows[i].value != NULL;
            known[count++] = (struct option){rows[i].name, has_value, NULL, FIRST_ROW + (int)i};
            size_t end = strlen(letters);
            letters[end] = rows[i].letter;
            letters[end + 1] = has_value ? ':' : '\0';
        }
    }
    for (int at = 1, found; (found = getopt_long(argc, argv, letters, known, NULL)) != -1;
         at = optind) {
        const struct row *row = row_of(line->command, found);
        bool after_equals = optarg == argv[at] + strlen("-o") && *optarg == '=';
        if (found == OPERAND) {
            kp_strings_add(&line->operands, optarg);
        } else if (!row) {
            refuse(line, found, argv[at]);
            return false;
        } else if (!take(line, row, row->value ? optarg + after_equals : NULL)) {
            return false;
        }
    }
    kp_strings_add_all(&line->rest, (size_t)(argc - optind), argv + optind);
    return true;
}

static void describe(const struct row *row, kp_strings *lines) {
    char head[80];
    int size = snprintf(head, sizeof head, "  %s --%s%s%s",
                        row->letter ? (char[]){'-', row->letter, ',', '\0'} : "   ", row->name,
                        row->value ? " " : "", row->value ? row->value : "");
    if (size + 2 > HELP_COLUMN || !row->help[0]) {
        kp_strings_add(lines, head);
        head[0] = '\0';
    }
    for (const char *rest = row->help; *rest; head[0] = '\0') {
        size = (int)strcspn(rest, "\n");
        kp_strings_printf(lines, "%-*s%.*s", HELP_COLUMN, head, size, rest);
        rest += size + (rest[size] == '\n');
    }
}

void kp_options_help(unsigned command, kp_strings *lines) {
    for (size_t i = 0; i < KP_LENGTH(rows); i++) {
        if (rows[i].commands & command) {
            describe(&rows[i], lines);
        }
    }
}

const kp_given *kp_option_given(const kp_command_line *line, kp_option option) {
    for (size_t i = line->count; i-- > 0;) {
        if (line->given[i].option == option) {
            return &line->given[i];
        }
    }
    return NULL;
}

const char *kp_option_value(const kp_command_line *line, kp_option option) {
    const kp_given *given = kp_option_given(line, option);
    return given ? given->value : NULL;
}
