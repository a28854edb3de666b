/* A first look at the logs, which builds no spans. It notes each server's requests, and for an
 * `execute` its depth, how it ended and the rules that it applied. With nothing to pair, it ends at
 * the first `add-module` or `execute`: of each log while requests have labels, and else for good.
 */
#include "base/facts.h"
#include "base/json.h"
#include "model/fields.h"
#include "proofs/known.h"

/* Without anything to pair, a log is not searched further than this for its `add-module`. */
enum { PATIENCE_LINES = 1000000 };

static bool has_something_to_pair(const kp_proofs *proofs) {
    return proofs->graph_count > 0 || proofs->client.by_port.count > 0 || proofs->has_bug_report;
}

static kp_appetite appetite(void *self) {
    const kp_proofs *proofs = self;
    return has_something_to_pair(proofs) ? KP_WANTS_MORE : proofs->survey.appetite;
}

static bool begin_source(void *self, const kp_source *source) {
    kp_proofs *proofs = self;
    kp_survey_state *survey = &proofs->survey;
    survey->file = kp_text_of(source->name);
    survey->stem = source->stem;
    survey->lines = 0;
    kp_index_clear(&survey->by_process);
    return kp_proofs_keep(proofs, &survey->file) != KP_ABSENT;
}

static bool end_source(void *self) {
    kp_survey_state *survey = &((kp_proofs *)self)->survey;
    if (survey->appetite == KP_WANTS_NEXT_SOURCE) {
        survey->appetite = KP_WANTS_MORE;
    }
    return true;
}

static void have_enough(kp_survey_state *survey) {
    survey->appetite = survey->labels_seen ? KP_WANTS_NEXT_SOURCE : KP_WANTS_NOTHING;
}

static kp_proof_session *server_of(kp_proofs *proofs, const kp_record *record, bool is_new) {
    kp_survey_state *survey = &proofs->survey;
    uint64_t process = kp_hash_mix(0, record->server);
    uint32_t at = is_new ? KP_ABSENT : kp_index_get(&survey->by_process, process);
    if (at != KP_ABSENT) {
        return &proofs->sessions[at];
    }
    /* The files of --haskell-log-dir are named by their request, and have no stamps. */
    bool in_bundle =
        !is_new && record->stamp == KP_NO_STAMP && kp_request_id_of(survey->stem).number > 0;
    at = in_bundle ? survey->bundle : KP_ABSENT;
    if (at == KP_ABSENT) {
        at = (uint32_t)proofs->session_count;
        kp_proof_session *added = kp_proofs_add_session(proofs, KP_BY_LOG, survey->file);
        if (!added ||
            !kp_proofs_remember(
                proofs, kp_key(KP_KEY_SERVER_AT, survey->file, KP_NO_TEXT, record->stamp), at)) {
            return NULL;
        }
        added->first = record->stamp;
        added->is_bundle = added->shared = in_bundle;
        survey->bundle = in_bundle ? at : survey->bundle;
    }
    if (!kp_index_put(&survey->by_process, process, at)) {
        kp_proofs_no_memory(proofs);
        return NULL;
    }
    return &proofs->sessions[at];
}

static kp_exchange *begin_request(kp_proofs *proofs, kp_proof_session *server, kp_text id,
                                  int64_t stamp) {
    kp_survey_state *survey = &proofs->survey;
    uint32_t at = (uint32_t)proofs->exchange_count;
    kp_exchange *exchange = kp_proofs_add_exchange(proofs, server, id, stamp);
    if (!exchange) {
        return NULL;
    }
    survey->labels_seen |= kp_request_id_of(id).labelled;
    uint64_t last_key = kp_key(KP_KEY_LAST_REQUEST, survey->file, id, 0);
    uint32_t last = kp_index_get(&proofs->found, last_key);
    if (last != KP_ABSENT) {
        proofs->exchanges[last].same_id = at;
    }
    bool remembered =
        kp_proofs_remember(proofs, last_key, at) &&
        (last != KP_ABSENT ||
         kp_proofs_remember(proofs, kp_key(KP_KEY_NEXT_REQUEST, survey->file, id, 0), at)) &&
        (stamp == KP_NO_STAMP ||
         kp_proofs_remember(proofs, kp_key(KP_KEY_REQUEST_AT, survey->file, id, stamp), at));
    return remembered ? exchange : NULL;
}

/* Follows the proxy's own count of steps, and gives the method that the line shows. */
static kp_method follow_proxy(kp_exchange *exchange, const kp_record *record,
                              const kp_message_match *said) {
    int64_t steps = kp_most(0, kp_vocabulary_steps(record->message.text));
    kp_timing timing;
    switch (said->meaning) {
    case KP_SAYS_EXECUTE_BEGINS:
        exchange->earlier_steps = steps;
        exchange->last_steps = 0;
        exchange->has_depth = exchange->answered = false;
        return KP_METHOD_EXECUTE;
    case KP_SAYS_BOOSTER_STOPPED:
    case KP_SAYS_KORE_STOPPED:
        exchange->last_steps =
            steps +
            (said->meaning == KP_SAYS_KORE_STOPPED ? kp_least(exchange->last_steps, INT32_MAX) : 0);
        exchange->ending = kp_vocabulary_halt(said->rest, &(kp_text){0});
        exchange->has_depth = exchange->answered = true;
        return KP_METHOD_EXECUTE;
    case KP_SAYS_FALLBACK_BEGINS: exchange->answered = false; return KP_METHOD_EXECUTE;
    default:
        return kp_vocabulary_timing(record->message, &timing) ? kp_method_of(timing.method)
                                                              : KP_METHOD_NONE;
    }
}

