#include "support/unit.h"

#include <kprof/filter.h>
#include <stdlib.h>

#include "base/vocabulary.h"
#include "filter/pattern.h"
#include "filter/selection.h"

enum { DEEPEST = 16 };

/* `context` has entries such as "rewrite 957bbe9" with slashes between them. */
static bool matches(const char *source, const char *context) {
    kp_error error = {0};
    kp_lexicon lexicon;
    assert_true(kp_lexicon_init(&lexicon));
    kp_pattern *pattern = kp_pattern_new(source, &error);
    assert_string_equal(error.message, "");
    kp_text request = KP_NO_TEXT;
    kp_entry entries[DEEPEST];
    size_t depth = 0;
    while (*context) {
        kp_text entry = {context, strcspn(context, "/")};
        kp_text word = {context, strcspn(context, " /")};
        kp_text value = kp_text_from(entry, word.size + 1);
        kp_entry made = {kp_names_intern(&lexicon.names, word), KP_NO_VALUE};
        if (made.word == KP_WORD_REQUEST) {
            request = value;
        } else {
            made.value = value.size == 0             ? KP_NO_VALUE
                         : made.word == KP_WORD_TERM ? (uint32_t)strtoul(value.at, NULL, 16)
                                                     : kp_names_intern(&lexicon.names, value);
            entries[depth++] = made;
        }
        context += entry.size + (context[entry.size] == '/');
    }
    bool result = kp_pattern_matches(pattern, &lexicon, request, entries, depth);
    kp_pattern_free(pattern);
    kp_lexicon_free(&lexicon);
    return result;
}

static void matches_as_the_backend_does(void **state) {
    (void)state;
    const char *line = "request 7/booster/execute/term 00ade6e/rewrite 957bbe94f762/match/failure";
    static const char *const matching[] = {"*",
                                           "request*",
                                           "request 7",
                                           "*7",
                                           "*quest*",
                                           "!proxy",
                                           "request*,booster",
                                           "*>failure.",
                                           "*>rewrite*,match",
                                           "*>rewrite 957bbe9",
                                           "*>rewrite 957bbe94f762",
                                           "*>*bbe9",
                                           "*>term 00ade6e",
                                           "*>*>*>*>*>*>*.",
                                           "*,kore|booster",
                                           "*,b*&*r",
                                           "*,booster|kore&proxy",
                                           "*,!(kore|proxy)",
                                           " * > \"match\" , failure . ",
                                           "*>failure,*",
                                           "*>failure>!x"};
    static const char *const failing[] = {"booster",
                                          "request",
                                          "request 77",
                                          "request*.",
                                          "request*,execute",
                                          "*>match.",
                                          "*>rewrite*,failure",
                                          "*>*f762",
                                          "*>term ade6e",
                                          "*>*>*>*>*>*>*>*.",
                                          "*,(booster|kore)&proxy",
                                          "*,!kore&proxy",
                                          "*>failure>match",
                                          "*>failure,*.",
                                          "*>!(failure|success)."};
    for (size_t i = 0; i < KP_COUNT(matching); i++) {
        assert_string_equal(matches(matching[i], line) ? matching[i] : "no match", matching[i]);
    }
    for (size_t i = 0; i < KP_COUNT(failing); i++) {
        assert_string_equal(matches(failing[i], line) ? "a match" : failing[i], failing[i]);
    }
    assert_true(matches("proxy.", "proxy"));
    assert_false(matches("proxy.", "proxy/timing"));
    assert_false(matches("*>!(kore-term|substitution).", "proxy"));
    assert_true(matches("*>hook INT*,success", "kore/hook INT.add/failure/hook INT.sub/success"));
    assert_false(matches("*>*add,success", "kore/hook INT.add/failure/hook INT.sub/success"));
}

static void refuses_with_the_column(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "column 1"},    {"a>", "column 3"},  {"(a|b", "')'"},      {"a)", "column 2"},
        {"a.b", "column 3"}, {"a*b", "column 3"}, {"a||b", "column 3"}, {"(a,b)", "')'"}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_error error = {0};
        assert_null(kp_pattern_new(cases[i][0], &error));
        assert_int_equal(error.status, KPROF_ERROR_USAGE);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

static void refuses_what_outgrows_its_limits(void **state) {
    (void)state;
    static const char *const units[] = {"(", "a,"};
    for (size_t i = 0; i < KP_COUNT(units); i++) {
        kp_buffer source = {0};
        for (int copies = 0; copies < 1000; copies++) {
            kp_buffer_add(&source, kp_text_of(units[i]));
        }
        kp_error error = {0};
        assert_null(kp_pattern_new(source.at, &error));
        assert_non_null(strstr(error.message, i == 0 ? "less nesting" : "fewer parts"));
        kp_buffer_free(&source);
    }
}

static void reads_times(void **state) {
    (void)state;
    static const struct {
        const char *text;
        kp_moment moment;
    } cases[] = {{"90", {KP_MOMENT_OFFSET, 90000000000}},
                 {"1h2m3.5s", {KP_MOMENT_OFFSET, 3723500000000}},
                 {"250ms", {KP_MOMENT_OFFSET, 250000000}},
                 {"1970-01-02T00:00:01.5", {KP_MOMENT_STAMP, 86401500000000}},
                 {"1798204233", {KP_MOMENT_STAMP, 1798204233000000000}},
                 {"1798204233811643656", {KP_MOMENT_STAMP, 1798204233811643656}},
                 {"", {0}},
                 {"-1", {0}},
                 {"5 days", {0}}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_error error = {0};
        kp_moment moment = {0};
        kp_moment_parse(cases[i].text, &moment, &error);
        assert_int_equal(moment.kind, cases[i].moment.kind);
        assert_int_equal(moment.nanoseconds, cases[i].moment.nanoseconds);
    }
}

static void says_where_the_server_differs(void **state) {
    (void)state;
    const char *const refused[] = {"!!a", "a>! !b", "a* |b", "*a* &b", "rewrite 0123456789"};
    for (size_t i = 0; i < KP_COUNT(refused); i++) {
        assert_non_null(kprof_pattern_objection(refused[i]));
    }
    const char *const same[] = {"!(!a)",   "a |b",  "*a |b",           "a*| b", "a* >b",
                                "(a* )|b", "!a&!b", "rewrite 0123456", "(",     NULL};
    for (size_t i = 0; i < KP_COUNT(same); i++) {
        assert_null(kprof_pattern_objection(same[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_as_the_backend_does), cmocka_unit_test(refuses_with_the_column),
        cmocka_unit_test(refuses_what_outgrows_its_limits),
        cmocka_unit_test(says_where_the_server_differs), cmocka_unit_test(reads_times)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
