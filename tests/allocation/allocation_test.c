/* Fails each allocation of a whole run in turn. The run must then end with KPROF_ERROR_MEMORY, or
 * give the same bytes as ever; under AddressSanitizer it must not leak either.
 *
 * Lua and cmark-gfm make thousands of allocations, each through one function. Only a sample of
 * those is failed, unless KPROF_EVERY_ALLOCATION is set. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <kprof/export.h>
#include <kprof/filter.h>
#include <kprof/saved.h>

#include "base/buffer.h"
#include "support/unit.h"

enum { MOST_ALLOCATIONS = 1 << 20, MOST_SITES = 1000, BUSY = 1000, SAMPLE = 100 };

static atomic_size_t made; /* reading has a thread of its own */
static size_t first_failure = SIZE_MAX, last_failure;
static bool noting_callers;
static void *callers[MOST_ALLOCATIONS];

static bool fails(void *caller) {
    size_t number = made++;
    if (noting_callers && number < MOST_ALLOCATIONS) {
        callers[number] = caller;
    }
    return number >= first_failure && number <= last_failure;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);
void *__real_aligned_alloc(size_t to, size_t size), *__wrap_aligned_alloc(size_t to, size_t size);

void *__wrap_aligned_alloc(size_t to, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __real_aligned_alloc(to, size);
}

void *__wrap_malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct run {
    bool whole_profile;
    const char *script; /* in place of the shipped reports, and under a budget */
    const char *definition;
    kprof_export_format format; /* without the whole profile */
    const char *paths[4];       /* without any, `request_lines` are fed */
} run;

static kp_buffer request_lines;

static kprof_status set_up(kprof *engine, const run *plan) {
    if (plan->script) {
        kprof_set(engine, KPROF_SANDBOX, 1);
        kprof_set(engine, KPROF_SCRIPT_INSTRUCTIONS, INT32_MAX);
        return kprof_load_script_text(engine, "script", plan->script, strlen(plan->script));
    }
    kprof_status status = plan->whole_profile ? kprof_load_script(engine, NULL)
                                              : kprof_export_begin(engine, plan->format);
    if (plan->whole_profile) {
        status = status ? status : kprof_prepare_save(engine);
    } else {
        status = status ? status : kprof_export_set(engine, KPROF_EXPORT_MAX_BYTES, 4096);
        status = status ? status : kprof_export_filter(engine, KPROF_EXPORT_NOT_MATCHING, "step");
        status = status ? status : kprof_narrow(engine, KPROF_BY_CONTEXT, "*|request*>smt");
    }
    return status || !plan->definition ? status : kprof_load_definition(engine, plan->definition);
}

static kprof_status perform(kprof *engine, const run *plan, uint64_t *digest) {
    size_t count = 0;
    while (count < KP_COUNT(plan->paths) && plan->paths[count]) {
        count++;
    }
    kprof_status status = set_up(engine, plan);
    if (status == KPROF_OK) {
        status = count ? kprof_read(engine, count, plan->paths)
                       : kprof_feed(engine, request_lines.at, request_lines.size);
    }
    status = status ? status : kprof_finish(engine);
    kp_text text = KP_NO_TEXT;
    if (plan->script) {
        status = status ? status : kprof_render(engine, KPROF_FORMAT_JSON, &text.at, &text.size);
    } else if (plan->whole_profile) {
        status = status ? status : kprof_render(engine, KPROF_FORMAT_HTML, &text.at, &text.size);
        *digest = status ? 0 : kp_text_hash(text);
        status = status ? status : kprof_save(engine, &text.at, &text.size);
    } else {
        const void *bytes = NULL;
        status = status ? status : kprof_export_render(engine, &bytes, &text.size);
        text.at = bytes;
    }
    *digest ^= status ? 0 : kp_text_hash(text);
    return status;
}

static char message[256];

static kprof_status attempt(const run *plan, size_t first, size_t last, uint64_t *digest) {
    made = *digest = 0;
    first_failure = first;
    last_failure = last;
    kprof *engine = kprof_new();
    kprof_status status = engine ? perform(engine, plan, digest) : KPROF_ERROR_MEMORY;
    snprintf(message, sizeof message, "%s", engine ? kprof_error(engine) : "no engine");
    kprof_free(engine);
    first_failure = SIZE_MAX;
    return status;
}

typedef struct site {
    void *caller;
    size_t total, seen;
} site;

static site *site_of(site sites[MOST_SITES], void *caller) {
    size_t i = 0;
    while (sites[i].caller && sites[i].caller != caller) {
        assert_true(++i < MOST_SITES);
    }
    sites[i].caller = caller;
    return &sites[i];
}

