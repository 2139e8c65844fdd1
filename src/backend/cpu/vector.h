/* The little that differs between instruction sets. The rest is written with the compiler's vector
 * types, which it maps to SSE2, AVX2, AVX-512 or NEON. */
#pragma once

#include <stdint.h>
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

typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

/* A bit for each lane in which x < y. */
INLINE uint64_t vector_below(Floats x, Floats y) {
#if defined(__x86_64__) && VECTOR_BYTES == 64
    return _mm512_cmp_ps_mask(x, y, _CMP_LT_OQ);
#elif defined(__x86_64__) && VECTOR_BYTES == 32
    return (uint64_t)_mm256_movemask_ps((Floats)(x < y));
#elif defined(__x86_64__)
    return (uint64_t)_mm_movemask_ps((Floats)(x < y));
#else
    typedef int32_t Integers __attribute__((vector_size(VECTOR_BYTES)));
    const Integers bits = (x < y) & (Integers){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* FUSED is a * b + c. LOAD_FIRST and STORE_FIRST touch only the first lanes of a vector, and are
 * left undefined where there are no fast masks. INTRINSIC adds the ending for the type. */
#if defined(__x86_64__) && VECTOR_BYTES == 64
#define REGISTERS 32
#define FUSED(a, b, c) INTRINSIC(_mm512_fmadd)(a, b, c)
#define LOAD_FIRST(from, lanes) INTRINSIC(_mm512_maskz_loadu)((1U << (lanes)) - 1, from)
#define STORE_FIRST(to, x, lanes) INTRINSIC(_mm512_mask_storeu)(to, (1U << (lanes)) - 1, x)
#elif defined(__x86_64__) && VECTOR_BYTES == 32
#define REGISTERS 16
#define FUSED(a, b, c) INTRINSIC(_mm256_fmadd)(a, b, c)
#define FIRST_MASK(lanes)                                                                          \
    _mm256_cmpgt_epi32(_mm256_set1_epi32((lanes)*REAL_BYTES / 4),                                  \
                       _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define LOAD_FIRST(from, lanes) INTRINSIC(_mm256_maskload)(from, FIRST_MASK(lanes))
#elif defined(__aarch64__)
#include <arm_neon.h>
#define REGISTERS 32
#define FUSED(a, b, c) _Generic((REAL)0, float : vfmaq_f32, double : vfmaq_f64)(c, a, b)
#else
#define REGISTERS 16
#define FUSED(a, b, c) ((a) * (b) + (c))
#endif

/* Keeps the compiler from loading a vector again for each use. */
#ifdef __x86_64__
#define IN_REGISTER(x) __asm__("" : "+v"(x))
#else
#define IN_REGISTER(x) (void)(x)
#endif

/* Keeps it from working out a pointer's later values early, and spilling them. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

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
