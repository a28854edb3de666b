/* Samples are counted by routine and address. A routine is a symbol, or a gap between symbols,
 * under one event. At the end objdump disassembles the chosen routines, and its lines are merged
 * with the sampled addresses, both in rising order.
 *
 * GHC puts info tables between its instructions, and objdump reads those as code and may then be
 * out of step. A sampled address is certainly the start of an instruction, so where objdump passes
 * over one it is started again from there. */
#include "readers/perf_annotation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/process.h"

enum {
    MOST_HITS = 1000 * 1000,
    HOTTEST = 5,
    LEAST_HOT = 200, /* unless it is asked for, a routine needs one in so many samples */
    MOST_ASKED_FOR = 20,
    MOST_STARTS = 16,                /* of objdump, for one routine */
    WHOLE_ROUTINE_BYTES = 16 * 1024, /* of a larger one, only what is near a sample is given */
    NEAR_BYTES = 32
};

typedef struct kp_routine {
    uint32_t program, name, event;
    uint64_t start, end;
    bool in_gap; /* so it is not known where it ends, or that it starts with code */
    bool is_due; /* it was asked for, or nothing was, and is not yet disassembled */
    double weight;
    uint64_t samples;
} routine;

typedef struct kp_hit {
    uint32_t routine;
    uint64_t address;
    double samples, period;
} hit;

static uint32_t routine_of(kp_annotation *annotation, const kp_code *code, kp_text name,
                           kp_text event) {
    uint64_t key = kp_hash_mix(kp_hash_mix(kp_text_hash(event), code->program), code->start);
    key = code->is_nameless ? key : kp_hash_mix(key, kp_text_hash(name));
    uint32_t number = kp_index_get(&annotation->routines_by_key, key);
    if (number != KP_ABSENT) {
        return number;
    }
    routine added = {.program = code->program,
                     .name = kp_names_intern(&annotation->texts, name),
                     .event = kp_names_intern(&annotation->texts, event),
                     .start = code->start,
                     .end = code->end,
                     .in_gap = code->in_gap};
    number = (uint32_t)annotation->routine_count;
    if (added.name == KP_ABSENT || added.event == KP_ABSENT ||
        !KP_GROW(&annotation->routines, &annotation->routine_capacity, number + 1U) ||
        !kp_index_put(&annotation->routines_by_key, key, number)) {
        return KP_ABSENT;
    }
    annotation->routines[annotation->routine_count++] = added;
    return number;
}

static bool is_asked_for(const kp_names *wanted, kp_text name) {
    for (uint32_t i = 0; i < wanted->count; i++) {
        if (kp_text_find(name, kp_names_text(wanted, i))) {
            return true;
        }
    }
    return wanted->count == 0;
}

bool kp_annotation_add(kp_annotation *annotation, const kp_reader *reader, const kp_code *code,
                       kp_text name, const kprof_span *sample) {
    annotation->samples++;
    /* Without a symbol or a line, nothing tells where in a stripped program the routine is. */
    if (code->program == KP_ABSENT || annotation->hit_count >= MOST_HITS ||
        (code->is_nameless && code->location.size == 0 &&
         code->end - code->start > WHOLE_ROUTINE_BYTES)) {
        return true;
    }
    uint32_t number = routine_of(annotation, code, name, sample->event);
    uint64_t key = kp_hash_mix(kp_hash_mix(0, number), code->address);
    uint32_t place = kp_index_get(&annotation->hits_by_key, key);
    if (place == KP_ABSENT) {
        place = (uint32_t)annotation->hit_count;
        if (number == KP_ABSENT ||
            !KP_GROW(&annotation->hits, &annotation->hit_capacity, place + 1U) ||
            !kp_index_put(&annotation->hits_by_key, key, place)) {
            return kp_fail_memory(reader->error);
        }
        annotation->hits[annotation->hit_count++] = (hit){number, code->address, 0, 0};
        annotation->routines[number].is_due |=
            is_asked_for(&reader->settings->choices[KPROF_SAMPLES_ANNOTATE], name);
    }
    annotation->hits[place].samples++;
    annotation->routines[number].samples++;
    annotation->hits[place].period += sample->period;
    annotation->routines[number].weight += sample->period > 0 ? sample->period : 1;
    return true;
}

/* One routine being disassembled. */
typedef struct listing {
    const kp_annotation *annotation;
    kp_programs *programs;
    const kp_reader *reader;
    const routine *routine;
    const hit *first, *next, *end;
} listing;

static bool is_worth_showing(const listing *list, uint64_t address) {
    const routine *shown = list->routine;
    return (!shown->in_gap && shown->end - shown->start <= WHOLE_ROUTINE_BYTES) ||
           (list->next < list->end && list->next->address - address <= NEAR_BYTES) ||
           (list->next > list->first && address - list->next[-1].address <= NEAR_BYTES / 4);
}

