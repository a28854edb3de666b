#include "support/unit.h"

#include "support/span_listing.h"

#define TOTALS                                                                                     \
    "\tMon Jan  1 00:00 2024 Time and Allocation Profiling Report  (Final)\n\n"                    \
    "\ttotal time  =        1.00 secs   (1000 ticks @ 1000 us, 1 processor)\n"                     \
    "\ttotal alloc = 2,000,000 bytes  (excludes profiling overheads)\n\n"
#define ESTIMATED                                                                                  \
    "input: ticks and bytes are estimated from percentages with one decimal. +RTS -P or -pj "      \
    "gives exact ones.\n"

static void expect_text(const char *text, const char *expected) {
    assert_true(kp_prof_text_format.recognises(&(kp_source){.head = kp_text_of(text)}));
    assert_listing(&(span_listing){0}, &kp_prof_text_format, kp_text_of(text), expected);
}

static void old_versions_have_no_source_column(void **state) {
    (void)state;
    expect_text(TOTALS "COST CENTRE MODULE  no.     entries  %time %alloc   %time %alloc\r\n\r\n"
                       "MAIN        MAIN     41           0    0.0    0.0   100.0  100.0\r\n"
                       " go         Main     82           3  100.0  100.0   100.0  100.0\r\n",
                "MAIN|MAIN||MAIN\n"
                "Main.go|MAIN;Main.go||Main 0-1000000000 #3 x1000 2000000 B\n" ESTIMATED);
}

static void numbers_that_run_together_are_told_apart(void **state) {
    (void)state;
    expect_text(
        TOTALS
        "COST CENTRE MODULE SRC                  no.    entries %time %alloc %time %alloc ticks\n"
        "MAIN        MAIN   <no location info> 1000112345678901  0.0  0.0100.0100.0     7        "
        "8\n"
        " λ          M      a b.hs:1:2-30      1000298765432109100.0100.0100.0100.0 "
        "12345678901234\n",
        "MAIN|MAIN||MAIN|<no location info> 0-7000000 #12345678901 x7 8 B\n"
        "M.λ|MAIN;M.λ||M|a b.hs:1:2-30 0-12345000000 #98765432109 x12345 678901234 B\n");
}

static void what_rounding_hides_stays_with_its_parent(void **state) {
    (void)state;
    expect_text(TOTALS "COST CENTRE MODULE no. entries %time %alloc %time %alloc\n"
                       "MAIN        MAIN     1       0  99.8  100.0 100.0  100.0\n"
                       " many       M        2       1   0.0    0.0   0.2    0.0\n"
                       "  tiny      M        3       1   0.0    0.0   0.0    0.0\n",
                "MAIN|MAIN||MAIN 0-998000000 x998 2000000 B\n"
                "M.many|MAIN;M.many||M #1\n"
                "M.tiny|MAIN;M.many;M.tiny||M #1\n"
                "[rounded away]|MAIN;M.many;[rounded away] 0-2000000 x2\n" ESTIMATED);
}

static void bad_rows_are_named(void **state) {
    (void)state;
    const char *text = TOTALS "COST CENTRE MODULE no. entries %time %alloc %time %alloc\n"
                              "MAIN        MAIN     1       0   0.0    0.0   0.0    0.0\n"
                              "   orphan   M        2       1   0.0    0.0   0.0    0.0\n"
                              " cut        M        3";
    expect_text(text, "MAIN|MAIN||MAIN\n" ESTIMATED "input:8: a row whose parent is missing\n"
                      "input:9: not a row of the cost-centre tree\n"
                      "input: the profile is cut: its header says 1000 ticks\n");
    assert_reader_refuses(&(span_listing){.strict = true}, &kp_prof_text_format, kp_text_of(text),
                          KPROF_ERROR_INPUT, "input:8: a row whose parent is missing");
    assert_reader_refuses(&(span_listing){0}, &kp_prof_text_format, KP_TEXT(TOTALS),
                          KPROF_ERROR_INPUT, "no cost-centre tree");
}