static void survives_each_failure(void **state) {
    const run *plan = *state;
    uint64_t expected, digest;
    noting_callers = true;
    kprof_status status = attempt(plan, SIZE_MAX, 0, &expected);
    noting_callers = false;
    if (status != KPROF_OK) {
        fail_msg("with no failure: %s", message);
    }
    size_t count = made, refused = 0, faults = 0;
    assert_in_range(count, 1, MOST_ALLOCATIONS);
    site sites[MOST_SITES] = {0};
    for (size_t i = 0; i < count; i++) {
        site_of(sites, callers[i])->total++;
    }
    for (size_t i = 0; i < count; i++) {
        site *from = site_of(sites, callers[i]);
        bool busy = from->total > BUSY;
        if (busy && from->seen++ % (from->total / SAMPLE) && !getenv("KPROF_EVERY_ALLOCATION")) {
            continue;
        }
        /* After a failure Lua collects its garbage and asks once more. */
        status = attempt(plan, i, i + busy, &digest);
        refused += status == KPROF_ERROR_MEMORY;
        if (status == KPROF_OK ? digest != expected : status != KPROF_ERROR_MEMORY || !*message) {
            print_error("allocation %zu of %zu gave status %d: %s\n", i, count, status,
                        status == KPROF_OK ? "other output" : message);
            faults++;
        }
    }
    print_message("%zu allocations; %zu failures were reported\n", count, refused);
    assert_true(refused > 0);
    assert_int_equal(faults, 0);
}

static bool keep_short_line(void *user, const char *line, size_t size) {
    if (size < 4000) {
        kp_buffer_add(user, (kp_text){line, size});
        kp_buffer_add_byte(user, '\n');
    }
    return true;
}

/* One of Tally's requests, which has a fallback. */
static int load_request(void **state) {
    (void)state;
    const char *path = "examples/tally/before/full.jsonl.zst";
    kprof *engine = kprof_new();
    bool failed = !engine || kprof_narrow(engine, KPROF_BY_REQUEST, "*-009") ||
                  kprof_filter(engine, 1, &path, keep_short_line, &request_lines);
    kprof_free(engine);
    return failed;
}

static const char climber[] =
    "local report = require('kprof').report { name = 'climber', preface = false }\n"
    "local depths = report:tally { name = 'depths', by = { 'kind' }, measure = { 'depth' } }\n"
    "report:on_line('detail', function(line)\n"
    "  local span, depth = line.span, 0\n"
    "  while span.parent do span, depth = span.parent, depth + 1 end\n"
    "  depths:add({ kind = line.span.kind, depth = depth }, span)\n"
    "end)\n"
    "report:on_finish(function(doc) doc:table { id = 'depths', rows = depths:rows() } end)\n"
    "return report\n";

#define SEEDS "tests/fuzz/seeds/"
#define CASE(name, ...)                                                                            \
    {                                                                                              \
        name, survives_each_failure, NULL, NULL, &(run) {                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE("whole_profile", .whole_profile = true),
        CASE("saved", .whole_profile = true,
             .paths = {SEEDS "saved/version-1", SEEDS "saved/version-2"}),
        CASE("script_under_a_budget", .script = climber),
        CASE("proofs", .script = climber, .paths = {"tests/fixtures/proofs"}),
        CASE("verdicts", .format = KPROF_EXPORT_FOLDED, .paths = {"tests/fixtures/backend"}),
        CASE("speedscope_with_definition", .definition = SEEDS "definition/rules.kore"),
        CASE("pprof", .format = KPROF_EXPORT_PPROF),
        CASE("archives_and_text", .format = KPROF_EXPORT_FOLDED,
             .paths = {SEEDS "archive/logs.tar.zst", SEEDS "log/text.log", SEEDS "log/utf16.jsonl",
                       SEEDS "log/plain.jsonl"}),
        CASE("heap_and_counters", .format = KPROF_EXPORT_PPROF,
             .paths = {SEEDS "heap/censuses.hp", SEEDS "perf/untimed.txt",
                       "tests/fixtures/haskell/primes.prof", SEEDS "perf/stat-interval.txt"}),
        CASE("haskell_level", .format = KPROF_EXPORT_TRACE,
             .paths = {SEEDS "eventlog/two-capabilities.eventlog", SEEDS "prof/exact.prof",
                       SEEDS "prof/json.prof", SEEDS "perf/script.txt"})};
    int failed = cmocka_run_group_tests(tests, load_request, NULL);
    kp_buffer_free(&request_lines);
    return failed;
}
