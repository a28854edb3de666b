#include "input/input.h"

#include <stdlib.h>

#include "input/ahead.h"
#include "input/decoder.h"
#include "input/intake.h"

enum { DECODED_BYTES = 128 * 1024 };

/* Damage leaves what was read before it; so does an unreadable file among many. */
static bool note_fault(kp_profile *profile, kp_input *input, const char *name, bool in_folder,
                       const kp_error *fault) {
    if (fault->status == KPROF_OK) {
        return true;
    }
    bool bearable =
        fault->status == KPROF_ERROR_INPUT || (fault->status == KPROF_ERROR_IO && in_folder);
    if (!bearable || profile->strict) {
        return kp_fail(profile->error, fault->status, "%s: %s", name, fault->message);
    }
    return kp_describe(&profile->texts, &input->account.partial, name, 0, fault->message) ||
           kp_fail_memory(profile->error);
}

/* An input that is damaged before its first record is only a loss, if it is one of several. */
static bool conclude(const kp_input_settings *settings, kp_input *input, bool stopped,
                     bool is_alone) {
    kp_profile *profile = settings->profile;
    kp_input_row *account = &input->account;
    if (stopped || (account->files == 0 && account->partial.size > 0 && !is_alone)) {
        account->format = account->format.size > 0 ? account->format : KP_TEXT("json");
        if (!kp_describe(&profile->texts, &account->partial, account->name.at, 0,
                         "reading was stopped")) {
            return kp_fail_memory(profile->error);
        }
    } else if (account->files == 0) {
        return kp_fail_without_records(account, input->content, profile->error);
    }
    return settings->sink.account(settings->sink.self, account);
}

/* One call of kp_input_read. */
typedef struct session {
    const kp_input_settings *settings;
    kp_ahead *ahead;
    kp_input *inputs;
    size_t count;
    size_t concluded; /* how many of them the sink has been told of */
    kp_intake *intake;
    kp_input *current;
    bool stopped, surveyed;
} session;

static bool conclude_inputs_before(session *state, size_t input, bool stopped) {
    for (; state->concluded < input; state->concluded++) {
        if (!conclude(state->settings, &state->inputs[state->concluded], stopped,
                      state->count == 1)) {
            return false;
        }
    }
    return true;
}

static bool begin_source(session *state, const kp_block *block) {
    const kp_listed_file *file = block->file;
    if (block->name.failed) {
        return kp_fail_memory(state->settings->profile->error);
    }
    bool surveys = block->pass == KP_PASS_SURVEY;
    state->current = surveys ? NULL : &state->inputs[file->input];
    state->intake = kp_intake_new(surveys ? state->settings->survey : state->settings,
                                  (kp_source){.name = block->name.at,
                                              .path = file->is_pipe ? NULL : file->path,
                                              .is_member = file->in_folder || block->member_at > 0,
                                              .member_at = block->member_at});
    return state->intake != NULL;
}

static bool end_source(session *state, bool stopped) {
    bool going = !state->intake || kp_intake_finish(state->intake, stopped, state->current);
    kp_intake_free(state->intake);
    state->intake = NULL;
    return going;
}

/* Damage is passed over here, since the main pass meets it again. */
static bool survey_block(session *state, const kp_block *block) {
    const kp_sink *sink = &state->settings->survey->sink;
    if (block->fault.status == KPROF_ERROR_MEMORY) {
        return kp_fail_memory(state->settings->profile->error);
    }
    if ((block->is_first && sink->appetite(sink->self) == KP_WANTS_MORE &&
         !begin_source(state, block)) ||
        (state->intake && !kp_intake_feed(state->intake, kp_block_piece(block)))) {
        return false;
    }
    kp_appetite appetite = sink->appetite(sink->self);
    if (appetite == KP_WANTS_NOTHING) {
        kp_ahead_end_survey(state->ahead);
    }
    if (state->intake && appetite == KP_WANTS_MORE && !kp_intake_gave_up(state->intake)) {
        return !block->is_last || end_source(state, false);
    }
    kp_ahead_skip(state->ahead, block);
    return end_source(state, true);
}

static bool end_survey(session *state) {
    const kp_input_settings *survey = state->surveyed ? NULL : state->settings->survey;
    state->surveyed = true;
    return !survey || survey->sink.surveyed(survey->sink.self);
}

static bool read_block(session *state, const kp_block *block) {
    const kp_listed_file *file = block->file;
    if (block->pass == KP_PASS_SURVEY) {
        return survey_block(state, block);
    }
    if ((block->pass == KP_PASS_MAIN &&
         !(end_survey(state) && conclude_inputs_before(state, file->input, false))) ||
        (block->is_first && !begin_source(state, block))) {
        return false;
    }
    const char *name = kp_path_name(file->path);
    if (state->intake) {
        name = kp_intake_name(state->intake);
        if (!kp_intake_feed(state->intake, kp_block_piece(block))) {
            return false;
        }
        if (kp_intake_gave_up(state->intake)) {
            kp_ahead_skip(state->ahead, block);
        }
    }
    return !block->is_last ||
           ((state->stopped || note_fault(state->settings->profile, &state->inputs[file->input],
                                          name, file->in_folder, &block->fault)) &&
            end_source(state, state->stopped));
}

