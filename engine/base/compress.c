#include "base/compress.h"

#include <archive.h>
#include <archive_entry.h>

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

kp_compressor kp_compressor_begin(kprof_compression compression, FILE *to) {
    struct archive *writer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    bool begun = writer && entry && begin(writer, entry, compression, to);
    archive_entry_free(entry);
    return (kp_compressor){writer, to, !begun};
}

bool kp_compressor_add(kp_compressor *compressor, kp_text bytes) {
    compressor->failed =
        compressor->failed || archive_write_data(compressor->writer, bytes.at, bytes.size) < 0;
    return !compressor->failed;
}

bool kp_compressor_end(kp_compressor *compressor) {
    bool ended = !compressor->failed && archive_write_close(compressor->writer) == ARCHIVE_OK &&
                 fflush(compressor->to) == 0;
    archive_write_free(compressor->writer);
    return ended;
}

kprof_status kprof_compress(kprof_compression compression, FILE *from, FILE *to) {
    if (!from || !to || (unsigned)compression > KPROF_GZIP) {
        return KPROF_ERROR_USAGE;
    }
    kp_compressor compressor = kp_compressor_begin(compression, to);
    char block[64 * 1024];
    for (size_t size; !compressor.failed && (size = fread(block, 1, sizeof block, from)) > 0;) {
        kp_compressor_add(&compressor, (kp_text){block, size});
    }
    compressor.failed |= ferror(from) != 0;
    return kp_compressor_end(&compressor) ? KPROF_OK : KPROF_ERROR_IO;
}
