#include "support/unit.h"

#include <kprof/saved.h>
#include <kprof/span.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/limits.h"

#define TALLY "examples/tally/before/full.jsonl.zst"
#define ATTEMPT(rule, rest, message)                                                               \
    "{\"context\":[{\"request\":\"1\"},\"booster\",\"simplify\",{\"function\":\"" rule "\"}," rest \
    "],\"message\":\"" message "\"}\n"

static const char small_log[] = ATTEMPT("abc", "\"detail\"", "M.f")
    ATTEMPT("abc", "\"match\",\"failure\",\"continue\"", "Symbols differ: a =/= b");

static kp_buffer unpacked_tally(void) {
    kp_buffer log = {0};
    FILE *pipe = popen("zstd -dc " TALLY, "r");
    assert_non_null(pipe);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, pipe)) > 0;) {
        kp_buffer_add(&log, (kp_text){block, size});
    }
    assert_int_equal(pclose(pipe), 0);
    return log;
}

static kp_buffer reports_of(kp_text log, size_t chunk) {
    kprof *engine = kprof_new();
    assert_int_equal(kprof_load_script(engine, NULL), KPROF_OK);
    kprof_status status = KPROF_OK;
    for (; log.size > 0 && status == KPROF_OK; log = kp_text_from(log, chunk)) {
        status = kprof_feed(engine, log.at, chunk < log.size ? chunk : log.size);
    }
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    kp_buffer all = {0};
    for (kprof_format format = KPROF_FORMAT_MARKDOWN; format <= KPROF_FORMAT_JSON; format++) {
        kp_text report = KP_NO_TEXT;
        assert_int_equal(kprof_render(engine, format, &report.at, &report.size), KPROF_OK);
        kp_buffer_add(&all, report);
    }
    kprof_free(engine);
    return all;
}

static void chunks_of_any_size_give_the_same_report(void **state) {
    (void)state;
    kp_buffer log = unpacked_tally();
    kp_buffer whole = reports_of(kp_buffer_text(&log), log.size);
    assert_non_null(kp_text_find(kp_buffer_text(&whole), KP_TEXT("xor-absorb")));
    for (size_t chunk = 1; chunk <= 100; chunk *= 100) {
        kp_buffer pieces = reports_of(kp_buffer_text(&log), chunk);
        assert_true(kp_text_equal(kp_buffer_text(&whole), kp_buffer_text(&pieces)));
        kp_buffer_free(&pieces);
    }
    kp_buffer_free(&whole);
    kp_buffer_free(&log);
}

static bool list_span(void *user, const kprof_span *span) {
    double depth = -1;
    assert_true(kprof_span_number(span, "depth", &depth));
    assert_false(kprof_span_number(span, "seconds", &(double){0}));
    assert_null(kprof_span_text(span, "no such field"));
    const char *fields[] = {"kind", "rule", "outcome", "text"};
    for (size_t i = 0; i < KP_COUNT(fields); i++) {
        const char *text = kprof_span_text(span, fields[i]);
        kp_buffer_printf(user, "%s|", text ? text : "-");
    }
    kp_buffer_printf(user, "%.0f in %s\n", depth, kprof_span_text(kprof_span_parent(span), "kind"));
    return true;
}

static void spans_reach_c_without_a_script(void **state) {
    (void)state;
    kp_buffer seen = {0};
    kprof *engine = kprof_new();
    assert_int_equal(kprof_on_span_start(engine, "attempt", list_span, &seen), KPROF_OK);
    assert_int_equal(kprof_on_span(engine, "function, match", list_span, &seen), KPROF_OK);
    assert_int_equal(kprof_feed(engine, small_log, sizeof small_log - 1), KPROF_OK);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_text(kp_buffer_text(&seen), "function|M.f|unknown|-|3 in call\n"
                                       "match|M.f|-|-|4 in function\n"
                                       "function|M.f|no_match|Symbols differ: a =/= b|3 in call\n");
    kprof_free(engine);
    kp_buffer_free(&seen);
}

static bool refuse(void *user, const kprof_span *span) {
    (void)span;
    ++*(int *)user;
    return false;
}

static void a_failure_in_reading_is_final(void **state) {
    (void)state;
    int calls = 0;
    kprof *engine = kprof_new();
    kprof_on_span(engine, NULL, refuse, &calls);
    assert_int_equal(kprof_read(engine, 1, (const char *[]){TALLY}), KPROF_ERROR_SCRIPT);
    assert_int_equal(kprof_finish(engine), KPROF_ERROR_SCRIPT);
    assert_int_equal(calls, 1);
    assert_non_null(strstr(kprof_error(engine), "callback stopped"));
    kprof_free(engine);
}

