/* Past these, input is refused. Each is far above real use; docs/inputs.md lists them. */
#ifndef KP_BASE_LIMITS_H
#define KP_BASE_LIMITS_H

enum {
    KP_MAX_LINE_BYTES = 256 * 1024 * 1024,
    KP_MAX_CONTEXT_DEPTH = 100000,
    KP_MAX_NESTING = 100000,               /* of JSON values and Kore terms */
    KP_MAX_NAMES = 1000000,                /* distinct rule ids, hooks and context words */
    KP_MAX_NAME_BYTES = 128 * 1024 * 1024, /* of all those together */
    KP_MAX_RULES = 500000,
    KP_MAX_OPEN_REQUESTS = 10000,
    KP_MAX_SERVERS = 10000, /* in one file */
    KP_MAX_PROOFS = 20000,
    KP_MAX_WHOLE_FILE_BYTES = 1024 * 1024 * 1024,
    KP_MAX_PROOF_TEXT_BYTES = 256 * 1024 * 1024, /* ids and rules' names, each once */
    KP_MAX_PROOF_STEPS = 100000000,              /* with nodes and edges, in all proofs */
    KP_MAX_PAIRED_REQUESTS = 5000000,
    KP_MAX_WRAPPINGS = 8 /* archives and compressions around one file */
};

#endif
