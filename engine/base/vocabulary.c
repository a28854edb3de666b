/* Each speaker has a list of phrases, and a message means what the first phrase that fits it says.
 * Messages are compared as they stand in the log, so a phrase avoids what JSON would escape. The
 * rest of the file takes figures and names out of messages that a phrase has recognised. */
#include "base/vocabulary.h"

#include "base/json.h"

#define WORD_TEXT(name, text) text,
static const char *const words[] = {KP_WORDS(WORD_TEXT)};

typedef struct phrase {
    kp_text prefix;
    kp_text within; /* must stand somewhere after the prefix too */
    kp_meaning meaning;
    kp_text reason;
} phrase;

#define LITERAL(text)                                                                              \
    { (text), sizeof(text) - 1 }
#define PHRASE(prefix, within, meaning, reason)                                                    \
    { LITERAL(prefix), LITERAL(within), KP_SAYS_##meaning, LITERAL(reason) }

/* In each list the first phrase that fits wins, and the last fits everything. */
static const phrase proxy_phrases[] = {
    PHRASE("Processing request ", "", PROCESSING, ""),
    PHRASE("Loading definition from ", "", LOADING, ""),
    PHRASE("Starting RPC server", "", SERVING, ""),
    PHRASE("Server shutting down", "", SHUTDOWN, ""),
    PHRASE("Starting execute request", "", EXECUTE_BEGINS, ""),
    PHRASE("Iterating execute request", "", EXECUTE_BEGINS, ""),
    PHRASE("Booster aborted, kore yields ", "", KORE_VERDICT, ""),
    PHRASE("Booster and kore disagree: ", "", KORE_VERDICT, ""),
    PHRASE("kore confirms result ", "", KORE_VERDICT, ""),
    PHRASE("Booster ", " at Depth", BOOSTER_STOPPED, ""),
    PHRASE("Simplifying booster state and falling back", "", FALLBACK_BEGINS, ""),
    PHRASE("Simplifying execution state", "", PASS_BEGINS, ""),
    PHRASE("Simplifying state in ", "", RESULT_BEGINS, ""),
    PHRASE("Forced simplification", "", RESULT_BEGINS, ""),
    PHRASE("Vacuous state after simplification", "", ENDS_VACUOUS, "Vacuous"),
    PHRASE("Vacuous after simplifying result", "", RESULT_VACUOUS, "Vacuous"),
    PHRASE("Pruned #Bottom states", "", RESULT_PRUNED, ""),
    PHRASE("Continuing after rewriting with rule", "", RESULT_CONTINUES, ""),
    PHRASE("ExecuteM (using kore)", "", KORE_EXECUTES, ""),
    PHRASE("Implies abort in booster", "", BOOSTER_GAVE_UP, "implies"),
    PHRASE("Implies indeterminate in booster", "", BOOSTER_GAVE_UP, "implies"),
    PHRASE("Problem with booster simplify request", "", BOOSTER_GAVE_UP, "simplify"),
    PHRASE("get-model error in booster", "", BOOSTER_GAVE_UP, "get-model"),
    PHRASE("Re-checking a get-model result", "", BOOSTER_GAVE_UP, "get-model"),
    PHRASE("Unexpected failure when calling Kore simplifier", "", PASS_FAILED, ""),
    PHRASE("Error processing execute state simplification", "", PASS_FAILED, ""),
    /* These only repeat other lines, as do the objects of 2026 with any tag but kore-simplify. */
    PHRASE("SimplifyM (using kore)", "", NOTHING_KNOWN, ""),
    PHRASE("Double-check returned ", "", NOTHING_KNOWN, ""),
    PHRASE("Executing fall-back request", "", KORE_STEP_BEGINS, ""),
    PHRASE("kore depth-bound", "", KORE_STEPPED, ""),
    PHRASE("Kore simplification: Diff", "", PASS_DIFFERENCE, ""),
    PHRASE("{", "\"kore-simplify\"", PASS_DIFFERENCE, ""),
    PHRASE("Kore fall-back in ", "", KORE_TIMING, ""),
    PHRASE("Kore ", " at Depth", KORE_STOPPED, ""),
    PHRASE("Performed ", "", TIMING, ""),
    PHRASE("", "", NOTHING_KNOWN, ""),
};

static const phrase stepper_phrases[] = {
    PHRASE("Cut point ", "", STEP_TAKEN, ""),
    PHRASE("Terminal ", "", STEP_TAKEN, ""),
    PHRASE("Stopped due to branching", "", STEP_BRANCHED, ""),
    PHRASE("All but one branch pruned", "", STEP_PRUNED, ""),
    PHRASE("Interim simplification", "", STEP_PUT_OFF, ""),
    PHRASE("Rewrite stuck after simplification", "", STEP_FAILED, ""),
    PHRASE("Stopped after ", "", STEP_FAILED, ""),
    PHRASE("Aborted after ", "", STEP_FAILED, ""),
    PHRASE("Retrying with simplified pattern", "", STEP_FAILED, ""),
    PHRASE("", "", NOTHING_KNOWN, ""),
};

static const phrase solver_phrases[] = {
    PHRASE("Starting ", "", SOLVER_STARTS, "start"),
    PHRASE("Stopping SMT solver", "", SOLVER_STARTS, "restart"),
    PHRASE("Restarting SMT solver", "", SOLVER_STARTS, "restart"),
    PHRASE("Setting SMT retry limit", "", QUERY_RETRY, ""),
    PHRASE("Setting SMT timeout", "", SOLVER_PREPARES, ""),
    PHRASE("Checking definition prelude", "", SOLVER_PREPARES, ""),
    PHRASE("Successfully initialised", "", SOLVER_READY, ""),
    PHRASE("Checking ", " predicates", QUERY_BEGINS, "implication"),
    PHRASE("Predicates to check: ", "", QUERY_PREDICATES, "satisfiability"),
    PHRASE("Ground truth check returned: ", "", QUERY_PREMISES, ""),
    PHRASE("Check of Given ", "produced ", QUERY_RESULT, ""),
    PHRASE("Given ", "interpreted as ", QUERY_INTERPRETED, ""),
    PHRASE("{\"conditions\"", "", QUERY_UNDECIDED, ""),
    PHRASE("Indeterminate condition", "", QUERY_UNDECIDED, ""),
    PHRASE("", "", NOTHING_KNOWN, ""),
};

static const phrase obstacle_phrases[] = {
    PHRASE("", "InconsistentGroundTruth", QUERY_UNANSWERED, "path condition inconsistent"),
    PHRASE("", "SMTUnknownReason", QUERY_UNANSWERED, "solver gave no answer"),
    PHRASE("{", "\"DecidePredicateUnknown\"", QUERY_UNANSWERED, "Unknown"),
    PHRASE("solver returned unkn", "", QUERY_UNANSWERED, "Unknown"),
    PHRASE("A side condition was found to be false", "", ENSURES_FALSE, "ensures is false"),
    PHRASE("", "", NOTHING_KNOWN, ""),
};

static const phrase matcher_phrases[] = {
    PHRASE("Symbols differ", "", NO_MATCH, "symbols differ"),
    PHRASE("Sorts differ", "", NO_MATCH, "sorts differ"),
    PHRASE("Values differ", "", NO_MATCH, "values differ"),
    PHRASE("{", "\"remainder\"", MATCH_UNCLEAR, "remainder left"),
    PHRASE("Uncertain about match", "", MATCH_UNCLEAR, "remainder left"),
    PHRASE("Concreteness constraint violated", "", CONCRETENESS, "concrete or symbolic attribute"),
    PHRASE("", "", NO_MATCH, "did not match"),
};

static const phrase rule_phrases[] = {
    PHRASE("equation did not match term", "", NO_MATCH, "did not match"),
    PHRASE("could not apply match result", "did not match a ", CONCRETENESS,
           "concrete or symbolic attribute"),
    PHRASE("could not apply match result", "", NO_MATCH, "match result unusable"),
    PHRASE("Could not infer the equation requirement", "", REQUIREMENT_UNMET, ""),
    PHRASE("Concreteness constraint violated: term has variables", "", NOT_CONCRETE,
           "concrete or symbolic attribute"),
    PHRASE("Concreteness constraint violated", "", CONCRETENESS, "concrete or symbolic attribute"),
    PHRASE("Uncertain about definedness", "", DEFINEDNESS, "partial function"),
    PHRASE("Refusing to apply sort predicate", "", MATCH_UNCLEAR, "sort of an unevaluated term"),
    PHRASE("{", "\"conditions\"", CONDITION_UNPROVED, ""),
    PHRASE("{", "\"remainder\"", MATCH_UNCLEAR, "remainder left"),
    PHRASE("Uncertain about match", "", MATCH_UNCLEAR, "remainder left"),
    PHRASE("Uncertain about ", "condition", CONDITION_UNCLEAR, "condition undecided"),
    PHRASE("Required condition", "", CONDITION_FALSE, "condition refuted by the solver"),
    PHRASE("Ensured conditions found to be false", "", ENSURES_FALSE, "ensures is false"),
    PHRASE("Ensures clause simplified to #Bottom", "", ENSURES_FALSE, "ensures is false"),
    PHRASE("New constraints evaluated to #Bottom", "", ENSURES_FALSE, "ensures is false"),
    PHRASE("Ground truth is #Bottom", "", ENSURES_FALSE, "path condition inconsistent"),
    PHRASE("", "#Bottom", CONDITION_FALSE, "condition false"),
    PHRASE("", "", NOTHING_KNOWN, "reason not understood"),
};

static const phrase cache_phrases[] = {
    PHRASE("", "invalidating cache", INVALIDATED, "invalidated"),
    PHRASE("", "", NOTHING_KNOWN, ""),
};

static const phrase warning_phrases[] = {
    PHRASE("Equation loop detected", "", LOOP, "loop"),
    /* Booster tells these again, with the terms, where they end a simplification. */
    PHRASE("Unable to finish evaluation", "Started with:", REPEATED, ""),
    PHRASE("Evaluation produced a loop", "", REPEATED, ""),
    PHRASE("Recursion limit exceeded. The following terms", "", REPEATED, ""),
    PHRASE("Term ", " is undefined:", REPEATED, ""),
    PHRASE("", "ecursion limit", LOOP, "recursion limit"),
    PHRASE("", "teration limit", LOOP, "iteration limit"),
    PHRASE("", " iterations", LOOP, "iteration limit"),
    PHRASE("", "", NOTHING_KNOWN, "other"),
};

static const phrase *const phrases[] = {
    [KP_SPEAKER_PROXY] = proxy_phrases,     [KP_SPEAKER_STEPPER] = stepper_phrases,
    [KP_SPEAKER_SOLVER] = solver_phrases,   [KP_SPEAKER_MATCHER] = matcher_phrases,
    [KP_SPEAKER_RULE] = rule_phrases,       [KP_SPEAKER_CACHE] = cache_phrases,
    [KP_SPEAKER_WARNING] = warning_phrases, [KP_SPEAKER_OBSTACLE] = obstacle_phrases,
};

static const char *const halts[] = {
    [KP_HALT_ABORTED] = "Aborted",        [KP_HALT_STUCK] = "Stuck",
    [KP_HALT_BRANCHING] = "Branching",    [KP_HALT_DEPTH_BOUND] = "DepthBound",
    [KP_HALT_CUT_POINT] = "CutPointRule", [KP_HALT_VACUOUS] = "Vacuous",
};

static const struct {
    const char *name;
    kp_word word;
} timed_methods[] = {
    {"ExecuteM", KP_WORD_EXECUTE},      {"SimplifyM", KP_WORD_SIMPLIFY},
    {"ImpliesM", KP_WORD_IMPLIES},      {"GetModelM", KP_WORD_GET_MODEL},
    {"AddModuleM", KP_WORD_ADD_MODULE},
};

bool kp_vocabulary_seed(kp_names *names) {
    for (size_t i = 0; i < KP_COUNT(words); i++) {
        if (kp_names_intern(names, kp_text_of(words[i])) == KP_ABSENT) {
            return false;
        }
    }
    return true;
}

kp_message_match kp_vocabulary_match(kp_speaker speaker, kp_text message) {
    while (message.size > 0 && message.at[0] == ' ') {
        message = kp_text_from(message, 1);
    }
    for (const phrase *next = phrases[speaker];; next++) {
        if (next->prefix.size > 0 && (message.size == 0 || message.at[0] != next->prefix.at[0] ||
                                      !kp_text_starts(message, next->prefix))) {
            continue;
        }
        kp_text rest = kp_text_from(message, next->prefix.size);
        kp_text after = rest;
        if (next->within.size == 0 || kp_take_through(&after, next->within)) {
            bool wants_after =
                next->meaning == KP_SAYS_QUERY_RESULT || next->meaning == KP_SAYS_QUERY_INTERPRETED;
            return (kp_message_match){next->meaning, next->reason, wants_after ? after : rest};
        }
    }
}

int64_t kp_vocabulary_steps(kp_text message) {
    if (!kp_take_through(&message, KP_TEXT("getNat = "))) {
        kp_take_through(&message, KP_TEXT("after "));
    }
    int64_t steps = -1;
    return kp_text_take_integer(&message, &steps) && steps >= 0 && steps <= INT32_MAX ? steps : -1;
}

kp_halt kp_vocabulary_halt(kp_text rest, kp_text *name) {
    kp_take_through(&rest, KP_TEXT(",")); /* "(Booster's,Kore's)" */
    *name = (kp_text){rest.at, 0};
    while (name->size < rest.size && (rest.at[name->size] | 0x20) >= 'a' &&
           (rest.at[name->size] | 0x20) <= 'z') {
        name->size++;
    }
    for (size_t i = KP_HALT_ABORTED; i < KP_COUNT(halts); i++) {
        if (kp_text_equal(*name, kp_text_of(halts[i]))) {
            return (kp_halt)i;
        }
    }
    return KP_HALT_OTHER;
}

kp_text kp_vocabulary_halt_name(kp_halt halt) {
    return kp_text_of(halts[halt]);
}

kp_text kp_vocabulary_definition(kp_text rest) {
    const char *end = kp_text_find(rest, KP_TEXT(", main module"));
    return end ? kp_text_between(rest.at, end) : rest;
}

bool kp_vocabulary_changed(kp_message message) {
    if (message.form == KP_MESSAGE_JSON) {
        return !kp_text_equal(kp_json_member(message.text, KP_TEXT("input")),
                              kp_json_member(message.text, KP_TEXT("output")));
    }
    return !kp_text_find(message.text, KP_TEXT("syntactic difference only"));
}

bool kp_vocabulary_refuted(kp_text answers) {
    return kp_text_starts(answers, KP_TEXT("(Unsat,Sat"));
}

bool kp_vocabulary_premises_hold(kp_text answer) {
    return kp_text_starts(answer, KP_TEXT("Sat"));
}

bool kp_vocabulary_requirement_is_false(kp_text rest) {
    if (!kp_take_through(&rest, KP_TEXT("The negated implication is:"))) {
        return false;
    }
    rest = kp_text_trim(rest);
    return kp_text_starts(rest, KP_TEXT("\\top{")) || kp_text_starts(rest, KP_TEXT("\\\\top{"));
}

bool kp_vocabulary_is_bare_entry(kp_message message) {
    return message.form == KP_MESSAGE_JSON && kp_text_starts(message.text, KP_TEXT("{\"entry\""));
}

bool kp_vocabulary_labelled_result(kp_message message, kp_message *label, kp_message *result) {
    /* The first key tells it from a term, in which no search is to be made. */
    if (message.form != KP_MESSAGE_JSON || !kp_text_starts(message.text, KP_TEXT("{\"l"))) {
        return false;
    }
    kp_text name = kp_json_member(message.text, KP_TEXT("label"));
    *label = (kp_message){kp_json_string_body(name), KP_MESSAGE_ESCAPED};
    *result = (kp_message){kp_json_member(message.text, KP_TEXT("result")), KP_MESSAGE_JSON};
    return true;
}

bool kp_vocabulary_is_false(kp_message term) {
    enum { LONGEST_BOOLEAN = 400 };
    if (term.form != KP_MESSAGE_JSON) {
        kp_text text = kp_text_trim(term.text);
        return kp_text_equal(text, KP_TEXT("\"false\"")) ||
               kp_text_equal(text, KP_TEXT("\\\"false\\\""));
    }
    return term.text.size <= LONGEST_BOOLEAN && kp_text_find(term.text, KP_TEXT("\"false\"")) &&
           !kp_text_find(term.text, KP_TEXT("\"App\""));
}

/* "1.20s", "3.100ms" or "5.0μs", as seconds. */
static bool take_duration(kp_text *text, double *seconds) {
    if (!kp_text_take_decimal(text, seconds)) {
        return false;
    }
    if (kp_text_starts(*text, KP_TEXT("ms"))) {
        *seconds /= 1e3;
    } else if (!kp_text_starts(*text, KP_TEXT("s"))) {
        *seconds /= 1e6;
    }
    return true;
}

/* "Performed SimplifyM in 0.11s (85.935ms kore time)", "Kore fall-back in 91.440ms" and so on. */
static bool read_spoken_timing(kp_text text, kp_timing *timing, kp_text *method) {
    kp_message_match said = kp_vocabulary_match(KP_SPEAKER_PROXY, text);
    *method = said.meaning == KP_SAYS_KORE_TIMING ? KP_TEXT("ExecuteM") : said.rest;
    if (!kp_take_through(&text, KP_TEXT(" in ")) || !take_duration(&text, &timing->time)) {
        return false;
    }
    if (said.meaning == KP_SAYS_KORE_TIMING) {
        timing->kore_time = timing->time;
    } else if (kp_take_through(&text, KP_TEXT("("))) {
        take_duration(&text, &timing->kore_time);
    }
    return true;
}

bool kp_vocabulary_timing(kp_message message, kp_timing *timing) {
    *timing = (kp_timing){KP_WORD_COUNT, 0, 0};
    kp_text method = KP_NO_TEXT;
    bool found = false;
    if (message.form == KP_MESSAGE_JSON) {
        kp_text key = KP_NO_TEXT;
        kp_text value = KP_NO_TEXT;
        while (kp_json_next_member(&message.text, &key, &value)) {
            if (kp_text_equal(key, KP_TEXT("time"))) {
                found = kp_text_take_decimal(&value, &timing->time);
            } else if (kp_text_equal(key, KP_TEXT("kore-time"))) {
                kp_text_take_decimal(&value, &timing->kore_time);
            } else if (kp_text_equal(key, KP_TEXT("method"))) {
                method = kp_json_string_body(value);
            }
        }
    } else {
        found = read_spoken_timing(message.text, timing, &method);
    }
    for (size_t i = 0; i < KP_COUNT(timed_methods) && method.size > 0; i++) {
        if (kp_text_starts(method, kp_text_of(timed_methods[i].name))) {
            timing->method = timed_methods[i].word;
        }
    }
    return found && timing->time >= 0 && timing->kore_time >= 0;
}

static bool take_position(kp_text *text, kp_text before, uint32_t *position) {
    kp_text rest = kp_text_trim(*text);
    if (!kp_text_starts(rest, before)) {
        return false;
    }
    rest = kp_text_trim(kp_text_from(rest, before.size));
    int64_t number = 0;
    if (!kp_text_take_integer(&rest, &number) || number < 0 || number > INT32_MAX) {
        return false;
    }
    *position = (uint32_t)number;
    *text = rest;
    return true;
}

/* Booster writes "file.k :  (12, 8)" and Kore "file.k:12:8-12:60". */
static bool read_position(kp_text text, kp_rule_detail *detail) {
    kp_text spaced = kp_text_from(text, 1);
    return (take_position(&spaced, KP_TEXT("("), &detail->line) &&
            take_position(&spaced, KP_TEXT(","), &detail->column)) ||
           (take_position(&text, KP_TEXT(":"), &detail->line) &&
            take_position(&text, KP_TEXT(":"), &detail->column));
}

kp_rule_detail kp_vocabulary_detail(kp_text text) {
    text = kp_text_trim(text);
    if (kp_take_literal(&text, KP_TEXT("applying equation ")) &&
        !kp_take_through(&text, KP_TEXT(" at "))) {
        return (kp_rule_detail){0};
    }
    for (size_t colon = 1; colon < text.size; colon++) {
        kp_rule_detail detail = {0};
        if (text.at[colon] == ':' && read_position(kp_text_from(text, colon), &detail)) {
            detail.file = kp_text_trim((kp_text){text.at, colon});
            if (kp_text_starts(detail.file, KP_TEXT("..."))) {
                detail.file = kp_text_from(detail.file, 3);
            }
            detail.added = kp_text_equal(detail.file, KP_TEXT("<add-module>"));
            return detail;
        }
    }
    return (kp_rule_detail){.label = kp_text_equal(text, KP_UNKNOWN_RULE) ? KP_NO_TEXT : text};
}
