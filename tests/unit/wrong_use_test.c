/* Misuses every function that include/kprof/ declares. A new one needs its line here: in
 * refuses_every_call if it takes an engine, and in one of the two tests of NULL arguments. */
#include "support/unit.h"

#include <glob.h>
#include <kprof/bug_report.h>
#include <kprof/export.h>
#include <kprof/files.h>
#include <kprof/filter.h>
#include <kprof/haskell.h>
#include <kprof/saved.h>
#include <kprof/span.h>

#include "base/buffer.h"

static const char *const paths[] = {"examples/tally/before/full.jsonl.zst", NULL};
static kp_buffer covered;

#define CALL(function, ...) (kp_buffer_printf(&covered, " %s(", #function), function(__VA_ARGS__))
#define REFUSED(...) assert_int_equal(CALL(__VA_ARGS__), KPROF_ERROR_USAGE)

static bool take_span(void *user, const kprof_span *span) {
    (void)user, (void)span;
    return true;
}

static bool take_line(void *user, const char *line, size_t size) {
    (void)user, (void)line, (void)size;
    return true;
}

static void take_file(void *user, const char *path, bool in_folder) {
    (void)user, (void)path, (void)in_folder;
}

/* Only the engine is wrong: it is NULL, or at work. */
static void refuses_every_call(kprof *engine) {
    const char *text = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    kprof *other = kprof_new();
    REFUSED(kprof_set, engine, KPROF_STRICT, 1);
    REFUSED(kprof_set_only_format, engine, KPROF_FORMAT_HTML);
    REFUSED(kprof_set_script_arguments, engine, 0, NULL);
    REFUSED(kprof_load_script, engine, "rules");
    REFUSED(kprof_load_script_text, engine, "empty", "", 0);
    REFUSED(kprof_script_help, engine, &text);
    REFUSED(kprof_list_reports, engine, &text);
    REFUSED(kprof_load_definition, engine, "examples/tally/before/definition.kore");
    REFUSED(kprof_read, engine, 1, paths);
    REFUSED(kprof_begin_input, engine, "more");
    REFUSED(kprof_choose_samples, engine, KPROF_SAMPLES_WITHOUT, "gc");
    REFUSED(kprof_use_tools, engine, 0);
    REFUSED(kprof_set_terminal, engine, 80, false);
    REFUSED(kprof_set_project, engine, ".");
    REFUSED(kprof_feed, engine, "\n", 1);
    REFUSED(kprof_finish, engine);
    REFUSED(kprof_render, engine, KPROF_FORMAT_JSON, &text, &size);
    REFUSED(kprof_on_span, engine, NULL, take_span, NULL);
    REFUSED(kprof_on_span_start, engine, NULL, take_span, NULL);
    REFUSED(kprof_export_begin, engine, KPROF_EXPORT_TRACE);
    REFUSED(kprof_export_set, engine, KPROF_EXPORT_ATTEMPTS, 1);
    REFUSED(kprof_export_filter, engine, KPROF_EXPORT_MATCHING, "step");
    REFUSED(kprof_export_render, engine, &bytes, &size);
    REFUSED(kprof_narrow, engine, KPROF_BY_REQUEST, "1");
    REFUSED(kprof_filter, engine, 1, paths, take_line, NULL);
    REFUSED(kprof_set_sample_markers, engine, "a", "b");
    REFUSED(kprof_prepare_save, engine);
    REFUSED(kprof_save, engine, &text, &size);
    REFUSED(kprof_save_to, engine, stdout, false);
    REFUSED(kprof_compare_with, engine, other);
    assert_string_equal(CALL(kprof_export_note, engine), "");
    text = CALL(kprof_failure, engine);
    assert_string_equal(text, CALL(kprof_error, engine));
    assert_non_null(
        strstr(text, engine ? "kprof_failure cannot be called from a callback" : "NULL"));
    kprof_free(other);
}

static void a_null_engine_is_refused(void **state) {
    (void)state;
    refuses_every_call(NULL);
    CALL(kprof_on_progress, NULL, NULL, NULL);
    CALL(kprof_free, NULL);
}

typedef struct meddler {
    kprof *engine;
    void (*meddle)(kprof *engine);
    int calls;
} meddler;

static bool meddle(void *user) {
    meddler *self = user;
    if (self->calls++ == 0) {
        self->meddle(self->engine);
    }
    return true;
}

static bool meddle_in_span(void *user, const kprof_span *span) {
    assert_false(kprof_span_number(span, "depth", NULL));
    assert_null(kprof_span_text(span, NULL));
    assert_null(kprof_span_text(kprof_span_parent(span), "kind"));
    return meddle(user);
}

