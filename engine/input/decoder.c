#include "input/decoder.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct kp_decoder {
    ZSTD_DCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    bool between_frames;
    bool failed;
};

static bool is_gzip(kp_text head) {
    return kp_text_starts(head, KP_TEXT("\x1F\x8B\x08"));
}

bool kp_decoder_recognises(kp_text head) {
    bool skippable_frame = kp_text_starts(kp_text_from(head, 1), KP_TEXT("\x2A\x4D\x18")) &&
                           (head.at[0] & 0xF0) == 0x50;
    return is_gzip(head) || kp_text_starts(head, KP_TEXT("\x28\xB5\x2F\xFD")) || skippable_frame;
}

kp_decoder *kp_decoder_new(kp_text head) {
    kp_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        return NULL;
    }
    if (is_gzip(head)) {
        if (inflateInit2(&decoder->gzip, MAX_WBITS + 16) == Z_OK) {
            return decoder;
        }
    } else {
        decoder->zstd = ZSTD_createDCtx();
        if (decoder->zstd) {
            /* For files from `zstd --long`. Others get only the window that they ask for. */
            ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax,
                                   ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
            return decoder;
        }
    }
    free(decoder);
    return NULL;
}

void kp_decoder_free(kp_decoder *decoder) {
    if (decoder && decoder->zstd) {
        ZSTD_freeDCtx(decoder->zstd);
    } else if (decoder) {
        inflateEnd(&decoder->gzip);
    }
    free(decoder);
}

static void fail(kp_decoder *decoder, bool starved, const char *cause, kp_error *fault) {
    decoder->failed = true;
    if (starved) {
        kp_fail_memory(fault);
    } else {
        kp_fail(fault, KPROF_ERROR_INPUT, "the %s data is damaged (%s)",
                decoder->zstd ? "zstd" : "gzip", cause ? cause : "unreadable");
    }
}

static size_t step_zstd(kp_decoder *decoder, kp_text *input, char *output, size_t capacity,
                        kp_error *fault) {
    ZSTD_inBuffer in = {input->at, input->size, 0};
    ZSTD_outBuffer out = {output, capacity, 0};
    size_t result = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_isError(result)) {
        fail(decoder, ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation,
             ZSTD_getErrorName(result), fault);
    }
    decoder->between_frames = result == 0;
    *input = kp_text_from(*input, in.pos);
    return out.pos;
}

static size_t step_gzip(kp_decoder *decoder, kp_text *input, char *output, size_t capacity,
                        kp_error *fault) {
    z_stream *gzip = &decoder->gzip;
    if (decoder->between_frames && input->at[0] == '\0') {
        *input = kp_text_from(*input, 1); /* tar pads its output with zeros */
        return 0;
    }
    uInt given = input->size < UINT_MAX ? (uInt)input->size : UINT_MAX;
    gzip->next_in = (const Bytef *)input->at;
    gzip->avail_in = given;
    gzip->next_out = (Bytef *)output;
    gzip->avail_out = (uInt)capacity;
    int result = inflate(gzip, Z_NO_FLUSH);
    size_t written = capacity - gzip->avail_out;
    *input = kp_text_from(*input, given - gzip->avail_in);
    decoder->between_frames = result == Z_STREAM_END;
    if (result == Z_STREAM_END) {
        inflateReset(gzip);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
        fail(decoder, result == Z_MEM_ERROR, gzip->msg, fault);
    }
    return written;
}

size_t kp_decoder_step(kp_decoder *decoder, kp_text *input, char *output, size_t capacity,
                       kp_error *fault) {
    while (!decoder->failed && (input->size > 0 || !decoder->between_frames)) {
        size_t written = decoder->zstd ? step_zstd(decoder, input, output, capacity, fault)
                                       : step_gzip(decoder, input, output, capacity, fault);
        if (written > 0 || input->size == 0) {
            return written;
        }
    }
    if (decoder->failed) {
        *input = KP_NO_TEXT;
    }
    return 0;
}

void kp_decoder_finish(const kp_decoder *decoder, kp_error *fault) {
    if (!decoder->between_frames && !decoder->failed) {
        kp_fail(fault, KPROF_ERROR_INPUT, "the %s data is cut short",
                decoder->zstd ? "zstd" : "gzip");
    }
}
