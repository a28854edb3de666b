/* Stands in for kontrol, kevm and kmir, and treats servers as pyk does: one for each proof, known
 * by its process id, given GHCRTS=-N1 before the user's, and stopped with SIGTERM, or with SIGINT
 * if it writes a solver transcript.
 *
 *   prove [--kore-rpc-command WORDS] [--proofs N] [--workers N] [--method NAME] [--status N]
 *         [--stop INT|KILL] [--bug-report FILE.tar]
 *
 * The bug report is only the text of its server_instance.json.
 * Proof P sends the requests "P-1" to "P-3". */
#include <arpa/inet.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUESTS = 3, MOST_WORDS = 64, TEXT = 8192 };

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "stand-in prover: %s\n", what);
        _exit(1);
    }
}

static const char *option(char **argv, const char *name, const char *otherwise) {
    for (; argv[0] && argv[1]; argv++) {
        otherwise = strcmp(argv[0], name) == 0 ? argv[1] : otherwise;
    }
    return otherwise;
}

static long number(char **argv, const char *name, const char *otherwise) {
    return strtol(option(argv, name, otherwise), NULL, 10);
}

static void become_server(const char *command) {
    char text[TEXT];
    const char *runtime = getenv("GHCRTS");
    snprintf(text, sizeof text, "-N1%s%s", runtime ? " " : "", runtime ? runtime : "");
    setenv("GHCRTS", text, 1);
    snprintf(text, sizeof text, "%s standin.kore --module M --server-port 0", command);
    char *words[MOST_WORDS] = {strtok(text, " ")};
    for (size_t i = 1; i + 1 < MOST_WORDS && words[i - 1]; i++) {
        words[i] = strtok(NULL, " ");
    }
    if (words[0]) {
        execvp(words[0], words);
    }
    require(false, "cannot start the server");
}

static uint16_t start_server(const char *command, pid_t *server) {
    int ends[2];
    require(pipe(ends) == 0 && (*server = fork()) >= 0, "cannot fork");
    if (*server == 0) {
        dup2(ends[1], STDOUT_FILENO);
        become_server(command);
    }
    close(ends[1]);
    char line[64] = "";
    require(read(ends[0], line, sizeof line - 1) > 0, "the server did not start");
    char *rest = NULL;
    require(strtol(line, &rest, 10) == *server, "the server is not the process that was started");
    return (uint16_t)strtol(rest, NULL, 10);
}

static void prove(char **argv, long proof) {
    pid_t server = 0;
    const char *command = option(argv, "--kore-rpc-command", "kore-rpc-booster");
    uint16_t port = start_server(command, &server);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_port = htons(port)};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "no connection");
    for (int request = 1; request <= REQUESTS; request++) {
        dprintf(connection, "{\"jsonrpc\":\"2.0\",\"id\":\"%ld-%d\",\"method\":\"%s\"}", proof,
                request, option(argv, "--method", "simplify"));
        for (char byte = 0; byte != '\n';) {
            require(read(connection, &byte, 1) == 1, "no answer");
        }
    }
    const char *stop = option(argv, "--stop", strstr(command, "--solver-transcript") ? "INT" : "");
    kill(server, strcmp(stop, "INT") == 0 ? SIGINT : strcmp(stop, "KILL") == 0 ? SIGKILL : SIGTERM);
    waitpid(server, NULL, 0);
}

static void write_bug_report(const char *path, const char *command) {
    FILE *file = fopen(path, "w");
    require(file, "cannot write the bug report");
    char text[TEXT];
    snprintf(text, sizeof text, "%s --llvm-backend-library x.so", command);
    fprintf(file, "{\"exe\": \"%s\", \"extra_args\": [", strtok(text, " "));
    const char *separator = "";
    for (const char *word; (word = strtok(NULL, " ")); separator = ", ") {
        fprintf(file, "%s\"%s\"", separator, word);
    }
    fputs("]}", file);
    fclose(file);
}

static void await_worker(void) {
    int status = 0;
    require(wait(&status) > 0 && status == 0, "a proof failed");
}

int main(int argc, char **argv) {
    require(argc > 1 && strcmp(argv[1], "prove") == 0, "the first word must be `prove`");
    if (option(argv, "--bug-report", NULL)) {
        write_bug_report(option(argv, "--bug-report", ""),
                         option(argv, "--kore-rpc-command", "kore-rpc-booster"));
    }
    long running = 0;
    for (long proof = 1; proof <= number(argv, "--proofs", "1"); proof++) {
        pid_t worker = fork();
        require(worker >= 0, "cannot fork");
        if (worker == 0) {
            prove(argv, proof);
            _exit(0);
        }
        if (++running == number(argv, "--workers", "1")) {
            await_worker();
            running--;
        }
    }
    for (; running > 0; running--) {
        await_worker();
    }
    return (int)number(argv, "--status", "0");
}
