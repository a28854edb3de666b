/* The programs and libraries that perf sampled, as objdump and addr2line see them. */
#ifndef KP_READERS_PERF_PROGRAMS_H
#define KP_READERS_PERF_PROGRAMS_H

#include "readers/haskell.h"
#include "readers/perf_line.h"

typedef struct kp_program kp_program;

/* Zero-initialised is empty. */
typedef struct kp_programs {
    kp_names paths;
    kp_program *items; /* by the number of the path */
    size_t capacity;
    size_t loaded;
    bool lacks_tools;
} kp_programs;

/* What is known of a sampled instruction. Its texts live as long as the programs. */
typedef struct kp_code {
    uint32_t program;    /* KP_ABSENT if it was not found, and then all else is zero */
    uint64_t address;    /* as in the program's file */
    uint64_t start, end; /* of its symbol, or of the gap between two symbols */
    bool in_gap;
    bool is_nameless;  /* to perf, which may know more than the program's own tables */
    kp_text neighbour; /* the symbol after the gap, or else the one before */
    kp_text location;  /* "PATH:LINE", or empty */
} kp_code;

/* Takes one of perf's PERF_RECORD_ lines, and keeps it if it says where code was loaded. */
bool kp_programs_map(kp_programs *programs, const kp_reader *reader, kp_text record);

/* Looks a sample's innermost frame up. A program that cannot be used is no failure. */
bool kp_programs_find(kp_programs *programs, const kp_reader *reader, const kp_perf_frame *frame,
                      bool in_chain, kp_code *code);

/* Sets `location` to "PATH:LINE", or empty. */
bool kp_programs_locate(kp_programs *programs, const kp_reader *reader, uint32_t program,
                        uint64_t address, kp_text *location);

/* NULL if the program has turned out not to be the one that was sampled. */
const char *kp_programs_path(const kp_programs *programs, uint32_t program);
void kp_programs_free(kp_programs *programs);

#endif
