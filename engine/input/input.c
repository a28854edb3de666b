#include "input/input.h"

#include <stdlib.h>

#include "input/ahead.h"
#include "input/decoder.h"
#include "input/reading.h"

enum { DECODED_BYTES = 128 * 1024 };

/* A stream that the caller pushes. */
typedef struct feeding {
    kp_reading *reading;
    kp_account account;
    char magic[KP_DECODER_MAGIC_BYTES];
    size_t magic_size;
    kp_decoder *decoder;
    char *decoded;
    kp_error fault;
} feeding;

struct kp_input {
    kp_input_settings settings;
    feeding fed;
};

/* One call of kp_input_read. */
typedef struct session {
    const kp_input_settings *settings;
    kp_ahead *ahead;
    kp_account *accounts; /* one for each input */
    size_t concluded;     /* how many of them the sink has been told of */
    kp_reading *reading;
    size_t reading_input;
    bool stopped;
} session;

/* Damage leaves what was read before it; so does an unreadable file among many. */
static bool note_fault(const kp_input_settings *settings, kp_account *account, const char *name,
                       bool in_folder, const kp_error *fault) {
    if (fault->status == KPROF_OK) {
        return true;
    }
    bool bearable =
        fault->status == KPROF_ERROR_INPUT || (fault->status == KPROF_ERROR_IO && in_folder);
    if (!bearable || settings->strict) {
        return kp_fail(settings->error, fault->status, "%s: %s", name, fault->message);
    }
    return kp_account_mark_partial(account, name, 0, fault->message) ||
           kp_fail_memory(settings->error);
}

static bool fail_without_records(const kp_account *account, kp_error *error) {
    const kp_input_summary *summary = &account->summary;
    bool recognised = account->content > KP_CONTENT_UNKNOWN;
    const char *clue = summary->partial ? summary->partial : summary->skipped[0];
    if (recognised || !clue || (account->content == KP_CONTENT_BINARY && !summary->partial)) {
        return kp_fail(error, KPROF_ERROR_INPUT, "%s: %s.\n%s", summary->name,
                       kp_content_explanation(account->content), kp_how_to_get_a_log);
    }
    return kp_fail(error, KPROF_ERROR_INPUT, "%s: %s (%s).\n%s", summary->name,
                   kp_content_explanation(KP_CONTENT_UNKNOWN), clue, kp_how_to_get_a_log);
}

static bool conclude(const kp_input_settings *settings, kp_account *account, bool stopped) {
    kp_input_summary *summary = &account->summary;
    if (stopped) {
        summary->format = summary->format ? summary->format : "json";
        if (!kp_account_mark_partial(account, summary->name, 0, "reading was stopped")) {
            return kp_fail_memory(settings->error);
        }
    } else if (summary->files == 0) {
        return fail_without_records(account, settings->error);
    }
    return settings->sink.summary(settings->sink.self, summary);
}

static bool conclude_inputs_before(session *state, size_t input, bool stopped) {
    for (; state->concluded < input; state->concluded++) {
        if (!conclude(state->settings, &state->accounts[state->concluded], stopped)) {
            return false;
        }
    }
    return true;
}

static bool begin_source(session *state, const kp_block *block) {
    const kp_listed_file *file = block->file;
    state->reading_input = file->input;
    if (!block->name.failed) {
        state->reading =
            kp_reading_new(state->settings, block->name.at, file->is_pipe ? NULL : file->path,
                           file->in_folder || block->in_archive);
    }
    return state->reading || kp_fail_memory(state->settings->error);
}

static bool end_source(session *state) {
    bool going = !state->reading || kp_reading_finish(state->reading, state->stopped,
                                                      &state->accounts[state->reading_input]);
    kp_reading_free(state->reading);
    state->reading = NULL;
    return going;
}

static bool read_block(session *state, const kp_block *block) {
    const kp_listed_file *file = block->file;
    if ((!block->is_early && !conclude_inputs_before(state, file->input, false)) ||
        (block->is_first && !begin_source(state, block))) {
        return false;
    }
    const char *name = kp_path_name(file->path);
    if (state->reading) {
        name = kp_reading_name(state->reading);
        kp_chunk chunk = {{block->bytes, block->size}, block->line_ends, block->line_count};
        if (!kp_reading_feed(state->reading, chunk)) {
            return false;
        }
        if (kp_reading_gave_up(state->reading)) {
            kp_ahead_skip(state->ahead, block->source);
        }
    }
    return !block->is_last ||
           ((state->stopped || note_fault(state->settings, &state->accounts[file->input], name,
                                          file->in_folder, &block->fault)) &&
            end_source(state));
}

