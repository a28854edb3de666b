/* The public functions for bug reports, answers and files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <kprof/bug_report.h>
#include <kprof/files.h>
#include <string.h>

static const char tarball[] = "tests/fuzz/seeds/bug_report/one-request.tar";

static kprof_answer_digest digest(const char *answer) {
    return kprof_digest_answer(answer, strlen(answer));
}

static void reads_the_server_and_the_requests(void **state) {
    (void)state;
    const char *name = NULL;
    kprof_bug_report *report = kprof_bug_report_open(tarball, "/dev/null", "/dev/null");
    assert_null(kprof_bug_report_error(report));
    assert_string_equal(kprof_bug_report_program(report), "kore-rpc-booster");
    assert_string_equal(kprof_bug_report_argument(report, 3), "1000");
    assert_null(kprof_bug_report_argument(report, 4));
    assert_non_null(strstr(kprof_bug_report_request(report, 0, &name), "\"method\""));
    assert_non_null(strstr(name, "test%A.t(uint256[]):0/1234/"));
    assert_null(kprof_bug_report_request(report, 1, &name));
    kprof_bug_report_free(report);
    assert_int_equal(kprof_identify_file(tarball), KPROF_FILE_PROVERS);
}

static void answers_differ_only_in_what_a_prover_uses(void **state) {
    (void)state;
    kprof_answer_digest plain = digest("{\"result\":{\"depth\":2,\"state\":1,\"logs\":[1]}}");
    kprof_answer_digest same = digest("{\"id\":3,\"result\":{\"state\":1,\"depth\":2}}");
    kprof_answer_digest deeper = digest("{\"result\":{\"depth\":3,\"state\":1}}");
    kprof_answer_digest more = digest("{\"result\":{\"depth\":2,\"state\":1,\"next-states\":[]}}");
    assert_true(plain.outcome == same.outcome && plain.state == same.state);
    assert_true(plain.outcome != deeper.outcome && plain.state == deeper.state);
    assert_true(plain.outcome == more.outcome && plain.state != more.state);
    assert_true(digest("{\"error\":1}").outcome != digest("{\"error\":2}").outcome);
}

static void null_arguments_do_no_harm(void **state) {
    (void)state;
    kprof_bug_report *report = kprof_bug_report_open(NULL, NULL, NULL);
    assert_non_null(strstr(kprof_bug_report_error(report), "needs three paths"));
    kprof_bug_report_free(report);
    assert_string_equal(kprof_bug_report_module(NULL), "");
    assert_null(kprof_bug_report_argument(NULL, 0));
    assert_null(kprof_bug_report_request(NULL, 0, NULL));
    assert_null(kprof_json_member(NULL, 1, NULL, NULL));
    assert_int_equal(kprof_digest_answer(NULL, 1).outcome, 0);
    assert_int_equal(kprof_compress(KPROF_ZSTD, NULL, NULL), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_list_files(NULL, NULL, NULL), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_identify_file(NULL), KPROF_FILE_OTHER);
    assert_int_equal(kprof_uncompressed_name_size(NULL), 0);
    assert_false(kprof_line_starts_server(NULL));
    kprof_make_printable(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_server_and_the_requests),
        cmocka_unit_test(answers_differ_only_in_what_a_prover_uses),
        cmocka_unit_test(null_arguments_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
