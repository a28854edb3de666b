#include "support/unit.h"

#include <stdlib.h>

#include "readers/eventlog.h"
#include "support/span_listing.h"

enum { VARIABLE = 0xFFFF, GLOBAL = 0xFFFF, ENVIRONMENT = 31, FROM_THE_FUTURE = 999 };
#define FRAMES KP_KIND_BIT(KP_KIND_FRAME)

static kp_buffer file;

static void put(uint64_t number, size_t size) {
    while (size-- > 0) {
        kp_buffer_add_byte(&file, (char)(number >> 8 * size));
    }
}

static void put_head(int type, uint64_t time) {
    put((uint64_t)type, 2);
    put(time, 8);
}

static int write_header(void **state) {
    (void)state;
    /* clang-format off */
    static const uint16_t sizes[][2] = {
        {KP_EVENT_RUN_THREAD, 4}, {KP_EVENT_STOP_THREAD, 6}, {KP_EVENT_GC_START, 0},
        {KP_EVENT_GC_END, 0}, {KP_EVENT_BLOCK, 14}, {KP_EVENT_USER_MESSAGE, VARIABLE},
        {KP_EVENT_USER_MARKER, VARIABLE}, {KP_EVENT_THREAD_LABEL, VARIABLE},
        {KP_EVENT_GC_STATISTICS, 14}, {KP_EVENT_WALL_CLOCK, 16}, {KP_EVENT_SAMPLE, VARIABLE},
        {KP_EVENT_COST_CENTRE, VARIABLE}, {ENVIRONMENT, VARIABLE}, {FROM_THE_FUTURE, 3}};
    /* clang-format on */
    kp_buffer_add(&file, KP_TEXT("hdrbhetb"));
    for (size_t i = 0; i < KP_COUNT(sizes); i++) {
        kp_buffer_add(&file, KP_TEXT("etb\0"));
        put(sizes[i][0], 2);
        put(sizes[i][1], 2);
        kp_buffer_add(&file, KP_TEXT("\0\0\0\5event\0\0\0\2??ete\0"));
    }
    kp_buffer_add(&file, KP_TEXT("hetehdredatb"));
    return 0;
}

static int free_file(void **state) {
    (void)state;
    kp_buffer_free(&file);
    return 0;
}

/* It lasts until the next one. */
static void block(uint64_t capability) {
    put_head(KP_EVENT_BLOCK, 0);
    put(UINT32_MAX, 4);
    put(0, 8);
    put(capability, 2);
}

static void run(uint64_t time, uint64_t thread) {
    put_head(KP_EVENT_RUN_THREAD, time);
    put(thread, 4);
}

static void stop(uint64_t time, uint64_t thread, bool finished) {
    put_head(KP_EVENT_STOP_THREAD, time);
    put(thread, 4);
    put(finished ? 5 : 3, 2);
}

static void variable(int type, uint64_t time, kp_text body) {
    put_head(type, time);
    put(body.size, 2);
    kp_buffer_add(&file, body);
}

static void message(uint64_t time, const char *text) {
    variable(KP_EVENT_USER_MESSAGE, time, kp_text_of(text));
}

static void statistics(uint64_t time, uint64_t generation) {
    put_head(KP_EVENT_GC_STATISTICS, time);
    put(0, 4);
    put(generation, 2);
    put(64, 8);
}

static kp_text ended(void) {
    put(0xFFFF, 2);
    return kp_buffer_text(&file);
}

static void expect(kp_kinds kinds, const char *expected) {
    assert_listing(&(span_listing){.kinds = kinds}, &kp_eventlog_format, ended(), expected);
}

static void a_frame_follows_its_thread_to_another_capability(void **state) {
    (void)state;
    block(1);
    run(40, 7);
    message(45, "Ca");
    message(50, "Cb");
    message(70, "Ca");
    block(0);
    variable(KP_EVENT_THREAD_LABEL, 1, KP_TEXT("\0\0\0\7worker"));
    run(5, 7);
    message(10, "Oa");
    message(20, "Ob");
    message(25, "Oa");
    stop(30, 7, false);
    run(31, 8);
    message(42, "Oa");
    message(60, "Ca");
    expect(FRAMES, "a|a;b;a|thread 7 (worker) 25-45 recursive\n"
                   "b|a;b|thread 7 (worker) 20-50 own 10\n"
                   "a|a|thread 8 42-60\n"
                   "a|a|thread 7 (worker) 10-70 own 30\n");
}

