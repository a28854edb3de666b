/* A program is loaded when the first sample falls in it: one run of objdump gives its segments and
 * symbols, and if it has DWARF an addr2line stays open to answer for each new address.
 *
 * perf prints the address in memory, or in a call chain often the offset in the file. Either must
 * become the address that the program's own tables use. A symbol with an offset gives that at once.
 * Else the difference learnt from an earlier symbol does, or a mapping that perf recorded, or the
 * segment that the number fits.
 *
 * A program that has changed since would give wrong lines. It is not used if it is newer than the
 * profile, or once a symbol's place within its page differs from perf's. */
#include "readers/perf_programs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/process.h"

enum {
    MOST_PATHS = 10000,
    MOST_LOADED = 64,
    MOST_MAPPINGS = 1024, /* of one program */
    MOST_SYMBOLS = 5 * 1000 * 1000,
    MOST_LOCATIONS = 500000,
    PAGE_BYTES = 4096
};

/* `size` bytes at `offset` in the file lie at `address`. */
typedef struct placement {
    uint64_t address, offset, size;
} placement;

typedef struct placements {
    placement *items;
    size_t count, capacity;
} placements;

typedef struct symbol {
    uint64_t address, size;
    uint32_t name;
} symbol;

struct kp_program {
    enum { UNSEEN, USABLE, UNUSABLE } state;
    placements segments; /* of code */
    placements mappings;
    kp_names names;
    symbol *symbols; /* by address */
    size_t symbol_count, symbol_capacity;
    kp_index by_name; /* to a symbol's position, or symbol_count for a name that several have */
    uint64_t bias[2]; /* perf's address less the program's, outside call chains and in them */
    bool has_bias[2];
    bool has_lines;
    kp_process addr2line;
    kp_names locations;
    kp_index by_address;
};

static bool add_placement(placements *list, placement added) {
    if (!KP_GROW(&list->items, &list->capacity, list->count + 1)) {
        return false;
    }
    list->items[list->count++] = added;
    return true;
}

/* The latest that holds `number`, as an offset or else as an address. */
static const placement *holding(const placements *list, uint64_t number, bool is_offset) {
    for (size_t i = list->count; i-- > 0;) {
        const placement *item = &list->items[i];
        if (number - (is_offset ? item->offset : item->address) < item->size) {
            return item;
        }
    }
    return NULL;
}

/* Sets KP_ABSENT for a relative path, which cannot be found and could be taken for an option. */
static bool number_of(kp_programs *programs, const kp_reader *reader, kp_text path,
                      uint32_t *number) {
    *number = kp_names_find(&programs->paths, path);
    if (*number != KP_ABSENT || !(reader->settings->tools & KPROF_TOOL_BINUTILS) ||
        !kp_text_starts(path, KP_TEXT("/")) || programs->paths.count >= MOST_PATHS ||
        path.size > PAGE_BYTES) {
        return true;
    }
    return (KP_GROW(&programs->items, &programs->capacity, programs->paths.count + 1) &&
            (*number = kp_names_intern(&programs->paths, path)) != KP_ABSENT) ||
           kp_fail_memory(reader->error);
}

static bool take_hex_after(kp_text *text, const char *mark, uint64_t *value) {
    const char *at = kp_text_find(*text, kp_text_of(mark));
    *text = at ? kp_text_from(*text, (size_t)(at - text->at) + strlen(mark)) : KP_NO_TEXT;
    *text = kp_text_trim(*text);
    return kp_take_hex(text, value);
}

/* "PERF_RECORD_MMAP2 1/1: [0x400000(0xaf000) @ 0 …]: r-xp /path" */
bool kp_programs_map(kp_programs *programs, const kp_reader *reader, kp_text record) {
    placement mapping;
    if (!kp_text_starts(record, KP_TEXT("PERF_RECORD_MMAP")) ||
        !take_hex_after(&record, "[", &mapping.address) ||
        !take_hex_after(&record, "(", &mapping.size) ||
        !take_hex_after(&record, "@", &mapping.offset)) {
        return true;
    }
    kp_take_field(&record, ']');
    kp_take_word(&record);
    kp_take_word(&record);
    uint32_t number = KP_ABSENT;
    if (!number_of(programs, reader, kp_text_trim(record), &number) || number == KP_ABSENT) {
        return reader->error->status == KPROF_OK;
    }
    placements *mappings = &programs->items[number].mappings;
    mappings->count %= MOST_MAPPINGS;
    return add_placement(mappings, mapping) || kp_fail_memory(reader->error);
}

/* "ADDRESS FLAGS SECTION <tab> SIZE [VERSION] NAME", with an F among the flags of a function. */
static bool add_symbol(kp_program *program, kp_text line) {
    symbol added;
    kp_text head = kp_take_field(&line, '\t');
    if (!kp_take_hex(&head, &added.address) || !kp_take_hex(&line, &added.size) ||
        added.address == 0 || program->symbol_count >= MOST_SYMBOLS ||
        !(kp_text_find(head, KP_TEXT("F ")) || kp_text_ends(head, KP_TEXT(".text")))) {
        return true;
    }
    kp_text name = KP_NO_TEXT;
    for (kp_text word = kp_take_word(&line); word.size > 0; word = kp_take_word(&line)) {
        name = word;
    }
    added.name = kp_names_intern(&program->names, name);
    if (added.name == KP_ABSENT ||
        !KP_GROW(&program->symbols, &program->symbol_capacity, program->symbol_count + 1)) {
        return false;
    }
    program->symbols[program->symbol_count++] = added;
    return true;
}

