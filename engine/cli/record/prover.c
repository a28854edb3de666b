#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/record/escort.h"
#include "cli/record/recording.h"
#include "cli/record/settings.h"

static const struct prover {
    const char *name;
    const char *subcommands; /* those that take KP_COMMAND_OPTION */
    const char *settings;
} provers[] = {
    {"kontrol", "prove simplify-node step-node section-edge get-model", "kontrol.toml"},
    {"kevm", "prove", "kevm-pyk.toml"},
    {"kevm-pyk", "prove", "kevm-pyk.toml"},
    {"kmir", "", ""},
    {"komet", "", ""},
    {"kriscv", "", ""},
    {"kimp", "", ""},
};

static bool is_among(const char *word, const char *names) {
    kp_strings words = {0};
    kp_strings_split(&words, names);
    bool found = word && kp_strings_has(&words, kp_base_name(word));
    kp_strings_free(&words);
    return found;
}

/* Finds the prover in such as `uv run kevm prove`, and sets `at` to its place, or to the end. */
static const struct prover *find_prover(const kp_strings *given, size_t *at) {
    for (*at = 0; *at < given->count; ++*at) {
        for (size_t i = 0; i < KP_LENGTH(provers); i++) {
            if (is_among(given->at[*at], provers[i].name)) {
                return &provers[i];
            }
        }
    }
    return NULL;
}

/* What these run cannot see the wrapper. */
static bool runs_elsewhere(const kp_strings *given, size_t prover_at) {
    for (size_t i = 0; i < prover_at; i++) {
        if (is_among(given->at[i], "docker podman ssh")) {
            return true;
        }
    }
    return false;
}

/* `options` has the command line's words first, since they win over the file's. */
static const char *server_command(const kp_strings *options) {
    const char *chosen = kp_strings_value(options, KP_COMMAND_OPTION);
    if (chosen || kp_strings_has(options, "--use-booster-dev")) {
        return chosen ? chosen : KP_DEVELOPERS_SERVER;
    }
    bool legacy =
        kp_strings_find(options, "--no-use-booster") < kp_strings_find(options, "--use-booster");
    return legacy ? KP_LEGACY_SERVER : KP_SERVER;
}

/* Puts the option in place of the user's own, or else before the word at `usual_place`. */
static int splice_option(const kp_recorder *recording, const kp_strings *given, size_t usual_place,
                         const kp_strings *server, kp_direction *direction) {
    kp_strings wrapped = {0};
    if (kp_wrap_server(recording, server, &wrapped) != KP_EXIT_OK) {
        return KP_EXIT_FAILURE;
    }
    kp_path_printf(direction->wrapper, "%s", wrapped.at[0]);
    kp_path_printf(direction->server, "%s", server->count > 0 ? server->at[0] : KP_SERVER);
    if (!kp_escort_possible()) {
        kp_strings_add(&wrapped, KP_GENTLE_STOP_OPTION " " KP_GENTLE_STOP_VALUE);
    }
    size_t begin = usual_place;
    size_t end = usual_place;
    if (kp_strings_value(given, KP_COMMAND_OPTION)) {
        begin = kp_strings_find(given, KP_COMMAND_OPTION);
        end = begin + (strchr(given->at[begin], '=') ? 1 : 2);
    }
    char *value = kp_strings_join(&wrapped, " ");
    kp_strings_add_all(&direction->command, begin, given->at);
    kp_strings_add(&direction->command, KP_COMMAND_OPTION);
    kp_strings_add(&direction->command, value);
    kp_strings_add_all(&direction->command, given->count - end, given->at + end);
    free(value);
    direction->directed = true;
    return KP_EXIT_OK;
}

