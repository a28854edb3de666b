#include "cli/record/flags.h"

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
    for (size_t i = 0; i < KP_COUNT(presets); i++) {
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
    return strcmp(word, "--log-timestamps") == 0 ||
           kp_text_starts(kp_text_of(word), KP_TEXT("--log-file=")) ||
           kp_text_starts(kp_text_of(word), KP_TEXT("--log-format="));
}

void kp_flags_add_compatible(kp_strings *out, const kp_strings *words) {
    for (size_t i = 0; i < words->count;) {
        size_t size = conflict_size(words->at[i], words->at[i + 1]);
        if (size == 0) {
            kp_strings_add(out, words->at[i++]);
        }
        i += size;
    }
    out->failed |= words->failed;
}

bool kp_flags_export_eventlog(const char *eventlog, kp_error *error) {
    kp_strings own = {0};
    kp_strings options = {0};
    kp_buffer output = {0};
    kp_strings_split(&own, getenv("GHCRTS"));
    bool events_chosen = false;
    for (size_t i = 0; i < own.count; i++) {
        events_chosen |= kp_text_starts(kp_text_of(own.at[i]), KP_TEXT("-l"));
        if (!kp_text_starts(kp_text_of(own.at[i]), KP_TEXT("-ol"))) {
            kp_strings_add(&options, own.at[i]);
        }
    }
    kp_buffer_printf(&output, "%s-ol%s", events_chosen ? "" : "-l ", eventlog);
    kp_strings_split(&options, output.at);
    options.failed |= own.failed || output.failed;
    bool exported = kp_strings_export(&options, "GHCRTS", error);
    kp_buffer_free(&output);
    kp_strings_free(&options);
    kp_strings_free(&own);
    return exported;
}

void kp_flags_recipe(kp_buffer *out, const kp_preset *preset, bool eventlog) {
    kp_strings flags = {0};
    kp_flags_add(&flags, preset, "run.jsonl");
    kp_buffer_printf(out,
                     "# Each server deletes run.jsonl as it starts, so this keeps only the last "
                     "one's log.\nexport KORE_RPC_OPTS='");
    kp_strings_join(&flags, out);
    kp_buffer_printf(out, "'\n%s", eventlog ? "export GHCRTS='-l -olrun.eventlog'\n" : "");
    kp_strings_free(&flags);
}
