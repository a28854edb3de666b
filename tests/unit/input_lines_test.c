/* From bytes to records: the formats, the ways they are re-saved, and bad lines. */
#include "support/unit.h"

#include "base/limits.h"
#include "readers/context_json.h"
#include "support/transcript.h"

#define STAMP "\"timestamp\":\"2025-01-15T15:01:33.215\""
#define NANOSECONDS "1736953293215000000"
#define CONTEXT "\"context\":[{\"request\":\"7\"},\"booster\",{\"term\":\"0a1b2c3\"}]"
#define LINE "{" STAMP "," CONTEXT ",\"message\":\"a b\"}"
#define ENTRY "2025-01-15T15:01:33.215 [request 7][booster][term 0a1b2c3] a b"
#define RECORD NANOSECONDS " <7>[booster][term 0a1b2c3] a b\n"
#define PYK(process) "INFO 2025-01-15 15:01:34,000 pyk.kore.rpc - [PID=" process "][stde] "
#define INDENTED                                                                                   \
    "{\n  \"timestamp\": \"2025-01-15T15:01:33.215\",\n  \"context\": [\n    {\n"                  \
    "      \"request\": \"7\"\n    },\n    \"booster\",\n    {\n      \"term\": \"0a1b2c3\"\n"     \
    "    }\n  ],\n  \"message\": \"a b\"\n}"

/* Reads the bytes whole, and checks that smaller chunks give the same. */
static transcript fed(kp_text bytes, bool strict) {
    transcript whole = {.strict = strict};
    transcript_feed(&whole, bytes, SIZE_MAX);
    for (size_t chunk = 1; chunk <= 100; chunk *= 10) {
        transcript chunked = {.strict = strict};
        transcript_feed(&chunked, bytes, chunk);
        assert_true(transcript_equal(&whole, &chunked));
        transcript_free(&chunked);
    }
    return whole;
}

/* `summary` may be NULL. */
static void expect(const char *log, const char *records, const char *summary) {
    transcript result = fed(kp_text_of(log), false);
    assert_string_equal(result.error.message, "");
    assert_text(kp_buffer_text(&result.records), records);
    if (summary) {
        assert_text(kp_text_trim(kp_buffer_text(&result.summaries)), summary);
    }
    transcript_free(&result);
}

static void expect_error(const char *log, bool strict, const char *part) {
    transcript result = fed(kp_text_of(log), strict);
    assert_int_equal(result.error.status, KPROF_ERROR_INPUT);
    if (!strstr(result.error.message, part)) {
        fail_msg("\"%s\" lacks \"%s\"", result.error.message, part);
    }
    transcript_free(&result);
}

/* Each form stands for the clean line, both as a file's first record and as a later one. */
static void expect_same_as(const char *clean, const char *const *forms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        kp_buffer log = {0};
        kp_buffer_printf(&log, "%s\n%s\n", forms[i], forms[i]);
        transcript result = fed(kp_buffer_text(&log), true);
        assert_string_equal(result.error.message, "");
        assert_text(kp_buffer_text(&result.records), RECORD RECORD);
        if (clean) {
            kp_buffer_truncate(&log, 0);
            kp_buffer_printf(&log, "%zu %zu ", strlen(clean), strlen(clean));
            assert_text(kp_buffer_text(&result.sizes), log.at);
        }
        transcript_free(&result);
        kp_buffer_free(&log);
    }
}

static void re_saved_json_gives_the_same_records_and_sizes(void **state) {
    (void)state;
    static const char *const forms[] = {
        LINE,
        LINE "\r",
        "\n  " LINE " \t\n\r",
        "\xEF\xBB\xBF" LINE,
        "\033[1;32m" LINE "\033[0m",
        "{" STAMP ",\"context\":[{\"request\":\"7\"},\"\033[01;31m\033[Kbooster\033[m\033[K\","
        "{\"term\":\"0a1b2c3\"}],\"message\":\"a b\"}",
        "2025-03-01T10:00:00.1234567Z " LINE,
        "[2025-03-01 10:00:00] " LINE,
        "prove\tRun kontrol\t2025-03-01T10:00:00.1234567Z " LINE,
        "server-1  | " LINE,
        PYK("12") LINE,
        INDENTED,
        "[" LINE "]",
        "[\n" LINE "\n]",
        "{" CONTEXT ",\"message\":\"a b\"," STAMP "}",
        "{" CONTEXT "," STAMP ",\"message\":\"a b\"}",
        "{\"message\":\"a b\"," STAMP "," CONTEXT "}",
        "{ \"timestamp\" : \"2025-01-15T15:01:33.215\", \"context\": [ {\"request\": \"7\"} , "
        "\"booster\", {\"term\": \"0a1b2c3\"} ], \"message\": \"a b\" }",
    };
    expect_same_as(LINE, forms, KP_COUNT(forms));
    expect(LINE "\r" LINE "\r", RECORD RECORD, NULL);
}

