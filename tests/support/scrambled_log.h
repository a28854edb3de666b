/* Makes a log of well-formed lines in any order from arbitrary bytes, three for each line, and
 * checks what must hold of its spans whatever the order. */
#ifndef KP_TESTS_SCRAMBLED_LOG_H
#define KP_TESTS_SCRAMBLED_LOG_H

#include <stdio.h>

#include "api/engine.h"

#define STEP "\"booster\",\"execute\",{\"term\":\"aaaaaaa\"}"
#define REWRITE STEP ",{\"rewrite\":\"1111111\"}"
#define CONDITION REWRITE ",\"constraint\",{\"term\":\"bbbbbbb\"}"
#define EQUATION CONDITION ",{\"function\":\"2222222\"}"
#define NESTED EQUATION ",\"constraint\",{\"function\":\"2222222\"}"
#define LEMMA "\"kore\",\"simplify\",{\"term\":\"ccccccc\"},{\"simplification\":\"UNKNOWN\"}"
#define FALSE_TERM "{\"tag\":\"DV\",\"value\":\"false\"}"

static const char *const scrambled_lines[][2] = {
    {"\"proxy\"", "\"Processing request 1\""},
    {"\"proxy\"", "\"Starting execute request\""},
    {"\"booster\",\"execute\",\"smt\"", "\"Starting new SMT solver\""},
    {"\"booster\",\"execute\",\"depth\"", "\"0 steps.\""},
    {STEP ",\"kore-term\"", FALSE_TERM},
    {REWRITE ",\"detail\"", "\"M.rule\""},
    {REWRITE ",\"match\",\"success\"", "\"M.rule\""},
    {EQUATION ",\"detail\"", "\"...a.k :  (1, 2)\""},
    {EQUATION ",\"match\",\"success\"", "\"\""},
    {NESTED ",\"detail\"", "\"UNKNOWN\""},
    {NESTED ",\"match\",\"failure\",\"break\"", "{\"remainder\":[]}"},
    {EQUATION ",\"success\",{\"term\":\"d\"},\"kore-term\"", FALSE_TERM},
    {CONDITION ",{\"hook\":\"INT.le\"},\"failure\"", "\"Hook returned no result\""},
    {CONDITION ",\"llvm\",{\"term\":\"d\"},\"kore-term\"", FALSE_TERM},
    {CONDITION ",\"llvm\",{\"term\":\"d\"},\"timing\"", "{\"time\":0.003}"},
    {CONDITION ",\"success\",{\"cached\":\"llvm\"},\"kore-term\"", FALSE_TERM},
    {CONDITION ",\"abort\",\"warn\"", "\"Equation loop detected.\""},
    {REWRITE ",\"smt\"", "\"Stopping SMT solver\""},
    {REWRITE ",\"smt\"", "\"Checking 1 predicates, given 2\""},
    {REWRITE ",\"smt\"", "\"Predicates to check: X\""},
    {REWRITE ",\"smt\"", "\"Check of Given P produced (Unsat,Sat)\""},
    {REWRITE ",\"success\",{\"term\":\"d\"},\"kore-term\"", FALSE_TERM},
    {"\"booster\",\"execute\",\"depth\"", "\"1 steps.\""},
    {REWRITE ",\"match\",\"failure\"", "\"Symbols differ\""},
    {REWRITE ",\"definedness\",\"abort\"", "\"Uncertain about definedness\""},
    {REWRITE ",\"novel\",\"failure\"", "{\"conditions\":[]}"},
    {"\"booster\",\"execute\",{\"rewrite\":\"1111111\"},\"match\",\"abort\"", "{}"},
    {"\"booster\",\"execute\",\"novel\",{\"term\":\"e\"},{\"rewrite\":null},\"detail\"", "null"},
    {STEP ",\"remainder\",\"abort\"", "{}"},
    {"\"booster\",\"execute\"", "\"Aborted after 1 steps.\""},
    {"\"proxy\"", "\"Booster Stuck at Depth {getNat = 1}\""},
    {"\"proxy\"", "\"Simplifying booster state and falling back to Kore\""},
    {"\"proxy\"", "\"Simplifying execution state\""},
    {"\"booster\",\"simplify\"", "\"Closing SMT solver\""},
    {LEMMA ",\"detail\"", "\"...a.k:3:4-5:6\""},
    {LEMMA ",\"constraint\",\"unify\",\"kore-term\"", FALSE_TERM},
    {LEMMA ",\"failure\"", "\"Could not infer the equation requirement\""},
    {"\"proxy\",\"timing\"", "{\"method\":\"SimplifyM\",\"time\":0.02,\"kore-time\":0.01}"},
    {"\"proxy\",\"abort\",\"detail\"", "\"Kore simplification: Diff\""},
    {"\"proxy\"", "\"Executing fall-back request\""},
    {"\"kore\",\"execute\",{\"rewrite\":\"UNKNOWN\"},\"success\"", "\"M.added\""},
    {"\"proxy\",\"timing\",\"kore\"", "{\"method\":\"ExecuteM\",\"time\":0.01,\"kore-time\":0.01}"},
    {"\"proxy\",\"abort\"", "\"kore confirms result Stuck\""},
    {"\"proxy\"", "\"kore depth-bound, continuing...\""},
    {"\"proxy\"", "\"Kore Stuck at Depth {getNat = 0}\""},
    {"\"proxy\"", "\"Simplifying state in Stuck result\""},
    {"\"proxy\"", "\"Something new\""},
    {"\"proxy\",\"timing\"", "{\"method\":\"ExecuteM\",\"time\":0.5,\"kore-time\":0.01}"},
    {"\"proxy\",\"timing\"", "{\"method\":\"ImpliesM\",\"time\":1e300,\"kore-time\":200}"},
    {"\"kore\",\"implies\"", "\"\""},
    {"\"booster\",\"smt\",\"smt\"", "\"Predicates to check: Y\""},
    {"\"info\",{\"rewrite\":\"1111111\"},\"detail\"", "\"M.rule\""},
    {"{\"function\":\"2222222\"},\"detail\"", "\"M.f\""},
    {"{\"hook\":\"H\"},{\"simplification\":\"3\"},\"success\"", "{\"label\":\"M.l\"}"},
    {"\"depth\",\"novel\"", "\"2 steps.\""},
    {"", "\"\""},
    {"\"proxy\"", "\"Loading definition from nowhere.kore\""},
    {"\"proxy\"", "\"Server shutting down\""},
};

