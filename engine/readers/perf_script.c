/* Gathers the lines of `perf script` into samples. A sample's name is its innermost frame's. Its
 * module, group and instruction are those of the innermost frame that is not inlined. */
#include <stdlib.h>

#include "readers/perf_annotation.h"
#include "readers/perf_symbol.h"

#define MAX_CLOCK_PERIOD 1000000000000

enum { MOST_NAMES_LISTED = 12 };

typedef struct perf_script {
    kp_reader reader;
    kp_programs programs;
    kp_annotation annotation;
    int64_t clock_offset; /* to Unix time, where the header gives one */
    int64_t first, last;
    bool timed;
    uint64_t kept;
    kp_names events, commands; /* the first few, for when none is kept */
    /* The sample being read. */
    bool open, placed;
    kprof_span span;
    size_t frames;
    kp_perf_frame code; /* without its texts */
    bool in_chain;
    union {
        struct {
            kp_buffer track, event, symbol, object, location, name, stack;
            kp_buffer chain; /* names from the innermost, each ended by a newline */
        };
        kp_buffer buffers[8];
    };
} perf_script;

/* A line with neither a time nor an object could be any program's. */
static bool recognises(const kp_source *source) {
    kp_text head = source->head;
    if (kp_text_starts(head, KP_TEXT("# ========\n# captured on")) ||
        kp_text_starts(head, KP_TEXT("# ========\r\n# captured on"))) {
        return true;
    }
    kp_text line = KP_NO_TEXT;
    while (head.size > 0 && (line.size == 0 || line.at[0] == '#')) {
        line = kp_text_trim(kp_take_line(&head));
    }
    kp_perf_heading heading;
    kp_perf_frame frame;
    if (line.size == 0 || line.at[0] == '{' || line.at[0] == '[' ||
        !kp_perf_parse_heading(line, &heading)) {
        return false;
    }
    bool indented = kp_text_starts(head, KP_TEXT("\t"));
    if (kp_perf_parse_frame(heading.rest, &frame)) {
        return heading.timed || frame.object.size > 0;
    }
    return (heading.timed && heading.thread.size > 0 &&
            (heading.event.size > 0 || kp_text_find(heading.rest, KP_TEXT("PERF_RECORD_")))) ||
           (kp_perf_parse_frame(kp_take_line(&head), &frame) &&
            (indented || frame.object.size > 0));
}

static bool add_frame(perf_script *script, const kp_perf_frame *frame, bool in_chain) {
    /* A caller in no file is what the unwinder found where there was no frame pointer. */
    if (script->frames++ > 0 && kp_text_equal(frame->symbol, KP_UNKNOWN_SYMBOL) &&
        (frame->object.size == 0 || kp_text_equal(frame->object, frame->symbol))) {
        return true;
    }
    if (script->chain.size + frame->symbol.size + frame->object.size > KP_MAX_STACK_BYTES) {
        return kp_reader_over_limit(&script->reader, script->reader.account.lines,
                                    "bytes in a stack", KP_MAX_STACK_BYTES);
    }
    kp_native_name(&script->chain, frame->symbol, frame->object);
    kp_buffer_add_byte(&script->chain, '\n');
    if (script->frames == 1 || (!script->placed && frame->address == script->code.address)) {
        script->placed = !frame->is_inlined;
        script->code = *frame;
        script->in_chain = in_chain;
        kp_buffer_truncate(&script->symbol, 0);
        kp_buffer_add(&script->symbol, frame->symbol);
        kp_buffer_add(&script->object, frame->object);
    }
    return true;
}

/* The callers from the root, then `innermost`. */
static void reverse_chain(perf_script *script, kp_text innermost) {
    kp_text chain = kp_buffer_text(&script->chain);
    for (size_t start; (start = kp_stack_last(chain)) > 0; chain.size = start) {
        kp_buffer_add(&script->stack, kp_text_from(chain, start));
    }
    kp_stack_push(&script->stack, innermost);
}

static bool check_memory(const perf_script *script) {
    for (size_t i = 0; i < KP_COUNT(script->buffers); i++) {
        if (script->buffers[i].failed) {
            return kp_fail_memory(script->reader.error);
        }
    }
    return true;
}

/* Sets the name, module, group and location. `script->name` gets the name of the code itself, even
 * where the sample is in something inlined into it. */