/* pyk puts .tar in place of the name's ending. */
static void find_bug_report(const kp_strings *options, kp_path tarball) {
    const char *path = kp_strings_value(options, "--bug-report");
    if (path && *kp_base_name(path)) {
        const char *dot = strrchr(kp_base_name(path) + 1, '.');
        kp_path_printf(tarball, "%.*s.tar", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
    }
}

static int refuse_legacy_server(const char *settings) {
    kp_say("the " KP_LEGACY_SERVER " server writes no context log: record with " KP_SERVER "%s%s",
           settings ? ", and change what is chosen in " : "", settings ? settings : "");
    return KP_EXIT_USAGE;
}

static int direct_prover(const kp_recorder *recording, const kp_strings *given,
                         kp_direction *direction) {
    size_t at = 0;
    const struct prover *prover = find_prover(given, &at);
    bool takes_option = prover && is_among(given->at[at + 1], prover->subcommands);
    bool has_option = kp_strings_value(given, KP_COMMAND_OPTION);
    kp_settings settings = {0};
    kp_strings options = {0};
    kp_strings server = {0};
    if (prover && given->at[at + 1] && prover->settings[0]) {
        kp_settings_read(&settings, given, given->at[at + 1], prover->settings);
    }
    kp_strings_add_all(&options, given->count, given->at);
    kp_strings_add_all(&options, settings.words.count, settings.words.at);
    kp_strings_split(&server, server_command(&options));
    find_bug_report(&options, direction->bug_report);
    const char *proofs = kp_strings_value(&options, "--save-directory");
    proofs = proofs ? proofs : kp_strings_value(&options, "--proof-dir");
    kp_path_printf(direction->proofs, "%s", proofs ? proofs : "");
    direction->is_prover = prover != NULL;
    int status = KP_EXIT_OK;
    if (server.count > 0 && is_among(server.at[0], KP_LEGACY_SERVER)) {
        bool by_file = !has_option && !kp_strings_has(given, "--no-use-booster");
        status = refuse_legacy_server(by_file ? settings.file : NULL);
    } else if (runs_elsewhere(given, at)) {
        kp_say("servers in a container or on another machine cannot be recorded from outside");
    } else if (!has_option && takes_option && settings.unclear) {
        kp_say("%s chooses the server in a form that kprof does not read, and leaves alone. Repeat "
               "it as " KP_COMMAND_OPTION " so that no log can be lost",
               settings.file);
    } else if (has_option || takes_option) {
        status = splice_option(recording, given, at + 2, &server, direction);
    }
    kp_strings_free(&server);
    kp_strings_free(&options);
    kp_strings_free(&settings.words);
    return status;
}

int kp_prover_direct(const kp_recorder *recording, const kp_strings *given,
                     kp_direction *direction) {
    if (is_among(given->at[0], KP_SERVER " " KP_DEVELOPERS_SERVER)) {
        direction->directed = true;
        return kp_wrap_server(recording, given, &direction->command);
    }
    int status = is_among(given->at[0], KP_LEGACY_SERVER)
                     ? refuse_legacy_server(NULL)
                     : direct_prover(recording, given, direction);
    if (!direction->directed) {
        kp_strings_add_all(&direction->command, given->count, given->at);
    }
    return status;
}

/* Blanks fill the room that is left, so each member keeps its size and stays JSON. */
static void overwrite_all(char *bytes, size_t size, const char *old, const char *new) {
    size_t room = strlen(old);
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), old, room)); at += room) {
        memset(at, ' ', room);
        memcpy(at, new, strnlen(new, room));
    }
}

void kp_prover_clean_bug_report(const kp_direction *direction) {
#define GENTLE_STOP "\"" KP_GENTLE_STOP_OPTION "\", \"" KP_GENTLE_STOP_VALUE "\""
    struct stat status;
    int file = direction->wrapper[0] ? open(direction->bug_report, O_RDWR) : -1;
    if (file < 0) {
        return;
    }
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes != MAP_FAILED) {
        kp_path wrapper;
        kp_path server;
        kp_path_printf(wrapper, "\"%s\"", direction->wrapper);
        kp_path_printf(server, "\"%s\"", direction->server);
        overwrite_all(bytes, size, wrapper, server);
        overwrite_all(bytes, size, GENTLE_STOP ",", "");
        overwrite_all(bytes, size, ", " GENTLE_STOP, "");
        overwrite_all(bytes, size, GENTLE_STOP, "");
        munmap(bytes, size);
    }
    close(file);
}
