#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/messages.h"

static bool is_standard_output(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_beside(kp_output *output, mode_t mode) {
    kp_buffer name = {0};
    kp_buffer_printf(&name, "%s.XXXXXX", output->path);
    int descriptor = name.failed ? -1 : mkstemp(name.at);
    if (descriptor < 0) {
        kp_buffer_free(&name);
        return NULL;
    }
    output->temporary = name.at;
    fchmod(descriptor, mode);
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
    }
    return file;
}

bool kp_output_open(kp_output *output, const char *path) {
    *output = (kp_output){.file = stdout};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (is_standard_output(path)) {
        return true;
    }
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool special = exists && !S_ISREG(status.st_mode);
    /* A link is written through, not replaced. */
    output->path = exists && !special ? realpath(path, NULL) : kp_text_copy(kp_text_of(path));
    output->file = !output->path ? NULL
                   : special     ? fopen(path, "wb")
                             : open_beside(output, exists ? status.st_mode & 0777 : usual_mode());
    if (!output->file) {
        kp_say("cannot write %s: %s", path, strerror(errno));
        kp_output_close(output, false);
        return false;
    }
    return true;
}

bool kp_output_write(kp_output *output, const void *bytes, size_t size) {
    if (output->failure == 0 && size > 0 && fwrite(bytes, 1, size, output->file) != size) {
        output->failure = errno;
    }
    return output->failure == 0;
}

bool kp_output_close(kp_output *output, bool keep) {
    if (output->file && (output->path ? fclose(output->file) : fflush(output->file)) != 0 &&
        output->failure == 0) {
        output->failure = errno;
    }
    if (output->temporary && keep && output->failure == 0 &&
        rename(output->temporary, output->path) != 0) {
        output->failure = errno;
    }
    if (output->temporary && (!keep || output->failure != 0)) {
        unlink(output->temporary);
    }
    bool failed = output->failure != 0 && output->failure != EPIPE;
    if (failed) {
        kp_say("cannot write %s: %s", output->path ? output->path : "to standard output",
               strerror(output->failure));
    }
    free(output->path);
    free(output->temporary);
    *output = (kp_output){0};
    return !failed;
}

bool kp_output_whole(const char *path, const void *bytes, size_t size) {
    kp_output output;
    if (!kp_output_open(&output, path)) {
        return false;
    }
    kp_output_write(&output, bytes, size);
    return kp_output_close(&output, true);
}

bool kp_output_check(const char *path, size_t input_count, char *const *inputs) {
    struct stat target;
    if (is_standard_output(path)) {
        return true;
    }
    bool exists = stat(path, &target) == 0;
    if (exists && !S_ISREG(target.st_mode) && !S_ISDIR(target.st_mode)) {
        return true;
    }
    for (size_t i = 0; i < input_count && exists; i++) {
        struct stat input;
        bool found = is_standard_output(inputs[i]) ? fstat(STDIN_FILENO, &input) == 0
                                                   : stat(inputs[i], &input) == 0;
        if (found && input.st_dev == target.st_dev && input.st_ino == target.st_ino) {
            kp_say("cannot write %s: it is an input too, and would be lost", path);
            return false;
        }
    }
    kp_output output;
    return kp_output_open(&output, path) && kp_output_close(&output, false);
}

bool kp_output_format(const char *name, const char *path, kprof_format *format) {
    static const struct {
        const char *name;
        kprof_format format;
    } formats[] = {{"md", KPROF_FORMAT_MARKDOWN},
                   {"markdown", KPROF_FORMAT_MARKDOWN},
                   {"html", KPROF_FORMAT_HTML},
                   {"htm", KPROF_FORMAT_HTML},
                   {"json", KPROF_FORMAT_JSON}};
    const char *dot = path ? strrchr(path, '.') : NULL;
    const char *wanted = name ? name : dot ? dot + 1 : "";
    *format = KPROF_FORMAT_MARKDOWN;
    for (size_t i = 0; i < KP_COUNT(formats); i++) {
        if (strcasecmp(wanted, formats[i].name) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    return name == NULL;
}
