/* Turns a log's lines into records, and accounts for every other line. A line that is one JSON
 * record goes straight to the sink. Any other is first freed of colours and of the prefixes of pyk
 * and CI services. Then it may open a text entry, which is held until its server's next one opens,
 * since the lines between continue its message. Or it is a part of indented JSON, which `objects`
 * gathers. What is left is skipped, unless a record starts in the middle of it. */
#include "readers/context_log.h"

#include <stdlib.h>

#include "base/limits.h"
#include "input/detection.h"
#include "readers/context_json.h"
#include "readers/context_text.h"

/* A server's last text entry. */
typedef struct held_entry {
    kp_buffer text; /* empty when nothing is held */
    kp_buffer raw;  /* as it stands in the file; empty while that equals `text` */
    kp_text_opening opening;
    uint64_t line;
    uint32_t server;
} held_entry;

typedef struct context_log {
    kp_reader reader;
    kp_json_reader json;
    kp_text_reader text;
    kp_objects objects;
    kp_buffer uncoloured;
    held_entry *held;
    size_t held_count, held_capacity;
    kp_index held_by_server;
} context_log;

static const char not_a_record[] = "not a log record";
static const char cut_last_line[] = "the last line is cut";

/* A line, and what is left of it without its decoration. */
typedef struct line_parts {
    kp_text raw;
    kp_text text;
    uint32_t server;
} line_parts;

static uint64_t line_of(const context_log *log) {
    return log->reader.account.lines;
}

static bool skip_cut_end(context_log *log, uint64_t first, uint64_t last) {
    return kp_reader_mark_partial(&log->reader, last, cut_last_line) &&
           kp_reader_skip(&log->reader, first, last, cut_last_line);
}

static bool reject(context_log *log, kp_verdict verdict, uint64_t first, uint64_t last) {
    static const char *const causes[] = {[KP_LINE_MALFORMED] = "a malformed record",
                                         [KP_LINE_NO_CONTEXT] = "JSON without a \"context\" array",
                                         [KP_LINE_NO_MESSAGE] = "JSON without a \"message\"",
                                         [KP_LINE_BAD_STAMP] = "its timestamp is not a time"};
    kp_reader *reader = &log->reader;
    switch (verdict) {
    case KP_LINE_NO_MEMORY: return kp_fail_memory(reader->error);
    case KP_LINE_TOO_DEEP:
        return kp_reader_over_limit(reader, first, "context entries", KP_MAX_CONTEXT_DEPTH);
    case KP_LINE_TOO_MANY_NAMES:
        return kp_reader_over_limit(reader, first, "distinct rule ids and context words",
                                    KP_MAX_NAMES);
    case KP_LINE_TOO_MANY_NAME_BYTES:
        return kp_reader_over_limit(reader, first, "MiB of distinct rule ids and context words",
                                    KP_MAX_NAME_BYTES >> 20);
    default: return kp_reader_skip(reader, first, last, causes[verdict]);
    }
}

static inline bool emit(context_log *log, kp_record *record) {
    record->other_request = record->other_context = false;
    kp_reader *reader = &log->reader;
    const kp_sink *sink = &reader->settings->sink;
    if (reader->account.records++ == 0) {
        reader->account.format =
            kp_text_of(record->message.form == KP_MESSAGE_PLAIN ? "text" : "json");
        if (!kp_reader_check_strictly(reader) || !sink->begin(sink->self, &reader->source)) {
            return false;
        }
    }
    return sink->record(sink->self, record);
}

static held_entry *held_for(context_log *log, uint32_t server) {
    uint32_t place = kp_index_get(&log->held_by_server, kp_hash_mix(0, server));
    return place == KP_ABSENT ? NULL : &log->held[place];
}

static held_entry *add_server(context_log *log, uint32_t server) {
    if (log->held_count >= KP_MAX_SERVERS) {
        kp_reader_over_limit(&log->reader, line_of(log), "servers in one file", KP_MAX_SERVERS);
        return NULL;
    }
    if (!KP_GROW(&log->held, &log->held_capacity, log->held_count + 1) ||
        !kp_index_put(&log->held_by_server, kp_hash_mix(0, server), (uint32_t)log->held_count)) {
        kp_fail_memory(log->reader.error);
        return NULL;
    }
    log->held[log->held_count].server = server;
    return &log->held[log->held_count++];
}

