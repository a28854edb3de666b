/* Stands in for kore-rpc-booster, as far as recording can tell. It puts the words of KORE_RPC_OPTS
 * before its arguments, refuses a repeated option, deletes its log file as it starts, serves
 * JSON-RPC on a loopback port, and buffers its log. SIGTERM kills it with the buffer unwritten, and
 * so does a second SIGINT; on one SIGINT it shuts down in order.
 *
 * It calls "Kore", which takes a few milliseconds, where the real proxy does under the same flags.
 * An `execute` aborts once, unless the definition has the word "repaired", and then branches. Kore
 * turns the branch into a step, so the answer needs that fallback. A request whose id starts with
 * "unstable" gets another state each time, and one with "needs-a-pass" another without any pass.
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
enum { LOG_BUFFER = 4096, FLUSH_MILLISECONDS = 1000, KORE_MILLISECONDS = 8 };

static const char *words[MOST_WORDS];
static size_t word_count;
static FILE *log_file;
static size_t unwritten;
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

static void flush_log(void) {
    fflush(log_file);
    unwritten = 0;
}

/* Whole lines are written, when the next one does not fit. */
KP_PRINTF(1, 2) static void log_line(const char *format, ...) {
    char line[LOG_BUFFER / 2];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (unwritten + strlen(line) > LOG_BUFFER) {
        flush_log();
    }
    unwritten += (size_t)fprintf(log_file, "{\"timestamp\":\"%lld%09ld\",\"context\":%s}\n",
                                 (long long)now.tv_sec, now.tv_nsec, line);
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
        static char buffer[2 * LOG_BUFFER];
        setvbuf(log_file, buffer, _IOFBF, sizeof buffer);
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

static void narrate(const char *id, const char *text) {
    log_line("[{\"request\":\"%s\"},\"proxy\"],\"message\":\"%s\"", id, text);
}

static void log_timing(const char *id, const char *context, const char *method, int calls) {
    log_line("[{\"request\":\"%s\"},\"proxy\",\"timing\"%s],\"message\":"
             "{\"method\":\"%s\",\"time\":%g,\"kore-time\":%g}",
             id, context, method, 1e-4 + calls * KORE_MILLISECONDS / 1e3,
             calls * KORE_MILLISECONDS / 1e3);
}

static void call_kore(const char *id, const char *context, const char *method, bool wanted) {
    poll(NULL, 0, wanted ? KORE_MILLISECONDS : 0);
    log_timing(id, context, method, wanted);
}

static int pass_unless(const char *id, const char *flag) {
    if (option(flag)) {
        return 0;
    }
    narrate(id, "Simplifying execution state");
    call_kore(id, "", "SimplifyM", true);
    return 1;
}

/* Returns the number of passes. */
static int fall_back(const char *id, const char *halt, const char *outcome) {
    narrate(id, halt);
    narrate(id, "Simplifying booster state and falling back to Kore");
    int passes = pass_unless(id, "--no-fallback-simplify");
    narrate(id, "Executing fall-back request");
    call_kore(id, ",\"kore\"", "ExecuteM", true);
    narrate(id, outcome);
    return passes;
}

static bool is_repaired(void) {
    char text[256] = "";
    for (size_t i = 0; i < word_count; i++) {
        FILE *file = strstr(words[i], ".kore") ? fopen(words[i], "r") : NULL;
        if (file) {
            text[fread(text, 1, sizeof text - 1, file)] = '\0';
            fclose(file);
        }
    }
    return strstr(text, "repaired");
}

static void execute(const char *id, char *result, size_t size) {
    static const char stepped[] =
        "kore depth-bound, continuing... (currently at Depth {getNat = 1})";
    const char *reasons = option("--fallback-on");
    bool aborts = !is_repaired();
    bool steps = !reasons || strstr(reasons, "Branching");
    narrate(id, "Starting execute request");
    int passes = aborts ? fall_back(id, "Booster Aborted at Depth {getNat = 0}", stepped) : 0;
    passes += steps ? fall_back(id, "Booster Branching at Depth {getNat = 0}", stepped) : 0;
    narrate(id, "Booster TerminalRule at Depth {getNat = 1}");
    passes += pass_unless(id, "--no-post-exec-simplify");
    log_timing(id, "", "ExecuteM", aborts + steps);
    long state = strstr(id, "unstable") ? (long)getpid() : strstr(id, "needs-a-pass") && !passes;
    snprintf(result, size, "\"result\":{\"reason\":\"%s\",\"state\":%ld,\"logs\":[%d]}",
             steps ? "terminal-rule" : "branching", state, passes);
}

static bool is_set(kp_text request, const char *parameter) {
    kp_text parameters = kp_json_member(request, KP_TEXT("params"));
    return kp_text_equal(kp_json_member(parameters, kp_text_of(parameter)), KP_TEXT("true"));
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
        for (clock_t end = clock() + CLOCKS_PER_SEC / 50;
             getenv("STANDIN_SPIN") && clock() < end;) {
        } /* gives perf something to sample */
    }
    fflush(notes);
    require(!kp_text_equal(method, KP_TEXT("crash")), "asked to crash");
    char result[256] = "\"result\":{}";
    if (kp_text_equal(method, KP_TEXT("hang"))) {
        return;
    }
    if (kp_text_equal(method, KP_TEXT("execute")) && is_set(request, "booster-only")) {
        narrate(id, "Starting execute request");
        log_timing(id, "", "ExecuteM", 0);
        snprintf(result, sizeof result, "\"result\":{\"reason\":\"aborted\"}");
    } else if (kp_text_equal(method, KP_TEXT("execute"))) {
        execute(id, result, sizeof result);
    } else if (kp_text_equal(method, KP_TEXT("implies"))) {
        call_kore(id, "", "ImpliesM", !is_set(request, "assume-defined"));
    } else if (kp_text_equal(method, KP_TEXT("simplify"))) {
        call_kore(id, "", "SimplifyM", !is_set(request, "booster-only"));
    } else {
        call_kore(id, "", "SimplifyM", false);
        snprintf(result, sizeof result, "\"error\":{\"message\":\"Method not found\"}");
    }
    dprintf(connection, "{\"jsonrpc\":\"2.0\",\"id\":\"%s\",%s}\n", id, result);
}

