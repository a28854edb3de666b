#include "support/transcript.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/vocabulary.h"

static bool note_begin(void *user, const kp_source *source) {
    transcript *self = user;
    kp_buffer_printf(&self->sources, "(%.*s", (int)source->stem.size, source->stem.at);
    return true;
}

static bool note_end(void *user) {
    kp_buffer_add_byte(&((transcript *)user)->sources, ')');
    return true;
}

static void note_entry(transcript *self, kp_entry entry) {
    kp_buffer *out = &self->records;
    kp_buffer_add_byte(out, '[');
    kp_buffer_add(out, kp_names_text(&self->names, entry.word));
    if (entry.value != KP_NO_VALUE && entry.word == KP_WORD_TERM) {
        kp_buffer_printf(out, " %07" PRIx32, entry.value);
    } else if (entry.value != KP_NO_VALUE) {
        kp_buffer_add_byte(out, ' ');
        kp_buffer_add(out, kp_names_text(&self->names, entry.value));
    }
    kp_buffer_add_byte(out, ']');
}

static bool note_record(void *user, const kp_record *record) {
    transcript *self = user;
    kp_buffer *out = &self->records;
    if (record->stamp != KP_NO_STAMP) {
        kp_buffer_printf(out, "%" PRId64 " ", record->stamp);
    }
    kp_buffer_add_byte(out, '<');
    kp_buffer_add(out, record->request);
    kp_buffer_add_byte(out, '>');
    for (size_t i = 0; i < record->depth; i++) {
        note_entry(self, record->context[i]);
    }
    kp_buffer_add_byte(out, ' ');
    if (record->message.form == KP_MESSAGE_ESCAPED) {
        kp_json_unescape(out, record->message.text);
    } else {
        kp_buffer_add(out, record->message.text);
    }
    kp_buffer_add_byte(out, '\n');
    kp_buffer_printf(&self->places, "%" PRIu64 "/%" PRIu32 " ", record->line, record->server);
    kp_buffer_printf(&self->sizes, "%" PRIu32 " ", record->bytes);
    kp_buffer_add(&self->raws, record->raw);
    kp_buffer_add_byte(&self->raws, '\n');
    return true;
}

static bool note_summary(void *user, const kp_input_summary *summary) {
    kp_buffer *out = &((transcript *)user)->summaries;
    kp_buffer_printf(
        out, "%s files=%" PRIu64 " lines=%" PRIu64 " records=%" PRIu64 " skipped=%" PRIu64,
        summary->format, summary->files, summary->lines, summary->records, summary->skipped_lines);
    for (size_t i = 0; i < KP_SKIPPED_LINES_KEPT && summary->skipped[i]; i++) {
        kp_buffer_printf(out, "; %s", summary->skipped[i]);
    }
    if (summary->partial) {
        kp_buffer_printf(out, "; partial: %s", summary->partial);
    }
    kp_buffer_add_byte(out, '\n');
    return true;
}

static kp_input *new_input(transcript *self) {
    kp_input_settings settings = {.sink = {self, note_begin, note_record, note_end, note_summary},
                                  .names = &self->names,
                                  .error = &self->error,
                                  .formats = self->formats,
                                  .host = self,
                                  .strict = self->strict,
                                  .progress = self->progress,
                                  .progress_user = self};
    return kp_vocabulary_seed(&self->names) ? kp_input_new(&settings) : NULL;
}

bool transcript_feed(transcript *self, kp_text bytes, size_t chunk) {
    kp_input *input = new_input(self);
    bool going = input && kp_input_begin(input, "log");
    for (; going && bytes.size > 0; bytes = kp_text_from(bytes, chunk)) {
        going = kp_input_feed(input, (kp_text){bytes.at, bytes.size < chunk ? bytes.size : chunk});
    }
    going = going && kp_input_end(input);
    kp_input_free(input);
    return going;
}

bool transcript_read(transcript *self, size_t count, const char *const *paths) {
    kp_input *input = new_input(self);
    bool going = input && kp_input_read(input, count, paths);
    kp_input_free(input);
    return going;
}

static bool same(const kp_buffer *a, const kp_buffer *b) {
    return kp_text_equal(kp_buffer_text(a), kp_buffer_text(b));
}

bool transcript_equal(const transcript *a, const transcript *b) {
    return same(&a->records, &b->records) && same(&a->places, &b->places) &&
           same(&a->sizes, &b->sizes) && same(&a->raws, &b->raws) &&
           same(&a->sources, &b->sources) && same(&a->summaries, &b->summaries) &&
           strcmp(a->error.message, b->error.message) == 0;
}

void transcript_free(transcript *self) {
    kp_buffer *buffers[] = {&self->records, &self->places,  &self->sizes,
                            &self->raws,    &self->sources, &self->summaries};
    for (size_t i = 0; i < KP_COUNT(buffers); i++) {
        kp_buffer_free(buffers[i]);
    }
    kp_names_free(&self->names);
}
