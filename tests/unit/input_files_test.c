/* From paths to sources: folders, compression, archives, other formats, pipes and stopping. */
#include "support/unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "input/input.h"
#include "readers/context_log.h"
#include "support/transcript.h"

#define LINE "{\"timestamp\":\"1\",\"context\":[\"proxy\"],\"message\":\"a\"}\n"
#define PATHS(...)                                                                                 \
    KP_COUNT(((const char *[]){__VA_ARGS__})), (const char *[]) {                                  \
        __VA_ARGS__                                                                                \
    }

typedef int (*archive_option)(struct archive *);

static const archive_option compressions[] = {
    archive_write_add_filter_zstd, archive_write_add_filter_gzip, archive_write_add_filter_xz,
    archive_write_add_filter_bzip2};

static int enter_scratch_folder(void **state) {
    char *folder = kp_text_copy(KP_TEXT("/tmp/kprof-test-XXXXXX"));
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_scratch_folder(void **state) {
    int result = chdir("/") | nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void save(const char *path, const char *mode, kp_text bytes) {
    FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.at, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
}

static kp_buffer load(const char *path) {
    kp_buffer bytes = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        kp_buffer_add(&bytes, (kp_text){block, size});
    }
    fclose(file);
    return bytes;
}

static void pack(const char *path, archive_option format, archive_option filter, size_t count,
                 const char *const *members) {
    struct archive *writer = archive_write_new();
    assert_int_equal(format(writer) | filter(writer), ARCHIVE_OK);
    assert_int_equal(archive_write_open_filename(writer, path), ARCHIVE_OK);
    for (size_t i = 0; i < count; i++) {
        kp_buffer bytes = load(members[i]);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members[i]);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)bytes.size);
        assert_int_equal(archive_write_header(writer, entry), ARCHIVE_OK);
        assert_int_equal(archive_write_data(writer, bytes.at, bytes.size), bytes.size);
        archive_entry_free(entry);
        kp_buffer_free(&bytes);
    }
    assert_int_equal(archive_write_free(writer), ARCHIVE_OK);
}

static void compress_file(const char *path, archive_option filter, const char *plain) {
    pack(path, archive_write_set_format_raw, filter, PATHS(plain));
}

/* Longer than the blocks of the reading thread, with lines both tiny and longer than a block. */
static void save_long_log(const char *path) {
    kp_buffer log = {0};
    for (unsigned i = 0; i < 30000; i++) {
        kp_buffer_printf(&log, "{\"context\":[{\"request\":\"%u\"}],\"message\":\"%*u\"}\n",
                         i / 100, i % 10000 == 5000 ? 600000 : 1, i * 2654435761U);
    }
    save(path, "wb", kp_buffer_text(&log));
    kp_buffer_free(&log);
}

static transcript read_paths(size_t count, const char *const *paths) {
    transcript result = {0};
    transcript_read(&result, count, paths);
    return result;
}

static transcript feed_file(const char *path, size_t chunk) {
    transcript result = {0};
    kp_buffer bytes = load(path);
    transcript_feed(&result, kp_buffer_text(&bytes), chunk);
    kp_buffer_free(&bytes);
    return result;
}

static void expect_records_of(const transcript *plain, transcript result) {
    assert_string_equal(result.error.message, "");
    assert_true(kp_text_equal(kp_buffer_text(&result.records), kp_buffer_text(&plain->records)));
    assert_text(kp_buffer_text(&result.summaries), plain->summaries.at);
    transcript_free(&result);
}

static void expect_error(transcript result, kprof_status status, const char *start) {
    assert_int_equal(result.error.status, status);
    if (!kp_text_starts(kp_text_of(result.error.message), kp_text_of(start))) {
        fail_msg("\"%s\" does not start with \"%s\"", result.error.message, start);
    }
    transcript_free(&result);
}

