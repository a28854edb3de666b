#include "readers/log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "readers/decoration.h"

static const char not_a_record[] = "not a log record";
static const char cut_last_line[] = "the last line is cut";

/* A line, and what is left of it without its decoration. */
typedef struct line_parts {
    kp_text raw;
    kp_text text;
    uint32_t server;
} line_parts;

void kp_log_init(kp_log *log, const kp_input_settings *settings, const kp_source *source,
                 kp_account *account) {
    *log = (kp_log){.settings = settings, .source = source, .account = account};
    log->json.stack.names = settings->names;
    log->text.stack.names = settings->names;
    log->objects.line = 1;
}

static bool fail_limit(kp_log *log, uint64_t line, int limit, const char *what) {
    return kp_fail(log->settings->error, KPROF_ERROR_LIMIT,
                   "%s:%" PRIu64 ": past the limit of %d %s", log->source->name, line, limit, what);
}

static bool fail_long_record(kp_log *log, uint64_t line) {
    return fail_limit(log, line, KP_MAX_LINE_BYTES >> 20, "MiB in one line or record");
}

bool kp_log_fail_long_line(kp_log *log) {
    return fail_long_record(log, log->line + 1);
}

/* Waits for the first record, so that a file that is no log at all gets its own message. */
static bool check_strictly(kp_log *log) {
    const kp_input_summary *summary = &log->account->summary;
    if (!log->settings->strict || summary->records == 0 || summary->skipped_lines == 0) {
        return true;
    }
    return kp_fail(log->settings->error, KPROF_ERROR_INPUT,
                   "%s (without --strict, such lines are skipped)", summary->skipped[0]);
}

static bool skip(kp_log *log, uint64_t first, uint64_t last, const char *cause) {
    first += first == log->last_skipped_line;
    if (first > last) {
        return true;
    }
    log->last_skipped_line = last;
    if (!kp_account_skip(log->account, log->source->name, first, last - first + 1, cause)) {
        return kp_fail_memory(log->settings->error);
    }
    return check_strictly(log);
}

static bool skip_cut_end(kp_log *log, uint64_t first, uint64_t last) {
    if (!kp_account_mark_partial(log->account, log->source->name, last, cut_last_line)) {
        return kp_fail_memory(log->settings->error);
    }
    return skip(log, first, last, cut_last_line);
}

static bool reject(kp_log *log, kp_verdict verdict, uint64_t first, uint64_t last) {
    switch (verdict) {
    case KP_LINE_NO_MEMORY: return kp_fail_memory(log->settings->error);
    case KP_LINE_TOO_DEEP: return fail_limit(log, first, KP_MAX_CONTEXT_DEPTH, "context entries");
    case KP_LINE_TOO_MANY_NAMES:
        return log->settings->names->count >= KP_MAX_NAMES
                   ? fail_limit(log, first, KP_MAX_NAMES, "distinct rule ids and context words")
                   : fail_limit(log, first, KP_MAX_NAME_BYTES >> 20,
                                "MiB of distinct rule ids and context words");
    case KP_LINE_NO_CONTEXT: return skip(log, first, last, "JSON without a \"context\" array");
    case KP_LINE_NO_MESSAGE: return skip(log, first, last, "JSON without a \"message\"");
    case KP_LINE_BAD_STAMP: return skip(log, first, last, "its timestamp is not a time");
    default: return skip(log, first, last, "a malformed record");
    }
}

static inline bool emit(kp_log *log, const kp_record *record) {
    const kp_sink *sink = &log->settings->sink;
    if (log->account->summary.records++ == 0) {
        log->account->summary.format = record->message.form == KP_MESSAGE_PLAIN ? "text" : "json";
        if (!check_strictly(log) || !sink->begin(sink->self, log->source)) {
            return false;
        }
    }
    return sink->record(sink->self, record);
}

static kp_held_entry *held_for(kp_log *log, uint32_t server) {
    uint32_t place = kp_index_get(&log->held_by_server, kp_hash_mix(0, server));
    return place == KP_ABSENT ? NULL : &log->held[place];
}

static kp_held_entry *add_server(kp_log *log, uint32_t server) {
    if (log->held_count >= KP_MAX_SERVERS) {
        fail_limit(log, log->line, KP_MAX_SERVERS, "servers in one file");
        return NULL;
    }
    if (!KP_GROW(&log->held, &log->held_capacity, log->held_count + 1) ||
        !kp_index_put(&log->held_by_server, kp_hash_mix(0, server), (uint32_t)log->held_count)) {
        kp_fail_memory(log->settings->error);
        return NULL;
    }
    log->held[log->held_count].server = server;
    return &log->held[log->held_count++];
}