static bool emit_instruction(listing *list, uint64_t address, kp_text text) {
    const kp_names *texts = &list->annotation->texts;
    kprof_span span = kp_reader_span(list->reader, KP_KIND_INSTRUCTION, 0, 0);
    span.name = kp_names_text(texts, list->routine->name);
    span.event = kp_names_text(texts, list->routine->event);
    span.module = kp_text_of(kp_programs_path(list->programs, list->routine->program));
    span.address = address;
    span.line = list->routine->start;
    span.reason = text;
    span.matched = list->reader->settings->choices[KPROF_SAMPLES_ANNOTATE].count > 0;
    if (list->next < list->end && list->next->address == address) {
        span.weight = list->next->samples;
        span.period = list->next++->period;
    }
    return kp_programs_locate(list->programs, list->reader, list->routine->program, address,
                              &span.location) &&
           kp_reader_emit(list->reader, &span);
}

/* Reads "ADDRESS: <tab> INSTRUCTION" lines from `start` on, until one passes over a sample. */
static bool disassemble(listing *list, uint64_t start) {
    char from[48];
    char to[48];
    snprintf(from, sizeof from, "--start-address=0x%" PRIx64, start);
    uint64_t end = list->routine->end;
    uint64_t near_end = list->end[-1].address + NEAR_BYTES;
    snprintf(to, sizeof to, "--stop-address=0x%" PRIx64,
             list->routine->in_gap && near_end < end ? near_end : end);
    const char *path = kp_programs_path(list->programs, list->routine->program);
    const char *words[] = {"objdump", "-d", "--wide", "--demangle", "--no-show-raw-insn",
                           from,      to,   path,     NULL};
    kp_process objdump = {0};
    if (!kp_process_start(&objdump, words, true)) {
        return errno != ENOMEM || kp_fail_memory(list->reader->error);
    }
    bool going = true;
    for (kp_text line; going && kp_process_line(&objdump, &line);) {
        uint64_t address = 0;
        line = kp_text_trim(line);
        if (!kp_take_hex(&line, &address) || !kp_take_literal(&line, KP_TEXT(":\t"))) {
            continue;
        }
        if (list->next < list->end && address > list->next->address) {
            break;
        }
        going = !is_worth_showing(list, address) || emit_instruction(list, address, line);
    }
    kp_process_end(&objdump, false);
    return going;
}

static bool annotate(listing *list) {
    /* A gap may open with an info table, so only its first sample is known to be code. */
    uint64_t start = list->routine->in_gap ? list->next->address : list->routine->start;
    for (int starts = 0; starts < MOST_STARTS && list->next < list->end; starts++) {
        if (!disassemble(list, start)) {
            return false;
        }
        start = list->next < list->end ? list->next->address : 0;
    }
    while (list->next < list->end) {
        if (!emit_instruction(list, list->next->address, KP_TEXT("(not disassembled)"))) {
            return false;
        }
    }
    return true;
}

/* Weights of two events cannot be compared, so the first event's routines all come first. */
static routine *hottest_left(const kp_annotation *annotation, const kp_programs *programs,
                             uint64_t least_samples) {
    routine *best = NULL;
    for (size_t i = 0; i < annotation->routine_count; i++) {
        routine *other = &annotation->routines[i];
        if (other->is_due && other->samples >= least_samples &&
            kp_programs_path(programs, other->program) &&
            (!best || other->event < best->event ||
             (other->event == best->event && other->weight > best->weight))) {
            best = other;
        }
    }
    return best;
}

static int by_routine_and_address(const void *a, const void *b) {
    const hit *first = a;
    const hit *second = b;
    return first->routine != second->routine ? (first->routine > second->routine ? 1 : -1)
                                             : (first->address > second->address ? 1 : -1);
}

bool kp_annotation_emit(kp_annotation *annotation, kp_programs *programs, const kp_reader *reader) {
    const kp_names *wanted = &reader->settings->choices[KPROF_SAMPLES_ANNOTATE];
    if (annotation->hit_count > 0) {
        qsort(annotation->hits, annotation->hit_count, sizeof(hit), by_routine_and_address);
    }
    int done = 0;
    for (; done < (wanted->count > 0 ? MOST_ASKED_FOR : HOTTEST); done++) {
        routine *chosen = hottest_left(annotation, programs,
                                       wanted->count > 0 ? 0 : annotation->samples / LEAST_HOT);
        if (!chosen) {
            break;
        }
        chosen->is_due = false;
        listing list = {annotation, programs, reader, chosen, annotation->hits, NULL, NULL};
        while (&annotation->routines[list.first->routine] != chosen) {
            list.first++;
        }
        list.next = list.end = list.first;
        while (list.end < annotation->hits + annotation->hit_count &&
               list.end->routine == list.first->routine) {
            list.end++;
        }
        if (!annotate(&list)) {
            return false;
        }
    }
    return done > 0 || wanted->count == 0 ||
           kp_reader_note(reader,
                          "nothing is annotated: no sampled symbol has \"%s\" in its name, "
                          "in a program that is here under the path that perf gives.",
                          kp_names_text(wanted, 0).at);
}

void kp_annotation_free(kp_annotation *annotation) {
    free(annotation->routines);
    free(annotation->hits);
    kp_index_free(&annotation->routines_by_key);
    kp_index_free(&annotation->hits_by_key);
    kp_names_free(&annotation->texts);
}
