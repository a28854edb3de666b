/* Engines share nothing. CI runs this under ThreadSanitizer too. */
#include <pthread.h>

#include <kprof/export.h>

#include "base/buffer.h"
#include "support/unit.h"

typedef struct task {
    const char *log;
    const char *definition;
    kprof_status status;
    kp_buffer output;
} task;

static kprof_status profile(kprof *engine, task *job) {
    kprof_status status = kprof_load_script(engine, NULL);
    status = status ? status : kprof_load_definition(engine, job->definition);
    status = status ? status : kprof_export_begin(engine, KPROF_EXPORT_PPROF);
    status = status ? status : kprof_read(engine, 1, &job->log);
    status = status ? status : kprof_finish(engine);
    kp_text text = KP_NO_TEXT;
    for (kprof_format format = KPROF_FORMAT_MARKDOWN; format <= KPROF_FORMAT_JSON; format++) {
        status = status ? status : kprof_render(engine, format, &text.at, &text.size);
        kp_buffer_add(&job->output, status ? KP_NO_TEXT : text);
    }
    const void *bytes = NULL;
    status = status ? status : kprof_export_render(engine, &bytes, &text.size);
    kp_buffer_add(&job->output, status ? KP_NO_TEXT : (kp_text){bytes, text.size});
    return status;
}

static void *run(void *argument) {
    task *job = argument;
    kprof *engine = kprof_new();
    job->status = engine ? profile(engine, job) : KPROF_ERROR_MEMORY;
    kprof_free(engine);
    return NULL;
}

static void two_engines_at_once_give_what_each_gives_alone(void **state) {
    (void)state;
    task alone[] = {{.log = "examples/tally/before/full.jsonl.zst",
                     .definition = "examples/tally/before/definition.kore"},
                    {.log = "examples/suite/parallel", /* a folder, for several workers */
                     .definition = "examples/suite/parallel/proofs.tar.zst"}};
    task together[] = {alone[0], alone[1]};
    /* The threads go first, so that they also race for anything a library sets up on first use. */
    pthread_t threads[KP_COUNT(together)];
    for (size_t i = 0; i < KP_COUNT(together); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, run, &together[i]), 0);
    }
    for (size_t i = 0; i < KP_COUNT(together); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (size_t i = 0; i < KP_COUNT(together); i++) {
        run(&alone[i]);
        assert_int_equal(together[i].status, KPROF_OK);
        assert_true(together[i].output.size > 0);
        assert_int_equal(together[i].output.size, alone[i].output.size);
        assert_memory_equal(together[i].output.at, alone[i].output.at, alone[i].output.size);
        kp_buffer_free(&alone[i].output);
        kp_buffer_free(&together[i].output);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_engines_at_once_give_what_each_gives_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
