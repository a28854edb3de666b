#include "spans/run.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/limits.h"
#include "spans/lines.h"

/* Without `timing` lines nothing marks a request's end, so requests stay open until this many later
 * ones have begun. Finished ones stay a little, for the lines that comment on them. */
enum { FINISHED_LINGER = 16, RESTING_LINGER = 512, FIRST_SWEEP = 32 };

typedef struct open_request {
    kp_request *request; /* NULL once ended */
    uint64_t heard;      /* how many requests had begun at its last line */
} open_request;

struct kp_run {
    kp_run_setting *setting;
    kp_profile *profile;
    kp_evidence evidence;
    kp_clock clock;
    open_request *open; /* in the order they began */
    size_t count, capacity, sweep_at;
    kp_index by_id;
    uint32_t latest;  /* that the last line belonged to */
    uint32_t current; /* that lines without a request entry belong to */
    uint64_t begun;
    bool started, shut_down;
    bool bundled; /* its requests each have a file, in one folder */
    kp_origin origin;
};

static void reset(kp_run *run) {
    kp_kore_calls_free(run->evidence.silences.first);
    kp_budget_free(&run->evidence.budget);
    run->evidence = (kp_evidence){0};
    run->clock = kp_clock_start(run->evidence.facts);
    run->count = run->begun = 0;
    run->sweep_at = FIRST_SWEEP;
    run->latest = run->current = KP_ABSENT;
    run->started = run->bundled = run->shut_down = false;
    kp_index_clear(&run->by_id);
}

kp_run *kp_run_new(kp_run_setting *setting) {
    kp_run *run = calloc(1, sizeof *run);
    if (run) {
        run->setting = setting;
        run->profile = setting->pool->profile;
        reset(run);
    }
    return run;
}

void kp_run_free(kp_run *run) {
    if (!run) {
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        if (run->open[i].request) {
            kp_request_free(run->open[i].request);
        }
    }
    reset(run);
    free(run->open);
    kp_index_free(&run->by_id);
    free(run);
}

static bool end_request(kp_run *run, uint32_t at, bool outlived) {
    kp_request *request = run->open[at].request;
    uint64_t hash = kp_text_hash(request->origin.request);
    if (kp_index_get(&run->by_id, hash) == at) {
        kp_index_remove(&run->by_id, hash);
    }
    run->latest = run->latest == at ? KP_ABSENT : run->latest;
    run->current = run->current == at ? KP_ABSENT : run->current;
    bool ended = kp_request_end(request, outlived);
    kp_request_free(request);
    run->open[at].request = NULL;
    return ended;
}

static bool enter_id(kp_run *run, uint32_t at) {
    return kp_index_put(&run->by_id, kp_text_hash(run->open[at].request->origin.request), at) ||
           kp_fail_memory(run->profile->error);
}

static bool is_over(const kp_run *run, const open_request *open) {
    uint64_t since = run->begun - open->heard;
    const kp_request *request = open->request;
    return request->finished ? since > FINISHED_LINGER
                             : since > RESTING_LINGER && kp_request_is_at_rest(request);
}

static bool sweep(kp_run *run) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < run->count; at++) {
        open_request *open = &run->open[at];
        if (open->request && is_over(run, open) && !end_request(run, at, true)) {
            return false;
        }
        if (open->request) {
            open_request moved = *open;
            open->request = NULL;
            run->open[kept] = moved;
            if (!enter_id(run, kept++)) {
                return false;
            }
        }
    }
    run->count = kept;
    run->sweep_at = (size_t)kept + kept / 4 + FIRST_SWEEP;
    return true;
}

/* A client mostly waits for its answer, so the last request was over by now. */
static void bound_latest(const kp_run *run, const kp_record *record) {
    kp_request *latest = run->latest == KP_ABSENT ? NULL : run->open[run->latest].request;
    if (latest && latest->followed_at == 0) {
        latest->followed_at = record->stamp;
    }
}

static uint32_t begin_request(kp_run *run, kp_text id, const kp_record *record) {
    kp_error *error = run->profile->error;
    bound_latest(run, record);
    if (run->count >= run->sweep_at && !sweep(run)) {
        return KP_ABSENT;
    }
    if (run->count >= KP_MAX_OPEN_REQUESTS) {
        kp_fail(error, KPROF_ERROR_LIMIT, "more than %d requests are open at once",
                KP_MAX_OPEN_REQUESTS);
        return KP_ABSENT;
    }
    if (!KP_GROW(&run->open, &run->capacity, run->count + 1)) {
        kp_fail_memory(error);
        return KP_ABSENT;
    }
    kp_origin origin = {.file = run->setting->file, .server = run->origin.server, .request = id};
    run->evidence.facts[KP_FACT_BUNDLED_REQUESTS] += run->bundled;
    kp_request *request =
        kp_request_begin(run->setting->pool, &run->evidence, &origin, run->begun + 1, record);
    if (!request) {
        return KP_ABSENT;
    }
    uint32_t at = run->latest = run->current = (uint32_t)run->count++;
    run->open[at] = (open_request){request, ++run->begun};
    return enter_id(run, at) ? at : KP_ABSENT;
}