static bool meddle_in_progress(void *user, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return meddle(user);
}

static bool meddle_in_line(void *user, const char *line, size_t size) {
    (void)line, (void)size;
    return meddle(user);
}

static void read_with_each_callback(void (*action)(kprof *), kprof_status expected) {
    enum { SPAN, SPAN_START, PROGRESS, LINE, CALLBACKS };
    for (int callback = 0; callback < CALLBACKS; callback++) {
        meddler self = {kprof_new(), action, 0};
        kprof *engine = self.engine;
        if (callback == PROGRESS) {
            kprof_on_progress(engine, meddle_in_progress, &self);
        } else if (callback != LINE) {
            (callback == SPAN ? kprof_on_span : kprof_on_span_start)(engine, "request",
                                                                     meddle_in_span, &self);
        }
        if (callback == LINE) {
            assert_int_equal(kprof_filter(engine, 1, paths, meddle_in_line, &self), expected);
        } else {
            assert_int_equal(kprof_read(engine, 1, paths), expected);
            assert_int_equal(kprof_finish(engine), expected);
        }
        assert_true(self.calls > 0);
        assert_non_null(strstr(kprof_error(engine), "cannot be called from a callback"));
        kprof_free(engine);
    }
}

static void a_call_from_a_callback_is_refused_and_reading_goes_on(void **state) {
    (void)state;
    read_with_each_callback(refuses_every_call, KPROF_OK);
}

static void freeing_from_a_callback_fails_the_reading(void **state) {
    (void)state;
    read_with_each_callback(kprof_free, KPROF_ERROR_USAGE);
}

static void null_arguments_leave_an_engine_usable(void **state) {
    (void)state;
    const char *text = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    kprof *engine = kprof_new();
    REFUSED(kprof_compare_with, engine, NULL);
    REFUSED(kprof_set_script_arguments, engine, 1, NULL);
    REFUSED(kprof_set_script_arguments, engine, 2, paths);
    REFUSED(kprof_load_script_text, engine, "script", NULL, 1);
    REFUSED(kprof_script_help, engine, NULL);
    REFUSED(kprof_choose_samples, engine, KPROF_SAMPLES_WITHOUT, NULL);
    REFUSED(kprof_set_project, engine, NULL);
    REFUSED(kprof_list_reports, engine, NULL);
    REFUSED(kprof_load_definition, engine, NULL);
    assert_string_equal(kprof_error(engine), "kprof_load_definition cannot take NULL for path");
    REFUSED(kprof_on_span, engine, NULL, NULL, NULL);
    REFUSED(kprof_on_span_start, engine, NULL, NULL, NULL);
    REFUSED(kprof_narrow, engine, KPROF_BY_CONTEXT, NULL);
    REFUSED(kprof_filter, engine, 1, NULL, take_line, NULL);
    REFUSED(kprof_filter, engine, 1, paths, NULL, NULL);
    assert_int_equal(kprof_export_begin(engine, KPROF_EXPORT_FOLDED), KPROF_OK);
    REFUSED(kprof_export_filter, engine, KPROF_EXPORT_MATCHING, NULL);
    assert_int_equal(kprof_prepare_save(engine), KPROF_OK);
    REFUSED(kprof_feed, engine, NULL, 1);
    REFUSED(kprof_read, engine, 1, NULL);
    REFUSED(kprof_read, engine, 2, paths);
    assert_int_equal(kprof_read(engine, 1, paths), KPROF_OK);
    assert_int_equal(kprof_finish(engine), KPROF_OK);
    REFUSED(kprof_render, engine, KPROF_FORMAT_JSON, NULL, &size);
    REFUSED(kprof_save, engine, NULL, &size);
    REFUSED(kprof_save_to, engine, NULL, false);
    REFUSED(kprof_export_render, engine, NULL, &size);
    REFUSED(kprof_export_render, engine, &bytes, NULL);
    assert_int_equal(kprof_save(engine, &text, NULL), KPROF_OK);
    kprof_free(engine);
}