/* A segment is "LOAD off X vaddr X …", and on the next line "filesz X … flags r-x". */
static bool read_tables(kp_program *program, kp_process *objdump) {
    placement segment = {0};
    bool in_segment = false;
    bool fine = true;
    for (kp_text line; fine && kp_process_line(objdump, &line);) {
        kp_text text = kp_text_trim(line);
        if (in_segment && kp_text_ends(text, KP_TEXT("x")) &&
            take_hex_after(&text, "filesz", &segment.size)) {
            fine = add_placement(&program->segments, segment);
        }
        in_segment = kp_text_starts(text, KP_TEXT("LOAD ")) &&
                     take_hex_after(&text, "off", &segment.offset) &&
                     take_hex_after(&text, "vaddr", &segment.address);
        program->has_lines |= kp_text_find(line, KP_TEXT("debug_line ")) != NULL;
        fine = fine && add_symbol(program, line);
    }
    return fine;
}

static int by_address(const void *a, const void *b) {
    const symbol *first = a;
    const symbol *second = b;
    return first->address != second->address
               ? (first->address > second->address ? 1 : -1)
               : (first->size > second->size) - (first->size < second->size);
}

static bool index_symbols(kp_program *program) {
    if (program->symbol_count > 0) {
        qsort(program->symbols, program->symbol_count, sizeof *program->symbols, by_address);
    }
    for (size_t i = 0; i < program->symbol_count; i++) {
        uint64_t key = kp_hash_mix(0, program->symbols[i].name);
        uint32_t other = kp_index_get(&program->by_name, key);
        bool differs =
            other != KP_ABSENT && (other == program->symbol_count ||
                                   program->symbols[other].address != program->symbols[i].address);
        if (!kp_index_put(&program->by_name, key,
                          (uint32_t)(differs ? program->symbol_count : i))) {
            return false;
        }
    }
    return true;
}

static bool note_no_tool(kp_programs *programs, const kp_reader *reader, const char *tool) {
    if (errno == ENOMEM) {
        return kp_fail_memory(reader->error);
    }
    programs->lacks_tools = true;
    return kp_reader_note(reader,
                          "%s cannot be run (%s), so instructions and source lines are "
                          "missing. Install binutils.",
                          tool, strerror(errno));
}

static bool load(kp_programs *programs, const kp_reader *reader, uint32_t number) {
    kp_program *program = &programs->items[number];
    const char *path = kp_names_text(&programs->paths, number).at;
    struct stat status;
    struct stat profile;
    program->state = UNUSABLE;
    if (programs->lacks_tools || programs->loaded >= MOST_LOADED || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode)) {
        return true;
    }
    if (reader->source.path && stat(reader->source.path, &profile) == 0 &&
        status.st_mtime > profile.st_mtime) {
        return kp_reader_note(reader,
                              "%s is newer than this profile, so its instructions and "
                              "source lines are not shown.",
                              path);
    }
    programs->loaded++;
    kp_process objdump = {0};
    const char *words[] = {"objdump", "--wide", "-p", "-h", "-t", "-T", path, NULL};
    if (!kp_process_start(&objdump, words, true)) {
        return note_no_tool(programs, reader, words[0]);
    }
    bool read = read_tables(program, &objdump);
    kp_process_end(&objdump, read);
    program->state = program->segments.count > 0 ? USABLE : UNUSABLE;
    return (read && index_symbols(program)) || kp_fail_memory(reader->error);
}

/* NULL unless the frame names just one of the program's symbols. */
static const symbol *symbol_named(const kp_program *program, const kp_perf_frame *frame) {
    uint32_t name = frame->has_offset ? kp_names_find(&program->names, frame->symbol) : KP_ABSENT;
    uint32_t place =
        name == KP_ABSENT ? name : kp_index_get(&program->by_name, kp_hash_mix(0, name));
    return place < program->symbol_count ? &program->symbols[place] : NULL;
}

/* 0 if it cannot be told. */
static uint64_t translate(const kp_program *program, uint64_t printed, bool in_chain) {
    const placements *segments = &program->segments;
    if (program->has_bias[in_chain] &&
        holding(segments, printed - program->bias[in_chain], false)) {
        return printed - program->bias[in_chain];
    }
    const placement *segment = in_chain ? holding(segments, printed, true) : NULL;
    const placement *mapping = segment ? NULL : holding(&program->mappings, printed, false);
    uint64_t offset = mapping ? printed - mapping->address + mapping->offset : printed;
    segment = mapping ? holding(segments, offset, true) : segment;
    if (segment) {
        return offset - segment->offset + segment->address;
    }
    return holding(segments, printed, false) ? printed : 0;
}

