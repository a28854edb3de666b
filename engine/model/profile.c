#include "model/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_NOTES = 100, LONGEST_NOTE = 1024 };

#define FACT_NAME(name, text) text,
const char *const kp_fact_names[KP_FACT_COUNT] = {KP_FACTS(FACT_NAME)};

bool kp_profile_init(kp_profile *profile, kp_error *error) {
    *profile = (kp_profile){.error = error, .stretch = {INT64_MIN, INT64_MAX}};
    return kp_lexicon_init(&profile->lexicon) || kp_fail_memory(error);
}

void kp_profile_free(kp_profile *profile) {
    for (size_t i = 0; i < profile->listener_count; i++) {
        if (profile->listeners[i].release) {
            profile->listeners[i].release(profile->listeners[i].self);
        }
    }
    free(profile->listeners);
    kp_lexicon_free(&profile->lexicon);
    kp_names_free(&profile->notes);
    kp_names_free(&profile->texts);
    free(profile->inputs);
    free(profile->servers);
    kp_buffer_free(&profile->narrowed);
    kp_buffer_free(&profile->saved_from);
    kp_rules_free(&profile->rules);
    kp_buffer_free(&profile->scratch);
}

bool kp_profile_listen(kp_profile *profile, const kp_listener *listener) {
    if (!KP_GROW(&profile->listeners, &profile->listener_capacity, profile->listener_count + 1)) {
        if (listener->release) {
            listener->release(listener->self);
        }
        return kp_fail_memory(profile->error);
    }
    profile->listeners[profile->listener_count++] = *listener;
    profile->starts |= listener->starts;
    profile->ends |= listener->ends;
    profile->wants_lines |= listener->line != NULL;
    profile->wants_results |=
        (listener->ends & KP_KIND_BIT(KP_KIND_REWRITE)) && !listener->ignores_results;
    return true;
}

bool kp_profile_start(kp_profile *profile, const kprof_span *span) {
    for (size_t i = 0; i < profile->listener_count; i++) {
        const kp_listener *listener = &profile->listeners[i];
        if ((listener->starts & KP_KIND_BIT(span->kind)) &&
            !listener->start(listener->self, span)) {
            return false;
        }
    }
    return true;
}

bool kp_profile_emit(kp_profile *profile, const kprof_span *span) {
    for (size_t i = 0; i < profile->listener_count; i++) {
        const kp_listener *listener = &profile->listeners[i];
        if ((listener->ends & KP_KIND_BIT(span->kind)) &&
            (!span->continued || listener->adds_time) && !listener->end(listener->self, span)) {
            return false;
        }
    }
    return true;
}

bool kp_profile_emit_whole(kp_profile *profile, const kprof_span *span) {
    return kp_profile_start(profile, span) && kp_profile_emit(profile, span);
}

bool kp_profile_line(kp_profile *profile, const kp_line *line) {
    for (size_t i = 0; i < profile->listener_count; i++) {
        const kp_listener *listener = &profile->listeners[i];
        if (listener->line && !listener->line(listener->self, line)) {
            return false;
        }
    }
    return true;
}

bool kp_profile_finish(kp_profile *profile) {
    for (size_t i = 0; i < profile->listener_count; i++) {
        const kp_listener *listener = &profile->listeners[i];
        if (listener->finish && !listener->finish(listener->self)) {
            return false;
        }
    }
    return true;
}

bool kp_profile_note(kp_profile *profile, const char *format, ...) {
    char note[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    return profile->notes.count >= MOST_NOTES ||
           kp_names_intern(&profile->notes, kp_text_of(note)) != KP_ABSENT ||
           kp_fail_memory(profile->error);
}

bool kp_profile_text(kp_profile *profile, kp_text *text) {
    return kp_names_keep(&profile->texts, text) || kp_fail_memory(profile->error);
}

bool kp_profile_add_input(kp_profile *profile, const kp_input_row *row) {
    kp_input_row kept = *row;
    bool copied = kp_profile_text(profile, &kept.name) && kp_profile_text(profile, &kept.format) &&
                  kp_profile_text(profile, &kept.partial);
    for (size_t i = 0; i < KP_SKIPPED_SHOWN && copied; i++) {
        copied = kp_profile_text(profile, &kept.skipped[i]);
    }
    if (!copied || !KP_GROW(&profile->inputs, &profile->input_capacity, profile->input_count + 1)) {
        return kp_fail_memory(profile->error);
    }
    profile->inputs[profile->input_count++] = kept;
    return true;
}

bool kp_profile_add_server(kp_profile *profile, kp_text name, const int64_t facts[KP_FACT_COUNT]) {
    if (!kp_profile_text(profile, &name) ||
        !KP_GROW(&profile->servers, &profile->server_capacity, profile->server_count + 1)) {
        return kp_fail_memory(profile->error);
    }
    kp_server *server = &profile->servers[profile->server_count++];
    server->name = name;
    memcpy(server->facts, facts, sizeof server->facts);
    return true;
}
