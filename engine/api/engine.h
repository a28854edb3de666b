/* What stands behind the public handle. */
#ifndef KP_API_ENGINE_H
#define KP_API_ENGINE_H

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "filter/selection.h"
#include "input/input.h"
#include "saved/saved.h"
#include "script/host.h"
#include "spans/tracer.h"

typedef enum kp_stage { KP_STAGE_SET_UP, KP_STAGE_READING, KP_STAGE_FINISHED } kp_stage;

struct kprof {
    kp_profile profile;
    kp_tallies tallies;
    kp_error error;
    bool broken; /* the error is final */
    kp_stage stage;
    locale_t c_locale;
    locale_t callers_locale;
    const char *call; /* the public function at work; NULL between calls */
    bool intruded;    /* a callback has made another call meanwhile, which has not yet returned */
    kprof *baseline;
    size_t compared; /* by this many engines, which keep it alive past kprof_free */
    kp_host_limits limits;
    const char *only_format; /* its name; NULL if any may be asked for */
    kp_host *host;           /* NULL until a script needs it */
    kp_tracer *tracer;
    kp_input_settings input; /* its sink's `self` is the engine */
    kp_feeding *feeding;
    kp_proofs *proofs;       /* the profile's; NULL until needed */
    kp_selection *selection; /* NULL unless narrowed */
    struct kp_export *exporter;
    kp_saved_state saved;
    bool spans_wanted; /* by an export or a C callback */
    kprof_progress_callback progress;
    void *progress_user;
    bool read_other_formats;
    bool is_loading; /* the last server has not said that it is ready */
    bool chooses_samples;
    bool definition_given;
    kp_names definitions_tried;
    kp_names run_names;      /* of the logs among the files given */
    const char *source_path; /* of the log being read */
    kp_buffer text;          /* the last one that was returned */
};

extern const kp_format kp_saved_format;

/* All that kprof reads, in the order of trying. */
extern const kp_format *const kp_formats[];

/* Begins a public call, which is allowed up to `latest`. False if it must fail, as it must for a
 * NULL engine and inside another call. Either way kp_api_status or kp_api_leave must end it, and
 * until then the thread is in the C locale, so that numbers have decimal points. */
bool kp_api_enter(kprof *engine, kp_stage latest, const char *function);

/* After kp_api_enter: false, with a usage error, for an argument that is NULL. A list or bytes may
 * be NULL where they are empty. */
#define KP_GIVEN(engine, argument)                                                                 \
    (kp_api_given(engine, (argument) != NULL, #argument) && (argument))
#define KP_GIVEN_BYTES(engine, bytes, size) kp_api_given(engine, (bytes) || (size) == 0, #bytes)
#define KP_GIVEN_TEXTS(engine, texts, count)                                                       \
    kp_api_given(engine, kp_api_has_texts(texts, count), "any of " #texts)
bool kp_api_given(kprof *engine, bool given, const char *argument);
bool kp_api_has_texts(const char *const *texts, size_t count);

/* Ends a public call whose failure leaves the engine as it was. */
kprof_status kp_api_status(kprof *engine);

/* Ends a public call whose failure is final. */
kprof_status kp_api_leave(kprof *engine);

/* Adds to the options that the report names as narrowing it. */
bool kp_api_note_narrowing(kprof *engine, const char *option, const char *value);

/* For kprof_narrow. */
bool kp_api_narrow_to_proof(kprof *engine, const char *pattern);

/* Ends the set-up, unless that has been done. */
bool kp_api_start_reading(kprof *engine);

/* Loads the definition that a log names, if it is there and the user gave none. */
bool kp_api_definition_named(void *self, kp_text path);

#endif
