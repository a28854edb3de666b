#include "cli/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

void kp_path_printf(kp_path path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path, sizeof(kp_path), format, arguments);
    va_end(arguments);
    if (size < 0 || (size_t)size >= sizeof(kp_path)) {
        path[0] = '\0';
    }
}

const char *kp_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool kp_stat_input(const char *path, struct stat *status) {
    return (kp_is_standard_stream(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool kp_folder_make(const char *path) {
    kp_path above;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        kp_path_printf(above, "%.*s", (int)(slash - path), path);
        mkdir(above, 0777); /* a failure shows at the last step */
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST || kp_cannot("make the folder", path);
}

bool kp_temporary_folder_make(kp_path path) {
    const char *temporary = getenv("TMPDIR");
    /* The path goes into lists that are split on white space or colons, and into a glob. */
    if (!temporary || temporary[0] != '/' || strpbrk(temporary, " \t\n\r\f\v:'\"\\*?[")) {
        temporary = "/tmp";
    }
    kp_path_printf(path, "%s/kprof-XXXXXX", temporary);
    if (!mkdtemp(path)) {
        path[0] = '\0';
        return kp_cannot("make a folder in", temporary);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void kp_folder_remove(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool kp_own_path(kp_path path) {
    kp_path link = "/proc/self/exe";
#ifdef __APPLE__
    uint32_t size = sizeof link;
    _NSGetExecutablePath(link, &size);
#endif
    return realpath(link, path) || kp_cannot("find kprof itself through", link);
}
