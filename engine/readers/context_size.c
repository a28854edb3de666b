#include "readers/context_json.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* A 1 in each byte of `word` that is below `limit`, which is at most 128. */
static uint64_t bytes_below(uint64_t word, uint64_t limit) {
    uint64_t at_least = ((word & 0x7F * EACH_BYTE) + (0x80 - limit) * EACH_BYTE) | word;
    return ~at_least >> 7 & EACH_BYTE;
}

static uint64_t bytes_equal(uint64_t word, uint64_t byte) {
    return bytes_below(word ^ byte * EACH_BYTE, 1);
}

/* Counts the white space outside strings in eight bytes at once. False if they hold an escape. */
static bool count_in_word(const char *at, uint64_t *in_string, size_t *spare) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || bytes_equal(word, '\\')) {
        return false;
    }
    /* Multiplying by EACH_BYTE gives each byte the sum of itself and those before it. */
    uint64_t quotes_so_far = bytes_equal(word, '"') * EACH_BYTE;
    uint64_t outside = ~(quotes_so_far + *in_string * EACH_BYTE);
    *spare += (bytes_below(word, ' ' + 1) & outside) * EACH_BYTE >> 56;
    *in_string ^= quotes_so_far >> 56 & 1;
    return true;
}

/* By how much the escape that starts `text` is longer than its UTF-8. */
static size_t spare_in_escape(kp_text text) {
    if (text.size < 6 || text.at[1] != 'u' || memcmp(text.at + 2, "008", 3) < 0) {
        return 0;
    }
    bool is_surrogate = (text.at[2] | 0x20) == 'd' && text.at[3] >= '8';
    return is_surrogate || memcmp(text.at + 2, "08", 2) < 0 ? 4 : 3;
}

size_t kp_compact_size(kp_text json) {
    size_t spare = 0;
    uint64_t in_string = 0;
    for (size_t at = 0; at < json.size;) {
        if (json.size - at >= sizeof(uint64_t) && count_in_word(json.at + at, &in_string, &spare)) {
            at += sizeof(uint64_t);
        } else if (json.at[at] == '\\') {
            spare += spare_in_escape(kp_text_from(json, at));
            at += 2;
        } else {
            in_string ^= json.at[at] == '"';
            spare += !in_string && (unsigned char)json.at[at] <= ' ';
            at++;
        }
    }
    return spare < json.size ? json.size - spare : json.size;
}
