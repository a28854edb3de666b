/* A server's whole life, from its first line to its last, in a few parts for each of its proofs. */
#ifndef KP_SPANS_BUDGET_H
#define KP_SPANS_BUDGET_H

#include "model/profile.h"

/* clang-format off */
#define KP_BUDGET_PARTS(X) \
    X(STARTUP, "startup") X(CLIENT, "client") X(KORE_SETUP, "kore_setup") X(KORE, "kore") \
    X(BOOSTER, "booster") X(PROXY, "proxy") X(SMT, "smt") X(LLVM, "llvm") X(GC, "gc") \
    X(LOGGING, "logging") X(UNKNOWN, "unknown")
#define KP_BUDGET_CONSTANT(name, text) KP_BUDGET_##name,
typedef enum kp_budget_part { KP_BUDGET_PARTS(KP_BUDGET_CONSTANT) KP_BUDGET_COUNT } kp_budget_part;
/* clang-format on */

typedef struct kp_account {
    kp_text proof;
    int64_t parts[KP_BUDGET_COUNT];
} kp_account;

/* When a request ran. */
typedef struct kp_busy {
    kp_stretch time;
    uint32_t account; /* KP_ABSENT if narrowing left the request out */
    bool end_logged;
} kp_busy;

/* Zero-initialised is empty. */
typedef struct kp_budget {
    kp_account *accounts;
    size_t account_count, account_capacity;
    kp_busy *busy;
    size_t busy_count, busy_capacity;
    kp_stretch life;
    int64_t serving;      /* when start-up was over; 0 if no line says so */
    bool has_proxy_times; /* else a request's own time may be anyone's */
} kp_budget;

/* These fill the profile's error on failure. The first takes each span of a request as it ends. */
void kp_budget_add(kp_budget *budget, const kprof_span *span);
void kp_budget_add_request(kp_budget *budget, const kprof_span *request, int64_t start,
                           bool wanted);

/* Delivers the parts as spans of the kind `budget`, and adds the server's waits to `facts`. */
void kp_budget_deliver(kp_budget *budget, kp_profile *profile, const kp_origin *server,
                       int64_t *facts);
void kp_budget_free(kp_budget *budget);

#endif