static void every_wrapping_gives_the_plain_result(void **state) {
    (void)state;
    save_long_log("plain");
    transcript plain = feed_file("plain", SIZE_MAX);
    assert_text(kp_buffer_text(&plain.summaries),
                "json files=1 lines=30000 records=30000 skipped=0\n");
    expect_records_of(&plain, read_paths(PATHS("plain")));
    for (size_t i = 0; i < KP_COUNT(compressions); i++) {
        compress_file("packed", compressions[i], "plain");
        expect_records_of(&plain, read_paths(PATHS("packed")));
        if (i < 2) {
            expect_records_of(&plain, feed_file("packed", 1));
            expect_records_of(&plain, feed_file("packed", SIZE_MAX));
        }
    }
    pack("inner", archive_write_set_format_pax, compressions[0], PATHS("packed"));
    pack("outer", archive_write_set_format_zip, archive_write_add_filter_none, PATHS("inner"));
    expect_records_of(&plain, read_paths(PATHS("outer")));
    transcript_free(&plain);
}

static void joined_compressed_files_are_read_to_the_end(void **state) {
    (void)state;
    save("one", "wb", KP_TEXT(LINE));
    transcript plain = {0};
    transcript_feed(&plain, KP_TEXT(LINE LINE), 1);
    for (size_t i = 0; i < KP_COUNT(compressions); i++) {
        compress_file("two", compressions[i], "one");
        kp_buffer once = load("two");
        save("two", "ab", kp_buffer_text(&once));
        expect_records_of(&plain, read_paths(PATHS("two")));
        kp_buffer_free(&once);
    }
    transcript_free(&plain);
}

static void a_cut_archive_gives_its_start_marked_partial(void **state) {
    (void)state;
    save_long_log("plain");
    transcript plain = read_paths(PATHS("plain"));
    for (size_t i = 0; i <= KP_COUNT(compressions); i++) {
        bool zip = i == KP_COUNT(compressions);
        pack("cut", zip ? archive_write_set_format_zip : archive_write_set_format_ustar,
             zip ? archive_write_add_filter_none : compressions[i], PATHS("plain"));
        struct stat status;
        assert_int_equal(stat("cut", &status) | truncate("cut", status.st_size * 9 / 10), 0);
        transcript cut = read_paths(PATHS("cut"));
        assert_string_equal(cut.error.message, "");
        assert_true(kp_text_starts(kp_buffer_text(&plain.records), kp_buffer_text(&cut.records)));
        assert_non_null(strstr(cut.summaries.at, "partial: cut:plain: the "));
        transcript_free(&cut);

        transcript strict = {.strict = true};
        transcript_read(&strict, PATHS("cut"));
        expect_error(strict, KPROF_ERROR_INPUT, "cut:plain: the ");
    }
    transcript_free(&plain);
}

static void a_folder_is_read_in_natural_order_without_its_other_files(void **state) {
    (void)state;
    assert_int_equal(mkdir("logs", 0700) | mkdir("logs/sub", 0700) | mkdir("logs/.git", 0700) |
                         symlink("..", "logs/sub/loop") | symlink("gone", "logs/dangling") |
                         mkfifo("logs/pipe", 0600),
                     0);
    const char *logs[] = {"logs/5-10.jsonl", "logs/5-009.jsonl", "logs/sub/1.2.log", "logs/.git/x"};
    for (size_t i = 0; i < KP_COUNT(logs); i++) {
        save(logs[i], "wb", KP_TEXT(LINE));
    }
    compress_file("logs/40-1.jsonl.zst", compressions[0], logs[0]);
    save("logs/README.md", "wb", KP_TEXT("# Logs\n"));
    save("logs/kcfg.json", "wb", KP_TEXT("{\"nodes\": []}"));
    save("logs/empty", "wb", KP_TEXT(""));
    save("logs/core", "wb", KP_TEXT("\177ELF"));
    assert_int_equal(truncate("logs/core", KP_MAX_LINE_BYTES * 2L), 0);
    transcript result = {.strict = true};
    assert_true(transcript_read(&result, PATHS("logs", "logs/5-10.jsonl")));
    assert_text(kp_buffer_text(&result.sources), "(5-009)(5-10)(40-1)(1.2)(5-10)");
    assert_text(kp_buffer_text(&result.summaries), "json files=4 lines=4 records=4 skipped=0\n"
                                                   "json files=1 lines=1 records=1 skipped=0\n");
    transcript_free(&result);
}