static uint32_t begin_announced(kp_run *run, kp_text id, const kp_record *record) {
    uint32_t earlier = kp_index_get(&run->by_id, kp_text_hash(id));
    bound_latest(run, record);
    if (earlier != KP_ABSENT && !end_request(run, earlier, true)) {
        return KP_ABSENT;
    }
    uint32_t at = begin_request(run, id, record);
    if (at != KP_ABSENT) {
        run->open[at].request->announced = true;
    }
    return at;
}

static uint32_t find_named(kp_run *run, const kp_record *record) {
    if (run->latest != KP_ABSENT &&
        kp_text_equal(run->open[run->latest].request->origin.request, record->request)) {
        return run->latest;
    }
    uint32_t at = kp_index_get(&run->by_id, kp_text_hash(record->request));
    if (at != KP_ABSENT) {
        return at;
    }
    /* In a log folder's files only Kore's lines have the id. */
    kp_request *current = run->current == KP_ABSENT ? NULL : run->open[run->current].request;
    if (!current || !current->unnamed || current->finished) {
        return begin_request(run, record->request, record);
    }
    current->unnamed = false;
    kp_index_remove(&run->by_id, kp_text_hash(current->origin.request));
    return kp_request_rename(current, record->request) && enter_id(run, run->current) ? run->current
                                                                                      : KP_ABSENT;
}

static uint32_t find_unnamed(kp_run *run, const kp_record *record, bool begins_work) {
    const kp_request *current = run->current == KP_ABSENT ? NULL : run->open[run->current].request;
    if (current && !(begins_work && current->finished && !current->announced)) {
        return run->current;
    }
    uint32_t at = begin_request(run, run->setting->stem, record);
    if (at != KP_ABSENT) {
        run->open[at].request->unnamed = true;
    }
    return at;
}

static bool is_proxy_line(const kp_record *record) {
    return record->depth > 0 && record->context[0].word == KP_WORD_PROXY;
}

bool kp_record_starts_run(const kp_record *record) {
    return record->request.size == 0 && is_proxy_line(record) &&
           kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text).meaning == KP_SAYS_LOADING;
}

/* Whether a line without a request entry is part of a request all the same. */
static bool is_work(const kp_record *record, const kp_message_match *said) {
    kp_timing timing;
    if (said) {
        return said->meaning >= KP_SAYS_EXECUTE_BEGINS ||
               kp_vocabulary_timing(record->message, &timing);
    }
    uint32_t engine = record->depth > 1 ? record->context[0].word : KP_WORD_COUNT;
    return (engine == KP_WORD_BOOSTER || engine == KP_WORD_KORE) &&
           kp_method_of(record->context[1].word) != KP_METHOD_NONE;
}

static bool on_definition(kp_run *run, const kp_record *record, kp_text rest) {
    kp_text path =
        kp_message_text((kp_message){rest, record->message.form}, &run->setting->pool->scratch);
    return run->setting->definition_named(run->setting->self, kp_vocabulary_definition(path));
}

static bool follow_server_line(kp_run *run, const kp_record *record, const kp_message_match *said) {
    kp_profile *profile = run->profile;
    kp_meaning meaning = said ? said->meaning : KP_SAYS_NOTHING_KNOWN;
    kp_shape shape = kp_shape_of(record);
    if (meaning == KP_SAYS_LOADING && !on_definition(run, record, said->rest)) {
        return false;
    }
    if (meaning == KP_SAYS_SERVING) {
        run->evidence.budget.serving = record->stamp;
    } else if (meaning == KP_SAYS_SHUTDOWN) {
        bound_latest(run, record);
    }
    run->shut_down |= meaning == KP_SAYS_SHUTDOWN;
    /* The definedness analysis at start-up gives rules' labels too. */
    if (shape.words == KP_HAS(DETAIL) && shape.tail > 0 &&
        record->context[shape.tail - 1].word != KP_WORD_HOOK &&
        !kp_rule_of(run->setting->pool, record->context[shape.tail - 1], KP_ENGINE_NONE,
                    &record->message)) {
        return false;
    }
    kp_origin origin = {.file = run->setting->file, .timed = record->stamp != KP_NO_STAMP};
    kp_line line = {record, &origin, NULL, shape.words};
    return !profile->wants_lines || kp_profile_line(profile, &line);
}

