#include "cli/record/compress.h"

#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/text.h"

#define FIRST_MESSAGE "Loading definition from"

enum { CHUNK = 256 * 1024, OVERLAP = sizeof FIRST_MESSAGE - 2 };

typedef struct buffers {
    char read[OVERLAP + CHUNK]; /* begins with the end of the chunk before */
    char packed[CHUNK];
} buffers;

static size_t count_starts(kp_text text) {
    size_t count = 0;
    for (const char *found; (found = kp_text_find(text, KP_TEXT(FIRST_MESSAGE))); count++) {
        text = kp_text_from(text, (size_t)(found - text.at) + 1);
    }
    return count;
}

static bool pack_chunk(ZSTD_CCtx *packer, buffers *room, size_t size, FILE *to) {
    ZSTD_EndDirective directive = size < CHUNK ? ZSTD_e_end : ZSTD_e_continue;
    ZSTD_inBuffer in = {room->read + OVERLAP, size, 0};
    for (;;) {
        ZSTD_outBuffer out = {room->packed, CHUNK, 0};
        size_t left = ZSTD_compressStream2(packer, &out, &in, directive);
        if (ZSTD_isError(left) || fwrite(room->packed, 1, out.pos, to) != out.pos) {
            return false;
        }
        if (directive == ZSTD_e_end ? left == 0 : in.pos == size) {
            return true;
        }
    }
}

static bool pack(FILE *from, FILE *to, size_t *starts) {
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    buffers *room = calloc(1, sizeof *room);
    bool packed =
        packer && room && !ZSTD_isError(ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1));
    for (size_t size = CHUNK; packed && size == CHUNK;) {
        size = fread(room->read + OVERLAP, 1, CHUNK, from);
        *starts += count_starts((kp_text){room->read, OVERLAP + size});
        packed = !ferror(from) && pack_chunk(packer, room, size, to);
        memmove(room->read, room->read + size, OVERLAP);
    }
    free(room);
    ZSTD_freeCCtx(packer);
    return packed;
}

bool kp_compress_log(const char *path, size_t *starts, kp_error *error) {
    const char *name = kp_base_name(path);
    kp_path partial;
    kp_path whole;
    kp_path_printf(partial, "%.*s.%s.zst", (int)(name - path), path, name);
    kp_path_printf(whole, "%s.zst", path);
    *starts = 0;
    FILE *from = fopen(path, "rb");
    if (!from) {
        return kp_fail_file(error, "read", path);
    }
    FILE *to = fopen(partial, "wb");
    bool packed = to && pack(from, to, starts);
    packed = to && fclose(to) == 0 && packed && rename(partial, whole) == 0;
    if (!packed) {
        kp_fail_file(error, "compress", path);
    }
    fclose(from);
    remove(packed ? path : partial);
    return packed;
}
