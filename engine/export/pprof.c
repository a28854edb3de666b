/* pprof's profile.proto. Each frame is one function and one location, of the same id. */
#include <kprof/files.h>

#include "export/writer.h"

/* The numbers of the fields that are written, by message. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_COMMENT = 13 };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

enum { LABELS = 3 };

typedef struct encoder {
    kp_writer *writer;
    kp_buffer message, inner;
    uint64_t strings;
    uint64_t label_keys[LABELS], labels[LABELS];
} encoder;

static void add_varint(kp_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        kp_buffer_add_byte(out, (char)(value | 0x80));
    }
    kp_buffer_add_byte(out, (char)value);
}

static void add_number(kp_buffer *out, unsigned field, uint64_t value) {
    add_varint(out, field << 3 | WIRE_NUMBER);
    add_varint(out, value);
}

/* Moves the content of `from` into a field of `out`. */
static void move_bytes(kp_buffer *out, unsigned field, kp_buffer *from) {
    add_varint(out, field << 3 | WIRE_BYTES);
    add_varint(out, from->size);
    kp_buffer_add(out, kp_buffer_text(from));
    out->failed |= from->failed;
    kp_buffer_truncate(from, 0);
}

/* Adds to the string table, and returns the string's number. */
static uint64_t add_string(encoder *pprof, kp_text text) {
    kp_writer_add_printable(&pprof->writer->scratch, text);
    move_bytes(pprof->writer->out, PROFILE_STRING, &pprof->writer->scratch);
    return pprof->strings++;
}

/* perf's tracks are "COMMAND THREAD". */
static void begin_lane(void *self, const kp_export_lane *lane) {
    encoder *pprof = self;
    const kp_track *track = &pprof->writer->tree->tracks[lane->track];
    kp_text command = track->name;
    while (command.size > 0 && strchr("0123456789/-", command.at[command.size - 1])) {
        command.size--;
    }
    command = kp_text_ends(command, KP_TEXT(" ")) ? kp_text_trim(command) : track->name;
    bool is_perf = track->source == KP_SOURCE_PERF;
    kp_text values[LABELS] = {is_perf ? KP_TEXT("perf") : track->name,
                              is_perf ? command : KP_NO_TEXT,
                              is_perf ? kp_text_from(track->name, command.size + 1) : KP_NO_TEXT};
    for (size_t i = 0; i < LABELS; i++) {
        pprof->labels[i] = values[i].size > 0 ? add_string(pprof, values[i]) : 0;
    }
}

static void enter(void *self, const kp_box *stack, size_t depth) {
    encoder *pprof = self;
    if (stack[depth].own == 0) {
        return;
    }
    for (size_t i = depth + 1; i-- > 0;) {
        add_varint(&pprof->inner, kp_writer_number(pprof->writer, stack[i].frame) + 1);
    }
    move_bytes(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
    add_number(&pprof->message, SAMPLE_VALUE, (uint64_t)stack[depth].own);
    for (size_t i = 0; i < LABELS && pprof->labels[i]; i++) {
        add_number(&pprof->inner, LABEL_KEY, pprof->label_keys[i]);
        add_number(&pprof->inner, LABEL_TEXT, pprof->labels[i]);
        move_bytes(&pprof->message, SAMPLE_LABEL, &pprof->inner);
    }
    move_bytes(pprof->writer->out, PROFILE_SAMPLE, &pprof->message);
}

static void add_frame(encoder *pprof, uint64_t id, const kp_export_frame *frame) {
    int64_t line;
    kp_text file = kp_export_frame_file(frame, &line);
    add_number(&pprof->message, FUNCTION_ID, id);
    add_number(&pprof->message, FUNCTION_NAME, add_string(pprof, kp_export_frame_name(frame)));
    add_number(&pprof->message, FUNCTION_FILE, file.size ? add_string(pprof, file) : 0);
    add_number(&pprof->message, FUNCTION_LINE, (uint64_t)line);
    move_bytes(pprof->writer->out, PROFILE_FUNCTION, &pprof->message);

    add_number(&pprof->message, LOCATION_ID, id);
    add_number(&pprof->message, LOCATION_MAPPING, 1);
    add_number(&pprof->inner, LINE_FUNCTION, id);
    add_number(&pprof->inner, LINE_NUMBER, (uint64_t)line);
    move_bytes(&pprof->message, LOCATION_LINE, &pprof->inner);
    move_bytes(pprof->writer->out, PROFILE_LOCATION, &pprof->message);
}

static void add_header(encoder *pprof) {
    kp_writer *writer = pprof->writer;
    static const char *const types[][2] = {[KP_UNIT_NANOSECONDS] = {"time", "nanoseconds"},
                                           [KP_UNIT_ATTEMPTS] = {"attempts", "count"},
                                           [KP_UNIT_SAMPLES] = {"samples", "count"},
                                           [KP_UNIT_EVENTS] = {"events", "count"},
                                           [KP_UNIT_BYTES] = {"allocation", "bytes"}};
    const char *const *type = types[writer->tree->unit];
    bool by_event = writer->tree->unit == KP_UNIT_EVENTS && writer->event.size > 0;
    add_string(pprof, KP_NO_TEXT);
    add_number(&pprof->message, VALUE_TYPE,
               add_string(pprof, by_event ? writer->event : kp_text_of(type[0])));
    add_number(&pprof->message, VALUE_UNIT, add_string(pprof, kp_text_of(type[1])));
    move_bytes(writer->out, PROFILE_SAMPLE_TYPE, &pprof->message);

    /* A mapping that has its functions keeps pprof from looking for a program to read. */
    add_number(&pprof->message, MAPPING_ID, 1);
    add_number(&pprof->message, MAPPING_FILE, add_string(pprof, writer->title));
    add_number(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
    move_bytes(writer->out, PROFILE_MAPPING, &pprof->message);

    add_number(writer->out, PROFILE_COMMENT, add_string(pprof, writer->note));
    static const char *const keys[LABELS] = {"source", "command", "thread"};
    for (size_t i = 0; i < LABELS; i++) {
        pprof->label_keys[i] = add_string(pprof, kp_text_of(keys[i]));
    }
}

void kp_write_pprof(kp_writer *writer) {
    encoder pprof = {.writer = writer};
    add_header(&pprof);
    kp_writer_walk(writer, (kp_visitor){.self = &pprof, .begin_lane = begin_lane, .enter = enter});
    for (uint32_t i = 0; i < writer->used_count; i++) {
        add_frame(&pprof, (uint64_t)i + 1, kp_writer_frame(writer, writer->used[i]));
    }
    kp_buffer_free(&pprof.message);
    kp_buffer_free(&pprof.inner);
}

bool kp_gzip(kp_buffer *buffer) {
    kp_buffer packed = {0};
    FILE *from = fmemopen(buffer->at, buffer->size, "r");
    FILE *to = from ? open_memstream(&packed.at, &packed.size) : NULL;
    bool done = to && kprof_compress(KPROF_GZIP, from, to) == KPROF_OK;
    done = to && fclose(to) == 0 && done;
    if (from) {
        fclose(from);
    }
    kp_buffer_free(buffer);
    *buffer = packed;
    return done;
}
