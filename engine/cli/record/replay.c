/* Replays a bug report's requests on a server of our own. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/record/logs.h"
#include "cli/record/session.h"

static bool exchange(kp_session *session, const char *name, const char *request) {
    size_t size = 0;
    if (!kp_is_whole_request(request)) {
        kp_say("warning: %s is not a whole JSON-RPC request, and is skipped", name);
        return true;
    }
    char *answer = kp_session_ask(session, name, request, &size);
    if (!answer) {
        return false;
    }
    const char *refusal = kprof_json_member(answer, size, "error", &size);
    if (refusal) {
        const char *message = kprof_json_member(refusal, size, "message", &size);
        kp_say("the server answered %s with the error %.*s", name, (int)size,
               message ? message : "");
    }
    free(answer);
    return true;
}

static bool send_requests(kprof_bug_report *report, kp_session *session) {
    size_t count = kprof_bug_report_count(report);
    size_t done = 0;
    const char *name = NULL;
    kp_say("replaying %zu requests", count);
    for (const char *request; (request = kprof_bug_report_request(report, done, &name)) &&
                              exchange(session, name, request);) {
        done++;
    }
    if (done < count) {
        kp_say("warning: the replay stopped after %zu of %zu requests", done, count);
    }
    return done == count;
}

static bool serve(const kp_recorder *recording, kprof_bug_report *report, const char *definition,
                  const kp_strings *given) {
    kp_strings server = {0};
    kp_strings command = {0};
    kp_session session = {.connection = -1};
    kp_replay_server_program(report, given, true, &server);
    kp_strings_add(&server, definition);
    bool served = kp_replay_server_arguments(report, definition, recording->work, &server) &&
                  kp_wrap_server(recording, &server, &command) == KP_EXIT_OK &&
                  kp_session_open(&session, &command) && send_requests(report, &session);
    kp_session_close(&session);
    kp_strings_free(&command);
    kp_strings_free(&server);
    return served;
}

int kp_replay(const kp_recorder *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs) {
    /* The definition stays beside the log, which names it, so that later reports find it too. */
    kp_path folder;
    kp_path definition;
    kp_path_printf(definition, "%s/definition-%s.kore",
                   realpath(recording->folder, folder) ? folder : recording->folder,
                   recording->tag);
    kprof_bug_report *report = kp_replay_open(tarball, definition, recording->work);
    bool served = report && serve(recording, report, definition, server);
    if (report && kprof_bug_report_error(report)) {
        kp_say("%s", kprof_bug_report_error(report));
    }
    kp_logs_finish(logs, recording, false);
    if (logs->recorded == 0) {
        remove(definition);
    }
    kprof_bug_report_free(report);
    return kp_signals_caught() ? KP_STATUS_SIGNALLED + kp_signals_caught()
           : served            ? KP_EXIT_OK
                               : KP_EXIT_FAILURE;
}
