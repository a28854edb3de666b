/* Servers that run at once have recordings that overlap in time, so time cannot pair them with
 * their logs. Names do. A log takes the recording with its own name, preferably in its own folder.
 * If there is none, it takes one that overlaps it and is not named after another log, again
 * preferably in its folder. Where two fit equally well it takes neither. */
#include "join/pairing.h"

enum { SAME_FOLDER = 1, SAME_NAME = 2 };

/* An archive's name ends in a colon. */
static kp_text name_in_folder(kp_text path) {
    kp_text name = kp_file_name(path);
    for (const char *colon; (colon = kp_text_find(name, KP_TEXT(":"))) != NULL;) {
        name = kp_text_between(colon + 1, name.at + name.size);
    }
    return name;
}

kp_text kp_run_name(kp_text path) {
    static const char *const endings[] = {".txt",   ".data", ".script", ".perf",
                                          ".jsonl", ".json", ".log",    ".eventlog"};
    kp_text name = kp_without_compression(name_in_folder(path));
    for (size_t i = 0; i < KP_COUNT(endings); i++) {
        name.size -= kp_text_ends(name, kp_text_of(endings[i])) ? strlen(endings[i]) : 0;
    }
    return name;
}

bool kp_is_named_like_a_log(kp_text path) {
    path = kp_without_compression(path);
    return kp_text_ends(path, KP_TEXT(".jsonl")) || kp_text_ends(path, KP_TEXT(".log"));
}

static kp_text folder_of(kp_text path) {
    return kp_text_first(path, path.size - name_in_folder(path).size);
}

static void compare_names(kp_overlay *overlay, kp_text path) {
    for (size_t i = 0; i < overlay->count; i++) {
        kp_recording *recording = &overlay->recordings[i];
        recording->likeness =
            (kp_text_equal(kp_run_name(path), kp_run_name(recording->name)) ? SAME_NAME : 0) +
            (kp_text_equal(folder_of(path), folder_of(recording->name)) ? SAME_FOLDER : 0);
        recording->has_own_log |= recording->likeness >= SAME_NAME;
    }
}

static bool is_candidate(const kp_recording *recording, kp_span_source source, int64_t from,
                         int64_t to) {
    return recording->source == source &&
           (recording->likeness >= SAME_NAME ||
            (!recording->has_own_log && recording->start < to && recording->end >= from));
}

kp_recording *kp_recording_for(kp_overlay *overlay, kp_span_source source, kp_text path,
                               int64_t from, int64_t to) {
    uint64_t key = kp_hash_mix(kp_text_hash(path), overlay->count);
    if (key != overlay->compared_with) {
        overlay->compared_with = key;
        compare_names(overlay, path);
    }
    kp_recording *best = NULL;
    int best_rank = 0;
    bool tied = false;
    for (size_t i = 0; i < overlay->count; i++) {
        kp_recording *other = &overlay->recordings[i];
        bool overlaps = other->start < to && other->end >= from;
        int rank = is_candidate(other, source, from, to) ? 1 + 2 * other->likeness + overlaps : 0;
        if (rank > 0 && rank == best_rank) {
            tied = true;
            other->is_ambiguous = best->is_ambiguous = true;
        } else if (rank > best_rank) {
            best = other;
            best_rank = rank;
            tied = false;
        }
    }
    return tied ? NULL : best;
}
