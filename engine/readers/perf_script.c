/* The text of `perf script`: a line for each sample, then its call chain from the innermost frame.
 *
 *   COMMAND [PID/]TID [[CPU]] TIME: [PERIOD] [EVENT:] [FRAME, where there is no chain]
 *   <tab> ADDRESS SYMBOL[+OFFSET] (OBJECT)
 *     [FILE:LINE]
 */
#include <ctype.h>
#include <stdlib.h>

#include "readers/haskell.h"
#include "readers/perf_symbol.h"

#define MAX_SECONDS 4000000000
#define MAX_PERIOD 1000000000000

typedef struct heading {
    kp_text command, thread, event, rest;
    int64_t time, period;
} heading;

typedef struct perf_script {
    kp_reader reader;
    int64_t clock_offset; /* to Unix time, where the header gives one */
    int64_t first, last;
    kp_buffer first_event;
    bool mixed_events;
    /* The sample being read. */
    bool open;
    int64_t time, nanoseconds;
    uint64_t line;
    size_t frames;
    const char *group;
    kp_buffer track, module, location;
    kp_buffer chain; /* names from the innermost, each ended by a newline */
    kp_buffer stack;
} perf_script;

static bool consists_of(kp_text word, const char *characters) {
    for (size_t i = 0; i < word.size; i++) {
        if (!word.at[i] || !strchr(characters, word.at[i])) {
            return false;
        }
    }
    return word.size > 0;
}

/* Takes "SECONDS.FRACTION" without the rounding of a double. */
static bool take_time(kp_text *text, int64_t *time) {
    int64_t seconds = 0;
    if (!kp_text_take_integer(text, &seconds) || seconds < 0 || seconds > MAX_SECONDS ||
        !kp_text_starts(*text, KP_TEXT("."))) {
        return false;
    }
    *time = seconds * 1000000000;
    *text = kp_text_from(*text, 1);
    for (int64_t unit = 100000000; text->size > 0 && isdigit((unsigned char)text->at[0]);
         unit /= 10) {
        *time += (text->at[0] - '0') * unit;
        *text = kp_text_from(*text, 1);
    }
    return true;
}

static void parse_event(heading *parsed) {
    kp_text rest = parsed->rest;
    kp_text word = kp_take_word(&rest);
    kp_text period = KP_NO_TEXT;
    if (consists_of(word, "0123456789")) {
        period = word;
        word = kp_take_word(&rest);
    }
    if (kp_text_ends(word, KP_TEXT(":"))) {
        kp_text_take_integer(&period, &parsed->period);
        parsed->event = (kp_text){word.at, word.size - 1};
        parsed->rest = rest;
    }
}

/* A command's name may hold spaces, so the line is found by its time. */
static bool parse_heading(kp_text line, heading *parsed) {
    kp_text rest = kp_text_trim(line);
    const char *start = rest.at;
    const char *command_end = start;
    *parsed = (heading){0};
    while (rest.size > 0) {
        kp_text word = kp_take_word(&rest);
        kp_text after = word;
        if (take_time(&after, &parsed->time) && kp_text_equal(after, KP_TEXT(":"))) {
            parsed->command = kp_text_between(start, command_end);
            parsed->rest = rest;
            parse_event(parsed);
            return true;
        }
        if (consists_of(word, "0123456789/-")) {
            command_end = parsed->thread.size > 0 ? word.at - 1 : command_end;
            parsed->thread = word;
        } else if (word.size > 0 && !consists_of(word, "[0123456789-]")) {
            command_end = word.at + word.size;
            parsed->thread = KP_NO_TEXT;
        }
    }
    return false;
}

static bool parse_frame(kp_text line, kp_text *symbol, kp_text *object) {
    if (!consists_of(kp_take_word(&line), "0123456789abcdef")) {
        return false;
    }
    *symbol = kp_text_trim(line);
    *object = KP_NO_TEXT;
    size_t open = 0;
    for (size_t i = symbol->size; kp_text_ends(*symbol, KP_TEXT(")")) && i-- > 0;) {
        open += symbol->at[i] == ')';
        if (symbol->at[i] == '(' && --open == 0) {
            if (i == 0 || symbol->at[i - 1] == ' ') {
                *object = (kp_text){symbol->at + i + 1, symbol->size - i - 2};
                *symbol = kp_text_trim((kp_text){symbol->at, i});
            }
            break;
        }
    }
    const char *offset = kp_text_find(*symbol, KP_TEXT("+0x"));
    *symbol = offset ? kp_text_between(symbol->at, offset) : *symbol;
    *symbol = symbol->size > 0 ? *symbol : KP_TEXT("[unknown]");
    return true;
}

