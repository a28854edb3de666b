/* The time and allocation profile that `+RTS -p`, `-P` and `-pa` write. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "readers/prof_rounding.h"

typedef struct share {
    double time, alloc; /* in percent */
} share;

/* What an open row's inherited shares hold that no row has shown yet. */
typedef struct unseen_share {
    double time, alloc;
    size_t first; /* the row's position in the tree */
} unseen_share;

typedef struct row {
    kp_cost_centre centre;
    kp_cost_node node;
    share own, inherited;
} row;

typedef struct text_profile {
    kp_reader reader;
    kp_cost_tree tree;
    double total_ticks, total_bytes;
    bool in_flat_table, in_tree;
    kp_cost_node *flat;
    size_t flat_count, flat_capacity;
    size_t id_end;      /* the column where "no." ends */
    size_t ticks_width; /* from the end of the last percentage to the end of "ticks" */
    unseen_share *unseen;
    size_t depth, capacity;
} text_profile;

/* Smaller remainders can come from rounding alone. */
#define SMALLEST_REMAINDER 0.15
enum { MOST_FLAT_ROWS = 1000 }; /* only those from 1% on are listed */

static bool recognises(const kp_source *source) {
    kp_text rest = kp_text_trim(source->head);
    return !kp_text_starts(rest, KP_TEXT("{")) &&
           kp_text_find(kp_take_line(&rest), KP_TEXT("Time and Allocation Profiling Report"));
}

/* The number after `label`, without its commas; 0 if there is none. */
static double number_after(kp_text line, const char *label) {
    const char *at = kp_text_find(line, kp_text_of(label));
    kp_text rest = at ? kp_text_between(at + strlen(label), line.at + line.size) : KP_NO_TEXT;
    kp_text word = kp_take_word(&rest);
    double number = 0;
    for (size_t i = 0; i < word.size && number < 1e18; i++) {
        number = isdigit((unsigned char)word.at[i]) ? number * 10 + (word.at[i] - '0') : number;
    }
    return number;
}

static void read_preamble(text_profile *profile, kp_text line) {
    kp_text text = kp_text_trim(line);
    const char *id = kp_text_find(line, KP_TEXT(" no."));
    if (kp_text_starts(text, KP_TEXT("total time"))) {
        profile->total_ticks = number_after(text, "(");
        double unit = kp_text_find(text, KP_TEXT(" ms")) ? 1e6 : 1e3;
        profile->tree.tick_nanoseconds = number_after(text, "@") * unit;
    } else if (kp_text_starts(text, KP_TEXT("total alloc"))) {
        profile->total_bytes = number_after(text, "=");
    } else if (kp_text_starts(line, KP_TEXT("COST CENTRE")) && !id) {
        profile->in_flat_table = true;
    } else if (kp_text_starts(line, KP_TEXT("COST CENTRE"))) {
        const char *ticks = kp_text_find(line, KP_TEXT(" ticks"));
        profile->in_tree = true;
        profile->id_end = (size_t)(id - line.at) + strlen(" no.");
        profile->tree.rounded = !ticks;
        for (profile->ticks_width = strlen(" ticks"); ticks && ticks[-1] == ' '; ticks--) {
            profile->ticks_width++;
        }
    }
}

/* Rows are read from the right, since source locations may hold spaces. */
static void drop_spaces(kp_text *text) {
    while (kp_text_ends(*text, KP_TEXT(" "))) {
        text->size--;
    }
}

static kp_text take_last_digits(kp_text *text) {
    size_t size = text->size;
    while (text->size > 0 && isdigit((unsigned char)text->at[text->size - 1])) {
        text->size--;
    }
    return (kp_text){text->at + text->size, size - text->size};
}

static bool parse(kp_text digits, double *number) {
    return kp_text_take_decimal(&digits, number);
}

/* "100.0" fills its column, and may touch the number before it. */
static bool take_last_percentage(kp_text *text, double *percent) {
    drop_spaces(text);
    const char *end = text->at + text->size;
    if (take_last_digits(text).size != 1 || !kp_text_ends(*text, KP_TEXT("."))) {
        return false;
    }
    text->size--;
    kp_text digits = take_last_digits(text);
    if (digits.size > 3) {
        text->size += digits.size - 3;
    }
    return parse(kp_text_between(text->at + text->size, end), percent);
}