/* Each oddity stands deep in a log, where a worker has parsed the lines around it. */
static void save_odd_log(const char *path, const char *oddity, unsigned seed) {
    kp_buffer log = {0};
    for (unsigned i = 0; i < 9000; i++) {
        kp_buffer_printf(&log,
                         "%s{\"timestamp\":\"%u\",\"context\":[{\"request\":\"%u\"},\"w%u\","
                         "{\"rewrite\":\"%u\"}],\"message\":\"%*u\"%s}%s\n",
                         i == 4000 ? oddity : "", i / 9, i / 500, seed, i * seed % 70,
                         i % 7 == 0 ? 400 : 1, i, i == 8000 ? ",\"later\":\"x\"" : "",
                         seed % 2 == 0 ? "\r" : "");
    }
    save(path, "wb", kp_buffer_text(&log));
    kp_buffer_free(&log);
}

static void any_number_of_workers_gives_what_feeding_gives(void **state) {
    (void)state;
    static const char *const oddities[] = {"",
                                           "no record\n",
                                           "[proxy] a text entry\n",
                                           "{\n  \"context\": [],\n",
                                           "{\"context\":[],\"message\":\"a\",\"more\":\"b\"}\n",
                                           "{\"context\":[\"\033[1mproxy\"],\"message\":1}\n",
                                           "{\"timestamp\":\"1\",\"context\":[\"cut"};
    assert_int_equal(mkdir("logs", 0700), 0);
    kp_buffer records = {0}, places = {0}, sizes = {0};
    for (unsigned i = 0; i < KP_COUNT(oddities); i++) {
        char path[] = {'l', 'o', 'g', 's', '/', (char)('0' + i), '\0'};
        save_odd_log(path, oddities[i], i + 1);
        transcript fed = feed_file(path, SIZE_MAX);
        kp_buffer_add(&records, kp_buffer_text(&fed.records));
        kp_buffer_add(&places, kp_buffer_text(&fed.places));
        kp_buffer_add(&sizes, kp_buffer_text(&fed.sizes));
        transcript_free(&fed);
    }
    transcript alone = {.workers = 1};
    assert_true(transcript_read(&alone, PATHS("logs")));
    assert_true(kp_text_equal(kp_buffer_text(&alone.records), kp_buffer_text(&records)));
    assert_true(kp_text_equal(kp_buffer_text(&alone.places), kp_buffer_text(&places)));
    assert_true(kp_text_equal(kp_buffer_text(&alone.sizes), kp_buffer_text(&sizes)));
    for (size_t workers = 2; workers < 20; workers += workers / 2 + 2) {
        transcript together = {.workers = workers};
        assert_true(transcript_read(&together, PATHS("logs")));
        assert_true(transcript_equal(&alone, &together));
        transcript_free(&together);
    }
    transcript_free(&alone);
    kp_buffer_free(&records);
    kp_buffer_free(&places);
    kp_buffer_free(&sizes);
}

static void a_zip_keeps_names_that_are_not_ascii(void **state) {
    (void)state;
    save("\xCE\xBC-1.jsonl", "wb", KP_TEXT(LINE));
    /* In such a locale the writer marks names as UTF-8. The reader must not need one. */
    if (!setlocale(LC_CTYPE, "C.UTF-8")) {
        skip();
    }
    pack("zip", archive_write_set_format_zip, archive_write_add_filter_none,
         PATHS("\xCE\xBC-1.jsonl"));
    assert_non_null(setlocale(LC_CTYPE, "C"));
    transcript result = read_paths(PATHS("zip"));
    assert_text(kp_buffer_text(&result.sources), "(\xCE\xBC-1)");
    transcript_free(&result);
}

