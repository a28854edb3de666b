/* What is known of proofs and their requests, for the files of this folder. A function that returns
 * false or NULL has filled the profile's error, unless it says otherwise. */
#ifndef KP_PROOFS_KNOWN_H
#define KP_PROOFS_KNOWN_H

#include "base/vocabulary.h"
#include "proofs/graph.h"
#include "proofs/proofs.h"

/* A request, as one witness saw it. */
typedef struct kp_exchange {
    kp_text id;
    kp_method method;
    int64_t start;      /* on its witness's clock, or KP_NO_STAMP */
    uint64_t last_line; /* orders a log's requests by their ends */
    uint32_t server;    /* the session that holds all of its log's requests */
    uint32_t session;   /* the one that decides its proof, or KP_ABSENT */
    uint32_t same_id;   /* the next in its file with this id, or KP_ABSENT */
    /* An execute's steps: before Booster's last round, and in that round and after it. */
    int64_t earlier_steps, last_steps;
    bool has_depth, answered;
    kp_halt ending;
    kp_numbers rules;   /* marks of the rewrite rules that Booster may have applied, in order */
    uint32_t last_term; /* that the last of them matched */
    uint32_t node;      /* 0 if unknown */
    bool discarded;     /* the KCFG has nothing of it */
    kp_text server_name;
} kp_exchange;

static inline int64_t kp_exchange_depth(const kp_exchange *exchange) {
    return exchange->earlier_steps + exchange->last_steps;
}

typedef enum kp_witness { KP_BY_LOG, KP_BY_CLIENT, KP_BY_BUG_REPORT } kp_witness;

/* The requests of one server, or of one client of a server that several proofs share. */
typedef struct kp_proof_session {
    kp_witness witness;
    kp_text file;
    kp_text proof; /* empty until known */
    kp_text paired_by;
    kp_text definition;
    kp_numbers exchanges;
    kp_index by_id;      /* the latest exchange with each id */
    int64_t first, last; /* stamps */
    bool shared;         /* by several proofs */
    bool is_bundle;      /* a file for each request, in no order */
    bool has_executed, paired;
    /* For pyk's output: the proof that most of its lines name, by a majority vote. */
    kp_text candidate;
    int64_t lead, votes;
    kp_text label; /* of the last request that the labeller saw */
} kp_proof_session;

typedef struct kp_client_state {
    kp_numbers extensions; /* "Extending KCFG" texts that wait for their proof's name */
    bool mixed;            /* several servers ran while they waited */
    kp_index by_port;
    uint32_t open_servers;
    uint32_t latest; /* the session that was last heard from, or KP_ABSENT */
    int64_t starting;
} kp_client_state;

typedef struct kp_survey_state {
    kp_input_settings settings;
    kp_text file, stem;
    kp_index by_process;
    uint32_t bundle; /* the session of all files that hold one request, or KP_ABSENT */
    uint64_t lines;
    kp_appetite appetite;
    bool labels_seen;
} kp_survey_state;

struct kp_proofs {
    kp_profile *profile;
    kp_names texts;
    kp_graph *graphs;
    kp_proof_session *sessions;
    kp_exchange *exchanges;
    size_t graph_count, graph_capacity;
    size_t session_count, session_capacity;
    size_t exchange_count, exchange_capacity;
    size_t steps; /* in all graphs and exchanges */
    kp_index graph_by_key;
    kp_index found; /* sessions and exchanges, by the keys of kp_key */
    bool has_bug_report;
    kp_client_state client;
    kp_survey_state survey;
    kp_numbers patterns;
    kp_buffer scratch;
};

typedef enum kp_key_kind {
    KP_KEY_NEXT_REQUEST, /* file, id: the first that has not been labelled */
    KP_KEY_LAST_REQUEST,
    KP_KEY_REQUEST_AT, /* file, id, stamp */
    KP_KEY_SERVER_AT,  /* file, stamp */
    KP_KEY_SERVER_NAMED,
    KP_KEY_REPORTED, /* a bug report's folder */
    KP_KEY_CLIENT,   /* a label, a session: its part of a shared server */
    KP_KEY_COUNTER   /* a label, a session: its last request's number */
} kp_key_kind;

static inline uint64_t kp_key(kp_key_kind kind, kp_text first, kp_text second, int64_t number) {
    uint64_t hash = kp_hash_mix(kp_hash_mix(kind, kp_text_hash(first)), kp_text_hash(second));
    return kp_hash_mix(hash, (uint64_t)number);
}

static inline bool kp_proofs_no_memory(const kp_proofs *proofs) {
    return kp_fail_memory(proofs->profile->error);
}

bool kp_proofs_remember(kp_proofs *proofs, uint64_t key, uint32_t place);

/* Replaces `text` with a lasting copy, and gives its number; KP_ABSENT on failure. */
uint32_t kp_proofs_keep(kp_proofs *proofs, kp_text *text);
bool kp_proofs_count_steps(kp_proofs *proofs, kp_text file);

/* Pointers last until the next of their kind is added. */
kp_graph *kp_proofs_folder(kp_proofs *proofs, kp_text folder);
kp_graph *kp_proofs_told(kp_proofs *proofs, kp_text id);
kp_proof_session *kp_proofs_add_session(kp_proofs *proofs, kp_witness witness, kp_text file);
kp_exchange *kp_proofs_add_exchange(kp_proofs *proofs, kp_proof_session *session, kp_text id,
                                    int64_t stamp);

/* Notes a request's method, and what that says of its server's proof. */
void kp_session_see_method(kp_proof_session *session, kp_exchange *exchange, kp_method method);

static inline kp_exchange *kp_session_at(const kp_proofs *proofs, const kp_proof_session *session,
                                         size_t place) {
    return &proofs->exchanges[session->exchanges.at[place]];
}

/* Whether the best of two distances is so much the smaller that it decides. */
static inline bool kp_clearly_less(double best, double second, double margin) {
    return 2 * best + margin < second;
}

/* An id is CLIENT-NUMBER, and the client is an address or a label: a proof's id. */
typedef struct kp_request_id {
    kp_text client;
    int64_t number;
    bool labelled;
} kp_request_id;
kp_request_id kp_request_id_of(kp_text id);

/* The graph that stands for a proof: its folder's, else that of pyk's output. NULL if none. */
kp_graph *kp_proofs_find(const kp_proofs *proofs, kp_text id);

/* Works out what the folders' files say together. It may be called again after more are read. */
bool kp_folders_conclude(kp_proofs *proofs);
bool kp_client_line(kp_proofs *proofs, const kp_reader *reader, kp_text line, bool learn,
                    kp_client_verdict *verdict);
void kp_client_conclude(kp_proofs *proofs);
kp_sink kp_survey_sink(kp_proofs *proofs);
/* Makes a session of each client of a server that several proofs share. */
bool kp_cut_into_clients(kp_proofs *proofs, uint32_t server);
/* Sets a log's proof, if pyk's output, a bug report or its definition's path names one. */
void kp_name_directly(kp_proofs *proofs, kp_proof_session *log);
bool kp_proofs_pair(void *self);
bool kp_proofs_label(void *self, kp_origin *origin, uint64_t ordinal, int64_t stamp);
bool kp_proofs_selects(const kp_proofs *proofs, kp_text id);

#endif
