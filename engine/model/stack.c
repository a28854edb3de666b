#include "model/fields.h"

#include "model/rules.h"

enum { DEEPEST = 24 };

static bool stands(const kprof_span *span) {
    if (KP_KIND_BIT(span->kind) & KP_ATTEMPT_KINDS) {
        return span->recursion == 0 && span->depth < DEEPEST;
    }
    /* A pass stands in for its calls where those are not logged. */
    return span->depth < DEEPEST &&
           (span->kind == KP_KIND_CALL || span->kind == KP_KIND_FALLBACK ||
            (span->kind == KP_KIND_PASS && span->engine == KP_ENGINE_UNKNOWN));
}

void kp_stack_enter(kprof_span *span) {
    if (stands(span)) {
        uint64_t what = KP_KIND_BIT(span->kind) & KP_ATTEMPT_KINDS
                            ? span->rule->hash
                            : (uint64_t)span->kind << 24 | (uint64_t)span->engine << 16 |
                                  (uint64_t)span->method << 8 | span->internal;
        span->stack_hash = kp_hash_mix(span->stack_hash, what);
    }
}

static void write_frame(const kprof_span *span, kp_buffer *out) {
    if (span->kind == KP_KIND_FALLBACK) {
        kp_buffer_add(out, KP_TEXT("fallback"));
    } else if (span->kind == KP_KIND_PASS) {
        kp_buffer_add(out, KP_TEXT("simplify"));
    } else if (span->kind == KP_KIND_CALL) {
        kp_text method = kp_text_of(kp_method_names[span->method]);
        kp_buffer_add(out, kp_text_of(kp_engine_names[span->engine]));
        kp_buffer_add(out, method.size > 0 ? KP_TEXT(" ") : KP_NO_TEXT);
        kp_buffer_add(out, method);
    } else {
        kp_buffer_add(out, KP_TEXT("rule:"));
        for (kp_text key = span->rule->key; key.size > 0;) {
            size_t size = key.size;
            kp_text line = kp_take_line(&key);
            kp_buffer_add(out, line);
            kp_buffer_add(out, line.size < size ? KP_TEXT(" ") : KP_NO_TEXT);
        }
    }
    kp_buffer_add_byte(out, '\n');
}

void kp_stack_write(const kprof_span *span, kp_buffer *out) {
    const kprof_span *frames[DEEPEST];
    size_t count = 0;
    for (; span->parent; span = span->parent) {
        if (stands(span) && count < DEEPEST) {
            frames[count++] = span;
        }
    }
    const char *method = kp_method_names[span->method];
    kp_buffer_add(out, kp_text_of(method ? method : "request"));
    kp_buffer_add_byte(out, '\n');
    while (count > 0) {
        write_frame(frames[--count], out);
    }
}
