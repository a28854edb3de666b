/* Replays a bug report's requests on a server of our own. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/process.h"
#include "cli/record/logs.h"

enum { STOP_SECONDS = 10, POLL_MILLISECONDS = 100, BLOCK = 64 * 1024 };

static bool local_address(int connection, struct sockaddr_in *address) {
    socklen_t size = sizeof *address;
    return getsockname(connection, (struct sockaddr *)address, &size) == 0;
}

static bool find_free_port(struct sockaddr_in *address) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (probe < 0) {
        return kp_cannot("open", "a socket");
    }
    bool found = (bind(probe, (struct sockaddr *)address, sizeof *address) == 0 &&
                  local_address(probe, address)) ||
                 kp_cannot("find", "a free port");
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

static bool send_text(int connection, const char *text) {
    size_t left = strlen(text);
    while (left > 0 && await(connection, POLLOUT)) {
        ssize_t sent = send(connection, text, left, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN) {
            return false;
        }
        text += sent > 0 ? sent : 0;
        left -= sent > 0 ? (size_t)sent : 0;
    }
    return left == 0;
}

/* For the caller to free; NULL if no whole line comes. */
static char *receive_line(int connection, size_t *size) {
    char *line = NULL;
    *size = 0;
    for (ssize_t more = 1; more > 0 && await(connection, POLLIN);) {
        line = kp_allocated(realloc(line, *size + BLOCK));
        more = recv(connection, line + *size, BLOCK, 0);
        if (more > 0 && line[(*size += (size_t)more) - 1] == '\n') {
            return line;
        }
    }
    free(line);
    return NULL;
}

static bool exchange(int connection, const char *name, const char *request) {
    size_t size = 0;
    /* The server would wait for ever for the rest of a request that is cut short. */
    if (!kprof_json_member(request, strlen(request), "method", &size) ||
        !kprof_json_member(request, strlen(request), "id", &size)) {
        kp_say("warning: %s is not a whole JSON-RPC request, and is skipped", name);
        return true;
    }
    bool sent = send_text(connection, request) && send_text(connection, "\n");
    char *answer = sent ? receive_line(connection, &size) : NULL;
    if (!answer) {
        if (!kp_signals_caught()) {
            kp_say("the server hung up on %s", name);
        }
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

static bool send_requests(kprof_bug_report *report, int connection) {
    size_t count = kprof_bug_report_count(report);
    size_t done = 0;
    const char *name = NULL;
    kp_say("replaying %zu requests", count);
    for (const char *request; (request = kprof_bug_report_request(report, done, &name)) &&
                              exchange(connection, name, request);) {
        done++;
    }
    if (done < count) {
        kp_say("warning: the replay stopped after %zu of %zu requests", done, count);
    }
    return done == count;
}

/* SIGINT lets the server write out its log. A signal that we caught has reached it already. */
static void stop(kp_child *server) {
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (size_t i = 0; i < KP_LENGTH(signals) && !kp_child_ended(server); i++) {
        if (i > 0 || !kp_signals_caught()) {
            kill(server->pid, signals[i]);
        }
        for (int left = STOP_SECONDS * KP_PAUSES_A_SECOND; left > 0 && !kp_child_ended(server);
             left--) {
            kp_pause();
        }
    }
}

static bool serve(kprof_bug_report *report, kp_strings *command) {
    struct sockaddr_in address;
    if (!find_free_port(&address)) {
        return false;
    }
    kp_strings_add(command, "--server-port");
    kp_strings_printf(command, "%u", (unsigned)ntohs(address.sin_port));
    kp_child server;
    if (!kp_child_start(&server, command->at, STDERR_FILENO)) {
        return kp_cannot("run", command->at[0]);
    }
    int connection = await_connection(&server, &address);
    bool served = connection >= 0 && send_requests(report, connection);
    if (connection >= 0) {
        close(connection);
    } else if (!kp_signals_caught()) {
        kp_say("%s ended with status %d before it took a request", kp_base_name(command->at[0]),
               server.status);
    }
    stop(&server);
    return served;
}

int kp_replay(const kp_recording *recording, const char *tarball, const kp_strings *server,
              kp_logs *logs) {
    /* The definition stays beside the log, which names it, so that later reports find it too. */
    kp_path folder;
    kp_path definition;
    kp_path llvm_definition;
    kp_path_printf(definition, "%s/definition-%s.kore",
                   realpath(recording->folder, folder) ? folder : recording->folder,
                   recording->tag);
    kp_path_printf(llvm_definition, KP_LLVM_DEFINITION, recording->work);
    kprof_bug_report *report = kprof_bug_report_open(tarball, definition, llvm_definition);
    kp_strings command = {0};
    bool served = !kprof_bug_report_error(report) &&
                  kp_wrap_server(recording, server, &command) == KP_EXIT_OK &&
                  kp_replay_server_arguments(report, definition, recording->work, &command) &&
                  serve(report, &command);
    if (kprof_bug_report_error(report)) {
        kp_say("%s", kprof_bug_report_error(report));
    }
    kp_logs_finish(logs, recording, false);
    if (logs->recorded == 0) {
        remove(definition);
    }
    kp_strings_free(&command);
    kprof_bug_report_free(report);
    return kp_signals_caught() ? KP_STATUS_SIGNALLED + kp_signals_caught() : !served;
}