/* Takes two whole numbers. If they have run together, the first ends at `first_end`. */
static bool take_last_pair(kp_text *text, size_t first_end, double *first, double *second) {
    drop_spaces(text);
    kp_text digits = take_last_digits(text);
    if (first_end > text->size && first_end < text->size + digits.size) {
        digits = kp_text_from(digits, first_end - text->size);
        text->size = first_end;
    }
    drop_spaces(text);
    return parse(digits, second) && parse(take_last_digits(text), first);
}

/* Where the ticks end, if the line has only one number after its last percentage; else 0. */
static size_t joined_ticks_end(const text_profile *profile, kp_text line) {
    drop_spaces(&line);
    take_last_digits(&line);
    drop_spaces(&line);
    size_t percentage_end = line.size;
    take_last_digits(&line);
    return kp_text_ends(line, KP_TEXT(".")) ? percentage_end + profile->ticks_width : 0;
}

/* Columns count characters, not bytes. */
static size_t offset_of_column(kp_text line, size_t column) {
    size_t offset = 0;
    for (; column > 0 && offset < line.size; column--) {
        size_t size = kp_text_character_size(kp_text_from(line, offset));
        offset += size > 0 ? size : 1;
    }
    return offset;
}

static bool take_id_and_entries(const text_profile *profile, kp_text *line, double *entries) {
    double id = 0;
    kp_text apart = *line;
    if (take_last_pair(&apart, 0, &id, entries) && kp_text_ends(apart, KP_TEXT(" "))) {
        *line = apart;
        return true;
    }
    return take_last_pair(line, offset_of_column(*line, profile->id_end), &id, entries);
}

static bool parse_centre(kp_text text, row *parsed) {
    kp_cost_centre *centre = &parsed->centre;
    centre->name = kp_take_word(&text);
    centre->module = kp_take_word(&text);
    centre->location = kp_text_trim(text);
    uint64_t id = kp_hash_mix(0, kp_text_hash(centre->name));
    id = kp_hash_mix(id, kp_text_hash(centre->module));
    parsed->node.id = kp_hash_mix(id, kp_text_hash(centre->location));
    return centre->module.size > 0;
}

static void estimate(const text_profile *profile, row *rounded) {
    rounded->node.ticks = rounded->own.time / 100 * profile->total_ticks;
    rounded->node.bytes = rounded->own.alloc / 100 * profile->total_bytes;
}

/* Only a table of percentages is needed, and the rows of any other do not parse. */
static bool read_flat_row(text_profile *profile, kp_text line) {
    row parsed = {0};
    if (line.size == 0 || profile->flat_count >= MOST_FLAT_ROWS ||
        !take_last_percentage(&line, &parsed.own.alloc) ||
        !take_last_percentage(&line, &parsed.own.time) || !parse_centre(line, &parsed)) {
        return true;
    }
    if (!KP_GROW(&profile->flat, &profile->flat_capacity, profile->flat_count + 1)) {
        return kp_fail_memory(profile->reader.error);
    }
    estimate(profile, &parsed);
    profile->flat[profile->flat_count++] = parsed.node;
    return true;
}

static bool parse_row(const text_profile *profile, kp_text line, row *parsed) {
    kp_cost_node *node = &parsed->node;
    if (!(profile->tree.rounded ||
          take_last_pair(&line, joined_ticks_end(profile, line), &node->ticks, &node->bytes)) ||
        !take_last_percentage(&line, &parsed->inherited.alloc) ||
        !take_last_percentage(&line, &parsed->inherited.time) ||
        !take_last_percentage(&line, &parsed->own.alloc) ||
        !take_last_percentage(&line, &parsed->own.time) ||
        !take_id_and_entries(profile, &line, &node->entries)) {
        return false;
    }
    for (; kp_text_starts(line, KP_TEXT(" ")); line = kp_text_from(line, 1)) {
        node->depth++;
    }
    return parse_centre(line, parsed);
}

static bool add(text_profile *profile, row *added) {
    if (profile->tree.rounded) {
        estimate(profile, added);
    }
    return kp_cost_centres_add(&profile->tree.centres, &profile->reader, added->node.id,
                               &added->centre) &&
           kp_cost_tree_add(&profile->tree, &profile->reader, &added->node);
}

/* Rows under 0.05% read 0.0, and many of them can hide much. Their parent's inherited share still
 * holds it, so it becomes a child of its own. */