static bool read_blocks(session *state, uint64_t total) {
    const kp_sink *sink = &state->settings->sink;
    const kp_block *block = NULL;
    uint64_t done = 0;
    while (kp_ahead_next(state->ahead, &block)) {
        if (block && !read_block(state, block)) {
            return false;
        }
        done = block ? block->progress : done;
        total = total > 0 && done > total ? done : total; /* a file has grown */
        if (!state->stopped && sink->progress && !sink->progress(sink->self, done, total)) {
            state->stopped = true;
            kp_ahead_stop(state->ahead);
            /* On an idle pipe the worker may hold bytes still, and they count as read. */
            if (block) {
                break;
            }
        }
    }
    return end_source(state, state->stopped) && end_survey(state);
}

bool kp_input_read(const kp_input_settings *settings, size_t count, const char *const *paths) {
    kp_error *error = settings->profile->error;
    session state = {
        .settings = settings, .count = count, .inputs = calloc(count + 1, sizeof(kp_input))};
    if (!state.inputs) {
        return kp_fail_memory(error);
    }
    kp_listing listing = {0};
    bool going = true;
    for (size_t i = 0; going && i < count; i++) {
        state.inputs[i].account.name = kp_text_of(kp_path_name(paths[i]));
        going = kp_listing_add(&listing, paths[i], i, error);
    }
    for (size_t i = 0; going && settings->sink.listed && i < listing.count; i++) {
        going = settings->sink.listed(settings->sink.self, listing.files[i].path);
    }
    state.ahead = going ? kp_ahead_start(&listing, settings) : NULL;
    going = state.ahead && read_blocks(&state, kp_listing_bytes(&listing)) &&
            conclude_inputs_before(&state, count, state.stopped);
    if (state.ahead) {
        kp_ahead_free(state.ahead);
    }
    kp_intake_free(state.intake);
    kp_listing_free(&listing);
    free(state.inputs);
    return going;
}

struct kp_feeding {
    const kp_input_settings *settings;
    kp_intake *intake;
    char magic[KP_DECODER_MAGIC_BYTES];
    size_t magic_size;
    kp_decoder *decoder;
    kp_error fault;
    char decoded[DECODED_BYTES];
};

kp_feeding *kp_feeding_new(const kp_input_settings *settings, const char *name) {
    kp_feeding *fed = calloc(1, sizeof *fed);
    if (!fed || !(fed->intake = kp_intake_new(settings, (kp_source){.name = name}))) {
        free(fed);
        kp_fail_memory(settings->profile->error);
        return NULL;
    }
    fed->settings = settings;
    return fed;
}

void kp_feeding_free(kp_feeding *fed) {
    if (fed) {
        kp_intake_free(fed->intake);
        kp_decoder_free(fed->decoder);
    }
    free(fed);
}

static bool pass_on(kp_feeding *fed, kp_text bytes) {
    if (!fed->decoder) {
        return kp_intake_feed(fed->intake, (kp_piece){.bytes = bytes});
    }
    for (;;) {
        size_t size =
            kp_decoder_step(fed->decoder, &bytes, fed->decoded, DECODED_BYTES, &fed->fault);
        if (size == 0) {
            return true;
        }
        if (!kp_intake_feed(fed->intake, (kp_piece){.bytes = {fed->decoded, size}})) {
            return false;
        }
    }
}

static bool pass_on_magic(kp_feeding *fed) {
    kp_text magic = {fed->magic, fed->magic_size};
    if (kp_decoder_recognises(magic) && !(fed->decoder = kp_decoder_new(magic))) {
        return kp_fail_memory(fed->settings->profile->error);
    }
    return pass_on(fed, magic);
}

bool kp_feeding_add(kp_feeding *fed, kp_text bytes) {
    while (fed->magic_size < sizeof fed->magic && bytes.size > 0) {
        fed->magic[fed->magic_size++] = bytes.at[0];
        bytes = kp_text_from(bytes, 1);
        if (fed->magic_size == sizeof fed->magic && !pass_on_magic(fed)) {
            return false;
        }
    }
    return bytes.size == 0 || pass_on(fed, bytes);
}

bool kp_feeding_finish(kp_feeding *fed) {
    if (fed->magic_size < sizeof fed->magic && !pass_on_magic(fed)) {
        return false;
    }
    if (fed->decoder) {
        kp_decoder_finish(fed->decoder, &fed->fault);
    }
    kp_input input = {.account.name = kp_text_of(kp_intake_name(fed->intake))};
    return note_fault(fed->settings->profile, &input, input.account.name.at, false, &fed->fault) &&
           kp_intake_finish(fed->intake, false, &input) &&
           conclude(fed->settings, &input, false, true);
}
