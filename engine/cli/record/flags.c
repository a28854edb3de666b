#include "cli/record/flags.h"

#include <stdio.h>
#include <stdlib.h>

/* The log's clock is renewed when the runtime switches threads, by default too seldom for rules. */
static const char *const faster_clock[] = {"-V0.0002", "-C0.0002"};

/* `lean` leaves out terms, rewrites' failed matches and the proxy's copies of configurations. */
static const kp_preset presets[] = {
    {"lean",
     "--log-context *>!(kore-term|substitution|failure|detail). "
     "--log-context *>!match,failure. --log-context *>!proxy,detail. --log-context proxy "
     "--log-context request*>function*|simplification*|hook*|llvm,success>kore-term. "
     "--log-context request*>llvm,term*,success>kore-term. "
     "--log-context request*>success,cached*>kore-term.",
     true},
    {"full", "--log-context *", false},
    {"aborts",
     "-l Aborts --log-context request*,booster>remainder,abort. "
     "--log-context request*,proxy,timing",
     false},
    {"timing", "-l Timing", false},
};

const kp_preset *kp_preset_find(const char *name) {
    for (size_t i = 0; i < KP_LENGTH(presets); i++) {
        if (strcmp(presets[i].name, name) == 0) {
            return &presets[i];
        }
    }
    return NULL;
}

void kp_flags_add(kp_strings *out, const kp_preset *preset, const char *log) {
    kp_strings_split(out, preset->filters);
    kp_strings_split(out, "--log-format json --log-timestamps --log-file");
    kp_strings_add(out, log);
}

/* How many words the option at `word` takes up if the server must not get it; else 0. */
static size_t conflict_size(const char *word, const char *next) {
    if (strcmp(word, "--log-file") == 0 || strcmp(word, "--log-format") == 0 ||
        (strcmp(word, KP_GENTLE_STOP_OPTION) == 0 && next &&
         strcmp(next, KP_GENTLE_STOP_VALUE) == 0)) {
        return 2;
    }
    return strcmp(word, "--log-timestamps") == 0 || kp_starts(word, "--log-file=") ||
           kp_starts(word, "--log-format=");
}

void kp_flags_add_compatible(kp_strings *out, const kp_strings *words) {
    for (size_t i = 0; i < words->count;) {
        size_t size = conflict_size(words->at[i], words->at[i + 1]);
        if (size == 0) {
            kp_strings_add(out, words->at[i++]);
        }
        i += size;
    }
}

static bool has_prefix(const kp_strings *words, const char *prefix) {
    for (size_t i = 0; i < words->count; i++) {
        if (kp_starts(words->at[i], prefix)) {
            return true;
        }
    }
    return false;
}

/* The user's choice of a clock or of events stays. */
static void add_runtime_options(kp_strings *options, const kp_preset *preset,
                                const char *eventlog) {
    bool clock_chosen = has_prefix(options, "-V") || has_prefix(options, "-C");
    for (size_t i = 0; preset->times_rules && !clock_chosen && i < KP_LENGTH(faster_clock); i++) {
        kp_strings_add(options, faster_clock[i]);
    }
    if (eventlog) {
        kp_strings_printf(options, "%s-ol%s", has_prefix(options, "-l") ? "" : "-l ", eventlog);
    }
}

void kp_flags_export_runtime(const kp_preset *preset, const char *eventlog) {
    kp_strings own = {0};
    kp_strings options = {0};
    kp_strings_split(&own, getenv("GHCRTS"));
    for (size_t i = 0; i < own.count; i++) {
        if (!eventlog || !kp_starts(own.at[i], "-ol")) {
            kp_strings_add(&options, own.at[i]);
        }
    }
    add_runtime_options(&options, preset, eventlog);
    kp_strings_export(&options, " ", "GHCRTS");
    kp_strings_free(&own);
}

static void print_export(const char *variable, kp_strings *words) {
    char *value = kp_strings_join(words, " ");
    if (value[0]) {
        printf("export %s='%s'\n", variable, value);
    }
    free(value);
}

void kp_flags_print(const kp_preset *preset, bool eventlog) {
    kp_strings words = {0};
    puts("# Each server deletes run.jsonl as it starts, so this keeps only the last one's log.");
    kp_flags_add(&words, preset, "run.jsonl");
    print_export("KORE_RPC_OPTS", &words);
    add_runtime_options(&words, preset, eventlog ? "run.eventlog" : NULL);
    print_export("GHCRTS", &words);
}
