/* A profile's tallies are read whole, and at its end each tally that the scripts declare is filled
 * from them. So nothing of a profile counts before its checksum is known to be right. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "saved/line.h"
#include "saved/saved.h"
#include "tally/tally.h"

enum { MOST_TALLIES = 10000 };

struct kp_saved_reader {
    kp_tallies *tallies;
    kp_saved_state *state;
    const char *name;
    uint64_t line_number, checksum;
    int64_t version;
    kp_version1 rates;
    kp_saved_line line;
    bool begun, ended;
    bool unreadable; /* the line before: damage if another follows, else a cut */
    int64_t earlier_requests;
    kp_tally_list read;
    kp_tally *tally; /* that rows go to; NULL to skip them */
};

kp_saved_reader *kp_saved_reader_new(kp_tallies *tallies, kp_saved_state *state, const char *name) {
    kp_saved_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        kp_fail_memory(tallies->profile->error);
        return NULL;
    }
    reader->tallies = tallies;
    reader->state = state;
    reader->name = name;
    reader->line.profile = tallies->profile;
    return reader;
}

void kp_saved_reader_free(kp_saved_reader *reader) {
    kp_saved_line_free(&reader->line);
    kp_tally_list_free(&reader->read);
    free(reader);
}

static kp_error *error_of(const kp_saved_reader *reader) {
    return reader->tallies->profile->error;
}

static bool refuse(const kp_saved_reader *reader, const char *cause) {
    return kp_fail(error_of(reader), KPROF_ERROR_INPUT, "%s:%" PRIu64 ": the saved profile %s",
                   reader->name, reader->line_number, cause);
}

static uint32_t place_member(kp_saved_line *line, const char *name) {
    return (uint32_t)kp_saved_integer(line, kp_saved_member(line, name), 0, UINT32_MAX);
}

static bool read_version(kp_saved_reader *reader) {
    int64_t version = kp_saved_integer(&reader->line, reader->line.body, 1, INT64_MAX);
    if (version > KP_SAVED_VERSION) {
        return kp_fail(error_of(reader), KPROF_ERROR_INPUT,
                       "%s was saved in format version %" PRId64
                       ", which is newer than the version %d that this kprof reads: upgrade kprof",
                       reader->name, version, KP_SAVED_VERSION);
    }
    if (reader->begun && !reader->ended) {
        return refuse(reader, "begins again before its end");
    }
    reader->version = version;
    reader->checksum = 0;
    reader->begun = true;
    reader->ended = false;
    reader->earlier_requests = reader->line.profile->facts[KP_FACT_SERIALS];
    return true;
}

static void add_narrowing(kp_saved_line *line) {
    kp_buffer *narrowed = &line->profile->narrowed;
    kp_text options = kp_saved_text_of(line, "narrowed");
    if (options.size > 0 && !kp_text_find(kp_buffer_text(narrowed), options)) {
        kp_buffer_add(narrowed, narrowed->size > 0 ? KP_TEXT("; ") : KP_NO_TEXT);
        kp_buffer_add(narrowed, options);
        line->failed |= narrowed->failed;
    }
}

static void add_facts(kp_saved_line *line, int64_t *sums) {
    kp_text facts = kp_saved_member(line, "facts");
    for (size_t i = 0; i < KP_FACT_COUNT; i++) {
        kp_sum_add(&sums[i],
                   kp_saved_count(line, kp_json_member(facts, kp_text_of(kp_fact_names[i]))));
        line->wrong |= sums[i] > INT64_MAX / 2; /* logs may still add to it */
    }
}

static bool read_server(kp_saved_reader *reader) {
    int64_t facts[KP_FACT_COUNT] = {0};
    add_facts(&reader->line, facts);
    return kp_profile_add_server(reader->line.profile, kp_saved_text_of(&reader->line, "name"),
                                 facts);
}

