#include "input/detection.h"

#include "input/stream.h"

bool kp_starts_json_log(kp_text head) {
    return kp_text_starts(head, KP_TEXT("{\"timestamp\":")) ||
           kp_text_starts(head, KP_TEXT("{\"context\":"));
}

bool kp_starts_unstamped_log(kp_text head) {
    return kp_text_starts(head, KP_TEXT("{\"context\":")) &&
           !kp_text_find(head, KP_TEXT("\"timestamp\""));
}

bool kp_ends_lines_in_returns(kp_text head) {
    return !kp_starts_json_log(head) && !kp_text_find(head, KP_TEXT("\n")) &&
           kp_text_find(kp_text_trim(head), KP_TEXT("\r"));
}

const kp_format *kp_detect_format(const kp_format *const *formats, const kp_source *source) {
    bool is_log = kp_starts_json_log(source->head);
    while (formats[1] && (is_log || !formats[0]->recognises(source))) {
        formats++;
    }
    return *formats;
}

static bool has(kp_text text, const char *part) {
    return kp_text_find(text, kp_text_of(part)) != NULL;
}

bool kp_is_client_output(kp_text head) {
    return !kp_text_starts(head, KP_TEXT("{")) &&
           (has(head, " pyk.") || has(head, " kontrol.") || has(head, " kevm_pyk.")) &&
           (has(head, "INFO 2") || has(head, "DEBUG 2"));
}

bool kp_may_be_client_output(kp_text head) {
    return kp_is_client_output(head) || !(has(head, "\"context\"") || has(head, "[proxy]") ||
                                          has(head, "[request ") || has(head, "[booster]"));
}

static bool is_in_bug_report(kp_text name) {
    return kp_text_ends(name, KP_TEXT("_request.json")) || has(name, "/sequence/") ||
           has(name, ":sequence/");
}

static kp_content diagnose_json(kp_text head) {
    if (has(head, "\"jsonrpc\"") || (has(head, "\"state\"") && has(head, "\"KORE\""))) {
        return KP_CONTENT_RPC;
    }
    if (has(head, "\"cterm\"")) {
        return KP_CONTENT_NODE;
    }
    if (!has(head, "\"subproof_ids\"") && has(head, "\"tag\"") &&
        (has(head, "\"origin\"") || has(head, "\"rule-id\"") || has(head, "\"original-term\""))) {
        return KP_CONTENT_MARCH_2024;
    }
    return has(head, "\"schema\"") && has(head, "\"tables\"") ? KP_CONTENT_REPORT
                                                              : KP_CONTENT_UNKNOWN;
}

static bool is_definition(kp_text head) {
    return kp_text_starts(head, KP_TEXT("[topCellInitializer")) ||
           (has(head, "module ") && (has(head, "{}") || has(head, "endmodule")));
}

/* Every other byte of ASCII is zero in UTF-16. */
static bool is_unmarked_utf16(kp_text head) {
    enum { SAMPLE_BYTES = 16 };
    size_t i = 1;
    while (i < SAMPLE_BYTES && i < head.size && !head.at[i] != !head.at[i - 1]) {
        i++;
    }
    return i == SAMPLE_BYTES;
}

/* "frame;frame COUNT" */
static bool is_folded(kp_text head) {
    kp_text line = kp_text_trim(kp_take_line(&head));
    size_t size = line.size;
    while (line.size > 0 && line.at[line.size - 1] >= '0' && line.at[line.size - 1] <= '9') {
        line.size--;
    }
    return line.size < size && kp_text_ends(line, KP_TEXT(" ")) && has(line, ";");
}

/* What GHC, perf and their viewers write, but kprof does not read. */
static kp_content diagnose_profile(const kp_source *source, kp_text head) {
    kp_text name = kp_without_compression(kp_text_of(source->name));
    if (is_folded(head)) {
        return KP_CONTENT_FOLDED;
    }
    if (has(head, "# Samples: ") || has(head, "# Overhead") || has(head, "# Total Lost Samples") ||
        has(head, "Source code & Disassembly") || has(head, " cycles:") ||
        has(head, " cpu-clock:") || has(head, "([kernel.kallsyms])") ||
        (!source->is_member && has(kp_file_name(name), "perf"))) {
        return KP_CONTENT_PERF_OTHER;
    }
    if (has(head, "bytes allocated in the heap") || has(head, "(\"bytes allocated\"") ||
        has(head, "Event Types:") || has(head, "COST CENTRE") ||
        kp_text_ends(name, KP_TEXT(".prof")) || kp_text_ends(name, KP_TEXT(".hp")) ||
        kp_text_ends(name, KP_TEXT(".eventlog"))) {
        return KP_CONTENT_GHC_OTHER;
    }
    return KP_CONTENT_UNKNOWN;
}

