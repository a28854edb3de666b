#include "spans/tracer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "spans/run.h"

struct kp_tracer {
    kp_frame_pool pool;
    kp_run_setting setting;
    kp_window window;
    kp_buffer stem;
    kp_run **runs; /* one for each server in this source; those past `count` are spare */
    size_t count, capacity;
    kp_index by_server;
    kp_run *latest;
    uint32_t latest_server;
    kp_entry *context; /* of a rearranged record */
    size_t context_capacity;
};

static kp_run *add_run(kp_tracer *tracer, uint64_t hash) {
    kp_error *error = tracer->pool.profile->error;
    if (tracer->count >= KP_MAX_SERVERS) {
        kp_fail(error, KPROF_ERROR_LIMIT, "more than %d servers in one file", KP_MAX_SERVERS);
        return NULL;
    }
    if (KP_GROW(&tracer->runs, &tracer->capacity, tracer->count + 1)) {
        kp_run **run = &tracer->runs[tracer->count];
        *run = *run ? *run : kp_run_new(&tracer->setting);
        if (*run && kp_index_put(&tracer->by_server, hash, (uint32_t)tracer->count)) {
            tracer->count++;
            return *run;
        }
    }
    kp_fail_memory(error);
    return NULL;
}

static kp_run *run_of(kp_tracer *tracer, uint32_t server) {
    if (!tracer->latest || tracer->latest_server != server) {
        uint64_t hash = kp_hash_mix(0, server);
        uint32_t at = kp_index_get(&tracer->by_server, hash);
        tracer->latest = at == KP_ABSENT ? add_run(tracer, hash) : tracer->runs[at];
        tracer->latest_server = server;
    }
    return tracer->latest;
}

/* Limits are met deep inside, where the file and line are not at hand. */
static bool locate_error(const kp_tracer *tracer, uint64_t line) {
    kp_error *error = tracer->pool.profile->error;
    if (error->status == KPROF_ERROR_LIMIT && !strstr(error->message, tracer->setting.file.at)) {
        kp_error cause = *error;
        error->status = KPROF_OK;
        kp_fail(error, cause.status, "%s:%" PRIu64 ": %s", tracer->setting.file.at, line,
                cause.message);
    }
    return false;
}

static bool is_new_word(const kp_record *record, size_t position) {
    return position < record->depth && record->context[position].word >= KP_WORD_COUNT;
}

/* Moves the first known entry from `position` on to there, if it is one of `words`. */
static bool bring_forward(kp_entry *context, size_t depth, size_t position, kp_words words) {
    size_t found = position;
    while (found < depth && context[found].word >= KP_WORD_COUNT) {
        found++;
    }
    if (found == depth || !((kp_words)1 << context[found].word & words)) {
        return false;
    }
    kp_entry entry = context[found];
    memmove(&context[position + 1], &context[position], (found - position) * sizeof entry);
    context[position] = entry;
    return true;
}

/* A word of a later release may stand before the engine or its method, which are looked for in the
 * first two places. Its span then lies inside the call. */
static bool follow_rearranged(kp_tracer *tracer, kp_run *run, const kp_record *record) {
    if (!KP_GROW(&tracer->context, &tracer->context_capacity, record->depth)) {
        return kp_fail_memory(tracer->pool.profile->error);
    }
    kp_record rearranged = *record;
    rearranged.context = memcpy(tracer->context, record->context, record->depth * sizeof(kp_entry));
    if (bring_forward(tracer->context, record->depth, 0,
                      KP_HAS(BOOSTER) | KP_HAS(KORE) | KP_HAS(PROXY))) {
        bring_forward(tracer->context, record->depth, 1,
                      KP_HAS(EXECUTE) | KP_HAS(SIMPLIFY) | KP_HAS(IMPLIES) | KP_HAS(GET_MODEL) |
                          KP_HAS(ADD_MODULE));
    }
    return kp_run_follow(run, &rearranged);
}