static void a_mismatched_close_is_a_warning(void **state) {
    (void)state;
    block(0);
    message(10, "Oouter");
    message(20, "Oinner");
    message(25, "Cstray");
    message(30, "Couter");
    run(40, 3);
    message(50, "Oleft");
    stop(60, 3, true);
    put_head(KP_EVENT_GC_START, 90);
    expect(FRAMES, "inner|outer;inner|capability 0 20-30 cut\n"
                   "outer|outer|capability 0 10-30 own 10\n"
                   "left|left|thread 3 50-60 cut\n"
                   "input: warning: mismatched closes: 2, the first of \"stray\" at 0 ms. Each "
                   "ended the frames inside its own, or was ignored if its own was not open.\n"
                   "input: frames never closed: 1. Each ends with its thread or the log.\n");
}

static void a_wall_clock_at_the_end_dates_everything(void **state) {
    (void)state;
    block(0);
    message(100, "Oa");
    message(200, "Ca");
    block(GLOBAL);
    put_head(KP_EVENT_WALL_CLOCK, 50);
    put(0, 4);
    put(7, 8);
    put(50, 4);
    expect(FRAMES, "a|a|capability 0 7000000100-7000000200\n");
}

static void a_parallel_collection_counts_once(void **state) {
    (void)state;
    block(0);
    put_head(KP_EVENT_GC_START, 10);
    statistics(31, 1);
    put_head(KP_EVENT_GC_END, 30);
    put_head(KP_EVENT_GC_START, 49);
    put_head(KP_EVENT_GC_END, 65);
    block(1);
    put_head(KP_EVENT_GC_START, 9);
    put_head(KP_EVENT_GC_END, 33);
    put_head(KP_EVENT_GC_START, 50);
    put_head(KP_EVENT_GC_END, 60);
    statistics(61, 0);
    expect(KP_KIND_BIT(KP_KIND_GC), "collection||collections 10-30 #1 64 B\n"
                                    "collection||collections 50-60 64 B\n");
}

static void without_statistics_the_generation_is_unknown(void **state) {
    (void)state;
    for (uint64_t capability = 0; capability < 2; capability++) {
        block(capability);
        put_head(KP_EVENT_GC_START, 10 + capability);
        put_head(KP_EVENT_GC_END, 20 + capability);
    }
    expect(KP_KIND_BIT(KP_KIND_GC), "collection||collections 10-21 #-1\n");
}

static void unknown_events_and_the_environment_are_only_counted(void **state) {
    (void)state;
    variable(ENVIRONMENT, 1, KP_TEXT("\0\0\0\0SECRET=1"));
    put_head(FROM_THE_FUTURE, 2);
    put(0, 3);
    expect(0, "elapsed|||runtime||seconds x2e-09\ncapabilities|||runtime\n"
              "event|||events #31 x1\nevent|||events #999 x1\n");
}

static void write_samples(void) {
    variable(KP_EVENT_COST_CENTRE, 1, KP_TEXT("\0\0\0\1f\0M\0M.hs:1\0"));
    variable(KP_EVENT_COST_CENTRE, 1, KP_TEXT("\0\0\0\2g\0M\0M.hs:2\0"));
    for (uint64_t time = 10; time <= 30; time += 10) {
        variable(KP_EVENT_SAMPLE, time, KP_TEXT("\0\0\0\0tick....\2\0\0\0\2\0\0\0\1"));
    }
    block(0);
    variable(KP_EVENT_USER_MARKER, 15, KP_TEXT("from here"));
    variable(KP_EVENT_USER_MARKER, 25, KP_TEXT("to here"));
}