static void re_saved_text_gives_the_same_records_and_sizes(void **state) {
    (void)state;
    static const char *const forms[] = {
        ENTRY,
        ENTRY " \t\r\n\r",
        "\033[32m" ENTRY "\033[0m",
        "2025-03-01T10:00:00.1234567Z " ENTRY,
        "[10:00:00] " ENTRY,
        PYK("12") ENTRY,
    };
    expect_same_as(ENTRY, forms, KP_COUNT(forms));
    expect(ENTRY "\r" ENTRY "\r", RECORD RECORD, "text files=1 lines=2 records=2 skipped=0");
}

static void other_spellings_give_the_same_records(void **state) {
    (void)state;
#define STAMPED(stamp) "{\"timestamp\":" stamp "," CONTEXT ",\"message\":\"a b\"}"
    static const char *const forms[] = {
        STAMPED("\"" NANOSECONDS "\""),
        STAMPED(NANOSECONDS),
        STAMPED("1736953293215000"),
        STAMPED("1736953293215"),
        STAMPED("1736953293.215"),
        STAMPED("1.736953293215e9"),
        STAMPED("\"1736953293.215\""),
        STAMPED("\"2025-01-15T15:01:33.215000000Z\""),
        STAMPED("\"2025-01-15 16:31:33,215+01:30\""),
        STAMPED("\"2025-01-15T10:01:33.215-0500\""),
        "{" STAMP "," CONTEXT ",\"message\":\"a b\",\"level\":\"info\"}",
        "{" STAMP ",\"\\u0063ontext\":[{\"request\":7},\"b\\u006foster\",{\"term\":\"0a1b2c3f\"}],"
        "\"message\":\"a\\u0020b\"}",
        NANOSECONDS " [request 7][booster][term 0a1b2c3] a b",
    };
    expect_same_as(NULL, forms, KP_COUNT(forms));
    expect(STAMPED("\"2025-01-15T15:01:33\"") "\n" STAMPED("null") "\n" STAMPED("\"5\""),
           "1736953293000000000 <7>[booster][term 0a1b2c3] a b\n"
           "<7>[booster][term 0a1b2c3] a b\n5 <7>[booster][term 0a1b2c3] a b\n",
           NULL);
}

/* Reads two lines, of which the second has `later` in its message. */
static transcript fed_as_utf16(bool marked, bool big_endian, uint16_t later) {
    static const char before[] = "{\"context\":[],\"message\":\"";
    kp_buffer log = {0};
    for (int line = 0; line < 2; line++) {
        const uint16_t after[] = {line ? later : 0x3BC, 0xD83D, 0xDE00, '"', '}', '\r', '\n'};
        size_t start = sizeof before;
        for (size_t i = !marked || line > 0; i < start + KP_COUNT(after); i++) {
            unsigned unit = i == 0 ? 0xFEFF : i < start ? (uint8_t)before[i - 1] : after[i - start];
            kp_buffer_add_byte(&log, (char)(big_endian ? unit >> 8 : unit));
            kp_buffer_add_byte(&log, (char)(big_endian ? unit : unit >> 8));
        }
    }
    transcript result = fed(kp_buffer_text(&log), false);
    kp_buffer_free(&log);
    return result;
}

static void utf16_is_converted(void **state) {
    (void)state;
    for (int order = 0; order < 2; order++) {
        transcript result = fed_as_utf16(true, order, 'a');
        assert_text(kp_buffer_text(&result.records),
                    "<> \xCE\xBC\xF0\x9F\x98\x80\n<> a\xF0\x9F\x98\x80\n");
        transcript_free(&result);

        result = fed_as_utf16(true, order, 0xDC00);
        assert_non_null(strstr(result.summaries.at, " records=1 "));
        assert_non_null(strstr(result.summaries.at, "log:2: this line is not valid UTF-16"));
        transcript_free(&result);

        result = fed_as_utf16(false, order, 'a');
        assert_non_null(strstr(result.error.message, "UTF-16 without a byte order mark"));
        transcript_free(&result);
    }
}