static bool read_profile(kp_saved_reader *reader) {
    kp_saved_line *line = &reader->line;
    kp_profile *profile = line->profile;
    kp_text facts = kp_saved_member(line, "facts");
    add_facts(line, profile->facts);
    if (reader->version == 1) {
        kp_sum_add(&profile->facts[KP_FACT_SERIALS],
                   kp_saved_count(line, kp_json_member(facts, KP_TEXT("requests"))));
        reader->rates = kp_version1_rates(line);
    }
    add_narrowing(line);
    kp_text notes = kp_saved_member(line, "notes");
    for (kp_text note; kp_json_next_element(&notes, &note);) {
        if (!kp_profile_note(profile, "%s", kp_saved_text(line, note).at)) {
            return false;
        }
    }
    kp_text definition = kp_saved_text_of(line, "definition");
    if (!reader->state->definition_given && definition.size > 0) {
        if (!kp_profile_text(profile, &definition)) {
            return false;
        }
        profile->definition = definition;
    }
    return true;
}

static bool read_input(kp_saved_reader *reader) {
    kp_saved_line *line = &reader->line;
    kp_input_row row = {.files = (uint64_t)kp_saved_count_of(line, "files"),
                        .lines = (uint64_t)kp_saved_count_of(line, "lines"),
                        .bytes = (uint64_t)kp_saved_count_of(line, "bytes"),
                        .records = (uint64_t)kp_saved_count_of(line, "records"),
                        .skipped_lines = (uint64_t)kp_saved_count_of(line, "skipped_lines")};
    row.name = kp_saved_text_of(line, "name");
    row.format = kp_saved_text_of(line, "format");
    row.partial = kp_saved_text_of(line, "partial");
    kp_text skipped = kp_saved_member(line, "skipped");
    kp_text cause;
    for (size_t i = 0; i < KP_SKIPPED_SHOWN && kp_json_next_element(&skipped, &cause); i++) {
        row.skipped[i] = kp_saved_text(line, cause);
    }
    reader->state->inputs++;
    return kp_profile_add_input(line->profile, &row);
}

static bool read_rule(kp_saved_reader *reader) {
    kp_saved_line *line = &reader->line;
    kp_text key = kp_saved_text_of(line, "key");
    kp_text id = kp_saved_text_of(line, "id");
    kp_kind kind = kp_kind_named(kp_saved_text_of(line, "kind"));
    kp_defined_rule known = {.line = place_member(line, "line"),
                             .column = place_member(line, "column"),
                             .end_line = place_member(line, "end_line")};
    known.label = kp_saved_text_of(line, "label");
    known.file = kp_saved_text_of(line, "file");
    known.module = kp_saved_text_of(line, "module");
    known.head = kp_saved_text_of(line, "head");
    known.attributes = kp_saved_text_of(line, "attributes");
    known.title = kp_saved_text_of(line, "title");
    known.partial = kp_saved_text_of(line, "partial");
    bool defined = kp_saved_flag_of(line, "defined");
    bool attempted = kp_saved_flag_of(line, "attempted");
    line->wrong |= key.size == 0 || kind == KP_KIND_COUNT;
    if (line->wrong || line->failed) {
        return true;
    }
    kp_rules *rules = &line->profile->rules;
    kp_rule *rule = kp_rules_get(rules, key, kind, error_of(reader));
    bool overrule = defined && !(rule && rule->defined && reader->state->definition_given);
    /* A rule first met in a text log has its short id as its key. */
    if (!rule || (id.size > key.size && !kp_rules_get(rules, id, kind, error_of(reader))) ||
        !kp_rules_describe(rules, rule, &known, overrule, error_of(reader))) {
        return false;
    }
    rule->defined |= defined;
    rule->attempted |= attempted;
    return true;
}

static bool read_tally(kp_saved_reader *reader) {
    kp_saved_line *line = &reader->line;
    kp_tally_spec spec;
    bool known = kp_saved_declaration(line, &spec) &&
                 (reader->version > 1 || kp_version1_declaration(line, &spec));
    line->wrong |= reader->read.count == MOST_TALLIES;
    reader->tally = known ? kp_tally_new(&reader->read, &spec) : NULL;
    line->failed |= known && !reader->tally;
    if (reader->tally) {
        reader->tally->as_saved = true;
        reader->tally->unsaved = place_member(line, "unsaved");
    }
    return true;
}