static void wrong_paths_are_named(void **state) {
    (void)state;
    save("log", "wb", KP_TEXT(LINE));
    save("1_request.json", "wb", KP_TEXT("{\"jsonrpc\":\"2.0\"}"));
    save("definition.kore", "wb", KP_TEXT("[]\nmodule A\nendmodule []"));
    pack("bug.tar", archive_write_set_format_pax, archive_write_add_filter_none,
         PATHS("definition.kore", "1_request.json"));
    assert_int_equal(mkdir("none", 0700), 0);
    expect_error(read_paths(PATHS("log", "gone")), KPROF_ERROR_IO, "gone: cannot be read: No such");
    expect_error(read_paths(PATHS("none", "log")), KPROF_ERROR_INPUT, "none: there is no file");
    expect_error(read_paths(PATHS("bug.tar")), KPROF_ERROR_INPUT, "bug.tar: this is a bug report");
    for (int i = 0; i <= KP_MAX_WRAPPINGS; i++) {
        compress_file("wrapped", compressions[1], "log");
        assert_int_equal(rename("wrapped", "log"), 0);
    }
    expect_error(read_paths(PATHS("log")), KPROF_ERROR_LIMIT, "log: past the limit of 8 archives");
}

static bool is_events(const kp_source *source) {
    return kp_text_starts(source->head, KP_TEXT("EVENTS"));
}

static kp_buffer *sources_of(const kp_reader *reader) {
    return &((transcript *)reader->settings->sink.self)->sources;
}

static bool open_events(kp_reader *reader) {
    kp_buffer_printf(sources_of(reader), "{%s ", reader->source.name);
    return true;
}

static bool feed_events(kp_reader *reader, kp_text bytes) {
    kp_buffer_add(sources_of(reader), bytes);
    return true;
}

static bool finish_events(kp_reader *reader) {
    reader->account.records += 10;
    return true;
}

static void release_events(kp_reader *reader) {
    kp_buffer_add_byte(sources_of(reader), '}');
}

static void some_formats_are_read_before_the_logs(void **state) {
    (void)state;
    const kp_format events = {.name = "events",
                              .size = sizeof(kp_reader),
                              .before_logs = true,
                              .recognises = is_events,
                              .bytes = feed_events,
                              .open = open_events,
                              .finish = finish_events,
                              .release = release_events};
    assert_int_equal(mkdir("run", 0700), 0);
    save("run/a", "wb", KP_TEXT(LINE));
    save("run/b", "wb", KP_TEXT("EVENTS"));
    compress_file("c", compressions[0], "run/b");
    pack("d", archive_write_set_format_pax, compressions[1], PATHS("run/a", "run/b"));
    transcript result = {.workers = 3,
                         .formats = (const kp_format *[]){&events, &kp_log_format, NULL}};
    assert_true(transcript_read(&result, PATHS("run", "c", "d")));
    assert_text(kp_buffer_text(&result.sources), "{run/b EVENTS}{c EVENTS}{d:run/b EVENTS}(a)(a)");
    assert_text(kp_buffer_text(&result.summaries), "events files=2 lines=1 records=11 skipped=0\n"
                                                   "events files=1 lines=0 records=10 skipped=0\n"
                                                   "events files=2 lines=1 records=11 skipped=0\n");
    transcript_free(&result);
}

static bool stop_at_once(void *user, uint64_t done, uint64_t total) {
    ((transcript *)user)->progress_calls++;
    assert_in_range(done, 1, total - 1);
    return false;
}

