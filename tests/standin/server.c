/* Stands in for kore-rpc-booster, as far as recording can tell. It puts the words of KORE_RPC_OPTS
 * before its arguments, refuses a repeated option, deletes its log file as it starts, serves
 * JSON-RPC on a loopback port, dies of SIGTERM and shuts down in order on SIGINT.
 *
 * It prints "PID PORT" once it listens. STANDIN_NOTES names a file to which it adds its arguments,
 * GHCRTS and the ids of the requests. The method "crash" kills it, and "hang" is never answered. */
#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/json.h"

enum { MOST_WORDS = 256, LOADING_MILLISECONDS = 20, IDLE_SECONDS = 120 };

static const char *words[MOST_WORDS];
static size_t word_count;
static FILE *log_file;
static FILE *notes;
static volatile sig_atomic_t interrupted;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "stand-in server: %s\n", what);
        exit(1);
    }
}

static void add_word(const char *word) {
    require(word_count + 1 < MOST_WORDS, "too many arguments");
    words[word_count++] = word;
}

/* The word after `name`, "" after the last word, or NULL. */
static const char *option(const char *name) {
    const char *value = NULL;
    for (size_t i = 0; i < word_count && strcmp(words[i], "+RTS") != 0; i++) {
        if (strcmp(words[i], name) == 0) {
            require(!value, "an option is repeated");
            value = i + 1 < word_count ? words[i + 1] : "";
        }
    }
    return value;
}

KP_PRINTF(1, 2) static void log_line(const char *format, ...) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    fprintf(log_file, "{\"timestamp\":\"%lld%09ld\",\"context\":", (long long)now.tv_sec,
            now.tv_nsec);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log_file, format, arguments);
    va_end(arguments);
    fputs("}\n", log_file);
    fflush(log_file);
}

static void write_eventlog(void) {
    static const char empty[] = "hdrbhetbhetehdredatb\xff\xff";
    const char *options = getenv("GHCRTS");
    const char *output = options ? strstr(options, "-ol") : NULL;
    if (output) {
        char *path = strndup(output + 3, strcspn(output + 3, " "));
        FILE *file = path ? fopen(path, "wb") : NULL;
        require(file && fputs(empty, file) >= 0 && fclose(file) == 0, "cannot write the eventlog");
        free(path);
    }
}

static void open_files(void) {
    const char *path = getenv("STANDIN_NOTES");
    notes = fopen(path ? path : "/dev/null", "a");
    require(notes, "cannot write the notes");
    for (size_t i = 0; i < word_count; i++) {
        fprintf(notes, "%s ", words[i]);
    }
    const char *runtime = getenv("GHCRTS");
    fprintf(notes, "\nGHCRTS=%s\n", runtime ? runtime : "");
    fflush(notes);
    write_eventlog();
    log_file = stderr;
    const char *format = option("--log-format");
    if ((path = option("--log-file"))) {
        require(format && strcmp(format, "json") == 0 && option("--log-timestamps"),
                "it writes only JSON with timestamps");
        unlink(path);
        require((log_file = fopen(path, "a")), "cannot write the log");
    }
}

static int listen_on_loopback(void) {
    const char *port = option("--server-port");
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr = {htonl(INADDR_LOOPBACK)},
                                  .sin_port = htons((uint16_t)strtol(port ? port : "0", NULL, 10))};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
                listen(listener, 1) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &size) == 0,
            "cannot listen");
    printf("%ld %u\n", (long)getpid(), (unsigned)ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void answer(int connection, kp_text request) {
    kp_text quoted = kp_json_string_body(kp_json_member(request, KP_TEXT("id")));
    kp_text method = kp_json_string_body(kp_json_member(request, KP_TEXT("method")));
    char id[256];
    snprintf(id, sizeof id, "%.*s", (int)quoted.size, quoted.size > 0 ? quoted.at : "");
    fprintf(notes, "request %s\n", id);
    log_line("[\"proxy\"],\"message\":\"Processing request %s\"", id);
    static const char *const lines[] = {"\"detail\"],\"message\":\"STANDIN.lemma\"",
                                        "\"match\",\"failure\",\"continue\"],\"message\":\"No\""};
    for (size_t i = 0; i < KP_COUNT(lines); i++) {
        log_line("[{\"request\":\"%s\"},\"booster\",\"simplify\",{\"term\":\"1234567\"},"
                 "{\"simplification\":\"%064x\"},%s",
                 id, 0xABCU, lines[i]);
    }
    fflush(notes);
    require(!kp_text_equal(method, KP_TEXT("crash")), "asked to crash");
    if (!kp_text_equal(method, KP_TEXT("hang"))) {
        log_line("[{\"request\":\"%s\"},\"proxy\",\"timing\"],\"message\":"
                 "{\"method\":\"SimplifyM\",\"time\":1.0e-4,\"kore-time\":0}",
                 id);
        bool known = kp_text_equal(method, KP_TEXT("simplify"));
        dprintf(connection, "{\"jsonrpc\":\"2.0\",\"id\":\"%s\",%s}\n", id,
                known ? "\"result\":{}" : "\"error\":{\"message\":\"Method not found\"}");
    }
}

static bool await_input(int descriptor) {
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    while (!interrupted && poll(&watched, 1, LOADING_MILLISECONDS) <= 0) {
    }
    return !interrupted;
}

static void serve(int connection) {
    kp_buffer received = {0};
    char block[4096];
    for (ssize_t size; await_input(connection) && (size = read(connection, block, 4096)) > 0;) {
        kp_buffer_add(&received, (kp_text){block, (size_t)size});
        kp_text rest = kp_buffer_text(&received);
        kp_text request;
        if (kp_json_take_value(&rest, &request)) {
            answer(connection, request);
            kp_buffer_truncate(&received, 0);
        }
    }
    kp_buffer_free(&received);
    close(connection);
}

static void on_interrupt(int number) {
    interrupted = number;
}

int main(int argc, char **argv) {
    static char options[8192];
    const char *given = getenv("KORE_RPC_OPTS");
    snprintf(options, sizeof options, "%s", given ? given : "");
    for (char *word = strtok(options, " \t\n"); word; word = strtok(NULL, " \t\n")) {
        add_word(word);
    }
    for (int i = 1; i < argc; i++) {
        add_word(argv[i]);
    }
    if (option("--version")) {
        puts("stand-in");
        return 0;
    }
    signal(SIGINT, on_interrupt);
    alarm(IDLE_SECONDS); /* a failing spec leaves nothing running */
    open_files();
    log_line(
        "[\"proxy\"],\"message\":\"Loading definition from standin.kore, main module \\\"M\\\"\"");
    poll(NULL, 0, LOADING_MILLISECONDS);
    log_line("[\"proxy\"],\"message\":\"Starting RPC server\"");
    int listener = listen_on_loopback();
    while (await_input(listener)) {
        int connection = accept(listener, NULL, NULL);
        require(connection >= 0, "cannot accept");
        serve(connection);
    }
    log_line("[\"proxy\"],\"message\":\"Server shutting down\"");
    return 0;
}
