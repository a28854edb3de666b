/* A server of our own, and a connection to it over loopback. */
#ifndef KP_CLI_RECORD_SESSION_H
#define KP_CLI_RECORD_SESSION_H

#include "cli/process.h"

typedef struct kp_session {
    kp_child server;
    int connection;
} kp_session;

/* Adds a free port to the command, starts it and connects. These tell the user when they fail,
 * unless a signal is the cause. Close the session in any case. */
bool kp_session_open(kp_session *session, kp_strings *command);

/* The answer, for the caller to free; NULL if none comes. `name` stands in messages. */
char *kp_session_ask(kp_session *session, const char *name, const char *request, size_t *size);

/* Stops the server, and lets it write out its log. */
void kp_session_close(kp_session *session);

/* The server would wait for ever for the rest of a request that is cut short. */
bool kp_is_whole_request(const char *request);

#endif