static void describe(perf_script *script, const kp_code *found) {
    kprof_span *span = &script->span;
    const kp_perf_frame *code = &script->code;
    size_t module_size = found->is_nameless && found->location.size > 0
                             ? kp_nameless_code(&script->name, found->neighbour, found->location)
                             : kp_native_name(&script->name, code->symbol, code->object);
    kp_text name = kp_buffer_text(&script->name);
    kp_text chain = kp_buffer_text(&script->chain);
    span->name = found->is_nameless ? name : kp_take_line(&chain);
    span->module =
        module_size > 0 ? kp_text_first(name, module_size) : kp_object_name(code->object);
    span->reason = kp_text_of(kp_native_group(code->symbol, code->object, module_size > 0));
    span->location = script->location.size > 0 ? kp_buffer_text(&script->location)
                                               : kp_file_name(found->location);
}

static bool end_sample(perf_script *script) {
    if (!script->open) {
        return true;
    }
    script->open = false;
    kp_reader *reader = &script->reader;
    kprof_span *span = &script->span;
    if ((script->frames == 0 &&
         !add_frame(script, &(kp_perf_frame){.symbol = KP_UNKNOWN_SYMBOL}, false)) ||
        !check_memory(script)) {
        return false;
    }
    bool in_window = !script->timed || kp_window_holds(kp_reader_window(reader, script->first),
                                                       span->start - script->first);
    if (!in_window || !kp_reader_wants(reader, span)) {
        return true;
    }
    script->code.symbol = kp_buffer_text(&script->symbol);
    script->code.object = kp_buffer_text(&script->object);
    kp_code found;
    if (!kp_programs_find(&script->programs, reader, &script->code, script->in_chain, &found)) {
        return false;
    }
    describe(script, &found);
    reverse_chain(script, span->name);
    span->stack = kp_buffer_text(&script->stack);
    span->address = found.address;
    if (!check_memory(script) || !kp_reader_wants(reader, span)) {
        return reader->error->status == KPROF_OK;
    }
    script->kept++;
    return kp_annotation_add(&script->annotation, reader, &found, kp_buffer_text(&script->name),
                             span) &&
           kp_reader_emit(reader, span);
}

static bool remember(kp_names *names, kp_text name) {
    return names->count >= MOST_NAMES_LISTED || kp_names_intern(names, name) != KP_ABSENT;
}

static bool begin_sample(perf_script *script, const kp_perf_heading *heading) {
    kp_reader *reader = &script->reader;
    for (size_t i = 0; i < KP_COUNT(script->buffers); i++) {
        kp_buffer_truncate(&script->buffers[i], 0);
    }
    int64_t time = heading->timed ? heading->time + script->clock_offset : 0;
    if (reader->account.records++ == 0) {
        script->first = time;
        script->timed = heading->timed;
    }
    script->last = kp_most(script->last, time);
    /* Only the clocks count their period in nanoseconds. */
    bool is_time = heading->period < MAX_CLOCK_PERIOD &&
                   (kp_text_starts(heading->event, KP_TEXT("cpu-clock")) ||
                    kp_text_starts(heading->event, KP_TEXT("task-clock")));
    kprof_span *span = &script->span;
    *span = kp_reader_span(reader, KP_KIND_SAMPLE, time, time + (is_time ? heading->period : 0));
    span->line = reader->account.lines;
    span->weight = 1;
    span->period = heading->period > 0 ? (double)heading->period : 0;
    kp_buffer_add(&script->event, heading->event);
    kp_buffer_add(&script->track, heading->command);
    kp_buffer_add(&script->track, heading->thread.size > 0 ? KP_TEXT(" ") : KP_NO_TEXT);
    kp_buffer_add(&script->track, heading->thread);
    span->event = kp_buffer_text(&script->event);
    span->track = kp_buffer_text(&script->track);
    span->command = kp_text_first(span->track, heading->command.size);
    span->thread = kp_text_from(span->track, heading->command.size + 1);
    script->open = true;
    script->placed = false;
    script->frames = 0;
    if (!remember(&script->events, span->event) || !remember(&script->commands, span->command)) {
        return kp_fail_memory(reader->error);
    }
    kp_perf_frame frame;
    return !kp_perf_parse_frame(heading->rest, &frame) || add_frame(script, &frame, false);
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
        found += kp_perf_take_time(&word, &times[found]);
    }
    if (found == 2 && times[0] > times[1]) {
        script->clock_offset = times[0] - times[1];
    }
}