static void find_extent(const kp_program *program, kp_code *code) {
    size_t after = 0;
    size_t count = program->symbols ? program->symbol_count : 0;
    for (size_t high = count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (program->symbols[middle].address > code->address) {
            high = middle;
        } else {
            after = middle + 1;
        }
    }
    const placement *segment = holding(&program->segments, code->address, false);
    const symbol *last = after > 0 ? &program->symbols[after - 1] : NULL;
    const symbol *next = after < count ? &program->symbols[after] : NULL;
    code->start = last ? last->address : segment->address;
    code->end = next ? next->address : segment->address + segment->size;
    code->in_gap = !last || last->size <= code->address - last->address;
    if (!code->in_gap) {
        code->end = last->address + last->size;
    } else if (last) {
        code->start += last->size;
    }
    if (next || last) {
        code->neighbour = kp_names_text(&program->names, (next ? next : last)->name);
    }
}

bool kp_programs_find(kp_programs *programs, const kp_reader *reader, const kp_perf_frame *frame,
                      bool in_chain, kp_code *code) {
    *code = (kp_code){.program = KP_ABSENT};
    uint32_t number = KP_ABSENT;
    if (!number_of(programs, reader, frame->object, &number) || number == KP_ABSENT ||
        (programs->items[number].state == UNSEEN && !load(programs, reader, number)) ||
        programs->items[number].state != USABLE) {
        return reader->error->status == KPROF_OK;
    }
    kp_program *program = &programs->items[number];
    const symbol *named = symbol_named(program, frame);
    uint64_t address =
        named ? named->address + frame->offset : translate(program, frame->address, in_chain);
    if (!holding(&program->segments, address, false)) {
        return true;
    }
    uint64_t bias = frame->address - address;
    if (bias % PAGE_BYTES != 0) {
        program->state = UNUSABLE;
        return kp_reader_note(reader,
                              "%s is not the build that was sampled, so its instructions "
                              "and source lines are not shown.",
                              kp_names_text(&programs->paths, number).at);
    }
    if (named) {
        program->bias[in_chain] = bias;
        program->has_bias[in_chain] = true;
    }
    code->program = number;
    code->address = address;
    code->is_nameless = kp_text_equal(frame->symbol, KP_UNKNOWN_SYMBOL);
    find_extent(program, code);
    if (code->in_gap && frame->has_offset && frame->offset <= address - code->start) {
        code->start = address - frame->offset;
    }
    return kp_programs_locate(programs, reader, number, address, &code->location);
}

/* addr2line writes "??:0" or "FILE:?" where it knows no line, and may add a discriminator. */
static kp_text ask(kp_program *program, uint64_t address) {
    char question[24];
    snprintf(question, sizeof question, "%" PRIx64 "\n", address);
    kp_text answer = KP_NO_TEXT;
    if (!kp_process_send(&program->addr2line, kp_text_of(question)) ||
        !kp_process_line(&program->addr2line, &answer)) {
        program->has_lines = false;
        return KP_NO_TEXT;
    }
    const char *more = kp_text_find(answer, KP_TEXT(" (discriminator"));
    answer.size = more ? (size_t)(more - answer.at) : answer.size;
    return kp_text_ends(answer, KP_TEXT("?")) || kp_text_ends(answer, KP_TEXT(":0")) ? KP_NO_TEXT
                                                                                     : answer;
}

bool kp_programs_locate(kp_programs *programs, const kp_reader *reader, uint32_t number,
                        uint64_t address, kp_text *location) {
    kp_program *program = &programs->items[number];
    uint64_t key = kp_hash_mix(0, address);
    uint32_t known = kp_index_get(&program->by_address, key);
    *location = KP_NO_TEXT;
    if (known == KP_ABSENT) {
        if (!program->has_lines || program->by_address.count >= MOST_LOCATIONS) {
            return true;
        }
        const char *words[] = {"addr2line", "-e", kp_names_text(&programs->paths, number).at, NULL};
        if (!program->addr2line.channel && !kp_process_start(&program->addr2line, words, true)) {
            program->has_lines = false;
            return note_no_tool(programs, reader, words[0]);
        }
        known = kp_names_intern(&program->locations, ask(program, address));
        if (known == KP_ABSENT || !kp_index_put(&program->by_address, key, known)) {
            return kp_fail_memory(reader->error);
        }
    }
    *location = kp_names_text(&program->locations, known);
    return true;
}

const char *kp_programs_path(const kp_programs *programs, uint32_t program) {
    return programs->items[program].state == USABLE ? kp_names_text(&programs->paths, program).at
                                                    : NULL;
}

void kp_programs_free(kp_programs *programs) {
    for (size_t i = 0; i < programs->capacity; i++) {
        kp_program *program = &programs->items[i];
        kp_process_end(&program->addr2line, false);
        free(program->segments.items);
        free(program->mappings.items);
        free(program->symbols);
        kp_names_free(&program->names);
        kp_names_free(&program->locations);
        kp_index_free(&program->by_name);
        kp_index_free(&program->by_address);
    }
    free(programs->items);
    kp_names_free(&programs->paths);
}
