#include "cli/record/session.h"

#include <arpa/inet.h>
#include <errno.h>
#include <kprof/bug_report.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/record/escort.h"

enum { POLL_MILLISECONDS = 100, BLOCK = 64 * 1024 };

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
            /* Else the end of a request can wait 40 ms, which would count as the server's time. */
            setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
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
    const char *end = text + strlen(text);
    while (text < end && await(connection, POLLOUT)) {
        ssize_t sent = send(connection, text, (size_t)(end - text), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN) {
            return false;
        }
        text += sent > 0 ? sent : 0;
    }
    return text == end;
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

bool kp_session_open(kp_session *session, kp_strings *command) {
    struct sockaddr_in address;
    *session = (kp_session){.connection = -1};
    if (!find_free_port(&address)) {
        return false;
    }
    kp_strings_add(command, "--server-port");
    kp_strings_printf(command, "%u", (unsigned)ntohs(address.sin_port));
    if (!kp_child_start(&session->server, command->at, STDERR_FILENO)) {
        return kp_cannot("run", command->at[0]);
    }
    session->connection = await_connection(&session->server, &address);
    if (session->connection < 0 && !kp_signals_caught()) {
        kp_say("%s ended with status %d before it took a request", kp_base_name(command->at[0]),
               session->server.status);
    }
    return session->connection >= 0;
}

char *kp_session_ask(kp_session *session, const char *name, const char *request, size_t *size) {
    bool sent = send_text(session->connection, request) && send_text(session->connection, "\n");
    char *answer = sent ? receive_line(session->connection, size) : NULL;
    if (!answer && !kp_signals_caught()) {
        kp_say("the server hung up on %s", name);
    }
    return answer;
}

/* SIGINT lets the server write out its log. A signal that we caught has reached it already. */
static void stop(kp_child *server) {
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (size_t i = 0; i < KP_LENGTH(signals) && !kp_child_ended(server); i++) {
        if (i > 0 || !kp_signals_caught()) {
            kill(server->pid, signals[i]);
        }
        for (int left = KP_STOP_SECONDS * KP_PAUSES_A_SECOND; left > 0 && !kp_child_ended(server);
             left--) {
            kp_pause();
        }
    }
}

void kp_session_close(kp_session *session) {
    if (session->connection >= 0) {
        close(session->connection);
    }
    stop(&session->server);
}

bool kp_is_whole_request(const char *request) {
    size_t size = 0;
    return kprof_json_member(request, strlen(request), "method", &size) &&
           kprof_json_member(request, strlen(request), "id", &size);
}