typedef struct scrambled_check {
    int64_t own, requests; /* nanoseconds */
    const char *fault;
} scrambled_check;

static bool check_scrambled_span(void *user, const kprof_span *span) {
    scrambled_check *check = user;
    const kp_cost *cost = span->cost;
    check->own += cost[KP_PART_OWN].raw;
    check->requests += span->kind == KP_KIND_REQUEST ? cost[KP_PART_TOTAL].raw : 0;
    for (int part = 0; part < KP_PART_COUNT; part++) {
        if (cost[part].raw < 0 || cost[part].raw > cost[KP_PART_TOTAL].raw) {
            check->fault = "a part is negative, or more than the whole";
        }
    }
    if (span->end - span->start != cost[KP_PART_TOTAL].raw) {
        check->fault = "a span's time is not from its start to its end";
    }
    bool is_root = span->kind == KP_KIND_REQUEST || span->kind == KP_KIND_BUDGET;
    if (span->parent ? span->start < span->parent->start : !is_root) {
        check->fault = "a span is not inside its parent";
    }
    for (size_t field = 0; field < KP_FIELD_COUNT; field++) {
        kprof_span_text(span, kp_field_names[field]);
    }
    return true;
}

static void feed_scrambled_line(kprof *engine, const uint8_t *choice, bool timed, int64_t *clock) {
    static const int64_t strides[] = {0, 0, 0, 1000000, 3000000, 90000000, -2000000, -3000000000};
    static const char *const requests[] = {"{\"request\":\"1\"}", "{\"request\":\"1\"}",
                                           "{\"request\":\"2\"}", ""};
    const char *const *line = scrambled_lines[choice[0] % KP_COUNT(scrambled_lines)];
    const char *request = requests[choice[1] % KP_COUNT(requests)];
    *clock += strides[choice[2] % KP_COUNT(strides)];
    char stamp[64] = "";
    if (timed) {
        snprintf(stamp, sizeof stamp, "\"timestamp\":\"%lld\",", (long long)*clock);
    }
    char text[4096];
    int padding = choice[1] >= 224 ? 2500 : 0;
    int size = snprintf(text, sizeof text, "{%s\"context\":[%s%s%s],\"message\":%.1s%*s%s}\n",
                        stamp, request, *request && *line[0] ? "," : "", line[0], line[1],
                        line[1][0] == '{' ? padding : 0, "", line[1] + 1);
    kprof_feed(engine, text, (size_t)size);
}

/* What is wrong, or NULL. */
static const char *check_scrambled_log(const uint8_t *bytes, size_t size) {
    scrambled_check check = {0};
    kprof *engine = kprof_new();
    kprof_on_span(engine, NULL, check_scrambled_span, &check);
    int64_t clock = 1800000000000000000;
    for (size_t at = 1; at + 3 <= size; at += 3) {
        feed_scrambled_line(engine, bytes + at, bytes[0] % 4 != 0, &clock);
    }
    kprof_status status = kprof_finish(engine);
    kprof_free(engine);
    if (status != KPROF_OK && status != KPROF_ERROR_INPUT) {
        return "the engine failed";
    }
    return check.fault                   ? check.fault
           : check.own != check.requests ? "own times do not add up to the requests"
                                         : NULL;
}

#endif