static void markers_select_samples(void **state) {
    (void)state;
    write_samples();
    span_listing result = {
        .kinds = KP_KIND_BIT(KP_KIND_SAMPLE), .start_marker = "from", .end_marker = "to"};
    assert_listing(&result, &kp_eventlog_format, ended(),
                   "M.g|MAIN;M.f;M.g|capability 0|M|M.hs:2 20-20 x1\n");
    assert_reader_refuses(&(span_listing){.start_marker = "never"}, &kp_eventlog_format, ended(),
                          KPROF_ERROR_INPUT, "no marker starts with \"never\"");
}

static void cut_and_damaged_logs_are_read_up_to_there(void **state) {
    (void)state;
    assert_reader_refuses(&(span_listing){.strict = true}, &kp_eventlog_format,
                          (kp_text){file.at, 40}, KPROF_ERROR_INPUT,
                          "input: the eventlog has no events");
    block(0);
    message(10, "Oa");
    message(20, "Ca");
    put_head(500, 30);
    assert_listing(&(span_listing){.kinds = FRAMES}, &kp_eventlog_format,
                   (kp_text){file.at, file.size - 3},
                   "a|a|capability 0 10-20\ninput: the eventlog is cut\n");
    expect(FRAMES,
           "a|a|capability 0 10-20\ninput: the eventlog is damaged at byte 450: an event of a "
           "type that the header does not list\n");
    assert_reader_refuses(&(span_listing){.strict = true}, &kp_eventlog_format, ended(),
                          KPROF_ERROR_INPUT, "damaged at byte 450");
}

static void limits_are_errors(void **state) {
    (void)state;
    block(0);
    for (uint64_t i = 0; i <= 20000; i++) {
        message(i, "O:deeper");
    }
    assert_reader_refuses(&(span_listing){.kinds = FRAMES}, &kp_eventlog_format,
                          kp_buffer_text(&file), KPROF_ERROR_LIMIT,
                          "past the limit of 20000 frames open at once");
    block(1024);
    assert_reader_refuses(&(span_listing){0}, &kp_eventlog_format, ended(), KPROF_ERROR_LIMIT,
                          "past the limit of 1024 capabilities");
}

/* Each frame opens on one capability and closes on the next, so any disorder is a mismatch. */
static void a_log_too_large_for_memory_is_merged_through_a_file(void **state) {
    (void)state;
    enum { CAPABILITIES = 5, ROUNDS = 40000 };
    for (uint64_t capability = 0; capability < CAPABILITIES; capability++) {
        block(capability);
        for (uint64_t turn = capability; turn < (uint64_t)CAPABILITIES * ROUNDS;
             turn += CAPABILITIES) {
            run(3 * turn, 1);
            message(3 * turn + 1, turn % 2 ? "Cturn" : "Oturn");
            stop(3 * turn + 2, 1, false);
        }
    }
    span_listing result = {.kinds = FRAMES};
    assert_true(list_spans(&result, &kp_eventlog_format, ended()));
    assert_int_equal(result.spans, CAPABILITIES * ROUNDS / 2);
    assert_null(strstr(result.text.at, "input:"));
    kp_buffer_free(&result.text);

    setenv("TMPDIR", "/no/such/folder", 1);
    assert_reader_refuses(&(span_listing){0}, &kp_eventlog_format, ended(), KPROF_ERROR_IO,
                          "Set TMPDIR");
    unsetenv("TMPDIR");
}

static void a_real_log_reads_in_any_chunks(void **state) {
    (void)state;
    assert_reads_in_any_chunks(&kp_eventlog_format, "tests/fixtures/haskell/primes.eventlog");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, write_header, free_file)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_frame_follows_its_thread_to_another_capability),
        TEST(a_mismatched_close_is_a_warning),
        TEST(a_wall_clock_at_the_end_dates_everything),
        TEST(a_parallel_collection_counts_once),
        TEST(without_statistics_the_generation_is_unknown),
        TEST(unknown_events_and_the_environment_are_only_counted),
        TEST(markers_select_samples),
        TEST(cut_and_damaged_logs_are_read_up_to_there),
        TEST(limits_are_errors),
        TEST(a_log_too_large_for_memory_is_merged_through_a_file),
        TEST(a_real_log_reads_in_any_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
