/* The limits of the readers of proofs. Most are too large to reach here, so the count starts at
 * the limit. */
#include "support/unit.h"

#include <stdio.h>

#include "api/engine.h"
#include "base/limits.h"
#include "proofs/known.h"

#define FIXTURES "tests/fixtures/proofs/"

static int begin(void **state) {
    kprof *engine = *state = kprof_new();
    return !engine || !kp_api_start_reading(engine);
}

static int end(void **state) {
    kprof_free(*state);
    return 0;
}

static void expect_limit(const kprof *engine, kprof_status status, const char *message) {
    assert_int_equal(status, KPROF_ERROR_LIMIT);
    assert_string_equal(kprof_error(engine), message);
}

static kprof_status read_path(kprof *engine, const char *path) {
    return kprof_read(engine, 1, &path);
}

static void proofs_are_limited(void **state) {
    kprof_status status = KPROF_OK;
    for (int number = 1; status == KPROF_OK && number <= KP_MAX_PROOFS + 1; number++) {
        char line[100];
        snprintf(line, sizeof line,
                 "INFO 2026-01-15 15:01:33,215 pyk.x - Initializing proof: P%d\n", number);
        status = kprof_feed(*state, line, strlen(line));
    }
    expect_limit(*state, status, "P20001: past the limit of 20000 proofs");
}

static void steps_of_a_folder_are_limited(void **state) {
    kprof *engine = *state;
    engine->proofs->steps = KP_MAX_PROOF_STEPS;
    expect_limit(engine, read_path(engine, FIXTURES "A/proof.json"),
                 FIXTURES "A/proof.json: past the limit of 100000000 steps and nodes of proofs");
}

static void steps_of_pyks_output_are_limited(void **state) {
    kprof *engine = *state;
    engine->proofs->steps = KP_MAX_PROOF_STEPS;
    expect_limit(engine, read_path(engine, FIXTURES "verbose.log"),
                 FIXTURES "verbose.log: past the limit of 100000000 steps and nodes of proofs");
}

static void names_are_limited(void **state) {
    kprof *engine = *state;
    engine->proofs->texts.bytes = KP_MAX_PROOF_TEXT_BYTES + 1;
    expect_limit(engine, read_path(engine, FIXTURES "A/proof.json"),
                 "proofs: past the limit of 256 MiB of names");
}

static void requests_and_servers_are_limited(void **state) {
    kprof *engine = *state;
    kp_proofs full = {.profile = &engine->profile,
                      .session_count = KP_MAX_PAIRED_REQUESTS,
                      .exchange_count = KP_MAX_PAIRED_REQUESTS};
    kp_proof_session server = {.file = KP_TEXT("log")};
    assert_null(kp_proofs_add_exchange(&full, &server, KP_TEXT("1-001"), KP_NO_STAMP));
    expect_limit(engine, engine->error.status,
                 "log: past the limit of 5000000 requests to pair with proofs");
    engine->error = (kp_error){0};
    assert_null(kp_proofs_add_session(&full, KP_BY_LOG, server.file));
    expect_limit(engine, engine->error.status,
                 "log: past the limit of 5000000 servers to pair with proofs");
}

static void files_are_limited(void **state) {
    kprof *engine = *state;
    kp_reader reader = {.error = &engine->error,
                        .source.name = "proof.json",
                        .pending.size = KP_MAX_WHOLE_FILE_BYTES};
    assert_false(kp_proof_format.bytes(&reader, KP_TEXT("}")));
    expect_limit(engine, engine->error.status,
                 "proof.json: past the limit of 1024 MiB in a file that is read whole");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(proofs_are_limited),
        TEST(steps_of_a_folder_are_limited),
        TEST(steps_of_pyks_output_are_limited),
        TEST(names_are_limited),
        TEST(requests_and_servers_are_limited),
        TEST(files_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
