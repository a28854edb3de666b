/* Gives out what is known as spans: a `proof` for each proof, an `edge` for each link and leaf of
 * its KCFG and for each execute that was thrown away, and an `edge_step` for each step. */
#include "proofs/known.h"

static const char *const statuses[] = {NULL, "passed", "pending", "failed"};
static const char *const link_names[] = {"edge", "split", "ndbranch", "cover"};

typedef struct emitter {
    kp_proofs *proofs;
    const kp_graph *graph;
    kp_origin origin;
} emitter;

static bool emit(emitter *out, kp_kind kind, kprof_span span) {
    kp_profile *profile = out->proofs->profile;
    span.kind = (uint8_t)kind;
    span.source = KP_SOURCE_PROOF;
    span.profile = profile;
    span.origin = &out->origin;
    span.counted = true;
    span.id = ++profile->last_span_id;
    return kp_profile_emit_whole(profile, &span);
}

static void place_at(emitter *out, uint32_t node, uint32_t request) {
    const kp_exchange *exchange = request == KP_ABSENT ? NULL : &out->proofs->exchanges[request];
    out->origin.node = node;
    out->origin.request = exchange ? exchange->id : KP_NO_TEXT;
    out->origin.server = exchange ? exchange->server_name : KP_NO_TEXT;
}

/* pyk writes "LABEL:FILE:(LINE, COLUMN, END_LINE, END_COLUMN)", with the id for a missing label. */
static bool describe(kp_profile *profile, kp_rule *rule, kp_text text) {
    kp_defined_rule known = {.label = kp_take_field(&text, ':')};
    const char *place = kp_text_find(text, KP_TEXT(":("));
    if (kp_text_equal(known.label, rule->id)) {
        known.label = KP_NO_TEXT;
    }
    if (place) {
        known.file = kp_text_between(text.at, place);
        text = kp_text_from(text, known.file.size + 2);
    }
    uint32_t *numbers[] = {&known.line, &known.column, &known.end_line};
    for (size_t i = 0; place && i < KP_COUNT(numbers); i++) {
        kp_text field = kp_text_trim(kp_take_field(&text, ','));
        int64_t number = 0;
        *numbers[i] = kp_text_take_integer(&field, &number) ? (uint32_t)number : 0;
    }
    return kp_rules_describe(&profile->rules, rule, &known, false, profile->error);
}

/* An edge that has grown at its start has more rules than steps, and they agree at the end. */
static bool emit_steps(emitter *out, const kp_kcfg_node *target, kp_range rules) {
    kp_profile *profile = out->proofs->profile;
    const kp_names *texts = &out->proofs->texts;
    for (uint32_t i = 0; i < target->steps.count; i++) {
        const kp_step *step = &out->graph->steps[target->steps.first + i];
        kp_text id = kp_names_text(texts, step->rule);
        kp_rule *rule = kp_rules_get(&profile->rules, id.size > 0 ? id : KP_UNKNOWN_RULE,
                                     KP_KIND_REWRITE, profile->error);
        if (!rule) {
            return false;
        }
        if (rules.count >= target->steps.count && rule->location.size == 0 &&
            !kp_text_equal(rule->id, KP_UNKNOWN_RULE)) {
            uint32_t at = rules.first + rules.count - target->steps.count + i;
            if (!describe(profile, rule, kp_names_text(texts, out->graph->rules.at[at]))) {
                return false;
            }
        }
        kprof_span span = {
            .engine = (uint8_t)step->engine, .rule = rule, .number = target->id, .steps = 1};
        if (!emit(out, KP_KIND_EDGE_STEP, span)) {
            return false;
        }
    }
    return true;
}

