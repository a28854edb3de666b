#include <stdio.h>
#include <stdlib.h>

#include "cli/record/recording.h"

#define COMMAND_OPTION "--kore-rpc-command"

static const char *const servers[] = {KP_SERVER, KP_DEVELOPERS_SERVER, NULL};
static const char *const provers[] = {"kontrol", "kevm", "kevm-pyk", NULL};
static const char *const proving[] = {"prove",        "simplify-node", "step-node",
                                      "section-edge", "get-model",     NULL};
/* What these run cannot see the wrapper. */
static const char *const elsewhere[] = {"docker", "podman", "ssh", NULL};

static bool is_named(const char *word, const char *const *names) {
    for (; *names; names++) {
        if (strcmp(kp_base_name(word), *names) == 0) {
            return true;
        }
    }
    return false;
}

/* The position after the subcommand in such as `uv run kevm prove`; 0 if there is none. */
static size_t find_prover_options(const kp_strings *given) {
    for (size_t i = 0; i + 1 < given->count; i++) {
        if (is_named(given->at[i], provers) && is_named(given->at[i + 1], proving)) {
            return i + 2;
        }
    }
    return 0;
}

static bool runs_elsewhere(const kp_strings *given) {
    for (size_t i = 0; i < given->count && !is_named(given->at[i], provers); i++) {
        if (is_named(given->at[i], elsewhere)) {
            return true;
        }
    }
    return false;
}

/* A server command in kontrol.toml would be overridden by ours, and its flags lost. */
static bool configures_server(const kp_strings *given, kp_path path) {
    const char *chosen = kp_strings_value(given, "--config-file");
    const char *root = kp_strings_value(given, "--foundry-project-root");
    kp_path_printf(path, "%s%s",
                   chosen ? chosen
                   : root ? root
                          : ".",
                   chosen ? "" : "/kontrol.toml");
    FILE *file = fopen(path, "r");
    if (!file) {
        return false;
    }
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "#")] = '\0';
        found = strstr(line, "kore-rpc-command") || strstr(line, "kore_rpc_command");
    }
    free(line);
    fclose(file);
    return found;
}

static int refuse_legacy_server(void) {
    kp_say("the kore-rpc server writes no context log: record with " KP_SERVER);
    return KP_EXIT_USAGE;
}

/* Puts the option in place of the words from `begin` up to `end`, with the wrapper in place of the
 * first word of `server_command`. */
static int splice_option(const kp_recording *recording, const kp_strings *given, size_t begin,
                         size_t end, const char *server_command, kp_strings *command) {
    kp_strings server = {0};
    kp_strings wrapped = {0};
    kp_strings_split(&server, server_command);
    int status = server.count > 0 && strcmp(kp_base_name(server.at[0]), "kore-rpc") == 0
                     ? refuse_legacy_server()
                     : kp_wrap_server(recording, &server, &wrapped);
    if (recording->eventlog) {
        kp_strings_add(&wrapped, KP_GENTLE_STOP_OPTION " " KP_GENTLE_STOP_VALUE);
    }
    char *value = kp_strings_join(&wrapped, " ");
    kp_strings_add_all(command, begin, given->at);
    kp_strings_add(command, COMMAND_OPTION);
    kp_strings_add(command, value);
    kp_strings_add_all(command, given->count - end, given->at + end);
    free(value);
    kp_strings_free(&server);
    return status;
}

int kp_prover_direct(const kp_recording *recording, const kp_strings *given, kp_strings *command,
                     bool *directed) {
    *directed = true;
    if (is_named(given->at[0], servers)) {
        return kp_wrap_server(recording, given, command);
    }
    const char *chosen = kp_strings_value(given, COMMAND_OPTION);
    size_t options = find_prover_options(given);
    if (strcmp(kp_base_name(given->at[0]), "kore-rpc") == 0 ||
        (!chosen && kp_strings_has(given, "--no-use-booster"))) {
        return refuse_legacy_server();
    }
    kp_path configuration;
    if (runs_elsewhere(given)) {
        kp_say("servers in a container or on another machine cannot be recorded from outside");
    } else if (chosen) {
        size_t at = kp_strings_find(given, COMMAND_OPTION);
        size_t end = at + (chosen == given->at[at + 1] ? 2 : 1);
        return splice_option(recording, given, at, end, chosen, command);
    } else if (options > 0 && configures_server(given, configuration)) {
        kp_say("%s chooses the server, and kprof leaves that alone. With several workers, repeat "
               "it as " COMMAND_OPTION " so that no log can be lost",
               configuration);
    } else if (options > 0) {
        const char *server =
            kp_strings_has(given, "--use-booster-dev") ? KP_DEVELOPERS_SERVER : KP_SERVER;
        return splice_option(recording, given, options, options, server, command);
    }
    *directed = false;
    kp_strings_add_all(command, given->count, given->at);
    return KP_EXIT_OK;
}
