/* What a prover leaves, paired with a log. Form feeds cut the input into proof.json, kcfg.json,
 * pyk's output, a log, and the path of a request in a bug report. */
#include <stdlib.h>

#include "input/intake.h"
#include "proofs/proofs.h"
#include "readers/context_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool check_span(void *self, const kprof_span *span) {
    (void)self;
    if (span->source != KP_SOURCE_PROOF || span->end < 0 ||
        (span->kind == KP_KIND_EDGE_STEP && !span->rule)) {
        abort();
    }
    return true;
}

static bool feed(const kp_input_settings *settings, const char *name, kp_text bytes) {
    kp_intake *intake = kp_intake_new(settings, (kp_source){.name = name, .path = name});
    bool fed = intake && kp_intake_feed(intake, (kp_piece){.bytes = bytes}) &&
               kp_intake_finish(intake, false, NULL);
    kp_intake_free(intake);
    return fed;
}

static void label_some(kp_profile *profile) {
    static const char *const ids[] = {"A-001", "7-001", "7-002", "B-001", "A-001"};
    for (size_t i = 0; i <= KP_COUNT(ids); i++) {
        kp_origin origin = {.file = KP_TEXT("log"), .server = KP_TEXT("log")};
        origin.request = kp_text_of(i < KP_COUNT(ids) ? ids[i] : "");
        profile->labeller.label(profile->labeller.self, &origin, (i + 1) % (KP_COUNT(ids) + 1),
                                KP_NO_STAMP);
    }
}

static bool read_all(kp_profile *profile, kp_text bytes, char **reported) {
    static const kp_format *const formats[] = {&kp_proof_format, &kp_kcfg_format,
                                               &kp_bug_report_format, &kp_log_format, NULL};
    static const char *const names[] = {"A/proof.json", "A/kcfg/kcfg.json", "verbose", "log"};
    kp_input_settings settings = {.profile = profile, .formats = formats};
    kp_proofs *proofs = kp_proofs_new(profile);
    if (!proofs ||
        !kp_profile_listen(profile, &(kp_listener){.ends = KP_ALL_KINDS, .end = check_span})) {
        return false;
    }
    kp_proofs_attach(proofs, &settings, formats);
    const kp_input_settings *survey = settings.survey;
    for (size_t i = 0; i < KP_COUNT(names); i++) {
        if (!feed(survey, names[i], kp_take_field(&bytes, '\f'))) {
            return false;
        }
    }
    if (!(*reported = kp_text_copy(kp_text_trim(bytes))) || !feed(survey, *reported, KP_TEXT("")) ||
        !survey->sink.surveyed(survey->sink.self)) {
        return false;
    }
    label_some(profile);
    size_t count = 0;
    return kp_proofs_finish(proofs, &count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kp_error error = {0};
    kp_profile profile = {0};
    char *reported = NULL;
    bool read = kp_profile_init(&profile, &error) &&
                read_all(&profile, (kp_text){(const char *)data, size}, &reported);
    free(reported);
    kp_profile_free(&profile);
    if (read != (error.status == KPROF_OK)) {
        abort();
    }
    return 0;
}