static bool recognises(const kp_source *source) {
    kp_text head = source->head;
    if (kp_text_starts(head, KP_TEXT("# ========\n# captured on"))) {
        return true;
    }
    kp_text line = KP_NO_TEXT;
    while (head.size > 0 && (line.size == 0 || line.at[0] == '#')) {
        line = kp_text_trim(kp_take_line(&head));
    }
    heading parsed;
    kp_text symbol = KP_NO_TEXT;
    kp_text object = KP_NO_TEXT;
    return line.size > 0 && line.at[0] != '{' && line.at[0] != '[' &&
           parse_heading(line, &parsed) &&
           ((parsed.thread.size > 0 && parsed.event.size > 0) ||
            parse_frame(parsed.rest, &symbol, &object) ||
            (kp_text_starts(head, KP_TEXT("\t")) &&
             parse_frame(kp_take_line(&head), &symbol, &object)));
}

static bool add_frame(perf_script *script, kp_text symbol, kp_text object) {
    bool innermost = script->frames++ == 0;
    /* A caller in no file is what the unwinder found where there was no frame pointer. */
    if (!innermost && kp_text_equal(symbol, KP_TEXT("[unknown]")) &&
        (object.size == 0 || kp_text_equal(object, symbol))) {
        return true;
    }
    if (script->chain.size + symbol.size + object.size > KP_MAX_STACK_BYTES) {
        return kp_reader_over_limit(&script->reader, script->reader.account.lines,
                                    "bytes in a stack", KP_MAX_STACK_BYTES);
    }
    size_t module_size = kp_native_name(&script->chain, symbol, object);
    kp_buffer_add_byte(&script->chain, '\n');
    if (innermost) {
        script->group = kp_native_group(symbol, object, module_size > 0);
        kp_buffer_add(&script->module, module_size > 0 ? (kp_text){script->chain.at, module_size}
                                                       : kp_object_name(object));
    }
    return true;
}

static void reverse_chain(perf_script *script) {
    kp_buffer_truncate(&script->stack, 0);
    for (size_t end = script->chain.size; end > 0;) {
        size_t start = end - 1;
        while (start > 0 && script->chain.at[start - 1] != '\n') {
            start--;
        }
        kp_buffer_add(&script->stack, (kp_text){script->chain.at + start, end - start});
        end = start;
    }
}

static bool end_sample(perf_script *script) {
    if (!script->open) {
        return true;
    }
    script->open = false;
    if (script->frames == 0 && !add_frame(script, KP_TEXT("[unknown]"), KP_NO_TEXT)) {
        return false;
    }
    reverse_chain(script);
    if (script->track.failed || script->module.failed || script->location.failed ||
        script->chain.failed || script->stack.failed || script->first_event.failed) {
        return kp_fail_memory(script->reader.error);
    }
    kprof_span span = kp_reader_span(&script->reader, KP_KIND_SAMPLE, script->time,
                                     script->time + script->nanoseconds);
    kp_text chain = kp_buffer_text(&script->chain);
    span.name = kp_take_line(&chain);
    span.stack = kp_buffer_text(&script->stack);
    span.module = kp_buffer_text(&script->module);
    span.location = kp_buffer_text(&script->location);
    span.track = kp_buffer_text(&script->track);
    span.reason = kp_text_of(script->group);
    span.line = script->line;
    span.weight = 1;
    return kp_reader_emit(&script->reader, &span);
}

static void watch_events(perf_script *script, const heading *parsed) {
    if (script->reader.account.records++ == 0) {
        script->first = script->last = script->time;
        kp_buffer_add(&script->first_event, parsed->event);
    }
    script->first = script->time < script->first ? script->time : script->first;
    script->last = script->time > script->last ? script->time : script->last;
    script->mixed_events |= !kp_text_equal(parsed->event, kp_buffer_text(&script->first_event));
}