static bool release(context_log *log, held_entry *held) {
    if (!held || held->text.size == 0) {
        return true;
    }
    kp_text text = kp_buffer_text(&held->text);
    kp_record record;
    record.raw = held->raw.size > 0 ? kp_buffer_text(&held->raw) : text;
    record.line = held->line;
    record.server = held->server;
    kp_verdict verdict = kp_text_read_record(&log->text, text, &held->opening, &record);
    bool may_be_cut = log->reader.unterminated && held->line == line_of(log);
    bool done = false;
    if (may_be_cut && verdict < KP_LINE_TOO_DEEP &&
        (verdict != KP_LINE_READ || record.message.text.size == 0)) {
        done = skip_cut_end(log, held->line, held->line);
    } else {
        done = verdict == KP_LINE_READ ? emit(log, &record)
                                       : reject(log, verdict, held->line, held->line);
    }
    kp_buffer_truncate(&held->text, 0);
    kp_buffer_truncate(&held->raw, 0);
    return done;
}

static void add_line(kp_buffer *lines, kp_text line) {
    if (lines->size > 0) {
        kp_buffer_add_byte(lines, '\n');
    }
    kp_buffer_add(lines, line);
}

static bool hold(context_log *log, held_entry *held, const line_parts *line) {
    if (held->text.size + held->raw.size + line->text.size > KP_MAX_LINE_BYTES) {
        return kp_reader_line_too_long(&log->reader, held->line);
    }
    if (held->raw.size > 0 || line->raw.size != line->text.size) {
        if (held->raw.size == 0) {
            kp_buffer_add(&held->raw, kp_buffer_text(&held->text));
        }
        add_line(&held->raw, line->raw);
    }
    add_line(&held->text, line->text);
    return !(held->text.failed || held->raw.failed) || kp_fail_memory(log->reader.error);
}

static bool skip_broken_object(context_log *log) {
    return reject(log, KP_LINE_MALFORMED, log->objects.first_line, log->objects.last_line);
}

/* A record is about to start, so whatever was open ends here. */
static bool close_open(context_log *log, held_entry *held) {
    return (log->objects.depth == 0 || !kp_objects_abandon(&log->objects) ||
            skip_broken_object(log)) &&
           release(log, held);
}

static bool open_entry(context_log *log, const line_parts *line, const kp_text_opening *opening) {
    held_entry *held = held_for(log, line->server);
    held = held ? held : add_server(log, line->server);
    if (!held || !close_open(log, held)) {
        return false;
    }
    held->opening = *opening;
    held->line = line_of(log);
    return hold(log, held, line);
}

static bool read_object(context_log *log, uint32_t server) {
    const kp_objects *objects = &log->objects;
    kp_record record = {
        .raw = kp_buffer_text(&objects->object), .line = objects->first_line, .server = server};
    kp_verdict verdict = kp_json_read_record(&log->json, record.raw, true, &record);
    return verdict == KP_LINE_READ ? emit(log, &record)
                                   : reject(log, verdict, objects->first_line, objects->last_line);
}

static bool read_objects(context_log *log, kp_text bytes, uint32_t server) {
    kp_objects *objects = &log->objects;
    bool going = true;
    while (going && bytes.size > 0) {
        kp_object_event event = kp_objects_take(objects, &bytes);
        if (objects->object.failed) {
            going = kp_fail_memory(log->reader.error);
        } else if (objects->object.size > KP_MAX_LINE_BYTES) {
            going = kp_reader_line_too_long(&log->reader, objects->first_line);
        } else if (event == KP_OBJECT_WHOLE) {
            going = read_object(log, server);
        } else if (event == KP_OBJECT_BROKEN) {
            going = skip_broken_object(log);
        } else if (event == KP_OBJECT_STRAY) {
            going =
                kp_reader_skip(&log->reader, objects->first_line, objects->last_line, not_a_record);
        }
    }
    return going;
}

/* Reads a line that is just one JSON record. */
static inline kp_verdict read_json(context_log *log, kp_text text, kp_record *record) {
    bool thorough = log->reader.unterminated || log->reader.account.records == 0;
    return kp_json_read_record(&log->json, text, thorough, record);
}

/* From where a JSON record seems to start behind other text: an unknown prefix, or the cut last
 * line of a log that another was appended to. */