static bool emit_links(emitter *out, int64_t *steps) {
    const kp_graph *graph = out->graph;
    bool minimised = false;
    for (size_t place = 0; place < graph->link_count; place++) {
        const kp_link *link = &graph->links[place];
        const kp_kcfg_node *source = &graph->nodes[link->source];
        const kp_kcfg_node *target = &graph->nodes[link->target];
        const kp_link *first = kp_link_from(graph, source);
        if (link->kind >= KP_LINK_STUCK) {
            continue;
        }
        bool copied = graph->knows_stepped && !source->stepped && !target->has_log; /* from setUp */
        kprof_span span = {.name = kp_text_of(link_names[link->kind]),
                           .reason = kp_text_of(copied          ? "copied"
                                                : first->cached ? "cached"
                                                                : NULL),
                           .number = target->id,
                           .steps = link->depth};
        *steps += copied ? 0 : link->depth;
        minimised |= target->steps.count > 0 && link->rules.count > target->steps.count &&
                     source->stepped && link->kind == KP_LINK_EDGE;
        place_at(out, source->id, first->request);
        if (!emit(out, KP_KIND_EDGE, span) ||
            (link->kind == KP_LINK_EDGE && !emit_steps(out, target, link->rules))) {
            return false;
        }
    }
    /* Minimising joins edges, but leaves their steps under the nodes that it removes. */
    place_at(out, 0, KP_ABSENT);
    for (size_t i = 0; minimised && i < graph->node_count; i++) {
        if (!graph->nodes[i].exists && !emit_steps(out, &graph->nodes[i], (kp_range){0})) {
            return false;
        }
    }
    return true;
}

/* pyk's output does not say which nodes are terminal, so only its dead ends have a name. */
static bool emit_leaves(emitter *out) {
    const kp_graph *graph = out->graph;
    for (size_t place = 0; place < graph->node_count; place++) {
        const kp_kcfg_node *node = &graph->nodes[place];
        const char *name = kp_leaf_name(graph, node);
        const kp_link *end = kp_link_from(graph, node);
        if (name && (graph->folder.size > 0 || end)) {
            kprof_span span = {.name = kp_text_of(name),
                               .reason = kp_text_of(end && end->cached ? "cached" : NULL)};
            place_at(out, node->id, end ? end->request : KP_ABSENT);
            if (!emit(out, KP_KIND_EDGE, span)) {
                return false;
            }
        }
    }
    return true;
}

static bool emit_graph(kp_proofs *proofs, const kp_graph *graph) {
    emitter out = {proofs, graph, {.file = graph->folder, .proof = graph->id}};
    bool has_kcfg = !graph->damaged && graph->node_count > 0;
    kprof_span span = {.name = kp_text_of(statuses[graph->status]),
                       .reason = graph->paired_by,
                       .steps = has_kcfg ? 0 : -1,
                       .end = graph->nanoseconds,
                       .measured = graph->nanoseconds > 0};
    span.cost[KP_PART_TOTAL].raw = span.cost[KP_PART_OWN].raw = span.cost[KP_PART_SELF].raw =
        graph->nanoseconds;
    if (!kp_profile_text(proofs->profile, &out.origin.proof) ||
        (has_kcfg && !(emit_links(&out, &span.steps) && emit_leaves(&out)))) {
        return false;
    }
    place_at(&out, 0, KP_ABSENT);
    return emit(&out, KP_KIND_PROOF, span);
}

static bool emit_discarded(kp_proofs *proofs) {
    for (uint32_t at = 0; at < proofs->exchange_count; at++) {
        const kp_exchange *exchange = &proofs->exchanges[at];
        if (!exchange->discarded) {
            continue;
        }
        emitter out = {proofs, NULL, {.proof = proofs->sessions[exchange->session].proof}};
        int64_t steps = exchange->has_depth ? kp_exchange_depth(exchange) : -1;
        place_at(&out, 0, at);
        if (!kp_profile_text(proofs->profile, &out.origin.proof) ||
            (kp_proofs_selects(proofs, out.origin.proof) &&
             !emit(&out, KP_KIND_EDGE,
                   (kprof_span){.name = KP_TEXT("discarded"), .steps = steps}))) {
            return false;
        }
    }
    return true;
}

bool kp_proofs_finish(kp_proofs *proofs, size_t *count) {
    *count = 0;
    if (!kp_folders_conclude(proofs)) {
        return false;
    }
    kp_client_conclude(proofs);
    for (size_t i = 0; i < proofs->graph_count; i++) {
        const kp_graph *graph = &proofs->graphs[i];
        bool is_hidden = graph->folder.size == 0 && kp_proofs_find(proofs, graph->id) != graph;
        if (!is_hidden && kp_proofs_selects(proofs, graph->id)) {
            ++*count;
            if (!emit_graph(proofs, graph)) {
                return false;
            }
        }
    }
    return emit_discarded(proofs);
}