static void stopping_keeps_what_was_read(void **state) {
    (void)state;
    save_long_log("a");
    save("b", "wb", KP_TEXT(LINE));
    transcript result = {.strict = true, .workers = 2, .progress = stop_at_once};
    assert_true(transcript_read(&result, PATHS("a", "b")));
    assert_int_equal(result.progress_calls, 1);
    assert_text(kp_buffer_text(&result.sources), "(a)");
    assert_in_range(result.records.size, 1, 256 * 1024);
    assert_non_null(
        strstr(result.summaries.at, " skipped=0; partial: a: reading was stopped\njson "));
    assert_non_null(strstr(result.summaries.at, " records=0 skipped=0; partial: b: reading was"));
    transcript_free(&result);
}

static int pipe_end;

/* Stops a while after the pipe's bytes have been taken out of it. */
static bool stop_when_idle(void *user, uint64_t done, uint64_t total) {
    (void)done;
    assert_int_equal(total, 0);
    struct pollfd unread = {.fd = pipe_end, .events = POLLIN};
    return poll(&unread, 1, 0) > 0 || ((transcript *)user)->progress_calls++ < 3;
}

static void an_idle_pipe_can_be_stopped(void **state) {
    (void)state;
    save("whole", "wb", KP_TEXT(LINE));
    assert_int_equal(mkfifo("pipe", 0600), 0);
    pipe_end = open("pipe", O_RDWR);
    assert_true(write(pipe_end, LINE "{\"time", sizeof LINE + 5) > 0);
    transcript result = {.strict = true, .progress = stop_when_idle};
    assert_true(transcript_read(&result, PATHS("whole", "pipe")));
    assert_text(kp_buffer_text(&result.summaries),
                "json files=1 lines=1 records=1 skipped=0\n"
                "json files=1 lines=1 records=1 skipped=0; partial: pipe: reading was stopped\n");
    close(pipe_end);
    transcript_free(&result);
}

static bool count_rule(void *self, const kp_defined_rule *rule) {
    *(size_t *)self += kp_text_equal(rule->id, KP_TEXT("r"));
    return true;
}

static void a_definition_may_be_compressed(void **state) {
    (void)state;
    save("plain", "wb",
         KP_TEXT("[] module A axiom{} \\rewrites{S{}}(a{}(), b{}()) [UNIQUE'Unds'ID{}(\"r\")] "
                 "endmodule []"));
    static const char *const names[] = {"definition.kore.zst", "definition.kore.gz",
                                        "definition.kore.xz", "definition.kore.bz2"};
    kp_error error = {0};
    size_t rules = 0;
    for (size_t i = 0; i < KP_COUNT(names); i++) {
        compress_file(names[i], compressions[i], "plain");
        assert_true(kp_definition_read(".", count_rule, &rules, &error));
        assert_int_equal(rules, i + 1);
        assert_int_equal(remove(names[i]), 0);
    }
    compress_file("packed", compressions[0], "plain");
    assert_int_equal(truncate("packed", 30), 0);
    assert_false(kp_definition_read("packed", count_rule, &rules, &error));
    assert_string_equal(error.message, "packed: the zstd data is cut short");
}

#define IN_SCRATCH_FOLDER(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(every_wrapping_gives_the_plain_result),
        IN_SCRATCH_FOLDER(joined_compressed_files_are_read_to_the_end),
        IN_SCRATCH_FOLDER(a_cut_archive_gives_its_start_marked_partial),
        IN_SCRATCH_FOLDER(a_folder_is_read_in_natural_order_without_its_other_files),
        IN_SCRATCH_FOLDER(any_number_of_workers_gives_what_feeding_gives),
        IN_SCRATCH_FOLDER(a_zip_keeps_names_that_are_not_ascii),
        IN_SCRATCH_FOLDER(wrong_paths_are_named),
        IN_SCRATCH_FOLDER(some_formats_are_read_before_the_logs),
        IN_SCRATCH_FOLDER(stopping_keeps_what_was_read),
        IN_SCRATCH_FOLDER(an_idle_pipe_can_be_stopped),
        IN_SCRATCH_FOLDER(a_definition_may_be_compressed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
