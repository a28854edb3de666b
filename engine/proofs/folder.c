/* A proof's folder: proof.json has its id, time and the steps of each edge, and kcfg/kcfg.json its
 * graph. They come in either order, and pyk rewrites them one after the other without a lock, so
 * either may be cut or a step behind. A file that is not whole JSON is left out with a note. */
#include <math.h>

#include "base/json.h"
#include "input/listing.h"
#include "proofs/known.h"

#define PROOF_FILE KP_TEXT("proof.json")
#define KCFG_FILE KP_TEXT("kcfg.json")

typedef struct parsing {
    kp_proofs *proofs;
    kp_graph *graph;
    kp_text file;
    bool malformed;
} parsing;

static bool is_named(const kp_source *source, kp_text base) {
    kp_text name = kp_without_compression(kp_text_of(source->name));
    return kp_text_ends(name, base) &&
           (name.size == base.size || strchr("/:", name.at[name.size - base.size - 1]));
}

static bool is_proof(const kp_source *source) {
    return is_named(source, PROOF_FILE);
}

static bool is_kcfg(const kp_source *source) {
    return is_named(source, KCFG_FILE);
}

static uint32_t number_of(parsing *state, kp_text value) {
    int64_t number = 0;
    bool sound = kp_text_take_integer(&value, &number) && number >= 0 && number <= INT32_MAX;
    state->malformed |= !sound;
    return sound ? (uint32_t)number : 0;
}

static uint32_t member_number(parsing *state, kp_text object, const char *key) {
    return number_of(state, kp_json_member(object, kp_text_of(key)));
}

/* The text of a JSON string, kept; KP_ABSENT on failure. */
static uint32_t keep_string(parsing *state, kp_text value, kp_text *text) {
    kp_buffer *scratch = &state->proofs->scratch;
    kp_buffer_truncate(scratch, 0);
    kp_json_unescape(scratch, kp_json_string_body(value));
    *text = kp_buffer_text(scratch);
    if (scratch->failed) {
        kp_proofs_no_memory(state->proofs);
        return KP_ABSENT;
    }
    return kp_proofs_keep(state->proofs, text);
}

static bool keep_strings(parsing *state, kp_text list, kp_numbers *numbers) {
    for (kp_text value, text; kp_json_next_element(&list, &value);) {
        uint32_t number = keep_string(state, value, &text);
        if (number == KP_ABSENT || !kp_proofs_count_steps(state->proofs, state->file) ||
            !kp_numbers_add(numbers, number)) {
            return false;
        }
    }
    return true;
}

static kp_kcfg_node *node_of(parsing *state, kp_text id) {
    uint32_t at = kp_proofs_count_steps(state->proofs, state->file)
                      ? kp_graph_node(state->graph, number_of(state, id))
                      : KP_ABSENT;
    return at == KP_ABSENT ? NULL : &state->graph->nodes[at];
}

/* Sets the flag at `offset` in the nodes that are a list's elements, or an object's keys. */
static bool flag_nodes(parsing *state, kp_text ids, size_t offset) {
    bool are_keys = kp_text_starts(ids, KP_TEXT("{"));
    kp_text id;
    kp_text value;
    while (are_keys ? kp_json_next_member(&ids, &id, &value) : kp_json_next_element(&ids, &id)) {
        kp_kcfg_node *node = node_of(state, id);
        if (!node) {
            return false;
        }
        *(bool *)((char *)node + offset) = true;
    }
    return true;
}

static bool read_step(parsing *state, kp_text entry) {
    kp_text result = kp_json_member(entry, KP_TEXT("result"));
    if (!kp_text_equal(kp_json_member(result, KP_TEXT("tag")), KP_TEXT("\"success\""))) {
        return true;
    }
    kp_graph *graph = state->graph;
    kp_text id;
    uint32_t rule = keep_string(state, kp_json_member(result, KP_TEXT("rule-id")), &id);
    if (rule == KP_ABSENT || !kp_proofs_count_steps(state->proofs, state->file) ||
        !KP_GROW(&graph->steps, &graph->step_capacity, graph->step_count + 1)) {
        return false;
    }
    kp_text origin = kp_json_string_body(kp_json_member(entry, KP_TEXT("origin")));
    kp_engine engine = kp_text_equal(origin, KP_TEXT("kore-rpc")) ? KP_ENGINE_KORE
                       : kp_text_equal(origin, KP_TEXT("proxy"))  ? KP_ENGINE_PROXY
                                                                  : KP_ENGINE_BOOSTER;
    graph->steps[graph->step_count++] = (kp_step){rule, kp_rule_mark(id), engine};
    return true;
}