static kp_text embedded_record(kp_text text) {
    static const char *const starts[] = {"{\"timestamp\"", "{\"context\"", "{\"message\""};
    for (size_t i = 0; i < KP_COUNT(starts); i++) {
        const char *start = kp_text_find(kp_text_from(text, 1), kp_text_of(starts[i]));
        if (start) {
            return kp_text_between(start, text.at + text.size);
        }
    }
    return KP_NO_TEXT;
}

static bool opens_or_closes_json(kp_text text) {
    while (text.size > 0 && (text.at[0] == '[' || text.at[0] == ']' || text.at[0] == ',')) {
        text = kp_text_trim(kp_text_from(text, 1));
    }
    return text.size == 0 || text.at[0] == '{';
}

/* A line that neither is a record nor continues a text entry. */
static bool read_other_line(context_log *log, const line_parts *line) {
    kp_text text = kp_text_trim(line->text);
    uint64_t records = log->reader.account.records;
    bool is_json = log->objects.depth > 0 || opens_or_closes_json(text);
    if (is_json) {
        log->objects.line = line_of(log);
        if (!read_objects(log, line->text, line->server) ||
            (!log->reader.unterminated && !read_objects(log, KP_TEXT("\n"), line->server))) {
            return false;
        }
        if (log->reader.account.records > records) {
            return true;
        }
    }
    kp_record record = {.raw = embedded_record(text), .line = line_of(log), .server = line->server};
    kp_verdict verdict = kp_json_read_record(&log->json, record.raw, true, &record);
    if (verdict == KP_LINE_READ) {
        return close_open(log, NULL) && emit(log, &record);
    }
    if (verdict >= KP_LINE_TOO_DEEP) {
        return reject(log, verdict, line_of(log), line_of(log));
    }
    if (is_json) {
        return true;
    }
    return log->reader.unterminated && record.raw.size > 0
               ? skip_cut_end(log, line_of(log), line_of(log))
               : kp_reader_skip(&log->reader, line_of(log), line_of(log), not_a_record);
}

static bool read_bare_line(context_log *log, const line_parts *line) {
    kp_text text = kp_text_trim(line->text);
    if (text.size == 0) {
        return true;
    }
    held_entry *held = held_for(log, line->server);
    bool continues = held && held->text.size > 0;
    if (text.at[0] == '{' && (log->objects.depth == 0 || text.at == line->text.at)) {
        kp_record record = {
            .raw = line->server ? line->raw : text, .line = line_of(log), .server = line->server};
        kp_verdict verdict = read_json(log, text, &record);
        if (verdict == KP_LINE_READ) {
            return close_open(log, held) && emit(log, &record);
        }
        if (verdict >= KP_LINE_TOO_DEEP) {
            return reject(log, verdict, line_of(log), line_of(log));
        }
    }
    if (!continues) {
        return read_other_line(log, line);
    }
    char first = line->text.at[0];
    bool is_cut_opening =
        log->reader.unterminated && (first == '[' || (first >= '0' && first <= '9'));
    return is_cut_opening ? release(log, held) && skip_cut_end(log, line_of(log), line_of(log))
                          : hold(log, held, line);
}

static kp_text without_trailing_space(kp_text line) {
    while (line.size > 0 && (line.at[line.size - 1] == '\r' || line.at[line.size - 1] == ' ' ||
                             line.at[line.size - 1] == '\t')) {
        line.size--;
    }
    return line;
}

static bool read_any_line(context_log *log, kp_text raw) {
    line_parts line = {raw, without_trailing_space(kp_without_colours(raw, &log->uncoloured)), 0};
    if (log->uncoloured.failed) {
        return kp_fail_memory(log->reader.error);
    }
    kp_take_literal(&line.text, KP_BYTE_ORDER_MARK); /* of a file that was appended */
    kp_text_opening opening;
    bool opens = kp_text_opens_entry(&log->text, line.text, &opening);
    if (!opens && line.text.size > 0 && line.text.at[0] != ' ' && line.text.at[0] != '{') {
        line.server = kp_take_server_prefix(&line.text);
        opens = (line.server || kp_take_clock_prefix(&line.text)) &&
                kp_text_opens_entry(&log->text, line.text, &opening);
        if (log->reader.unterminated && line.text.size == 0) {
            return skip_cut_end(log, line_of(log), line_of(log));
        }
    }
    return opens ? open_entry(log, &line, &opening) : read_bare_line(log, &line);
}

