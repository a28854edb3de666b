#include "cli/record/replay.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/messages.h"
#include "cli/record/process.h"
#include "cli/record/replay_server.h"
#include "cli/record/wrapper.h"

enum { STOP_SECONDS = 10, POLL_MILLISECONDS = 100, BLOCK = 64 * 1024 };

static bool local_address(int connection, struct sockaddr_in *address) {
    socklen_t size = sizeof *address;
    return getsockname(connection, (struct sockaddr *)address, &size) == 0;
}

static bool find_free_port(struct sockaddr_in *address, kp_error *error) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0) {
        return kp_fail_file(error, "open", "a socket");
    }
    bool found = (bind(probe, (struct sockaddr *)address, sizeof *address) == 0 &&
                  local_address(probe, address)) ||
                 kp_fail_file(error, "find", "a free port");
    close(probe);
    return found;
}

/* The connection, once the server listens; -1 if it ends first. */
static int await_connection(kp_child *server, const struct sockaddr_in *address) {
    for (; !kp_child_ended(server) && !kp_signals_caught(); kp_pause()) {
        int connection = socket(AF_INET, SOCK_STREAM, 0);
        if (connection < 0) {
            break;
        }
        /* While nothing listens there, a socket that draws the same port connects to itself. */
        struct sockaddr_in own = {0};
        if (connect(connection, (const struct sockaddr *)address, sizeof *address) == 0 &&
            local_address(connection, &own) && own.sin_port != address->sin_port) {
            return connection;
        }
        close(connection);
    }
    return -1;
}

static bool await(int connection, short event) {
    struct pollfd watched = {.fd = connection, .events = event};
    while (!kp_signals_caught()) {
        if (poll(&watched, 1, POLL_MILLISECONDS) > 0) {
            return true;
        }
    }
    return false;
}

static bool send_text(int connection, kp_text text) {
    while (text.size > 0 && await(connection, POLLOUT)) {
        ssize_t sent = send(connection, text.at, text.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN) {
            return false;
        }
        text = kp_text_from(text, sent > 0 ? (size_t)sent : 0);
    }
    return text.size == 0;
}

static bool receive_line(int connection, kp_buffer *line) {
    char block[BLOCK];
    kp_buffer_truncate(line, 0);
    for (ssize_t size;
         await(connection, POLLIN) && (size = recv(connection, block, sizeof block, 0)) > 0;) {
        kp_buffer_add(line, (kp_text){block, (size_t)size});
        if (memchr(block, '\n', (size_t)size)) {
            return true;
        }
    }
    return false;
}

/* The server would wait for ever for the rest of a request that is cut short. */
static bool is_request(kp_text text) {
    kp_text value;
    return kp_json_take_value(&text, &value) && kp_text_trim(text).size == 0 &&
           kp_json_member(value, KP_TEXT("method")).size > 0 &&
           kp_json_member(value, KP_TEXT("id")).size > 0;
}

static bool exchange(int connection, const char *name, kp_buffer *text, kp_error *error) {
    if (!is_request(kp_buffer_text(text))) {
        kp_say("warning: %s is not a whole JSON-RPC request, and is skipped", name);
        return true;
    }
    kp_buffer_add_byte(text, '\n');
    if (!send_text(connection, kp_buffer_text(text)) || !receive_line(connection, text)) {
        return !kp_signals_caught() &&
               kp_fail(error, KPROF_ERROR_IO, "the server hung up on %s", name);
    }
    kp_text refusal = kp_json_member(kp_buffer_text(text), KP_TEXT("error"));
    if (refusal.size > 0) {
        kp_text message = kp_json_member(refusal, KP_TEXT("message"));
        kp_say("the server answered %s with the error %.*s", name, (int)message.size,
               message.size > 0 ? message.at : "");
    }
    return true;
}

static void send_requests(const kp_bug_report *report, int connection, kp_error *error) {
    kp_buffer text = {0};
    size_t done = 0;
    kp_say("replaying %zu requests", report->count);
    while (done < report->count && kp_bug_report_request(report, done, &text, error) &&
           exchange(connection, report->requests[done].name, &text, error)) {
        done++;
    }
    if (done < report->count) {
        kp_say("warning: the replay stopped after %zu of %zu requests", done, report->count);
    }
    kp_buffer_free(&text);
}

/* SIGINT lets the server write out its log. A signal that we caught has reached it already. */
static void stop(kp_child *server) {
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (size_t i = 0; i < KP_COUNT(signals) && !kp_child_ended(server); i++) {
        if (i > 0 || !kp_signals_caught()) {
            kill(server->pid, signals[i]);
        }
        kp_child_wait(server, STOP_SECONDS);
    }
}

static void serve(const kp_bug_report *report, kp_strings *command, kp_error *error) {
    struct sockaddr_in address;
    if (!find_free_port(&address, error)) {
        return;
    }
    char port[8];
    snprintf(port, sizeof port, "%u", (unsigned)ntohs(address.sin_port));
    kp_strings_add(command, "--server-port");
    kp_strings_add(command, port);
    kp_child server;
    if (!kp_child_start(&server, command, true, error)) {
        return;
    }
    int connection = await_connection(&server, &address);
    if (connection >= 0) {
        send_requests(report, connection, error);
        close(connection);
    } else if (!kp_signals_caught()) {
        kp_fail(error, KPROF_ERROR_IO, "%s ended with status %d before it took a request",
                kp_base_name(command->at[0]), server.status);
    }
    stop(&server);
}

int kp_replay(const kp_recording *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs, kp_error *error) {
    /* The definition stays beside the log, which names it, so that later reports find it too. */
    kp_bug_report report = {0};
    kp_path folder;
    kp_path_printf(report.definition, "%s/definition-%s.kore",
                   realpath(recording->folder, folder) ? folder : recording->folder,
                   recording->tag);
    kp_path_printf(report.llvm_definition, "%s/llvm-definition.kore", recording->work);
    kp_strings command = {0};
    kp_path wrapper;
    if (kp_bug_report_read(&report, tarball, error) &&
        kp_wrapper_make(recording, server->count > 0 ? server->at[0] : KP_SERVER, wrapper, error)) {
        kp_strings_add(&command, wrapper);
        for (size_t i = 1; i < server->count; i++) {
            kp_strings_add(&command, server->at[i]);
        }
        if (kp_replay_server_arguments(&report, recording->work, &command, error)) {
            serve(&report, &command, error);
        }
    }
    kp_logs_finish(logs, recording, false);
    if (logs->recorded == 0) {
        remove(report.definition);
    }
    kp_strings_free(&command);
    kp_bug_report_free(&report);
    return kp_signals_caught() ? KP_STATUS_SIGNALLED + kp_signals_caught()
                               : error->status != KPROF_OK;
}