static bool read_logs(parsing *state, kp_text logs) {
    for (kp_text id, entries; kp_json_next_member(&logs, &id, &entries);) {
        uint32_t first = (uint32_t)state->graph->step_count;
        for (kp_text entry; kp_json_next_element(&entries, &entry);) {
            if (!read_step(state, entry)) {
                return false;
            }
        }
        kp_kcfg_node *node = node_of(state, id);
        if (!node) {
            return false;
        }
        node->has_log = true;
        node->steps = (kp_range){first, (uint32_t)state->graph->step_count - first};
    }
    return true;
}

static bool is(kp_text key, const char *name) {
    return kp_text_equal(key, kp_text_of(name));
}

static bool read_proof_member(parsing *state, kp_text key, kp_text value) {
    static const struct {
        const char *key;
        size_t flag;
    } flags[] = {{"terminal", offsetof(kp_kcfg_node, terminal)},
                 {"bounded", offsetof(kp_kcfg_node, bounded)},
                 {"node_refutations", offsetof(kp_kcfg_node, refuted)},
                 {"loops_cache", offsetof(kp_kcfg_node, stepped)}};
    for (size_t i = 0; i < KP_COUNT(flags); i++) {
        if (is(key, flags[i].key)) {
            return flag_nodes(state, value, flags[i].flag);
        }
    }
    kp_graph *graph = state->graph;
    double seconds = 0;
    if (is(key, "execution_time") && kp_text_take_decimal(&value, &seconds)) {
        graph->nanoseconds = (int64_t)(fmin(fmax(seconds, 0), 1e9) * 1e9);
    } else if (is(key, "target")) {
        graph->target = number_of(state, value);
    } else if (is(key, "type")) {
        graph->needs_kcfg = is(value, "\"APRProof\"");
    } else if (is(key, "admitted")) {
        graph->admitted = is(value, "true");
    } else if (is(key, "simplified_consequent") || is(key, "csubst")) {
        /* A proof of an implication has passed once it has a substitution. */
        bool passed = is(key, "csubst") || graph->status == KP_STATUS_PASSED;
        graph->status = passed ? KP_STATUS_PASSED : KP_STATUS_FAILED;
    } else if (is(key, "id")) {
        return keep_string(state, value, &graph->id) != KP_ABSENT;
    } else if (is(key, "subproof_ids")) {
        return keep_strings(state, value, &graph->subproofs);
    }
    return !is(key, "logs") || read_logs(state, value);
}

static kp_link *add_link(parsing *state, kp_link_kind kind, uint32_t source, uint32_t target) {
    return kp_proofs_count_steps(state->proofs, state->file)
               ? kp_graph_link(state->graph, kind, source, target)
               : NULL;
}

/* A merged edge stands for several of different depths, and has none of its own. */
static bool read_edge(parsing *state, kp_link_kind kind, kp_text edge) {
    kp_graph *graph = state->graph;
    kp_link *link = add_link(state, kind, member_number(state, edge, "source"),
                             member_number(state, edge, "target"));
    uint32_t first = (uint32_t)graph->rules.count;
    if (!link || !keep_strings(state, kp_json_member(edge, KP_TEXT("rules")), &graph->rules)) {
        return false;
    }
    kp_text depth = kp_json_member(edge, KP_TEXT("depth"));
    link->depth = depth.size > 0 ? number_of(state, depth) : 0;
    link->rules = (kp_range){first, (uint32_t)graph->rules.count - first};
    return true;
}

/* The targets are numbers, or objects with a `target`, or in older files an object's keys. */
static bool read_branch(parsing *state, kp_link_kind kind, kp_text branch) {
    uint32_t source = member_number(state, branch, "source");
    kp_text targets = kp_json_member(branch, KP_TEXT("targets"));
    bool are_keys = kp_text_starts(targets, KP_TEXT("{"));
    kp_text target;
    kp_text value;
    while (are_keys ? kp_json_next_member(&targets, &target, &value)
                    : kp_json_next_element(&targets, &target)) {
        if (kp_text_starts(target, KP_TEXT("{"))) {
            target = kp_json_member(target, KP_TEXT("target"));
        }
        if (!add_link(state, kind, source, number_of(state, target))) {
            return false;
        }
    }
    return true;
}