kp_content kp_diagnose(const kp_source *source) {
    kp_text head = source->head;
    if (kp_starts_json_log(head)) {
        return KP_CONTENT_UNKNOWN;
    }
    if (source->is_member && is_in_bug_report(kp_text_of(source->name))) {
        return KP_CONTENT_BUG_REPORT;
    }
    if (kp_archive_recognises(head)) {
        return KP_CONTENT_FED_ARCHIVE;
    }
    if (kp_text_starts(head, KP_TEXT("PERFILE2"))) {
        return KP_CONTENT_PERF_DATA;
    }
    kp_content profile = diagnose_profile(source, head);
    if (profile != KP_CONTENT_UNKNOWN && !is_definition(head) && !has(head, " pyk.") &&
        !has(head, "\"schema\"")) {
        return profile;
    }
    if (kp_text_find(head, KP_TEXT("\0"))) {
        return is_unmarked_utf16(head) ? KP_CONTENT_UNMARKED_UTF16 : KP_CONTENT_BINARY;
    }
    head = kp_text_trim(head);
    if (head.size == 0) {
        return KP_CONTENT_EMPTY;
    }
    if (kp_is_client_output(head)) {
        return KP_CONTENT_CLIENT_OUTPUT;
    }
    if (head.at[0] != '{' && is_definition(head)) {
        return KP_CONTENT_DEFINITION;
    }
    return head.at[0] == '{' || head.at[0] == '[' ? diagnose_json(head) : KP_CONTENT_UNKNOWN;
}

bool kp_fail_without_records(const kp_input_row *account, kp_content content, kp_error *error) {
    static const char *const explanations[] = {
        [KP_CONTENT_NO_FILE] = "there is no file in it",
        [KP_CONTENT_EMPTY] = "it is empty, so there is no log record to profile",
        [KP_CONTENT_BINARY] =
            "no log record in it: it is binary data of no format that kprof reads",
        [KP_CONTENT_UNKNOWN] = "no log record in it",
        [KP_CONTENT_UNMARKED_UTF16] =
            "this looks like UTF-16 without a byte order mark: convert it "
            "to UTF-8, as with `iconv -f UTF-16LE` or UTF-16BE",
        [KP_CONTENT_FED_ARCHIVE] = "of compressed data, only zstd and gzip can be fed in chunks: "
                                   "give this archive to kprof_read",
        [KP_CONTENT_PERF_DATA] =
            "this is a perf.data file: give it to the command uncompressed and "
            "by its own name, or give the output of `perf script --header`",
        [KP_CONTENT_PERF_OTHER] =
            "no sample or counter of perf's in it. kprof reads perf.data, the output of `perf "
            "script` with its default fields, and that of `perf stat`, but not that of `perf "
            "report` or `perf annotate`",
        [KP_CONTENT_GHC_OTHER] =
            "no profile of GHC's in it. kprof reads the .eventlog, .prof and .hp files as the "
            "runtime writes them, from their first byte, but not the statistics of `+RTS -s` or "
            "the text of ghc-events. The runtime fills those files as it exits, which it does on "
            "SIGINT and not on SIGTERM",
        [KP_CONTENT_FOLDED] = "these look like folded stacks, which kprof writes but does not "
                              "read: give the profile that they were made from",
        [KP_CONTENT_REPORT] = "this is a report of kprof's, not a log",
        [KP_CONTENT_RPC] = "this is an RPC request or response, not the server's log",
        [KP_CONTENT_DEFINITION] = "this is a K definition, not a log: give definition.kore or its "
                                  "folder with --definition, beside a log",
        [KP_CONTENT_NODE] = "this is a node of a KCFG: give the folder of its proof, or of all "
                            "proofs",
        [KP_CONTENT_CLIENT_OUTPUT] =
            "this is pyk's output with no log record of the server's in it, and no proof",
        [KP_CONTENT_MARCH_2024] =
            "this is the simplification log of March 2024 and before, which has no contexts: "
            "record the proof again with a backend of May 2024 or later",
        [KP_CONTENT_BUG_REPORT] = "this is a bug report, which holds a definition and requests but "
                                  "no log: run the proof again with logging on",
    };
    static const char formats[] =
        "\nkprof reads kore-rpc-booster's logs, proofs folders, pyk's --verbose output, saved "
        "profiles, and the Haskell level's eventlogs, profiles and perf output. "
        "`kprof record -- COMMAND` makes a log.";
    static const char next_step[] =
        "\nTo get a log, run the proof as\n"
        "  kprof record -- kontrol prove ...\n"
        "or add --haskell-log-dir DIR to kontrol or kevm, or start kore-rpc-booster with\n"
        "  --log-format json --log-timestamps --log-context \"request*\" --log-file run.jsonl";
    /* Advice on logging is for those who seem to have tried that. */
    bool is_partial = account->partial.size > 0;
    bool wants_log = (is_partial && content == KP_CONTENT_UNKNOWN) ||
                     content == KP_CONTENT_NO_FILE || content == KP_CONTENT_EMPTY ||
                     content == KP_CONTENT_RPC || content >= KP_CONTENT_CLIENT_OUTPUT;
    const char *advice = wants_log ? next_step : content <= KP_CONTENT_UNKNOWN ? formats : "";
    kp_text clue = is_partial ? account->partial : account->skipped[0];
    if (content > KP_CONTENT_UNKNOWN || clue.size == 0 ||
        (content == KP_CONTENT_BINARY && !is_partial)) {
        return kp_fail(error, KPROF_ERROR_INPUT, "%s: %s.%s", account->name.at,
                       explanations[content], advice);
    }
    return kp_fail(error, KPROF_ERROR_INPUT, "%s: %s (%s).%s", account->name.at,
                   explanations[KP_CONTENT_UNKNOWN], clue.at, advice);
}