static bool release(kp_log *log, kp_held_entry *held) {
    if (!held || held->text.size == 0) {
        return true;
    }
    kp_text text = kp_buffer_text(&held->text);
    kp_record record;
    record.raw = held->raw.size > 0 ? kp_buffer_text(&held->raw) : text;
    record.line = held->line;
    record.server = held->server;
    kp_verdict verdict = kp_text_read_record(&log->text, text, &held->opening, &record);
    bool may_be_cut = log->unterminated && held->line == log->line;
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

static bool hold(kp_log *log, kp_held_entry *held, const line_parts *line) {
    if (held->text.size + held->raw.size + line->text.size > KP_MAX_LINE_BYTES) {
        return fail_long_record(log, held->line);
    }
    if (held->raw.size > 0 || line->raw.size != line->text.size) {
        if (held->raw.size == 0) {
            kp_buffer_add(&held->raw, kp_buffer_text(&held->text));
        }
        add_line(&held->raw, line->raw);
    }
    add_line(&held->text, line->text);
    return !(held->text.failed || held->raw.failed) || kp_fail_memory(log->settings->error);
}

static bool skip_broken_object(kp_log *log) {
    return reject(log, KP_LINE_MALFORMED, log->objects.first_line, log->objects.last_line);
}

/* A record is about to start, so whatever was open ends here. */
static bool close_open(kp_log *log, kp_held_entry *held) {
    return (log->objects.depth == 0 || !kp_objects_abandon(&log->objects) ||
            skip_broken_object(log)) &&
           release(log, held);
}

static bool open_entry(kp_log *log, const line_parts *line, const kp_text_opening *opening) {
    kp_held_entry *held = held_for(log, line->server);
    held = held ? held : add_server(log, line->server);
    if (!held || !close_open(log, held)) {
        return false;
    }
    held->opening = *opening;
    held->line = log->line;
    return hold(log, held, line);
}

static bool read_object(kp_log *log, uint32_t server) {
    const kp_objects *objects = &log->objects;
    kp_record record = {
        .raw = kp_buffer_text(&objects->object), .line = objects->first_line, .server = server};
    kp_verdict verdict = kp_json_read_record(&log->json, record.raw, true, &record);
    return verdict == KP_LINE_READ ? emit(log, &record)
                                   : reject(log, verdict, objects->first_line, objects->last_line);
}

static bool read_objects(kp_log *log, kp_text bytes, uint32_t server) {
    kp_objects *objects = &log->objects;
    bool going = true;
    while (going && bytes.size > 0) {
        kp_object_event event = kp_objects_take(objects, &bytes);
        if (objects->object.failed) {
            going = kp_fail_memory(log->settings->error);
        } else if (objects->object.size > KP_MAX_LINE_BYTES) {
            going = fail_long_record(log, objects->first_line);
        } else if (event == KP_OBJECT_WHOLE) {
            going = read_object(log, server);
        } else if (event == KP_OBJECT_BROKEN) {
            going = skip_broken_object(log);
        } else if (event == KP_OBJECT_STRAY) {
            going = skip(log, objects->first_line, objects->last_line, not_a_record);
        }
    }
    return going;
}

bool kp_log_array_bytes(kp_log *log, kp_text bytes) {
    bool going = read_objects(log, bytes, 0);
    log->line = log->objects.line - !log->objects.mid_line;
    return going;
}

/* Reads a line that is just one JSON record. */
static inline kp_verdict read_json(kp_log *log, kp_text text, kp_record *record) {
    bool thorough = log->unterminated || log->account->summary.records == 0;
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
static bool read_other_line(kp_log *log, const line_parts *line) {
    kp_text text = kp_text_trim(line->text);
    uint64_t records = log->account->summary.records;
    bool is_json = log->objects.depth > 0 || opens_or_closes_json(text);
    if (is_json) {
        log->objects.line = log->line;
        if (!read_objects(log, line->text, line->server) ||
            (!log->unterminated && !read_objects(log, KP_TEXT("\n"), line->server))) {
            return false;
        }
        if (log->account->summary.records > records) {
            return true;
        }
    }
    kp_record record = {.raw = embedded_record(text), .line = log->line, .server = line->server};
    kp_verdict verdict = kp_json_read_record(&log->json, record.raw, true, &record);
    if (verdict == KP_LINE_READ) {
        return close_open(log, NULL) && emit(log, &record);
    }
    if (verdict >= KP_LINE_TOO_DEEP) {
        return reject(log, verdict, log->line, log->line);
    }
    if (is_json) {
        return true;
    }
    return log->unterminated && record.raw.size > 0 ? skip_cut_end(log, log->line, log->line)
                                                    : skip(log, log->line, log->line, not_a_record);
}

static bool read_bare_line(kp_log *log, const line_parts *line) {
    kp_text text = kp_text_trim(line->text);
    if (text.size == 0) {
        return true;
    }
    kp_held_entry *held = held_for(log, line->server);
    bool continues = held && held->text.size > 0;
    if (text.at[0] == '{' && (log->objects.depth == 0 || text.at == line->text.at)) {
        kp_record record = {
            .raw = line->server ? line->raw : text, .line = log->line, .server = line->server};
        kp_verdict verdict = read_json(log, text, &record);
        if (verdict == KP_LINE_READ) {
            return close_open(log, held) && emit(log, &record);
        }
        if (verdict >= KP_LINE_TOO_DEEP) {
            return reject(log, verdict, log->line, log->line);
        }
    }
    if (!continues) {
        return read_other_line(log, line);
    }
    char first = line->text.at[0];
    bool is_cut_opening = log->unterminated && (first == '[' || (first >= '0' && first <= '9'));
    return is_cut_opening ? release(log, held) && skip_cut_end(log, log->line, log->line)
                          : hold(log, held, line);
}

static kp_text without_trailing_space(kp_text line) {
    while (line.size > 0 && (line.at[line.size - 1] == '\r' || line.at[line.size - 1] == ' ' ||
                             line.at[line.size - 1] == '\t')) {
        line.size--;
    }
    return line;
}

static bool read_any_line(kp_log *log, kp_text raw) {
    line_parts line = {raw, without_trailing_space(kp_without_colours(raw, &log->uncoloured)), 0};
    if (log->uncoloured.failed) {
        return kp_fail_memory(log->settings->error);
    }
    kp_take_literal(&line.text, KP_BYTE_ORDER_MARK); /* of a file that was appended */
    kp_text_opening opening;
    bool opens = kp_text_opens_entry(&log->text, line.text, &opening);
    if (!opens && line.text.size > 0 && line.text.at[0] != ' ' && line.text.at[0] != '{') {
        line.server = kp_take_server_prefix(&line.text);
        opens = (line.server || kp_take_clock_prefix(&line.text)) &&
                kp_text_opens_entry(&log->text, line.text, &opening);
        if (log->unterminated && line.text.size == 0) {
            return skip_cut_end(log, log->line, log->line);
        }
    }
    return opens ? open_entry(log, &line, &opening) : read_bare_line(log, &line);
}

bool kp_log_line(kp_log *log, kp_text line) {
    if (line.size > KP_MAX_LINE_BYTES) {
        return kp_log_fail_long_line(log);
    }
    log->line++;
    line.size -= kp_text_ends(line, KP_TEXT("\r"));
    if (log->held_count == 0 && log->objects.depth == 0) {
        kp_record record; /* the reader fills the rest; zeroing it first is slow */
        record.raw = line;
        record.line = log->line;
        record.server = 0;
        kp_verdict verdict = read_json(log, line, &record);
        if (verdict == KP_LINE_READ) {
            return emit(log, &record);
        }
        if (verdict >= KP_LINE_TOO_DEEP) {
            return reject(log, verdict, log->line, log->line);
        }
    }
    return read_any_line(log, line);
}

bool kp_log_finish(kp_log *log, kp_text rest) {
    log->unterminated = rest.size > 0;
    if (log->unterminated && !kp_log_line(log, rest)) {
        return false;
    }
    for (size_t i = 0; i < log->held_count; i++) {
        if (!release(log, &log->held[i])) {
            return false;
        }
    }
    if (kp_objects_abandon(&log->objects) &&
        !skip_cut_end(log, log->objects.first_line, log->objects.last_line)) {
        return false;
    }
    log->account->summary.lines = log->line;
    const kp_sink *sink = &log->settings->sink;
    return log->account->summary.records == 0 || sink->end(sink->self);
}

void kp_log_free(kp_log *log) {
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
