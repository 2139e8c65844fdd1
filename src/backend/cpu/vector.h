/* The little that differs between instruction sets. The rest is written with the compiler's vector
 * types, which it maps to SSE2, AVX2, AVX-512 or NEON. */
#pragma once

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Stores a vector at an aligned address without first reading the cache line from memory. */
INLINE void vector_stream(void *target, const void *vector) {
#if defined(__x86_64__) && VECTOR_BYTES == 64
    _mm512_stream_si512(target, _mm512_loadu_si512(vector));
#elif defined(__x86_64__) && VECTOR_BYTES == 32
    _mm256_stream_si256(target, _mm256_loadu_si256(vector));
#elif defined(__x86_64__)
    _mm_stream_si128(target, _mm_loadu_si128(vector));
#else
    memcpy(target, vector, VECTOR_BYTES);
#endif
}

/* Streamed stores are weakly ordered: this makes them visible to other threads. */
INLINE void vector_stream_fence(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* LANES_n(f, x) is the list f(0, x), ..., f(n - 1, x): a shuffle's constant indices. */
#define LANES_2(f, x) f(0, x), f(1, x)
#define LANES_4(f, x) LANES_2(f, x), f(2, x), f(3, x)
#define LANES_8(f, x) LANES_4(f, x), f(4, x), f(5, x), f(6, x), f(7, x)
#define LANES_16(f, x)                                                                             \
    LANES_8(f, x), f(8, x), f(9, x), f(10, x), f(11, x), f(12, x), f(13, x), f(14, x), f(15, x)

/* Picks lanes from a, then b, numbered through. LANE_INDEX is an integer as wide as a lane. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...)                                                                         \
    __builtin_shuffle(a, b, (LANE_INDEX __attribute__((vector_size(VECTOR_BYTES)))){__VA_ARGS__})
#endif