static bool begin_sample(perf_script *script, const heading *parsed) {
    /* Only the clocks count their period in nanoseconds. */
    bool timed =
        parsed->period < MAX_PERIOD && (kp_text_starts(parsed->event, KP_TEXT("cpu-clock")) ||
                                        kp_text_starts(parsed->event, KP_TEXT("task-clock")));
    script->open = true;
    script->time = parsed->time + script->clock_offset;
    script->nanoseconds = timed ? parsed->period : 0;
    script->line = script->reader.account.lines;
    script->frames = 0;
    kp_buffer_truncate(&script->track, 0);
    kp_buffer_truncate(&script->module, 0);
    kp_buffer_truncate(&script->location, 0);
    kp_buffer_truncate(&script->chain, 0);
    kp_buffer_add(&script->track, kp_text_trim(parsed->command));
    if (parsed->thread.size > 0) {
        kp_buffer_add_byte(&script->track, ' ');
        kp_buffer_add(&script->track, parsed->thread);
    }
    watch_events(script, parsed);
    kp_text symbol = KP_NO_TEXT;
    kp_text object = KP_NO_TEXT;
    return !parse_frame(parsed->rest, &symbol, &object) || add_frame(script, symbol, object);
}

/* "# reference time: DATE = SECONDS (TOD) = SECONDS (CLOCK)" ties perf's clock to Unix time. */
static void read_comment(perf_script *script, kp_text line) {
    if (!kp_text_starts(line, KP_TEXT("# reference time"))) {
        return;
    }
    int64_t times[2];
    size_t found = 0;
    while (line.size > 0 && found < 2) {
        kp_text word = kp_take_word(&line);
        found += take_time(&word, &times[found]);
    }
    if (found == 2 && times[0] > times[1]) {
        script->clock_offset = times[0] - times[1];
    }
}

/* perf writes "??:0" or "OBJECT[ADDRESS]" where it knows no line. */
static void read_source_line(perf_script *script, kp_text line) {
    if (script->frames == 1 && script->location.size == 0 && !kp_text_ends(line, KP_TEXT("]")) &&
        !kp_text_ends(line, KP_TEXT(":0"))) {
        kp_buffer_add(&script->location, line);
    }
}

static bool read_line(kp_reader *reader, kp_text line) {
    perf_script *script = (perf_script *)reader;
    kp_text text = kp_text_trim(line);
    kp_text symbol = KP_NO_TEXT;
    kp_text object = KP_NO_TEXT;
    heading parsed;
    if (text.size == 0) {
        return end_sample(script);
    }
    if (line.at[0] == '#') {
        read_comment(script, line);
        return true;
    }
    if (line.at[0] != '\t' && parse_heading(text, &parsed)) {
        /* These are records of mappings and threads, which --show-*-events adds. */
        return end_sample(script) &&
               (kp_text_starts(kp_text_trim(parsed.rest), KP_TEXT("PERF_RECORD_")) ||
                kp_text_starts(parsed.event, KP_TEXT("PERF_RECORD_")) ||
                begin_sample(script, &parsed));
    }
    if (script->open && text.at != line.at) {
        if (parse_frame(text, &symbol, &object)) {
            return add_frame(script, symbol, object);
        }
        if (line.at[0] == ' ' && script->frames > 0) {
            read_source_line(script, text);
            return true;
        }
    }
    return kp_reader_skip(reader, reader->account.lines, reader->account.lines,
                          "neither a perf sample nor one of its frames");
}

static bool finish(kp_reader *reader) {
    perf_script *script = (perf_script *)reader;
    if (reader->account.records == 0) {
        return kp_fail(reader->error, KPROF_ERROR_INPUT,
                       "%s: perf's output has no samples with a time. Run `perf script` with its "
                       "default fields",
                       reader->source.name);
    }
    return end_sample(script) &&
           (!script->mixed_events ||
            kp_reader_note(reader, "samples of several events are counted together. "
                                   "With --per-event-dump, perf script writes a file for each.")) &&
           kp_reader_extent(reader, script->first, script->last);
}

static void release(kp_reader *reader) {
    perf_script *script = (perf_script *)reader;
    kp_buffer_free(&script->first_event);
    kp_buffer_free(&script->track);
    kp_buffer_free(&script->module);
    kp_buffer_free(&script->location);
    kp_buffer_free(&script->chain);
    kp_buffer_free(&script->stack);
}

const kp_format kp_perf_script_format = {.name = "perf",
                                         .before_logs = true,
                                         .source = KP_SOURCE_PERF,
                                         .size = sizeof(perf_script),
                                         .recognises = recognises,
                                         .line = read_line,
                                         .finish = finish,
                                         .release = release};
