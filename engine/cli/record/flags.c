#include "cli/record/flags.h"

#include <stdio.h>
#include <stdlib.h>

static const kp_preset presets[] = {
    {"lean", "--log-context *>!(kore-term|substitution). --log-context proxy "
             "--log-context request*>function*|simplification*|hook*|llvm,success>kore-term. "
             "--log-context request*>llvm,term*,success>kore-term. "
             "--log-context request*>success,cached*>kore-term."},
    {"full", "--log-context *"},
    {"aborts", "-l Aborts --log-context request*,booster>remainder,abort. "
               "--log-context request*,proxy,timing"},
    {"timing", "-l Timing"},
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

void kp_flags_export_eventlog(const char *eventlog) {
    kp_strings own = {0};
    kp_strings options = {0};
    kp_strings_split(&own, getenv("GHCRTS"));
    bool events_chosen = false;
    for (size_t i = 0; i < own.count; i++) {
        events_chosen |= kp_starts(own.at[i], "-l");
        if (!kp_starts(own.at[i], "-ol")) {
            kp_strings_add(&options, own.at[i]);
        }
    }
    kp_strings_printf(&options, "%s-ol%s", events_chosen ? "" : "-l ", eventlog);
    kp_strings_export(&options, " ", "GHCRTS");
    kp_strings_free(&own);
}

void kp_flags_print(const kp_preset *preset, bool eventlog) {
    kp_strings words = {0};
    kp_flags_add(&words, preset, "run.jsonl");
    char *flags = kp_strings_join(&words, " ");
    puts("# Each server deletes run.jsonl as it starts, so this keeps only the last one's log.");
    printf("export KORE_RPC_OPTS='%s'\n%s", flags,
           eventlog ? "export GHCRTS='-l -olrun.eventlog'\n" : "");
    free(flags);
}
