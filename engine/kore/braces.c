/* Each block becomes three bit masks: quotes, backslashes and braces. Escaped quotes are taken out,
 * and a prefix XOR of the rest marks what is inside strings. Two bits carry over between blocks. */
#include "kore/braces.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define WITH_AVX2
#include <immintrin.h>
#elif defined(__aarch64__) && !defined(__ARM_BIG_ENDIAN)
#define WITH_NEON
#include <arm_neon.h>
#endif

void kp_braces_portable(kp_brace_state *state, const char *blocks, size_t count, uint64_t *braces) {
    bool in_string = state->in_string != 0;
    bool escaped = state->escaped != 0;
    for (size_t n = 0; n < count; n++) {
        uint64_t found = 0;
        for (size_t i = 0; i < KP_BRACE_BLOCK; i++) {
            char c = blocks[n * KP_BRACE_BLOCK + i];
            in_string ^= c == '"' && !escaped;
            found |= (uint64_t)(!in_string && (c == '{' || c == '}')) << i;
            escaped = c == '\\' && !escaped;
        }
        braces[n] = found;
    }
    *state = (kp_brace_state){in_string ? UINT64_MAX : 0, escaped};
}

#if defined(WITH_AVX2) || defined(WITH_NEON)
/* The quotes that do not follow an odd run of backslashes. Subtracting a run's bits from the odd
 * places borrows along it, which leaves alternating bits in step with the run's start. */
static inline uint64_t unescaped(kp_brace_state *state, uint64_t quotes, uint64_t backslashes) {
    const uint64_t odd = 0xAAAAAAAAAAAAAAAAU;
    uint64_t runs = backslashes & ~state->escaped;
    uint64_t alternating = (((runs << 1) | odd) - runs) ^ odd;
    uint64_t escaped = alternating ^ (backslashes | state->escaped);
    state->escaped = (alternating & backslashes) >> 63;
    return quotes & ~escaped;
}

/* `parity` has a bit set wherever an odd number of the block's quotes have been passed. */
static inline uint64_t outside_strings(kp_brace_state *state, uint64_t parity, uint64_t marks) {
    uint64_t inside = parity ^ state->in_string;
    state->in_string = 0 - (inside >> 63);
    return marks & ~inside;
}
#endif

#ifdef WITH_AVX2
#define AVX2 __attribute__((target("avx2,pclmul")))

AVX2 static inline uint64_t places(const char *block, char mark) {
    __m256i wanted = _mm256_set1_epi8(mark);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static inline uint64_t parity_of(uint64_t quotes) {
    __m128i bits = _mm_cvtsi64_si128((long long)quotes);
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(bits, _mm_set1_epi8(-1), 0));
}
#define VECTOR AVX2
#endif

#ifdef WITH_NEON
static inline uint64_t places(const char *block, char mark) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201U));
    uint8x16_t parts[4];
    for (size_t i = 0; i < 4; i++) {
        uint8x16_t bytes = vld1q_u8((const uint8_t *)block + 16 * i);
        parts[i] = vandq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)mark)), weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint64_t parity_of(uint64_t quotes) {
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        quotes ^= quotes << shift;
    }
    return quotes;
}
#define VECTOR
#endif

#ifdef VECTOR
VECTOR static void find_by_vectors(kp_brace_state *shared, const char *blocks, size_t count,
                                   uint64_t *braces) {
    kp_brace_state state = *shared;
    for (size_t n = 0; n < count; n++) {
        const char *block = blocks + n * KP_BRACE_BLOCK;
        uint64_t quotes = unescaped(&state, places(block, '"'), places(block, '\\'));
        uint64_t marks = places(block, '{') | places(block, '}');
        braces[n] = outside_strings(&state, parity_of(quotes), marks);
    }
    *shared = state;
}
#endif

kp_brace_finder kp_braces_fastest(void) {
#if defined(WITH_AVX2)
    bool able = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("pclmul");
    return able ? find_by_vectors : kp_braces_portable;
#elif defined(WITH_NEON)
    return find_by_vectors;
#else
    return kp_braces_portable;
#endif
}
