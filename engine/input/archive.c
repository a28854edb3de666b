#include "input/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { TAR_MAGIC_AT = 257 };

struct kp_archive {
    struct archive *reader;
    kp_stream *packed;
    kp_error *fault;
    bool has_members;
    const char *link;
    locale_t utf8; /* libarchive drops a name that the locale cannot spell; may be 0 */
    kp_text block; /* what is left of the member's current one */
    char window[64 * 1024];
};

static bool is_xz(kp_text head) {
    return kp_text_starts(head, KP_TEXT("\xFD\x37zXZ\0"));
}

static bool is_bzip2(kp_text head) {
    return kp_text_starts(head, KP_TEXT("BZh")) &&
           (kp_text_starts(kp_text_from(head, 4), KP_TEXT("1AY&SY")) ||
            kp_text_starts(kp_text_from(head, 4), KP_TEXT("\x17rE8P\x90")));
}

static bool is_zip(kp_text head) {
    return kp_text_starts(head, KP_TEXT("PK\3\4")) || kp_text_starts(head, KP_TEXT("PK\5\6"));
}

static bool is_tar(kp_text head) {
    kp_text magic = kp_text_from(head, TAR_MAGIC_AT);
    return kp_text_starts(magic, KP_TEXT("ustar\0")) || kp_text_starts(magic, KP_TEXT("ustar  \0"));
}

bool kp_archive_recognises(kp_text head) {
    return is_xz(head) || is_bzip2(head) || is_zip(head) || is_tar(head);
}

static void report(kp_archive *archive) {
    const char *cause = archive_error_string(archive->reader);
    if (archive_errno(archive->reader) == ENOMEM) {
        kp_fail_memory(archive->fault);
    } else {
        kp_fail(archive->fault, KPROF_ERROR_INPUT, "the archive is damaged or cut short (%s)",
                cause ? cause : "unreadable");
    }
}

static la_ssize_t supply(struct archive *reader, void *self, const void **bytes) {
    (void)reader;
    kp_archive *archive = self;
    *bytes = archive->window;
    return (la_ssize_t)kp_stream_read(archive->packed, archive->window, sizeof archive->window);
}

/* Anything but ARCHIVE_OK means that libarchive would start another program to do the work. */
static bool enable_format(kp_archive *archive, kp_text head) {
    struct archive *reader = archive->reader;
    archive->has_members = is_tar(head) || is_zip(head);
    if (archive->has_members) {
        return (is_tar(head) ? archive_read_support_format_tar(reader)
                             : archive_read_support_format_zip_streamable(reader)) == ARCHIVE_OK;
    }
    return (is_xz(head) ? archive_read_support_filter_xz(reader)
                        : archive_read_support_filter_bzip2(reader)) == ARCHIVE_OK &&
           archive_read_support_format_raw(reader) == ARCHIVE_OK &&
           archive_read_support_format_empty(reader) == ARCHIVE_OK;
}

kp_archive *kp_archive_open(kp_stream *packed, kp_error *fault) {
    kp_archive *archive = malloc(sizeof *archive);
    struct archive *reader = archive ? archive_read_new() : NULL;
    if (!reader) {
        free(archive);
        kp_fail_memory(fault);
        return NULL;
    }
    archive->reader = reader;
    archive->packed = packed;
    archive->fault = fault;
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!enable_format(archive, kp_stream_head(packed)) ||
        archive_read_open(reader, archive, NULL, supply, NULL) != ARCHIVE_OK) {
        report(archive);
        kp_archive_close(archive);
        return NULL;
    }
    return archive;
}

void kp_archive_close(kp_archive *archive) {
    archive_read_free(archive->reader);
    if (archive->utf8) {
        freelocale(archive->utf8);
    }
    free(archive);
}

/* By blocks, since archive_read_data drops what it has copied when it meets a fault. */
static size_t pull_member(void *self, char *bytes, size_t capacity) {
    kp_archive *archive = self;
    while (archive->block.size == 0) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int result = archive_read_data_block(archive->reader, &block, &size, &offset);
        if (result != ARCHIVE_OK) {
            if (result != ARCHIVE_EOF) {
                report(archive);
            }
            return 0;
        }
        archive->block = (kp_text){block, size};
    }
    size_t size = archive->block.size < capacity ? archive->block.size : capacity;
    memcpy(bytes, archive->block.at, size);
    archive->block = kp_text_from(archive->block, size);
    return size;
}

static bool read_header(kp_archive *archive, const char **name) {
    struct archive_entry *entry = NULL;
    do {
        int result = archive_read_next_header(archive->reader, &entry);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            if (result != ARCHIVE_EOF) {
                report(archive);
            }
            return false;
        }
        archive->link = archive_entry_size(entry) == 0 ? archive_entry_hardlink(entry) : NULL;
    } while (archive_entry_filetype(entry) != AE_IFREG && !archive->link);
    *name = NULL;
    if (archive->has_members) {
        *name = archive_entry_pathname(entry);
        *name = *name ? *name : "(unreadable name)";
    }
    return true;
}

const char *kp_archive_link(const kp_archive *archive) {
    return archive->link;
}

bool kp_archive_next(kp_archive *archive, const char **name, kp_stream *content) {
    locale_t before = uselocale(archive->utf8);
    bool found = read_header(archive, name);
    uselocale(before);
    archive->block = KP_NO_TEXT;
    *content = (kp_stream){.pull = pull_member, .self = archive};
    return found;
}
