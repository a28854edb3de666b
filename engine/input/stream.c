#include "input/stream.h"

static size_t pull(kp_stream *stream, char *bytes, size_t capacity) {
    size_t size = stream->ended ? 0 : stream->pull(stream->self, bytes, capacity);
    stream->ended = size == 0;
    return size;
}

kp_text kp_stream_head(kp_stream *stream) {
    while (!stream->ended && stream->head_size < KP_HEAD_BYTES) {
        stream->head_size +=
            pull(stream, stream->head + stream->head_size, KP_HEAD_BYTES - stream->head_size);
    }
    return (kp_text){stream->head, stream->head_size};
}

size_t kp_stream_read(kp_stream *stream, char *bytes, size_t capacity) {
    size_t left = stream->head_size - stream->head_taken;
    if (left == 0) {
        return pull(stream, bytes, capacity);
    }
    size_t size = left < capacity ? left : capacity;
    memcpy(bytes, stream->head + stream->head_taken, size);
    stream->head_taken += size;
    return size;
}