/* perf writes "??:0" or "OBJECT[ADDRESS]" where it knows no line. */
static void read_source_line(perf_script *script, kp_text line) {
    line.size -= kp_text_ends(line, KP_TEXT(" (inlined)")) ? strlen(" (inlined)") : 0;
    if (script->frames == 1 && script->location.size == 0 && !kp_text_ends(line, KP_TEXT("]")) &&
        !kp_text_ends(line, KP_TEXT(":0"))) {
        kp_buffer_add(&script->location, line);
    }
}

static bool read_line(kp_reader *reader, kp_text line) {
    perf_script *script = (perf_script *)reader;
    kp_text text = kp_text_trim(line);
    if (text.size == 0) {
        return end_sample(script);
    }
    if (line.at[0] == '#') {
        read_comment(script, line);
        return true;
    }
    kp_perf_frame frame;
    kp_perf_heading heading;
    /* A command such as dd or cc1 reads as an address. */
    bool is_heading = line.at[0] != '\t' && kp_perf_parse_heading(text, &heading) &&
                      (heading.timed || !script->timed);
    if (is_heading) {
        /* Records of mappings and threads come from --show-*-events. */
        const char *record = kp_text_find(text, KP_TEXT("PERF_RECORD_"));
        return end_sample(script) &&
               (record ? kp_programs_map(&script->programs, reader,
                                         kp_text_between(record, text.at + text.size))
                       : begin_sample(script, &heading));
    }
    if (script->open && kp_perf_parse_frame(text, &frame) &&
        (text.at != line.at || frame.object.size > 0)) {
        return add_frame(script, &frame, true);
    }
    if (script->open && line.at[0] == ' ' && script->frames > 0) {
        read_source_line(script, text);
        return true;
    }
    return kp_reader_skip_line(reader, "neither a perf sample nor one of its frames");
}

static void add_names(kp_buffer *out, const char *title, const kp_names *names) {
    for (uint32_t i = 0; i < names->count; i++) {
        kp_buffer_printf(out, "%s%.40s", i > 0 ? ", " : title, kp_names_text(names, i).at);
    }
}

static bool note_nothing_kept(const perf_script *script) {
    kp_buffer has = {0};
    add_names(&has, "", &script->events);
    add_names(&has, ", and its commands ", &script->commands);
    bool noted = has.failed ? kp_fail_memory(script->reader.error)
                            : kp_reader_note(&script->reader,
                                             "no sample is left. It lasts %.3f s, and its events "
                                             "include %s.",
                                             (double)(script->last - script->first) / 1e9, has.at);
    kp_buffer_free(&has);
    return noted;
}

static bool finish(kp_reader *reader) {
    perf_script *script = (perf_script *)reader;
    if (reader->account.records == 0) {
        return kp_reader_give_up(reader, 0,
                                 "perf's output has no samples. Record for longer, and run `perf "
                                 "script` with its default fields");
    }
    kp_source_clock clock = !script->timed                          ? KP_CLOCK_NONE
                            : script->first < KP_EARLIEST_UNIX_TIME ? KP_CLOCK_OF_PROGRAM
                                                                    : KP_CLOCK_OF_DAY;
    return end_sample(script) && kp_reader_check_clock(reader, clock) &&
           (script->kept > 0 || note_nothing_kept(script)) &&
           kp_annotation_emit(&script->annotation, &script->programs, reader) &&
           kp_reader_extent(reader, script->first, script->last);
}

static void release(kp_reader *reader) {
    perf_script *script = (perf_script *)reader;
    for (size_t i = 0; i < KP_COUNT(script->buffers); i++) {
        kp_buffer_free(&script->buffers[i]);
    }
    kp_names_free(&script->events);
    kp_names_free(&script->commands);
    kp_annotation_free(&script->annotation);
    kp_programs_free(&script->programs);
}

const kp_format kp_perf_script_format = {.name = "perf",
                                         .before_logs = true,
                                         .source = KP_SOURCE_PERF,
                                         .size = sizeof(perf_script),
                                         .recognises = recognises,
                                         .line = read_line,
                                         .finish = finish,
                                         .release = release};