static void json_members_come_in_any_order(void **state) {
    (void)state;
    kp_text text = KP_TEXT(
        "{\"arguments\": [], \"cost_centres\": [{\"id\": 1, \"label\": \"MAIN\", \"module\": "
        "\"MAIN\"}, {\"id\": 2, \"label\": \"\\\\\\\\\", \"module\": \"M\", \"src_loc\": "
        "\"M.hs\"}],"
        "\"profile\": {\"alloc\": 5, \"children\": [{\"children\": [], \"id\": 2, \"ticks\": 3}, "
        "{\"id\": 9, \"entries\": 4}], \"id\": 1, \"note\": \"}\"}, \"tick_interval\": 10}");
    assert_true(kp_prof_json_format.recognises(&(kp_source){.head = text}));
    assert_listing(&(span_listing){0}, &kp_prof_json_format, text,
                   "MAIN|MAIN||MAIN 5 B\n"
                   "M.\\\\|MAIN;M.\\\\||M|M.hs 0-30000 x3\n"
                   "[unknown]|MAIN;[unknown] #4\n");
    text.size -= 30;
    assert_reader_refuses(&(span_listing){0}, &kp_prof_json_format, text, KPROF_ERROR_INPUT,
                          "is cut");
}

static void json_nesting_is_limited(void **state) {
    (void)state;
    kp_buffer text = {0};
    kp_buffer_add(&text, KP_TEXT("{\"profile\": "));
    for (int i = 0; i < 2 * 100001; i++) {
        kp_buffer_add(&text, i < 100001 ? KP_TEXT("{\"children\":[") : KP_TEXT("]}"));
    }
    assert_reader_refuses(&(span_listing){0}, &kp_prof_json_format, kp_buffer_text(&text),
                          KPROF_ERROR_LIMIT, "levels of nesting");
    kp_buffer_free(&text);
}

static void the_smallest_stacks_of_a_large_tree_are_merged(void **state) {
    (void)state;
    kp_buffer text = {0};
    kp_buffer_add(&text, KP_TEXT(TOTALS "COST CENTRE MODULE no. entries %time %alloc  ticks\n"
                                        "MAIN MAIN 1 0 0.0 0.0 0.0 0.0 0 0\n"));
    for (int i = 0; i < 6000; i++) {
        kp_buffer_printf(&text, " f%d M 2 0 0.0 0.0 0.0 0.0 0 0\n", i);
        kp_buffer_printf(&text, "  g M 3 0 0.0 0.0 0.0 0.0 0 %d\n", i + 1);
    }
    span_listing result = {0};
    assert_true(list_spans(&result, &kp_prof_text_format, kp_buffer_text(&text)));
    assert_int_equal(result.spans, 12001);
    assert_non_null(strstr(result.text.at, "\nM.g|MAIN;[small]||M 1001 B\n"));
    assert_non_null(strstr(result.text.at, "\nM.g|MAIN;M.f1001;M.g||M 1002 B\n"));
    assert_non_null(strstr(result.text.at, "input: of 12001 stacks, all but the 10000 largest"));
    kp_buffer_free(&result.text);
    kp_buffer_free(&text);
}

static void real_profiles_read_in_any_chunks(void **state) {
    (void)state;
    assert_reads_in_any_chunks(&kp_prof_text_format, "tests/fixtures/haskell/primes.prof");
    assert_reads_in_any_chunks(&kp_prof_text_format, "tests/fixtures/haskell/primes-exact.prof");
    assert_reads_in_any_chunks(&kp_prof_json_format, "tests/fixtures/haskell/primes-json.prof");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_versions_have_no_source_column),
        cmocka_unit_test(numbers_that_run_together_are_told_apart),
        cmocka_unit_test(what_rounding_hides_stays_with_its_parent),
        cmocka_unit_test(bad_rows_are_named),
        cmocka_unit_test(json_members_come_in_any_order),
        cmocka_unit_test(json_nesting_is_limited),
        cmocka_unit_test(the_smallest_stacks_of_a_large_tree_are_merged),
        cmocka_unit_test(real_profiles_read_in_any_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
