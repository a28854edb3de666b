/* pyk's own lines at --verbose. Its requests go to a port, which stands for a server. No line ties
 * a port to a proof, and the lines of several workers mix. So unless an `add-module` has a label,
 * each line that names a proof is a vote of the server that was heard from last, and a server gets
 * the proof that has two thirds of its votes. An "Extending KCFG" line belongs to the proof that is
 * written next. */
#include "base/facts.h"
#include "model/fields.h"
#include "proofs/known.h"
#include "readers/context_stamp.h"
#include "readers/context_text.h"

enum { LONGEST_PREFIX = 256, STAMP_BYTES = 23, MOST_WAITING = 4096 };

typedef struct client_line {
    kp_proofs *proofs;
    kp_text file;
    int64_t stamp;
    kp_text rest; /* of the message, after the words that were recognised */
} client_line;

/* The proof that stands before ": ". An id has no such pair. */
static kp_graph *take_proof(client_line *line) {
    const char *end = kp_text_find(line->rest, KP_TEXT(": "));
    kp_text id = end ? kp_text_between(line->rest.at, end) : line->rest;
    line->rest = kp_text_from(line->rest, id.size + 2);
    return kp_proofs_told(line->proofs, id);
}

static uint32_t take_number(kp_text *text) {
    while (text->size > 0 && (text->at[0] < '0' || text->at[0] > '9')) {
        *text = kp_text_from(*text, 1);
    }
    int64_t number = 0;
    if (!kp_text_take_integer(text, &number) || number > INT32_MAX) {
        *text = KP_NO_TEXT;
        return 0;
    }
    return (uint32_t)number;
}

/* Takes "HOST:PORT". A port that is used again is another server's. */
static kp_proof_session *server_at(client_line *line, bool is_new) {
    kp_proofs *proofs = line->proofs;
    kp_take_through(&line->rest, KP_TEXT(":"));
    uint64_t key = kp_hash_mix(kp_text_hash(line->file), take_number(&line->rest));
    uint32_t at = is_new ? KP_ABSENT : kp_index_get(&proofs->client.by_port, key);
    if (at == KP_ABSENT) {
        at = (uint32_t)proofs->session_count;
        if (!kp_proofs_add_session(proofs, KP_BY_CLIENT, line->file) ||
            !kp_index_put(&proofs->client.by_port, key, at)) {
            kp_proofs_no_memory(proofs);
            return NULL;
        }
    }
    return &proofs->sessions[at];
}

static bool on_starting(client_line *line) {
    line->proofs->client.starting = line->stamp;
    return true;
}

static bool on_started(client_line *line) {
    kp_client_state *client = &line->proofs->client;
    kp_proof_session *server = server_at(line, true);
    if (server) {
        server->first = client->starting == KP_NO_STAMP ? line->stamp : client->starting;
        client->open_servers++;
    }
    return server != NULL;
}

static bool on_stopped(client_line *line) {
    kp_proof_session *server = server_at(line, false);
    if (server) {
        server->last = line->stamp;
        line->proofs->client.open_servers -= line->proofs->client.open_servers > 0;
    }
    return server != NULL;
}

static bool on_heard(client_line *line) {
    kp_proof_session *server = server_at(line, false);
    line->proofs->client.latest = server ? (uint32_t)(server - line->proofs->sessions) : KP_ABSENT;
    return server != NULL;
}

static bool on_sent(client_line *line) {
    kp_proof_session *server = server_at(line, false);
    kp_text rest = kp_text_from(line->rest, 2);
    const char *end = kp_text_find(rest, KP_TEXT(" - "));
    if (!server || !end || kp_text_starts(rest, KP_TEXT("{"))) { /* as --debug repeats it */
        return server != NULL;
    }
    kp_text id = kp_text_between(rest.at, end);
    kp_text name = kp_text_from(rest, id.size + 3);
    kp_exchange *exchange = kp_proofs_add_exchange(line->proofs, server, id, line->stamp);
    for (int method = 1; exchange && method < KP_METHOD_COUNT; method++) {
        if (kp_text_equal(name, kp_text_of(kp_method_names[method]))) {
            kp_session_see_method(server, exchange, (kp_method)method);
        }
    }
    return exchange != NULL;
}

static kp_graph *vote(client_line *line) {
    kp_proofs *proofs = line->proofs;
    kp_graph *graph = take_proof(line);
    if (graph && proofs->client.latest != KP_ABSENT) {
        kp_proof_session *server = &proofs->sessions[proofs->client.latest];
        server->candidate = server->lead == 0 ? graph->id : server->candidate;
        server->lead += kp_text_equal(server->candidate, graph->id) ? 1 : -1;
        server->votes++;
        proofs->client.latest = KP_ABSENT;
    }
    return graph;
}