static void a_wrong_call_leaves_the_engine_usable(void **state) {
    (void)state;
    const char *text = NULL;
    kprof *engine = kprof_new();
    assert_int_equal(kprof_on_span(engine, "lemma", refuse, NULL), KPROF_ERROR_USAGE);
    assert_non_null(strstr(kprof_error(engine), "simplification"));
    assert_int_equal(kprof_load_script(engine, "rules"), KPROF_OK);
    assert_int_equal(kprof_set(engine, KPROF_SANDBOX, 1), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_feed(engine, small_log, sizeof small_log - 1), KPROF_OK);
    assert_int_equal(kprof_load_script(engine, "time"), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_render(engine, KPROF_FORMAT_JSON, &text, NULL), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_int_equal(kprof_feed(engine, "\n", 1), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_render(engine, KPROF_FORMAT_JSON, &text, NULL), KPROF_OK);
    assert_non_null(strstr(text, "M.f"));
    kprof_free(engine);
}

static bool keep_deepest(void *user, const kprof_span *span) {
    double recursion = 0;
    kprof_span_number(span, "recursion", &recursion);
    *(double *)user = recursion > *(double *)user ? recursion : *(double *)user;
    return true;
}

static void depth_needs_no_recursion(void **state) {
    (void)state;
    enum { LEVELS = 30000 };
    kp_buffer line = {0};
    kp_buffer_add(&line, KP_TEXT("{\"context\":[{\"request\":\"1\"},\"booster\",\"simplify\""));
    for (int i = 0; i < LEVELS; i++) {
        kp_buffer_add(&line, KP_TEXT(",\"constraint\",{\"function\":\"abc\"}"));
    }
    kp_buffer_add(&line, KP_TEXT(",\"detail\"],\"message\":\"M.f\"}\n"));
    double deepest = 0;
    kprof *engine = kprof_new();
    kprof_on_span(engine, "function", keep_deepest, &deepest);
    assert_int_equal(kprof_feed(engine, line.at, line.size), KPROF_OK);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_int_equal((int)deepest, LEVELS - 1);
    kprof_free(engine);
    kp_buffer_free(&line);
}

static kprof_status feed_requests(kprof *engine, int count, const char *format) {
    kprof_status status = KPROF_OK;
    for (int i = 0; i < count && status == KPROF_OK; i++) {
        char line[256];
        int size =
            snprintf(line, sizeof line, "{\"context\":[{\"request\":\"%d\"},%s}\n", i, format);
        status = kprof_feed(engine, line, (size_t)size);
    }
    return status;
}

static void only_requests_that_are_at_work_count_as_open(void **state) {
    (void)state;
    kprof *engine = kprof_new();
    assert_int_equal(feed_requests(engine, 3 * KP_MAX_OPEN_REQUESTS,
                                   "\"booster\",\"simplify\"],\"message\":\"Closing SMT solver\""),
                     KPROF_OK);
    kprof_free(engine);
    engine = kprof_new();
    assert_int_equal(feed_requests(engine, 3 * KP_MAX_OPEN_REQUESTS,
                                   "\"proxy\"],\"message\":\"Starting execute request\""),
                     KPROF_ERROR_LIMIT);
    assert_string_equal(kprof_error(engine),
                        "input:10001: more than 10000 requests are open at once");
    kprof_free(engine);
}

static void one_format_that_was_named_is_the_only_one(void **state) {
    (void)state;
    static const char script[] = "local kprof = require 'kprof'\n"
                                 "assert(kprof.only_format == 'json')\n"
                                 "return kprof.report { name = 'format' }\n";
    const char *path = "examples/tally/before/full.jsonl.zst", *text = NULL;
    kprof *engine = kprof_new();
    assert_int_equal(kprof_set_only_format(engine, (kprof_format)99), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_set_only_format(engine, KPROF_FORMAT_JSON), KPROF_OK);
    assert_int_equal(kprof_load_script_text(engine, "format", script, sizeof script - 1), KPROF_OK);
    assert_int_equal(kprof_set_only_format(engine, KPROF_FORMAT_HTML), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_prepare_save(engine), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_read(engine, 1, &path), KPROF_OK);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    assert_int_equal(kprof_render(engine, KPROF_FORMAT_HTML, &text, NULL), KPROF_ERROR_USAGE);
    assert_int_equal(kprof_render(engine, KPROF_FORMAT_JSON, &text, NULL), KPROF_OK);
    kprof_free(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_any_size_give_the_same_report),
        cmocka_unit_test(spans_reach_c_without_a_script),
        cmocka_unit_test(a_failure_in_reading_is_final),
        cmocka_unit_test(a_wrong_call_leaves_the_engine_usable),
        cmocka_unit_test(one_format_that_was_named_is_the_only_one),
        cmocka_unit_test(depth_needs_no_recursion),
        cmocka_unit_test(only_requests_that_are_at_work_count_as_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