static bool read_blocks(session *state, uint64_t total) {
    const kp_input_settings *settings = state->settings;
    const kp_block *block = NULL;
    uint64_t done = 0;
    while (kp_ahead_next(state->ahead, &block)) {
        if (block && !read_block(state, block)) {
            return false;
        }
        done = block ? block->progress : done;
        total = total > 0 && done > total ? done : total; /* a file has grown */
        if (!state->stopped && settings->progress &&
            !settings->progress(settings->progress_user, done, total)) {
            state->stopped = true;
            kp_ahead_stop(state->ahead);
            /* On an idle pipe the other thread may hold bytes still, and they count as read. */
            if (block) {
                break;
            }
        }
    }
    return end_source(state);
}

bool kp_input_read(kp_input *input, size_t count, const char *const *paths) {
    const kp_input_settings *settings = &input->settings;
    session state = {.settings = settings, .accounts = calloc(count + 1, sizeof(kp_account))};
    if (!state.accounts) {
        return kp_fail_memory(settings->error);
    }
    kp_listing listing = {0};
    bool going = true;
    for (size_t i = 0; going && i < count; i++) {
        state.accounts[i].summary.name = kp_path_name(paths[i]);
        going = kp_listing_add(&listing, paths[i], i, settings->error);
    }
    state.ahead = going ? kp_ahead_start(&listing, settings->formats, settings->error) : NULL;
    going = state.ahead && read_blocks(&state, kp_listing_bytes(&listing)) &&
            conclude_inputs_before(&state, count, state.stopped);
    if (state.ahead) {
        kp_ahead_free(state.ahead);
    }
    kp_reading_free(state.reading);
    kp_listing_free(&listing);
    for (size_t i = 0; i < count; i++) {
        kp_account_clear(&state.accounts[i]);
    }
    free(state.accounts);
    return going;
}

static void clear_feeding(feeding *fed) {
    kp_reading_free(fed->reading);
    kp_account_clear(&fed->account);
    kp_decoder_free(fed->decoder);
    free(fed->decoded);
    memset(fed, 0, sizeof *fed);
}

bool kp_input_begin(kp_input *input, const char *name) {
    feeding *fed = &input->fed;
    clear_feeding(fed);
    fed->reading = kp_reading_new(&input->settings, name, NULL, false);
    if (!fed->reading) {
        return kp_fail_memory(input->settings.error);
    }
    fed->account.summary.name = kp_reading_name(fed->reading);
    return true;
}

static bool pass_on(feeding *fed, kp_text bytes) {
    if (!fed->decoder) {
        return kp_reading_feed(fed->reading, (kp_chunk){.bytes = bytes});
    }
    for (;;) {
        size_t size =
            kp_decoder_step(fed->decoder, &bytes, fed->decoded, DECODED_BYTES, &fed->fault);
        if (size == 0) {
            return true;
        }
        if (!kp_reading_feed(fed->reading, (kp_chunk){.bytes = {fed->decoded, size}})) {
            return false;
        }
    }
}

static bool pass_on_magic(feeding *fed, kp_error *error) {
    kp_text magic = {fed->magic, fed->magic_size};
    if (kp_decoder_recognises(magic)) {
        fed->decoded = malloc(DECODED_BYTES);
        fed->decoder = kp_decoder_new(magic);
        if (!fed->decoded || !fed->decoder) {
            return kp_fail_memory(error);
        }
    }
    return pass_on(fed, magic);
}

bool kp_input_feed(kp_input *input, kp_text bytes) {
    feeding *fed = &input->fed;
    while (fed->magic_size < sizeof fed->magic && bytes.size > 0) {
        fed->magic[fed->magic_size++] = bytes.at[0];
        bytes = kp_text_from(bytes, 1);
        if (fed->magic_size == sizeof fed->magic && !pass_on_magic(fed, input->settings.error)) {
            return false;
        }
    }
    return bytes.size == 0 || pass_on(fed, bytes);
}

bool kp_input_end(kp_input *input) {
    const kp_input_settings *settings = &input->settings;
    feeding *fed = &input->fed;
    bool going = fed->magic_size == sizeof fed->magic || pass_on_magic(fed, settings->error);
    if (going && fed->decoder) {
        kp_decoder_finish(fed->decoder, &fed->fault);
    }
    going = going &&
            note_fault(settings, &fed->account, fed->account.summary.name, false, &fed->fault) &&
            kp_reading_finish(fed->reading, false, &fed->account) &&
            conclude(settings, &fed->account, false);
    clear_feeding(fed);
    return going;
}

kp_input *kp_input_new(const kp_input_settings *settings) {
    kp_input *input = calloc(1, sizeof *input);
    if (input) {
        input->settings = *settings;
    }
    return input;
}

void kp_input_free(kp_input *input) {
    if (input) {
        clear_feeding(&input->fed);
    }
    free(input);
}