static bool has_nothing_open(const context_log *log) {
    return log->held_count == 0 && log->objects.depth == 0;
}

static bool read_line(kp_reader *reader, kp_text line) {
    context_log *log = (context_log *)reader;
    if (has_nothing_open(log)) {
        kp_record record; /* the reader fills the rest; zeroing it first is slow */
        record.raw = line;
        record.line = line_of(log);
        record.server = 0;
        kp_verdict verdict = read_json(log, line, &record);
        if (verdict == KP_LINE_READ) {
            return emit(log, &record);
        }
        if (verdict >= KP_LINE_TOO_DEEP) {
            return reject(log, verdict, line_of(log), line_of(log));
        }
    }
    return read_any_line(log, line);
}

/* A worker leaves most of the lexicon to the reader, which so meets its limits at the right line.
 */
static void *open_parser(kp_lexicon *lexicon) {
    kp_json_reader *json = calloc(1, sizeof *json);
    if (json) {
        json->stack.lexicon = lexicon;
        json->stack.percent = 10;
    }
    return json;
}

static bool parse_line(void *state, kp_text line, kp_record *record) {
    kp_json_reader *json = state;
    record->raw = line;
    record->server = 0;
    json->saw_other_members = false;
    return kp_json_read_record(json, line, false, record) == KP_LINE_READ &&
           !json->saw_other_members;
}

static void release_parser(void *state) {
    kp_json_reader_free(state);
    free(state);
}

static bool take_parsed(kp_reader *reader, const kp_record *parsed) {
    context_log *log = (context_log *)reader;
    if (!has_nothing_open(log) || reader->account.records == 0 || log->json.saw_other_members) {
        return read_line(reader, parsed->raw);
    }
    kp_record record = *parsed;
    record.line = line_of(log);
    return emit(log, &record);
}

static const kp_line_parser json_parser = {open_parser, parse_line, release_parser, take_parsed};

static bool starts_array(const kp_source *source) {
    kp_text head = kp_text_trim(source->head);
    return kp_take_literal(&head, KP_TEXT("[")) && kp_text_starts(kp_text_trim(head), KP_TEXT("{"));
}

static bool read_array(kp_reader *reader, kp_text bytes) {
    context_log *log = (context_log *)reader;
    bool going = read_objects(log, bytes, 0);
    reader->account.lines = log->objects.line - !log->objects.mid_line;
    return going;
}

static bool open_log(kp_reader *reader) {
    context_log *log = (context_log *)reader;
    log->json.stack.lexicon = log->text.stack.lexicon = &reader->settings->profile->lexicon;
    log->json.stack.percent = log->text.stack.percent = 100;
    log->objects.line = 1;
    return true;
}

static bool finish(kp_reader *reader) {
    context_log *log = (context_log *)reader;
    for (size_t i = 0; i < log->held_count; i++) {
        if (!release(log, &log->held[i])) {
            return false;
        }
    }
    if (kp_objects_abandon(&log->objects) &&
        !skip_cut_end(log, log->objects.first_line, log->objects.last_line)) {
        return false;
    }
    const kp_sink *sink = &reader->settings->sink;
    return log->reader.account.records == 0 || sink->end(sink->self);
}

static void release_log(kp_reader *reader) {
    context_log *log = (context_log *)reader;
    for (size_t i = 0; i < log->held_count; i++) {
        kp_buffer_free(&log->held[i].text);
        kp_buffer_free(&log->held[i].raw);
    }
    free(log->held);
    kp_index_free(&log->held_by_server);
    kp_json_reader_free(&log->json);
    kp_context_stack_free(&log->text.stack);
    kp_buffer_free(&log->objects.object);
    kp_buffer_free(&log->uncoloured);
}

const kp_format kp_log_array_format = {.size = sizeof(context_log),
                                       .is_log = true,
                                       .recognises = starts_array,
                                       .bytes = read_array,
                                       .open = open_log,
                                       .finish = finish,
                                       .release = release_log};

const kp_format kp_log_format = {.size = sizeof(context_log),
                                 .is_log = true,
                                 .line = read_line,
                                 .parser = &json_parser,
                                 .open = open_log,
                                 .finish = finish,
                                 .release = release_log};

const kp_format *const kp_log_formats[] = {&kp_log_array_format, &kp_log_format, NULL};