static bool on_named(client_line *line) {
    return vote(line) != NULL;
}

static bool on_extending(client_line *line) {
    kp_client_state *client = &line->proofs->client;
    const char *conditions = kp_text_find(line->rest, KP_TEXT("]: "));
    kp_text text = conditions ? kp_text_between(line->rest.at, conditions) : line->rest;
    uint32_t number = kp_proofs_keep(line->proofs, &text);
    client->mixed = client->open_servers != 1 || (client->mixed && client->extensions.count > 0);
    return number != KP_ABSENT &&
           (client->extensions.count >= MOST_WAITING ||
            kp_numbers_add(&client->extensions, number) || kp_proofs_no_memory(line->proofs));
}

/* With --optimize-kcfg an edge is named again each time that it grows. */
static bool add_edge(kp_graph *graph, int64_t depth, uint32_t source, uint32_t target) {
    const kp_kcfg_node *known = kp_graph_find(graph, source);
    uint32_t at = known ? known->out : KP_ABSENT;
    kp_link *link = NULL;
    if (at == KP_ABSENT || graph->links[at].kind != KP_LINK_EDGE) {
        link = kp_graph_link(graph, KP_LINK_EDGE, source, target);
    } else if ((target = kp_graph_node(graph, target)) != KP_ABSENT) {
        link = &graph->links[at];
        graph->nodes[link->target].exists = false;
        graph->nodes[target].exists = graph->merged = true;
        graph->nodes[target].in = at;
        link->target = target;
    }
    if (link) {
        link->depth = depth;
    }
    return link != NULL;
}

static bool extend(kp_graph *graph, kp_text text) {
    kp_text rest = text;
    uint32_t first = take_number(&rest);
    if (kp_text_find(text, KP_TEXT(" node: "))) {
        bool stuck = kp_text_starts(text, KP_TEXT("stuck"));
        return (!stuck && !kp_text_starts(text, KP_TEXT("vacuous"))) ||
               kp_graph_link(graph, stuck ? KP_LINK_STUCK : KP_LINK_VACUOUS, first, 0);
    }
    uint32_t source = take_number(&rest);
    if (kp_text_starts(text, KP_TEXT("basic block"))) {
        return add_edge(graph, first, source, take_number(&rest));
    }
    kp_link_kind kind = kp_text_find(text, KP_TEXT("non-det")) ? KP_LINK_CHOICE : KP_LINK_SPLIT;
    for (uint32_t target; (target = take_number(&rest)) > 0;) {
        if (!kp_graph_link(graph, kind, source, target)) {
            return false;
        }
    }
    return true;
}

/* Where workers mix, each has at most one line waiting, unless proofs are written seldom. */
static bool on_written(client_line *line) {
    kp_client_state *client = &line->proofs->client;
    kp_numbers *waiting = &client->extensions;
    kp_graph *graph = vote(line);
    if (!graph || waiting->count == 0) {
        return graph != NULL;
    }
    if (client->mixed && waiting->count > (size_t)kp_most(client->open_servers, 1)) {
        graph->damaged = true;
        waiting->count = 0;
    }
    size_t taken = client->mixed && waiting->count > 0 ? 1 : waiting->count;
    for (size_t i = 0; i < taken; i++) {
        if (!kp_proofs_count_steps(line->proofs, line->file) ||
            !extend(graph, kp_names_text(&line->proofs->texts, waiting->at[i]))) {
            return kp_proofs_no_memory(line->proofs);
        }
    }
    waiting->count -= taken;
    memmove(waiting->at, waiting->at + taken, waiting->count * sizeof *waiting->at);
    return true;
}

static bool on_subsumed(client_line *line) {
    kp_graph *graph = take_proof(line);
    uint32_t source = take_number(&line->rest);
    if (!graph || !kp_proofs_count_steps(line->proofs, line->file)) {
        return false;
    }
    graph->target = take_number(&line->rest);
    return kp_graph_link(graph, KP_LINK_COVER, source, graph->target) ||
           kp_proofs_no_memory(line->proofs);
}

static bool on_status(client_line *line) {
    static const char *const words[] = {[KP_STATUS_PASSED] = "PASSED",
                                        [KP_STATUS_PENDING] = "PENDING",
                                        [KP_STATUS_FAILED] = "FAILED"};
    kp_graph *graph = take_proof(line);
    for (size_t status = KP_STATUS_PASSED; graph && status < KP_COUNT(words); status++) {
        if (kp_text_find(line->rest, kp_text_of(words[status]))) {
            graph->status = (kp_status)status;
        }
    }
    return graph != NULL;
}

