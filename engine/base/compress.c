/* The one compressor. It is public, so that the command and the exports share it. */
#include <archive.h>
#include <archive_entry.h>
#include <kprof/files.h>

static bool begin(struct archive *writer, struct archive_entry *entry,
                  kprof_compression compression, FILE *to) {
    static const struct {
        int filter;
        const char *options;
    } kinds[] = {[KPROF_ZSTD] = {ARCHIVE_FILTER_ZSTD, "compression-level=3"},
                 [KPROF_ZSTD_SMALL] = {ARCHIVE_FILTER_ZSTD, "compression-level=9"},
                 [KPROF_GZIP] = {ARCHIVE_FILTER_GZIP, "!timestamp"}};
    archive_entry_set_filetype(entry, AE_IFREG);
    return archive_write_add_filter(writer, kinds[compression].filter) == ARCHIVE_OK &&
           archive_write_set_options(writer, kinds[compression].options) == ARCHIVE_OK &&
           archive_write_set_format_raw(writer) == ARCHIVE_OK &&
           archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK &&
           archive_write_open_FILE(writer, to) == ARCHIVE_OK &&
           archive_write_header(writer, entry) == ARCHIVE_OK;
}

kprof_status kprof_compress(kprof_compression compression, FILE *from, FILE *to) {
    if (!from || !to || (unsigned)compression > KPROF_GZIP) {
        return KPROF_ERROR_USAGE;
    }
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    bool going = writer && entry && begin(writer, entry, compression, to);
    char block[64 * 1024];
    for (size_t size; going && (size = fread(block, 1, sizeof block, from)) > 0;) {
        going = archive_write_data(writer, block, size) >= 0;
    }
    going = going && !ferror(from) && archive_write_close(writer) == ARCHIVE_OK && fflush(to) == 0;
    archive_entry_free(entry);
    archive_write_free(writer);
    return going ? KPROF_OK : KPROF_ERROR_IO;
}