static bool deliver(void *self, const kp_record *record) {
    kp_run *run = run_of(self, record->server);
    bool usual = !is_new_word(record, 0) && !is_new_word(record, 1);
    return (run && (usual ? kp_run_follow(run, record) : follow_rearranged(self, run, record))) ||
           locate_error(self, record->line);
}

kp_tracer *kp_tracer_new(kp_profile *profile, kp_definition_named named, void *self) {
    kp_tracer *tracer = calloc(1, sizeof *tracer);
    if (tracer) {
        tracer->pool.profile = profile;
        tracer->setting =
            (kp_run_setting){.pool = &tracer->pool, .definition_named = named, .self = self};
        tracer->window = (kp_window){.profile = profile, .deliver = deliver, .self = tracer};
    }
    return tracer;
}

void kp_tracer_free(kp_tracer *tracer) {
    if (!tracer) {
        return;
    }
    for (size_t i = 0; i < tracer->capacity; i++) {
        kp_run_free(tracer->runs[i]);
    }
    free(tracer->runs);
    free(tracer->context);
    kp_index_free(&tracer->by_server);
    kp_window_free(&tracer->window);
    kp_frame_pool_free(&tracer->pool);
    kp_buffer_free(&tracer->stem);
    free(tracer);
}

bool kp_tracer_begin(kp_tracer *tracer, kp_text name, kp_text stem) {
    kp_buffer_truncate(&tracer->stem, 0);
    kp_buffer_add(&tracer->stem, stem);
    tracer->setting.file = name;
    tracer->setting.runs = 0;
    tracer->setting.stem = kp_buffer_text(&tracer->stem);
    return tracer->stem.failed ? kp_fail_memory(tracer->pool.profile->error)
                               : kp_profile_text(tracer->pool.profile, &tracer->setting.file);
}

/* Substitutions and rewrites' results are most of a full log, and few reports read them. */
static bool has_unwanted_term(const kp_profile *profile, const kp_record *record) {
    if (record->message.text.size < KP_LARGE_TERM || record->depth < 4 || profile->wants_lines ||
        record->context[0].word != KP_WORD_BOOSTER) {
        return false;
    }
    const kp_entry *end = record->context + record->depth;
    return end[-1].word == KP_WORD_SUBSTITUTION ||
           (!profile->wants_results && end[-1].word == KP_WORD_KORE_TERM &&
            end[-3].word == KP_WORD_SUCCESS && end[-4].word == KP_WORD_REWRITE);
}

bool kp_tracer_add(kp_tracer *tracer, const kp_record *record) {
    kp_window *window = &tracer->window;
    if (record->stamp == KP_NO_STAMP) {
        return kp_window_flush(window) && deliver(tracer, record);
    }
    /* Logs joined with `cat` can come in any order of time. */
    if (record->server == 0 && kp_window_is_behind(window, record->stamp)) {
        if (!kp_tracer_end(tracer)) {
            return false;
        }
    } else if (kp_record_starts_run(record) && !kp_window_flush(window)) {
        return false;
    }
    if (has_unwanted_term(tracer->pool.profile, record)) {
        kp_record bare = *record;
        bare.message.text.size = 0;
        return kp_window_add(window, &bare);
    }
    return kp_window_add(window, record);
}

bool kp_tracer_end(kp_tracer *tracer) {
    if (!kp_window_flush(&tracer->window)) {
        return false;
    }
    for (size_t i = 0; i < tracer->count; i++) {
        if (!(i == 0 ? kp_run_end_file : kp_run_end)(tracer->runs[i])) {
            return false;
        }
    }
    tracer->count = 0;
    tracer->latest = NULL;
    kp_index_clear(&tracer->by_server);
    return true;
}

bool kp_tracer_finish(kp_tracer *tracer) {
    return tracer->capacity == 0 || !tracer->runs[0] || kp_run_end(tracer->runs[0]);
}