static bool read_end(parsing *state, kp_link_kind kind, kp_text node) {
    return add_link(state, kind, number_of(state, node), 0) != NULL;
}

static bool read_kcfg_member(parsing *state, kp_text key, kp_text list) {
    static const struct {
        const char *key;
        kp_link_kind kind;
        bool (*read)(parsing *state, kp_link_kind kind, kp_text element);
    } lists[] = {{"edges", KP_LINK_EDGE, read_edge},    {"merged_edges", KP_LINK_EDGE, read_edge},
                 {"covers", KP_LINK_COVER, read_edge},  {"splits", KP_LINK_SPLIT, read_branch},
                 {"stuck", KP_LINK_STUCK, read_end},    {"ndbranches", KP_LINK_CHOICE, read_branch},
                 {"vacuous", KP_LINK_VACUOUS, read_end}};
    for (size_t i = 0; i < KP_COUNT(lists); i++) {
        for (kp_text element; is(key, lists[i].key) && kp_json_next_element(&list, &element);) {
            if (!lists[i].read(state, lists[i].kind, element)) {
                return false;
            }
        }
    }
    return !is(key, "nodes") || flag_nodes(state, list, offsetof(kp_kcfg_node, exists));
}

/* The proof's folder, with the mark that ends it. */
static kp_text folder_of(kp_text name, kp_text base) {
    name = kp_without_compression(name);
    name.size -= base.size;
    if (kp_text_equal(base, KCFG_FILE) && kp_text_ends(name, KP_TEXT("kcfg/"))) {
        name.size -= strlen("kcfg/");
    }
    return name.size > 0 ? name : KP_TEXT("./");
}

static bool read_file(kp_reader *reader, kp_text base) {
    bool is_graph = kp_text_equal(base, KCFG_FILE);
    parsing state = {.proofs = reader->settings->proofs, .file = kp_text_of(reader->source.name)};
    kp_graph *graph = state.graph = kp_proofs_folder(state.proofs, folder_of(state.file, base));
    if (!graph) {
        return false;
    }
    bool *was_read = is_graph ? &graph->has_kcfg_file : &graph->has_proof_file;
    reader->account.records = reader->account.lines = 1;
    if (*was_read) {
        return true;
    }
    *was_read = true;
    kp_text rest = kp_buffer_text(&reader->pending);
    kp_text object = KP_NO_TEXT;
    bool whole = kp_json_take_value(&rest, &object) && object.at[0] == '{';
    for (kp_text key, value; whole && kp_json_next_member(&object, &key, &value);) {
        if (!(is_graph ? read_kcfg_member : read_proof_member)(&state, key, value)) {
            return kp_fail_memory(reader->error);
        }
    }
    state.malformed |= is_graph ? graph->node_count == 0 : graph->id.size == 0;
    if (whole && !state.malformed && kp_text_trim(rest).size == 0) {
        return true;
    }
    graph->damaged = true;
    const char *cause = whole ? "it is not what pyk writes, so this proof's KCFG is left out"
                              : "it is cut or damaged, perhaps because the proof is still running, "
                                "so this proof's KCFG is left out";
    return reader->settings->profile->strict
               ? kp_reader_give_up(reader, 0, cause)
               : kp_profile_note(reader->settings->profile, "%s: %s.", reader->source.name, cause);
}

static bool finish_proof(kp_reader *reader) {
    return read_file(reader, PROOF_FILE);
}

static bool finish_kcfg(kp_reader *reader) {
    return read_file(reader, KCFG_FILE);
}

const kp_format kp_proof_format = {.name = KP_PROOFS_FORMAT_NAME,
                                   .size = sizeof(kp_reader),
                                   .source = KP_SOURCE_PROOF,
                                   .before_logs = true,
                                   .recognises = is_proof,
                                   .bytes = kp_reader_gather,
                                   .finish = finish_proof};

const kp_format kp_kcfg_format = {.name = KP_PROOFS_FORMAT_NAME,
                                  .size = sizeof(kp_reader),
                                  .source = KP_SOURCE_PROOF,
                                  .before_logs = true,
                                  .recognises = is_kcfg,
                                  .bytes = kp_reader_gather,
                                  .finish = finish_kcfg};