static void messages_keep_their_form(void **state) {
    (void)state;
    expect(
        "{\"context\":[\"a\"],\"message\":null}\n{\"context\":[\"a\"],\"message\":\"\"}\n"
        "{\"context\":[\"a\"],\"message\":\"\\\\\"}\n{\"context\":[\"a\"],\"message\":[1,\"]\"]}\n"
        "{\"context\":[\"a\"],\"message\":{\"timestamp\":1}}\n",
        "<>[a] null\n<>[a] \n<>[a] \\\n<>[a] [1,\"]\"]\n<>[a] {\"timestamp\":1}\n", NULL);
}

static void text_messages_span_lines(void **state) {
    (void)state;
    expect("a title\n[proxy][abort] Diff\n< old\n[not a context]\n{\"a\":1}\n"
           "[2025-01-15T15:01:33.215] Debug (DebugTerm):\n    a{}()\nContext:\n"
           "kore-rpc: [1234] Warning (WarnX):\n    b\n[request 1][booster][hook INT.add]\nc\n",
           "<>[proxy][abort] Diff\n< old\n[not a context]\n{\"a\":1}\n" NANOSECONDS
           " <>[kore][info] Debug (DebugTerm):\n    a{}()\nContext:\n"
           "<>[kore][warn] Warning (WarnX):\n    b\n<1>[booster][hook INT.add] c\n",
           "text files=1 lines=12 records=4 skipped=1; log:1: not a log record");
}

static void raw_text_keeps_what_the_message_loses(void **state) {
    (void)state;
    static const char log[] = "[proxy] a\nb \nc\n[proxy] d\n";
    transcript result = fed(KP_TEXT(log), true);
    assert_text(kp_buffer_text(&result.records), "<>[proxy] a\nb\nc\n<>[proxy] d\n");
    assert_text(kp_buffer_text(&result.raws), log);
    transcript_free(&result);
}

static void any_word_may_open_a_later_text_entry(void **state) {
    (void)state;
    expect(ENTRY "\n" NANOSECONDS " [new word] c\n[warn] d\n",
           RECORD NANOSECONDS " <>[new word] c\n<>[warn] d\n", NULL);
}

static void a_ci_time_is_not_the_servers(void **state) {
    (void)state;
    expect("2025-03-01T10:00:00.1234567Z [proxy] a\n2025-03-01T10:00:00.1234567Z   b\n",
           "<>[proxy] a\n  b\n", NULL);
}

static void servers_are_kept_apart(void **state) {
    (void)state;
    static const char log[] =
        PYK("1") "[proxy] one\n" PYK("2") "[proxy] two\nINFO pyk.proof - Step\n" PYK(
            "1") "more\n" PYK("2") "[kore] three\n" PYK("3") LINE "\n";
    transcript result = fed(KP_TEXT(log), false);
    assert_text(kp_buffer_text(&result.records),
                "<>[proxy] two\n" RECORD "<>[proxy] one\nmore\n<>[kore] three\n");
    assert_text(kp_buffer_text(&result.places), "2/2 6/3 1/1 5/2 ");
    assert_non_null(
        strstr(result.raws.at, PYK("3") LINE "\n" PYK("1") "[proxy] one\n" PYK("1") "more\n"));
    transcript_free(&result);
}

static void bad_lines_are_counted_and_named(void **state) {
    (void)state;
    expect("title\n" LINE "\n{\"a\":1}\n{\"context\":[]}\n{\"context\":[1],\"message\":1}\n"
           "{\"timestamp\":\"2025-13-01T00:00:00\",\"context\":[],\"message\":1}\n"
           "{\"context\":[\n" LINE "\n",
           RECORD RECORD,
           "json files=1 lines=8 records=2 skipped=6; log:1: not a log record; "
           "log:3: JSON without a \"context\" array; log:4: JSON without a \"message\"; "
           "log:5: a malformed record; log:6: its timestamp is not a time");
    expect("title\n[\n" LINE ",\n" LINE "\n]\n", RECORD RECORD,
           "json files=1 lines=5 records=2 skipped=1; log:1: not a log record");
    expect("{\n  \"context\": [\n" INDENTED "\n", RECORD,
           "json files=1 lines=15 records=1 skipped=2; log:1: a malformed record");
}

static void a_log_appended_to_a_cut_one_loses_nothing(void **state) {
    (void)state;
    static const char summary[] =
        "json files=1 lines=2 records=2 skipped=1; log:2: a malformed record";
    expect(LINE "\n{" STAMP ",\"context\":[{\"requ" LINE "\n", RECORD RECORD, summary);
    expect(LINE "\n{" STAMP ",\"context\":[" LINE "\n", RECORD RECORD, summary);
}

