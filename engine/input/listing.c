#include "input/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/buffer.h"

static const char digits[] = "0123456789";

/* Numbers compare by value, so that request 9 comes before request 10. */
static int compare_naturally(const char *a, const char *b) {
    while (*a && *b) {
        if (!strchr(digits, *a) || !strchr(digits, *b)) {
            if (*a != *b) {
                break;
            }
            a++;
            b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t a_size = strspn(a, digits);
        size_t b_size = strspn(b, digits);
        int order = a_size == b_size ? memcmp(a, b, a_size) : a_size < b_size ? -1 : 1;
        if (order != 0) {
            return order;
        }
        a += a_size;
        b += b_size;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

static int compare_files(const void *left, const void *right) {
    const char *a = ((const kp_listed_file *)left)->path;
    const char *b = ((const kp_listed_file *)right)->path;
    int order = compare_naturally(a, b);
    return order != 0 ? order : strcmp(a, b);
}

static bool fail_system(const char *path, kp_error *error) {
    return errno == ENOMEM
               ? kp_fail_memory(error)
               : kp_fail(error, KPROF_ERROR_IO, "%s: cannot be read: %s", path, strerror(errno));
}

static bool add(kp_listing *listing, const char *path, kp_listed_file file, kp_error *error) {
    file.path = kp_text_copy(kp_text_of(path));
    if (!file.path || !KP_GROW(&listing->files, &listing->capacity, listing->count + 1)) {
        free(file.path);
        return kp_fail_memory(error);
    }
    listing->files[listing->count++] = file;
    return true;
}

static bool add_entry(kp_listing *listing, kp_listing *folders, const char *path, size_t input,
                      kp_error *error) {
    struct stat status;
    kp_listed_file file = {.input = input, .in_folder = true};
    if (lstat(path, &status) != 0) {
        return errno == ENOENT || fail_system(path, error);
    }
    if (S_ISDIR(status.st_mode)) {
        return kp_text_ends(kp_text_of(path), KP_TEXT("/kcfg/nodes")) ||
               add(folders, path, file, error);
    }
    if ((S_ISLNK(status.st_mode) && stat(path, &status) != 0) || !S_ISREG(status.st_mode)) {
        return true;
    }
    file.size = (uint64_t)status.st_size;
    return add(listing, path, file, error);
}

static bool add_entries(kp_listing *listing, kp_listing *folders, const char *folder, size_t input,
                        kp_error *error) {
    DIR *entries = opendir(folder);
    if (!entries) {
        return fail_system(folder, error);
    }
    const char *slash = kp_text_ends(kp_text_of(folder), KP_TEXT("/")) ? "" : "/";
    kp_buffer path = {0};
    bool going = true;
    for (struct dirent *entry = readdir(entries); going && entry; entry = readdir(entries)) {
        if (entry->d_name[0] != '.') {
            kp_buffer_truncate(&path, 0);
            kp_buffer_printf(&path, "%s%s%s", folder, slash, entry->d_name);
            going = path.failed ? kp_fail_memory(error)
                                : add_entry(listing, folders, path.at, input, error);
        }
    }
    kp_buffer_free(&path);
    closedir(entries);
    return going;
}

static bool add_folder(kp_listing *listing, const char *path, size_t input, kp_error *error) {
    size_t first = listing->count;
    kp_listing folders = {0};
    bool going = add_entries(listing, &folders, path, input, error);
    for (size_t i = 0; going && i < folders.count; i++) {
        going = add_entries(listing, &folders, folders.files[i].path, input, error);
    }
    kp_listing_free(&folders);
    if (listing->count > first) {
        qsort(listing->files + first, listing->count - first, sizeof *listing->files,
              compare_files);
    }
    return going;
}

bool kp_listing_add(kp_listing *listing, const char *path, size_t input, kp_error *error) {
    kp_listed_file file = {.input = input, .is_pipe = true};
    if (strcmp(path, "-") == 0) {
        return add(listing, path, file, error);
    }
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail_system(path, error);
    }
    if (S_ISDIR(status.st_mode)) {
        return add_folder(listing, path, input, error);
    }
    file.is_pipe = !S_ISREG(status.st_mode);
    file.size = (uint64_t)status.st_size;
    return add(listing, path, file, error);
}

uint64_t kp_listing_bytes(const kp_listing *listing) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->files[i].is_pipe) {
            return 0;
        }
        bytes += listing->files[i].size;
    }
    return bytes;
}

void kp_listing_free(kp_listing *listing) {
    for (size_t i = 0; i < listing->count; i++) {
        free(listing->files[i].path);
    }
    free(listing->files);
    *listing = (kp_listing){0};
}