static bool close_rows(text_profile *profile, size_t depth) {
    while (profile->depth > depth) {
        unseen_share *unseen = &profile->unseen[--profile->depth];
        row rest = {.centre.name = KP_TEXT("[rounded away]"),
                    .node = {.id = KP_REMAINDER_ID, .depth = profile->depth + 1},
                    .own = {unseen->time >= SMALLEST_REMAINDER ? unseen->time : 0,
                            unseen->alloc >= SMALLEST_REMAINDER ? unseen->alloc : 0}};
        if (profile->depth > 0) {
            unseen[-1].time += unseen->time - rest.own.time;
            unseen[-1].alloc += unseen->alloc - rest.own.alloc;
        }
        if (profile->tree.rounded && rest.own.time + rest.own.alloc > 0 && !add(profile, &rest)) {
            return false;
        }
    }
    return true;
}

static bool open_row(text_profile *profile, const row *opened) {
    if (!KP_GROW(&profile->unseen, &profile->capacity, profile->depth + 1)) {
        return kp_fail_memory(profile->reader.error);
    }
    unseen_share *unseen = &profile->unseen[profile->depth];
    *unseen = (unseen_share){opened->inherited.time - opened->own.time,
                             opened->inherited.alloc - opened->own.alloc, profile->tree.count};
    if (profile->depth++ > 0) {
        unseen[-1].time -= opened->inherited.time;
        unseen[-1].alloc -= opened->inherited.alloc;
    }
    return true;
}

static bool read_line(kp_reader *reader, kp_text line) {
    text_profile *profile = (text_profile *)reader;
    if (!profile->in_tree) {
        read_preamble(profile, line);
        return !profile->in_flat_table || read_flat_row(profile, line);
    }
    if (kp_text_trim(line).size == 0) {
        return true;
    }
    row parsed = {0};
    if (!parse_row(profile, line, &parsed)) {
        return kp_reader_skip_line(reader, "not a row of the cost-centre tree");
    }
    if (parsed.node.depth > profile->depth) {
        return kp_reader_skip_line(reader, "a row whose parent is missing");
    }
    reader->account.records++;
    return close_rows(profile, parsed.node.depth) && open_row(profile, &parsed) &&
           add(profile, &parsed);
}

/* Nothing marks the tree's end, but a cut one falls short of the header's totals, or an open row
 * lacks more than the rounding of the rows in it can explain. */
static bool is_cut(const text_profile *profile) {
    const kp_cost_tree *tree = &profile->tree;
    bool cut = profile->reader.unterminated && profile->reader.account.skipped_lines > 0;
    for (size_t i = 0; i < profile->depth; i++) {
        const unseen_share *unseen = &profile->unseen[i];
        double most = SMALLEST_REMAINDER + 0.05 * (double)(tree->count - unseen->first);
        cut |= unseen->time > most || unseen->alloc > most;
    }
    double ticks = 0;
    double bytes = 0;
    for (size_t i = 0; i < tree->count; i++) {
        ticks += tree->nodes[i].ticks;
        bytes += tree->nodes[i].bytes;
    }
    return cut ||
           (!tree->rounded && (bytes < profile->total_bytes || ticks < profile->total_ticks));
}

static bool mark_cut(text_profile *profile) {
    char cause[96];
    snprintf(cause, sizeof cause, "the profile is cut: its header says %.0f ticks",
             profile->total_ticks);
    profile->depth = 0; /* what the open rows lack was not rounded away */
    profile->flat_count = 0;
    return kp_reader_give_up(&profile->reader, 0, cause);
}

static bool finish(kp_reader *reader) {
    text_profile *profile = (text_profile *)reader;
    if (reader->account.records == 0) {
        return kp_fail(reader->error, KPROF_ERROR_INPUT,
                       "%s: the profile is cut or damaged: it has no cost-centre tree",
                       reader->source.name);
    }
    kp_cost_node whole = {.ticks = profile->total_ticks, .bytes = profile->total_bytes};
    return (!is_cut(profile) || mark_cut(profile)) && close_rows(profile, 0) &&
           (!profile->tree.rounded ||
            kp_cost_tree_reconcile(&profile->tree, profile->flat, profile->flat_count, &whole,
                                   reader->error)) &&
           kp_cost_tree_emit(&profile->tree, reader) &&
           (!profile->tree.rounded ||
            kp_reader_note(reader, "ticks and bytes are estimated from percentages with one "
                                   "decimal. +RTS -P or -pj gives exact ones."));
}

static void release(kp_reader *reader) {
    text_profile *profile = (text_profile *)reader;
    kp_cost_tree_free(&profile->tree);
    free(profile->unseen);
    free(profile->flat);
}

const kp_format kp_prof_text_format = {.name = "prof",
                                       .source = KP_SOURCE_PROF,
                                       .size = sizeof(text_profile),
                                       .recognises = recognises,
                                       .line = read_line,
                                       .finish = finish,
                                       .release = release};