/* In a folder of --haskell-log-dir, each file is a request of that name, without stamps. */
static bool begins_bundle(const kp_run *run, const kp_record *record,
                          const kp_message_match *said) {
    return record->stamp == KP_NO_STAMP && kp_text_find(run->setting->file, KP_TEXT("/")) &&
           (record->request.size > 0 ? kp_text_equal(record->request, run->setting->stem)
                                     : is_work(record, said));
}

static kp_text folder_of(kp_text file) {
    while (file.size > 0 && file.at[--file.size] != '/') {
    }
    return file;
}

/* A server is named after its log, with a number if it is not the first one there. */
static bool start(kp_run *run, const kp_record *record, bool bundled) {
    kp_run_setting *setting = run->setting;
    kp_buffer *name = &setting->pool->scratch;
    kp_buffer_truncate(name, 0);
    kp_buffer_add(name, bundled ? folder_of(setting->file) : setting->file);
    if (++setting->runs > 1) {
        kp_buffer_printf(name, "#%zu", setting->runs);
    }
    run->started = true;
    run->bundled = bundled;
    run->origin = (kp_origin){.file = setting->file,
                              .server = kp_buffer_text(name),
                              .timed = record->stamp != KP_NO_STAMP};
    run->evidence.budget.life = (kp_stretch){record->stamp, record->stamp};
    return name->failed ? kp_fail_memory(run->profile->error)
                        : kp_profile_text(run->profile, &run->origin.server);
}

bool kp_run_follow(kp_run *run, const kp_record *record) {
    kp_message_match heard;
    const kp_message_match *said = NULL;
    if (is_proxy_line(record)) {
        heard = kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text);
        said = &heard;
    }
    bool same_file = run->started && run->origin.file.at == run->setting->file.at;
    bool bundled = !same_file && begins_bundle(run, record, said);
    bool goes_on = same_file ? !said || said->meaning != KP_SAYS_LOADING
                             : run->started && bundled &&
                                   kp_text_equal(folder_of(run->setting->file), run->origin.server);
    if (!goes_on && !(kp_run_end(run) && start(run, record, bundled))) {
        return false;
    }
    run->origin.file = run->setting->file;
    run->evidence.proxy |= said != NULL;
    run->evidence
        .facts[record->stamp == KP_NO_STAMP ? KP_FACT_UNTIMED_LINES : KP_FACT_TIMED_LINES]++;
    run->evidence.budget.life.to = kp_most(run->evidence.budget.life.to, record->stamp);
    kp_line_time time = kp_clock_read(&run->clock, record);
    uint32_t at = KP_ABSENT;
    if (said && said->meaning == KP_SAYS_PROCESSING) {
        at = begin_announced(run, kp_text_trim(said->rest), record);
    } else if (record->request.size > 0) {
        at = find_named(run, record);
    } else if (is_work(record, said)) {
        at = find_unnamed(run, record, !said || said->meaning != KP_SAYS_PASS_DIFFERENCE);
    } else if (run->current != KP_ABSENT && record->depth > 0 &&
               record->context[0].word == KP_WORD_BOOSTER) {
        at = run->current;
    } else {
        return follow_server_line(run, record, said);
    }
    if (at == KP_ABSENT) {
        return false;
    }
    run->latest = at;
    run->open[at].heard = run->begun;
    return kp_request_follow(run->open[at].request, record, time, said);
}

static bool end_requests(kp_run *run) {
    for (uint32_t at = 0; at < run->count; at++) {
        bool outlived = run->shut_down || run->open[at].heard < run->begun;
        if (run->open[at].request && !end_request(run, at, outlived)) {
            return false;
        }
    }
    run->count = 0;
    return true;
}

bool kp_run_end_file(kp_run *run) {
    return run->bundled ? end_requests(run) : kp_run_end(run);
}

bool kp_run_end(kp_run *run) {
    kp_profile *profile = run->profile;
    int64_t *facts = run->evidence.facts;
    if (!run->started || !end_requests(run)) {
        return profile->error->status == KPROF_OK;
    }
    const kp_labeller *labeller = &profile->labeller;
    if (labeller->label) {
        labeller->label(labeller->self, &run->origin, 0, run->evidence.budget.life.from);
    }
    kp_silences_deliver(&run->evidence, profile);
    kp_budget_deliver(&run->evidence.budget, profile, &run->origin, facts);
    facts[KP_FACT_RUNS] = facts[KP_FACT_REQUESTS] > 0;
    for (int fact = 0; fact < KP_FACT_COUNT; fact++) {
        kp_sum_add(&profile->facts[fact], facts[fact]);
    }
    if (facts[KP_FACT_RUNS] > 0) {
        kp_profile_add_server(profile, run->origin.server, facts);
    }
    reset(run);
    return profile->error->status == KPROF_OK;
}