static void a_cut_last_line_is_noticed_at_any_byte(void **state) {
    (void)state;
    static const char log[] = LINE "\n{" STAMP "," CONTEXT ",\"message\":{\"a\":{\"b\":\"}}\"}}}";
    for (size_t size = sizeof LINE + 1; size < sizeof log - 1; size++) {
        transcript result = fed((kp_text){log, size}, false);
        assert_text(kp_buffer_text(&result.summaries),
                    "json files=1 lines=2 records=1 skipped=1; log:2: the last line is cut; "
                    "partial: log:2: the last line is cut\n");
        transcript_free(&result);
    }
    expect(LINE "\n" LINE, RECORD RECORD, "json files=1 lines=2 records=2 skipped=0");
}

static void a_text_entry_cut_before_its_message_is_noticed(void **state) {
    (void)state;
    static const char log[] = ENTRY "\n" ENTRY;
    for (size_t size = sizeof ENTRY + 1; size < sizeof log - strlen("a b"); size++) {
        transcript result = fed((kp_text){log, size}, false);
        assert_text(kp_buffer_text(&result.records), RECORD);
        assert_non_null(strstr(result.summaries.at, "partial: log:2: the last line is cut"));
        transcript_free(&result);
    }
}

static void strict_fails_on_the_first_bad_line(void **state) {
    (void)state;
    expect_error("title\n" LINE "\n", true, "log:1: not a log record");
    expect_error(LINE "\n\nstray\nstray\n", true, "log:3: not a log record");
    expect_error(LINE "\n{\"context\":[", true, "log:2: the last line is cut");
}

static void wrong_things_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "log: it is empty"},
        {" \n\n", "--log-format json"},
        {"hello\n", "log: no log record in it (log:1: not a log record)"},
        {"[info] compiling\n[error] failed\n", "no log record"},
        {"{\"context\":[\"pro", "log:1: the last line is cut"},
        {"{\"tag\":\"rewrite\",\"result\":{},\"origin\":\"booster\"}\n", "March 2024"},
        {"{\n  \"jsonrpc\": \"2.0\",\n  \"result\": {}\n}\n", "RPC request or response"},
        {"[]\nmodule A\n  sort SortA{} []\nendmodule []\n", "--definition"},
        {"INFO 2025-01-15 15:01:34,000 pyk.proof - Step\n", "pyk's output"},
        {"PERFILE2", "perf script --header"},
        {"BZh91AY&SY", "kprof_read"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        expect_error(cases[i][0], i % 2, cases[i][1]);
    }
}

static void expect_limit(kp_buffer *log, const char *message) {
    transcript result = {0};
    assert_false(transcript_feed(&result, kp_buffer_text(log), 1 << 16));
    assert_int_equal(result.error.status, KPROF_ERROR_LIMIT);
    assert_string_equal(result.error.message, message);
    transcript_free(&result);
    kp_buffer_free(log);
}

static void limits_are_refused(void **state) {
    (void)state;
    kp_buffer log = {0};
    for (int line = 0; line < 2; line++) {
        for (int i = 0; i < KP_MAX_CONTEXT_DEPTH + line; i++) {
            kp_buffer_add(&log, KP_TEXT("[kore]"));
        }
        kp_buffer_add(&log, KP_TEXT(" deep\n"));
    }
    expect_limit(&log, "log:2: past the limit of 100000 context entries");

    for (int i = 1; i <= KP_MAX_SERVERS + 1; i++) {
        kp_buffer_printf(&log, "[PID=%d][stde] [proxy] up\n", i);
    }
    expect_limit(&log, "log:10001: past the limit of 10000 servers in one file");

    for (int i = 0; i < KP_MAX_NAMES; i++) {
        kp_buffer_printf(&log, "%s[%d]", i % 1000 ? "" : " a\n[kore]", i);
    }
    expect_limit(&log, "log:1001: past the limit of 1000000 distinct rule ids and context words");

    assert_true(kp_buffer_reserve(&log, KP_MAX_LINE_BYTES + 1));
    log.size = KP_MAX_LINE_BYTES + 1;
    memset(log.at, 'x', log.size);
    expect_limit(&log, "log:1: past the limit of 256 MiB in one line or record");
}

static uint32_t draw(uint64_t *seed, uint32_t below) {
    *seed = kp_hash_mix(*seed, 1);
    return (uint32_t)(*seed >> 32) % below;
}

/* The readers reuse the previous line's context. Random walks of a stack must come back as written,
 * also where one entry's bytes begin another's. */
