/* kprof/saved.h and kprof/filter.h, as a C program uses them. */
#include "support/unit.h"

#include <kprof/filter.h>
#include <kprof/saved.h>
#include <kprof/span.h>
#include <stdlib.h>

static const char *const log_path = "examples/tally/after/noterms.jsonl.zst";

static char *save_and_free(kprof *engine) {
    const char *text = NULL;
    size_t size = 0;
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_int_equal(kprof_save(engine, &text, &size), KPROF_OK);
    assert_int_equal(strlen(text), size);
    char *copy = strdup(text);
    kprof_free(engine);
    return copy;
}

static kprof *prepared_engine(void) {
    kprof *engine = kprof_new();
    assert_int_equal(kprof_prepare_save(engine), KPROF_OK);
    return engine;
}

static char *saved_log(void) {
    kprof *engine = prepared_engine();
    assert_int_equal(kprof_read(engine, 1, &log_path), KPROF_OK);
    return save_and_free(engine);
}

static void saving_again_gives_the_same_bytes(void **state) {
    (void)state;
    char *first = saved_log();
    kprof *engine = prepared_engine();
    for (const char *byte = first; *byte; byte++) {
        assert_int_equal(kprof_feed(engine, byte, 1), KPROF_OK);
    }
    char *second = save_and_free(engine);
    assert_true(strcmp(first, second) == 0);
    free(first);
    free(second);
}

static void a_file_gets_the_same_bytes(void **state) {
    (void)state;
    kprof *engine = prepared_engine();
    assert_int_equal(kprof_read(engine, 1, &log_path), KPROF_OK);
    assert_int_equal(kprof_save_to(engine, stdout, false), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    char *written = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&written, &size);
    assert_int_equal(kprof_save_to(engine, file, false), KPROF_OK);
    fclose(file);
    kprof_free(engine);
    char *whole = saved_log();
    assert_true(strcmp(whole, written) == 0);
    free(whole);
    free(written);
}

static void saving_needs_preparation(void **state) {
    (void)state;
    const char *text = NULL;
    kprof *engine = kprof_new();
    assert_int_equal(kprof_read(engine, 1, &log_path), KPROF_OK);
    assert_int_equal(kprof_prepare_save(engine), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_narrow(engine, KPROF_TO, "1s"), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_int_equal(kprof_save(engine, &text, NULL), KPROF_ERROR_USAGE);
    kprof_free(engine);
}

static bool ignore_span(void *user, const kprof_span *span) {
    (void)user, (void)span;
    return true;
}

static void a_span_callback_refuses_a_saved_profile(void **state) {
    (void)state;
    char *saved = saved_log();
    kprof *engine = kprof_new();
    assert_int_equal(kprof_on_span(engine, "smt", ignore_span, NULL), KPROF_OK);
    assert_int_equal(kprof_feed(engine, saved, strlen(saved)), KPROF_ERROR_INPUT);
    assert_non_null(strstr(kprof_error(engine), "needs single spans"));
    kprof_free(engine);
    free(saved);
}

static bool take_three(void *user, const char *line, size_t size) {
    assert_non_null(kp_text_find((kp_text){line, size}, KP_TEXT("\"smt\"")));
    return ++*(int *)user < 3;
}

static void a_line_callback_can_stop(void **state) {
    (void)state;
    int taken = 0;
    kprof *engine = kprof_new();
    assert_int_equal(kprof_narrow(engine, KPROF_BY_CONTEXT, "*>("), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_narrow(engine, (kprof_criterion)9, "x"), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_narrow(engine, KPROF_BY_CONTEXT, "*>smt"), KPROF_OK);
    assert_int_equal(kprof_filter(engine, 1, &log_path, take_three, &taken), KPROF_OK);
    assert_int_equal(taken, 3);
    kprof_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(saving_again_gives_the_same_bytes),
                                       cmocka_unit_test(a_file_gets_the_same_bytes),
                                       cmocka_unit_test(saving_needs_preparation),
                                       cmocka_unit_test(a_span_callback_refuses_a_saved_profile),
                                       cmocka_unit_test(a_line_callback_can_stop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