static bool await_input(int descriptor) {
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    for (int idle = 0; !interrupted && poll(&watched, 1, LOADING_MILLISECONDS) <= 0;) {
        if ((idle += LOADING_MILLISECONDS) == FLUSH_MILLISECONDS) {
            flush_log();
        }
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

/* STANDIN_LINGER gives the milliseconds that starting and shutting down take. */
static void linger(int otherwise) {
    const char *given = getenv("STANDIN_LINGER");
    poll(NULL, 0, given ? (int)strtol(given, NULL, 10) : otherwise);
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
    require(!option("--refused"), "it has no such option");
    struct sigaction once = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &once, NULL);
    alarm(IDLE_SECONDS); /* a failing spec leaves nothing running */
    open_files();
    const char *definition = getenv("STANDIN_DEFINITION");
    log_line("[\"proxy\"],\"message\":\"Loading definition from %s, main module \\\"M\\\"\"",
             definition ? definition : "standin.kore");
    flush_log();
    linger(LOADING_MILLISECONDS);
    log_line("[\"proxy\"],\"message\":\"Starting RPC server\"");
    int listener = listen_on_loopback();
    while (await_input(listener)) {
        int connection = accept(listener, NULL, NULL);
        require(connection >= 0, "cannot accept");
        serve(connection);
    }
    linger(0);
    log_line("[\"proxy\"],\"message\":\"Server shutting down\"");
    flush_log();
    _exit(0); /* a leak check at exit would fail while kprof is attached */
}
