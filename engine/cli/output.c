#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static const char *volatile unfinished;

void kp_end_by_signal(int number) {
    if (unfinished) {
        unlink(unfinished);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* The name is hidden, so that a reader of the folder passes it over. */
static FILE *open_beside(kp_output *output, mode_t mode) {
    const char *name = kp_base_name(output->path);
    kp_path_printf(output->temporary, "%.*s.%s.XXXXXX", (int)(name - output->path), output->path,
                   name);
    unfinished = output->temporary;
    int descriptor = mkstemp(output->temporary);
    if (descriptor < 0) {
        unfinished = NULL;
        return NULL;
    }
    fchmod(descriptor, mode);
    return kp_allocated(fdopen(descriptor, "wb"));
}

bool kp_output_open(kp_output *output, const char *path) {
    *output = (kp_output){.file = stdout};
    if (!kp_is_standard_stream(path)) {
        struct stat status;
        bool exists = stat(path, &status) == 0;
        bool special = exists && !S_ISREG(status.st_mode);
        /* A link is written through, not replaced. */
        if (!exists || special || !realpath(path, output->path)) {
            kp_path_printf(output->path, "%s", path);
        }
        output->file = special ? fopen(path, "wb")
                               : open_beside(output, exists ? status.st_mode & 0777 : usual_mode());
    }
    if (!output->file) {
        return kp_cannot("write", path);
    }
    output->on_pipe = signal(SIGPIPE, SIG_IGN);
    output->on_size = signal(SIGXFSZ, SIG_IGN);
    return true;
}

bool kp_output_write(kp_output *output, const void *bytes, size_t size) {
    if (output->failure == 0 && size > 0 && fwrite(bytes, 1, size, output->file) != size) {
        output->failure = errno;
    }
    return output->failure == 0;
}

bool kp_output_close(kp_output *output, bool keep) {
    bool is_file = output->file != stdout;
    if ((is_file ? fclose(output->file) : fflush(stdout)) != 0 && output->failure == 0) {
        output->failure = errno;
    }
    signal(SIGPIPE, output->on_pipe);
    signal(SIGXFSZ, output->on_size);
    if (output->temporary[0] && keep && output->failure == 0 &&
        rename(output->temporary, output->path) != 0) {
        output->failure = errno;
    }
    if (output->temporary[0] && (!keep || output->failure != 0)) {
        unlink(output->temporary);
    }
    unfinished = NULL;
    errno = output->failure;
    return errno == 0 || errno == EPIPE ||
           kp_cannot("write", is_file ? output->path : "to standard output");
}

int kp_output_whole(const char *path, const void *bytes, size_t size) {
    kp_output output;
    if (!kp_output_open(&output, path)) {
        return KP_EXIT_FAILURE;
    }
    kp_output_write(&output, bytes, size);
    return kp_output_close(&output, true) ? KP_EXIT_OK : KP_EXIT_FAILURE;
}

int kp_output_text(const char *path, const char *text) {
    return kp_output_whole(path, text, strlen(text));
}

bool kp_output_compressed(const char *path, FILE *plain, kprof_compression compression) {
    kp_output output;
    if (!kp_output_open(&output, path)) {
        return false;
    }
    if (kprof_compress(compression, plain, output.file) != KPROF_OK) {
        output.failure = errno ? errno : EIO;
    }
    return kp_output_close(&output, true);
}

bool kp_output_is_terminal(const kp_command_line *line) {
    return kp_is_standard_stream(kp_option_value(line, KP_OPTION_OUTPUT)) && isatty(STDOUT_FILENO);
}

bool kp_output_format(const kp_command_line *line, kprof_format *format) {
    static const struct {
        const char *name;
        kprof_format format;
    } formats[] = {{"md", KPROF_FORMAT_MARKDOWN}, {"markdown", KPROF_FORMAT_MARKDOWN},
                   {"html", KPROF_FORMAT_HTML},   {"htm", KPROF_FORMAT_HTML},
                   {"json", KPROF_FORMAT_JSON},   {"text", KPROF_FORMAT_TEXT},
                   {"lint", KPROF_FORMAT_LINT},   {"sarif", KPROF_FORMAT_SARIF}};
    const char *name = kp_option_value(line, KP_OPTION_FORMAT);
    const char *path = kp_option_value(line, KP_OPTION_OUTPUT);
    const char *dot = path ? strrchr(path, '.') : NULL;
    const char *wanted = name ? name : dot ? dot + 1 : "";
    *format = kp_output_is_terminal(line) ? KPROF_FORMAT_TEXT : KPROF_FORMAT_MARKDOWN;
    for (size_t i = 0; i < KP_LENGTH(formats); i++) {
        if (strcasecmp(wanted, formats[i].name) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    return name == NULL;
}