/* A rule counts from when it has matched, unless it then fails on that term. */
static bool follow_booster(kp_proofs *proofs, kp_exchange *exchange, const kp_record *record) {
    const kp_entry *entry = &record->context[record->depth - 1];
    bool succeeded = entry->word == KP_WORD_SUCCESS;
    if (!succeeded && entry->word != KP_WORD_FAILURE) {
        return true;
    }
    entry--;
    entry -= entry->word == (succeeded ? KP_WORD_MATCH : KP_WORD_CONSTRAINT);
    if (entry->word != KP_WORD_REWRITE || entry->value == KP_NO_VALUE) {
        return true;
    }
    uint32_t mark = kp_rule_mark(kp_lexicon_text(&proofs->profile->lexicon, entry->value));
    kp_numbers *rules = &exchange->rules;
    uint32_t term = entry[-1].word == KP_WORD_TERM ? entry[-1].value : KP_NO_VALUE;
    if (!succeeded) {
        rules->count -=
            rules->count > 0 && rules->at[rules->count - 1] == mark && term == exchange->last_term;
        exchange->last_term = KP_NO_VALUE - 1;
        return true;
    }
    exchange->last_term = term;
    return kp_proofs_count_steps(proofs, proofs->survey.file) &&
           (kp_numbers_add(rules, mark) || kp_proofs_no_memory(proofs));
}

static bool follow_request(kp_proofs *proofs, kp_proof_session *server, kp_text id,
                           const kp_record *record, const kp_message_match *said) {
    bool announced = said && said->meaning == KP_SAYS_PROCESSING;
    uint32_t at = announced ? KP_ABSENT : kp_index_get(&server->by_id, kp_text_hash(id));
    kp_exchange *exchange =
        at == KP_ABSENT ? begin_request(proofs, server, id, record->stamp) : &proofs->exchanges[at];
    if (!exchange) {
        return false;
    }
    exchange->last_line = record->line;
    kp_method method = said                ? follow_proxy(exchange, record, said)
                       : record->depth > 1 ? kp_method_of(record->context[1].word)
                                           : KP_METHOD_NONE;
    /* An execute holds simplifications, and with few lines logged one of those may come first. */
    if (method != KP_METHOD_NONE && method != exchange->method &&
        (exchange->method == KP_METHOD_NONE || exchange->method == KP_METHOD_SIMPLIFY)) {
        kp_session_see_method(server, exchange, method);
        bool each_has_label = server->is_bundle && proofs->survey.labels_seen;
        if ((method == KP_METHOD_EXECUTE || method == KP_METHOD_ADD_MODULE) && !each_has_label) {
            have_enough(&proofs->survey);
        }
    }
    return record->depth < 4 || record->context[0].word != KP_WORD_BOOSTER ||
           follow_booster(proofs, exchange, record);
}

static bool take_record(void *self, const kp_record *record) {
    kp_proofs *proofs = self;
    if (appetite(proofs) != KP_WANTS_MORE) {
        return true;
    }
    if (++proofs->survey.lines == PATIENCE_LINES) {
        have_enough(&proofs->survey);
    }
    bool by_proxy = record->depth > 0 && record->context[0].word == KP_WORD_PROXY;
    kp_message_match said = {0};
    if (by_proxy) {
        said = kp_vocabulary_match(KP_SPEAKER_PROXY, record->message.text);
    }
    kp_proof_session *server = server_of(proofs, record, said.meaning == KP_SAYS_LOADING);
    if (!server) {
        return false;
    }
    server->last = kp_most(server->last, record->stamp);
    if (said.meaning == KP_SAYS_LOADING) {
        server->definition =
            kp_message_text((kp_message){said.rest, record->message.form}, &proofs->scratch);
        return kp_proofs_keep(proofs, &server->definition) != KP_ABSENT;
    }
    kp_text id = server->is_bundle                    ? proofs->survey.stem
                 : said.meaning == KP_SAYS_PROCESSING ? kp_text_trim(said.rest)
                                                      : record->request;
    return id.size == 0 || follow_request(proofs, server, id, record, by_proxy ? &said : NULL);
}

kp_sink kp_survey_sink(kp_proofs *proofs) {
    return (kp_sink){.self = proofs,
                     .begin = begin_source,
                     .record = take_record,
                     .end = end_source,
                     .appetite = appetite,
                     .surveyed = kp_proofs_pair};
}