static bool read_any_row(kp_saved_reader *reader, bool is_rest) {
    kp_saved_line *line = &reader->line;
    kp_row *row = reader->tally
                      ? kp_saved_add_row(line, reader->tally, is_rest, reader->earlier_requests)
                      : NULL;
    line->wrong |= reader->read.count == 0;
    line->failed |= reader->tally && !row;
    if (row && reader->version == 1) {
        kp_version1_settle_row(&reader->rates, line, &reader->tally->spec, row);
    }
    return true;
}

static bool read_row(kp_saved_reader *reader) {
    return read_any_row(reader, false);
}

static bool read_rest(kp_saved_reader *reader) {
    return read_any_row(reader, true);
}

static bool read_checksum(kp_saved_reader *reader) {
    char right[24];
    snprintf(right, sizeof right, "\"%016" PRIx64 "\"", reader->checksum);
    return kp_text_equal(reader->line.body, kp_text_of(right)) ||
           refuse(reader, "is damaged: the lines up to here do not match their checksum");
}

/* Keeps the tallies that no script here has declared, so that merging loses nothing. */
static bool adopt_tallies(kp_saved_reader *reader) {
    size_t declared = reader->tallies->list.count;
    for (size_t i = 0; i < reader->read.count; i++) {
        if (!kp_tallies_get(reader->tallies, &reader->read.all[i]->spec)) {
            return false;
        }
    }
    reader->state->undeclared = reader->tallies->list.count - declared;
    return true;
}

static bool read_end(kp_saved_reader *reader) {
    if (reader->version == 1) {
        kp_version1_finish(reader->line.profile, &reader->read);
    }
    if (error_of(reader)->status != KPROF_OK) {
        return false;
    }
    if (reader->state->profiles++ == 0 && reader->state->to_be_saved && !adopt_tallies(reader)) {
        return false;
    }
    for (size_t i = 0; i < reader->tallies->list.count; i++) {
        reader->line.failed |= !kp_view_fill(reader->tallies->list.all[i], &reader->read);
    }
    kp_buffer *names = &reader->line.profile->saved_from;
    kp_buffer_printf(names, "%s%s", names->size > 0 ? " or " : "", reader->name);
    reader->line.failed |= names->failed;
    kp_tally_list_free(&reader->read);
    reader->tally = NULL;
    reader->ended = true;
    return true;
}

static const struct {
    const char *name;
    bool (*read)(kp_saved_reader *reader);
} line_kinds[] = {{"row", read_row},           {"rule", read_rule},
                  {"tally", read_tally},       {"rest", read_rest},
                  {"input", read_input},       {"end", read_end},
                  {"profile", read_profile},   {"server", read_server},
                  {"checksum", read_checksum}, {KP_SAVED_MARK, read_version}};

/* A line of an unknown kind is skipped: a later release may add some within one version. */
bool kp_saved_reader_line(kp_saved_reader *reader, kp_text text) {
    kp_saved_line *line = &reader->line;
    kp_text object = KP_NO_TEXT;
    kp_text kind = KP_NO_TEXT;
    if (reader->unreadable) {
        return refuse(reader, "is damaged: this line is not a JSON object");
    }
    reader->line_number++;
    kp_text whole = kp_text_trim(text);
    if (whole.size == 0) {
        return true;
    }
    if (!kp_json_take_value(&text, &object) || kp_text_trim(text).size > 0 ||
        !kp_json_next_member(&object, &kind, &line->body)) {
        return reader->unreadable = true;
    }
    if ((!reader->begun || reader->ended) && !kp_text_equal(kind, KP_TEXT(KP_SAVED_MARK))) {
        return refuse(reader, "is damaged: this line stands outside it");
    }
    for (size_t i = 0; i < KP_COUNT(line_kinds); i++) {
        if (kp_text_equal(kind, kp_text_of(line_kinds[i].name)) && !line_kinds[i].read(reader)) {
            return false;
        }
    }
    reader->checksum = kp_saved_checksum(reader->checksum, whole);
    return line->failed ? kp_fail_memory(error_of(reader))
                        : !line->wrong || refuse(reader, "is damaged: a value is missing or wrong");
}

bool kp_saved_reader_finish(kp_saved_reader *reader) {
    return (reader->ended && !reader->unreadable) || refuse(reader, "is cut short: save it again");
}
