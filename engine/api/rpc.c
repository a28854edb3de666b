/* Looking into the server's requests and answers. */
#include <kprof/bug_report.h>

#include "base/index.h"
#include "base/json.h"

const char *kprof_json_member(const char *object, size_t object_size, const char *name,
                              size_t *size) {
    if (!name || !size) {
        return NULL;
    }
    kp_text rest = {object, object_size};
    kp_text whole;
    bool is_whole = object && kp_json_take_value(&rest, &whole) && kp_text_trim(rest).size == 0;
    kp_text member = is_whole ? kp_json_member(whole, kp_text_of(name)) : KP_NO_TEXT;
    *size = member.size;
    return member.size > 0 ? member.at : NULL;
}

static bool is_among(kp_text name, const char *const *names) {
    while (*names && !kp_text_equal(name, kp_text_of(*names))) {
        names++;
    }
    return *names != NULL;
}

kprof_answer_digest kprof_digest_answer(const char *answer, size_t size) {
    static const char *const outcomes[] = {"reason", "depth",       "rule", "valid",
                                           "status", "satisfiable", NULL};
    /* An implication is the request, as the engine that answered it writes it. */
    static const char *const asides[] = {"logs", "haskell-log-entries", "implication", NULL};
    kp_text whole = {answer, answer ? size : 0};
    kp_text error = kp_json_member(whole, KP_TEXT("error"));
    kprof_answer_digest digest = {.outcome = error.size > 0 ? kp_text_hash(error) : 0};
    kp_text rest = kp_json_member(whole, KP_TEXT("result"));
    for (kp_text name, value; kp_json_next_member(&rest, &name, &value);) {
        uint64_t hash = kp_hash_mix(kp_text_hash(name), kp_text_hash(value));
        if (!is_among(name, asides)) {
            *(is_among(name, outcomes) ? &digest.outcome : &digest.state) += hash;
        }
    }
    return digest;
}
