/* The instructions of the hottest code, each with its samples. */
#ifndef KP_READERS_PERF_ANNOTATION_H
#define KP_READERS_PERF_ANNOTATION_H

#include "readers/perf_programs.h"

/* Zero-initialised is empty. */
typedef struct kp_annotation {
    struct kp_routine *routines;
    size_t routine_count, routine_capacity;
    struct kp_hit *hits;
    size_t hit_count, hit_capacity;
    kp_index routines_by_key, hits_by_key;
    kp_names texts;
    uint64_t samples; /* all, whether their code was found or not */
} kp_annotation;

/* Counts a sample, if its code was found. `name` is what that code is called. */
bool kp_annotation_add(kp_annotation *annotation, const kp_reader *reader, const kp_code *code,
                       kp_text name, const kprof_span *sample);

/* Disassembles the hottest routines, or those that were asked for, into `instruction` spans. */
bool kp_annotation_emit(kp_annotation *annotation, kp_programs *programs, const kp_reader *reader);
void kp_annotation_free(kp_annotation *annotation);

#endif