static bool on_timing(client_line *line) {
    kp_graph *graph = take_proof(line);
    double seconds = 0;
    if (graph && kp_text_take_decimal(&line->rest, &seconds) && seconds > 0 && seconds < 1e9) {
        graph->nanoseconds = (int64_t)(seconds * 1e9);
    }
    return graph != NULL;
}

static const struct {
    const char *start;
    bool (*read)(client_line *line);
    bool names_proof;
} messages[] = {
    {"Sending request to ", on_sent, false},
    {"Received response from ", on_heard, false},
    {"Connected to host: ", on_heard, false},
    {"Starting KoreServer: ", on_starting, false},
    {"KoreServer started: ", on_started, false},
    {"KoreServer stopped: ", on_stopped, false},
    {"Extending KCFG with: ", on_extending, false},
    {"Wrote proof data for ", on_written, true},
    {"Subsumed into target node ", on_subsumed, true},
    {"Initializing proof: ", on_named, true},
    {"Initializing KCFG for test: ", on_named, true},
    {"Proof status ", on_status, true},
    {"Proof timing ", on_timing, true},
};

/* "LEVEL 2026-01-15 15:01:33,215 LOGGER - MESSAGE", perhaps behind a CI service's prefix. */
static bool parse(kp_text text, client_line *line) {
    static const char *const levels[] = {"INFO 2", "DEBUG 2", "WARNING 2", "ERROR 2"};
    kp_text head = KP_NO_TEXT;
    for (size_t i = 0; i < KP_COUNT(levels) && head.size == 0; i++) {
        const char *found =
            kp_text_find(kp_text_first(text, LONGEST_PREFIX), kp_text_of(levels[i]));
        head = found ? kp_text_between(found + strlen(levels[i]) - 1, text.at + text.size) : head;
    }
    char stamp[STAMP_BYTES];
    if (head.size < sizeof stamp || head.at[10] != ' ' || head.at[19] != ',') {
        return false;
    }
    memcpy(stamp, head.at, sizeof stamp);
    stamp[10] = 'T';
    stamp[19] = '.';
    line->rest = head;
    return kp_stamp_from_string((kp_text){stamp, sizeof stamp}, &line->stamp) &&
           kp_take_through(&line->rest, KP_TEXT(" - "));
}

/* A server logs to standard error. Its standard output has only what `--version` prints. */
static bool is_servers(kp_text message) {
    kp_text said = message;
    return kp_take_server_prefix(&said) != 0 &&
           (kp_text_find(kp_text_first(message, message.size - said.size), KP_TEXT("[stde]")) ||
            (said.size > 0 && strchr("{[0123456789", said.at[0])));
}

bool kp_client_line(kp_proofs *proofs, const kp_reader *reader, kp_text text, bool learn,
                    kp_client_verdict *verdict) {
    client_line line = {.proofs = proofs, .file = kp_text_of(reader->source.name)};
    text = kp_text_trim(kp_without_colours(text, &proofs->scratch));
    *verdict = parse(text, &line) && !is_servers(line.rest) ? KP_CLIENT_LINE : KP_OTHER_LINE;
    for (size_t i = 0; i < KP_COUNT(messages) && *verdict == KP_CLIENT_LINE; i++) {
        if (kp_take_literal(&line.rest, kp_text_of(messages[i].start))) {
            *verdict = messages[i].names_proof ? KP_CLIENT_NAMES_PROOF : KP_CLIENT_LINE;
            return !learn || line.rest.size == 0 || messages[i].read(&line);
        }
    }
    return !proofs->scratch.failed || kp_proofs_no_memory(proofs);
}

void kp_client_conclude(kp_proofs *proofs) {
    for (size_t i = 0; i < proofs->session_count; i++) {
        kp_proof_session *server = &proofs->sessions[i];
        if (server->witness != KP_BY_CLIENT || server->paired) {
            continue;
        }
        server->paired = true;
        if (server->proof.size == 0 && server->lead * 3 >= server->votes) {
            server->proof = server->candidate;
        }
        server->proof = server->shared ? KP_NO_TEXT : server->proof;
        kp_graph *graph = server->proof.size > 0 ? kp_proofs_find(proofs, server->proof) : NULL;
        if (graph && graph->nanoseconds == 0 && server->first != KP_NO_STAMP &&
            server->last > server->first) {
            graph->nanoseconds = server->last - server->first;
        }
    }
}