static void random_contexts_come_back_as_written(void **state) {
    (void)state;
    static const char *const entries[][2] = {
        {"\"kore\"", "[kore]"},
        {"\"kore-term\"", "[kore-term]"},
        {"\"new\"", "[new]"},
        {"{\"new\":\"kore\"}", "[new kore]"},
        {"{\"rewrite\":\"ab\"}", "[rewrite ab]"},
        {"{\"rewrite\":\"abc\"}", "[rewrite abc]"},
        {"{\"term\":\"00000ff\"}", "[term 00000ff]"},
        {"{\"term\":\"f9000ff\"}", "[term f9000ff]"},
    };
    kp_buffer json = {0};
    kp_buffer text = {0};
    kp_buffer expected = {0};
    uint32_t stack[40];
    uint64_t seed = 1;
    for (uint32_t line = 0, depth = 0, request = 1; line < 3000; line++) {
        depth -= draw(&seed, (depth < 4 ? depth : 4) + 1);
        for (uint32_t more = draw(&seed, 5); more > 0 && depth < KP_COUNT(stack); more--) {
            stack[depth++] = draw(&seed, KP_COUNT(entries));
        }
        request = draw(&seed, 10) == 0 ? draw(&seed, 12) : request;
        kp_buffer_printf(&json, "{\"context\":[{\"request\":\"%u\"}", request);
        kp_buffer_printf(&text, "[request %u]", request);
        kp_buffer_printf(&expected, "<%u>", request);
        for (uint32_t i = 0; i < depth; i++) {
            kp_buffer_printf(&json, ",%s", entries[stack[i]][0]);
            kp_buffer_printf(&text, "%s", entries[stack[i]][1]);
            kp_buffer_printf(&expected, "%s", entries[stack[i]][1]);
        }
        kp_buffer_printf(&json, "],\"message\":\"%u\"}\n%s", line,
                         draw(&seed, 20) ? "" : "{\"context\":[{\"request\":\"99\"},\"a\",1]}\n");
        kp_buffer_printf(&text, " %u\n", line);
        kp_buffer_printf(&expected, " %u\n", line);
    }
    expect(json.at, expected.at, NULL);
    expect(text.at, expected.at, NULL);
    kp_buffer_free(&json);
    kp_buffer_free(&text);
    kp_buffer_free(&expected);
}

static void random_spacing_does_not_count_as_size(void **state) {
    (void)state;
    static const char *const tokens[][2] = {
        {" ", ""},
        {"\t", ""},
        {"[1,", "[1,"},
        {"\"\"", "\"\""},
        {"\"a, b: \xCE\xBC\xA2 \"", "\"a, b: \xCE\xBC\xA2 \""},
        {"\"\\\" \\\\\"", "\"\\\" \\\\\""},
        {"\"\\u001b\\u03bc\\u2227\\uD83D\\ude00\"",
         "\"\\u001b\xCE\xBC\xE2\x88\xA7\xF0\x9F\x98\x80\""},
    };
    kp_buffer spaced = {0};
    size_t expected = 0;
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        const char *const *token = tokens[draw(&seed, KP_COUNT(tokens))];
        kp_buffer_add(&spaced, kp_text_of(token[0]));
        expected += strlen(token[1]);
        assert_int_equal(kp_compact_size(kp_buffer_text(&spaced)), expected);
    }
    kp_buffer_free(&spaced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(re_saved_json_gives_the_same_records_and_sizes),
        cmocka_unit_test(re_saved_text_gives_the_same_records_and_sizes),
        cmocka_unit_test(other_spellings_give_the_same_records),
        cmocka_unit_test(utf16_is_converted),
        cmocka_unit_test(messages_keep_their_form),
        cmocka_unit_test(text_messages_span_lines),
        cmocka_unit_test(raw_text_keeps_what_the_message_loses),
        cmocka_unit_test(any_word_may_open_a_later_text_entry),
        cmocka_unit_test(a_ci_time_is_not_the_servers),
        cmocka_unit_test(servers_are_kept_apart),
        cmocka_unit_test(bad_lines_are_counted_and_named),
        cmocka_unit_test(a_log_appended_to_a_cut_one_loses_nothing),
        cmocka_unit_test(a_cut_last_line_is_noticed_at_any_byte),
        cmocka_unit_test(a_text_entry_cut_before_its_message_is_noticed),
        cmocka_unit_test(strict_fails_on_the_first_bad_line),
        cmocka_unit_test(wrong_things_are_named),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(random_contexts_come_back_as_written),
        cmocka_unit_test(random_spacing_does_not_count_as_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