static void functions_without_an_engine_take_null(void **state) {
    (void)state;
    size_t size = 0;
    const char *name = NULL;
    assert_null(CALL(kprof_report_source, NULL));
    assert_null(CALL(kprof_span_parent, NULL));
    assert_null(CALL(kprof_span_text, NULL, "kind"));
    assert_false(CALL(kprof_span_number, NULL, "depth", &(double){0}));
    REFUSED(kprof_compress, KPROF_GZIP, NULL, stdout);
    REFUSED(kprof_compress, KPROF_GZIP, stdin, NULL);
    REFUSED(kprof_list_files, NULL, take_file, NULL);
    REFUSED(kprof_list_files, paths[0], NULL, NULL);
    assert_false(CALL(kprof_line_starts_server, NULL));
    assert_false(CALL(kprof_line_stops_server, NULL));
    assert_int_equal(CALL(kprof_uncompressed_name_size, NULL), 0);
    assert_int_equal(CALL(kprof_identify_file, NULL), KPROF_FILE_OTHER);
    assert_int_equal(CALL(kprof_digest_answer, NULL, 7).state, 0);
    assert_string_equal(CALL(kprof_bug_report_program, NULL), "");
    assert_null(CALL(kprof_pattern_objection, NULL));
    REFUSED(kprof_keep_proofs, NULL, NULL, 0, &size);
    REFUSED(kprof_keep_proofs, "no such folder", NULL, 0, NULL);
    CALL(kprof_make_printable, NULL);
    kprof_bug_report *report = CALL(kprof_bug_report_open, NULL, NULL, NULL);
    assert_non_null(CALL(kprof_bug_report_error, report));
    assert_null(CALL(kprof_bug_report_request, report, 0, NULL));
    kprof_bug_report_free(report);
    assert_non_null(CALL(kprof_bug_report_error, NULL));
    assert_string_equal(CALL(kprof_bug_report_module, NULL), "");
    assert_null(CALL(kprof_bug_report_argument, NULL, 0));
    assert_null(CALL(kprof_bug_report_request, NULL, 0, &name));
    assert_int_equal(CALL(kprof_bug_report_count, NULL), 0);
    CALL(kprof_bug_report_free, NULL);
    assert_null(CALL(kprof_json_member, NULL, 7, "a", &size));
    assert_null(CALL(kprof_json_member, "{\"\":1}", 6, NULL, &size));
    assert_null(CALL(kprof_json_member, "{\"a\":1}", 7, "a", NULL));
}

static void a_baseline_may_be_freed_first(void **state) {
    (void)state;
    const char *text = NULL;
    kprof *engine = kprof_new();
    kprof *baseline = kprof_new();
    assert_int_equal(kprof_compare_with(engine, baseline), KPROF_OK);
    REFUSED(kprof_compare_with, baseline, engine);
    assert_int_equal(kprof_load_script(engine, "diff"), KPROF_OK);
    assert_int_equal(kprof_read(baseline, 1, paths) || kprof_finish(baseline), KPROF_OK);
    kprof_free(baseline);
    assert_int_equal(kprof_read(engine, 1, paths) || kprof_finish(engine), KPROF_OK);
    assert_int_equal(kprof_render(engine, KPROF_FORMAT_MARKDOWN, &text, NULL), KPROF_OK);
    kprof_free(engine);
}

/* It comes last. A function without arguments cannot be misused. */
static void every_declared_function_was_misused(void **state) {
    (void)state;
    glob_t headers;
    assert_int_equal(glob("include/kprof/*.h", 0, NULL, &headers), 0);
    int declared = 0;
    for (size_t i = 0; i < headers.gl_pathc; i++) {
        static char header[1 << 16];
        FILE *file = fopen(headers.gl_pathv[i], "r");
        assert_non_null(file);
        header[fread(header, 1, sizeof header - 1, file)] = '\0';
        assert_true(feof(file));
        fclose(file);
        for (const char *at = header; (at = strstr(at, "\nKPROF_API")); declared++) {
            const char *name = at = strchr(at, '(');
            while (!strchr(" *\n", name[-1])) {
                name--;
            }
            char call[100];
            snprintf(call, sizeof call, " %.*s(", (int)(at - name), name);
            if (strncmp(at, "(void)", 6) != 0 && !strstr(kp_buffer_text(&covered).at, call)) {
                fail_msg("%s) of %s has no line in this file", call + 1, headers.gl_pathv[i]);
            }
        }
    }
    assert_true(declared > 40);
    globfree(&headers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_null_engine_is_refused),
        cmocka_unit_test(a_call_from_a_callback_is_refused_and_reading_goes_on),
        cmocka_unit_test(freeing_from_a_callback_fails_the_reading),
        cmocka_unit_test(null_arguments_leave_an_engine_usable),
        cmocka_unit_test(functions_without_an_engine_take_null),
        cmocka_unit_test(a_baseline_may_be_freed_first),
        cmocka_unit_test(every_declared_function_was_misused),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    kp_buffer_free(&covered);
    return failed;
}
