#include "support/transcript.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/vocabulary.h"
#include "readers/context_log.h"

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
    kp_buffer_add(out, kp_lexicon_text(&self->profile.lexicon, entry.word));
    if (entry.value != KP_NO_VALUE && entry.word == KP_WORD_TERM) {
        kp_buffer_printf(out, " %07" PRIx32, entry.value);
    } else if (entry.value != KP_NO_VALUE) {
        kp_buffer_add_byte(out, ' ');
        kp_buffer_add(out, kp_lexicon_text(&self->profile.lexicon, entry.value));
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

static bool note_account(void *user, const kp_input_row *account) {
    kp_buffer *out = &((transcript *)user)->summaries;
    kp_buffer_printf(out,
                     "%s files=%" PRIu64 " lines=%" PRIu64 " records=%" PRIu64 " skipped=%" PRIu64,
                     account->format.at, account->files, account->lines, account->records,
                     account->skipped_lines);
    for (size_t i = 0; i < KP_SKIPPED_SHOWN && account->skipped[i].size > 0; i++) {
        kp_buffer_printf(out, "; %s", account->skipped[i].at);
    }
    if (account->partial.size > 0) {
        kp_buffer_printf(out, "; partial: %s", account->partial.at);
    }
    kp_buffer_add_byte(out, '\n');
    return true;
}

static bool set_up(transcript *self, kp_input_settings *settings) {
    *settings = (kp_input_settings){.sink = {.self = self,
                                             .begin = note_begin,
                                             .record = note_record,
                                             .end = note_end,
                                             .account = note_account,
                                             .progress = self->progress},
                                    .profile = &self->profile,
                                    .workers = self->workers,
                                    .formats = self->formats ? self->formats : kp_log_formats};
    bool ready = kp_profile_init(&self->profile, &self->error);
    self->profile.strict = self->strict;
    return ready;
}

bool transcript_feed(transcript *self, kp_text bytes, size_t chunk) {
    kp_input_settings settings;
    kp_feeding *fed = set_up(self, &settings) ? kp_feeding_new(&settings, "log") : NULL;
    bool going = fed != NULL;
    for (; going && bytes.size > 0; bytes = kp_text_from(bytes, chunk)) {
        going = kp_feeding_add(fed, kp_text_first(bytes, chunk));
    }
    going = going && kp_feeding_finish(fed);
    kp_feeding_free(fed);
    return going;
}

bool transcript_read(transcript *self, size_t count, const char *const *paths) {
    kp_input_settings settings;
    return set_up(self, &settings) && kp_input_read(&settings, count, paths);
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
    kp_profile_free(&self->profile);
}
