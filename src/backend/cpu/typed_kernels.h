/* The inner loops for one element type: COMPONENTS numbers of type REAL, under the names that TYPED
 * makes. kernels.c includes this file once per type. */

#define LANES (VECTOR_BYTES / REAL_BYTES)
#define WIDTH (LANES / COMPONENTS) /* elements in a vector */
#if LANES == 2
#define EACH_LANE LANES_2
#elif LANES == 4
#define EACH_LANE LANES_4
#elif LANES == 8
#define EACH_LANE LANES_8
#else
#define EACH_LANE LANES_16
#endif

#define Vector TYPED(Vector)
#define Factor TYPED(Factor)
#define Factors TYPED(Factors)

typedef REAL Vector __attribute__((vector_size(VECTOR_BYTES)));

/* A product with a scalar is x * straight + x * crossed with real and imaginary parts swapped. A
 * real scalar leaves out the second term, so that an infinite part does not spoil the other. */
typedef struct {
    Vector straight, crossed;
    bool is_real;
} Factor;

typedef struct {
    Factor alpha, beta;
} Factors;

#define ALTERNATING(lane, parts) (parts)[(lane) % COMPONENTS]

/* The same element in all of a vector. */
INLINE Vector TYPED(repeat)(double real, double imaginary) {
    const REAL parts[2] = {(REAL)real, (REAL)imaginary};
    return (Vector){EACH_LANE(ALTERNATING, parts)};
}

INLINE Factor TYPED(factor)(weft_scalar scalar, bool conjugate) {
    return (Factor){
        TYPED(repeat)(scalar.real, conjugate ? -scalar.real : scalar.real),
        TYPED(repeat)(conjugate ? scalar.imaginary : -scalar.imaginary, scalar.imaginary),
        COMPONENTS == 1 || scalar.imaginary == 0};
}

#define SWAPPED(lane, unused) ((lane) ^ 1)

INLINE Vector TYPED(times)(Vector x, const Factor *factor) {
    if (COMPONENTS == 1 || factor->is_real) {
        return x * factor->straight;
    }
    return x * factor->straight + SHUFFLE(x, x, EACH_LANE(SWAPPED, 0)) * factor->crossed;
}

#define SIGN_IF_IMAGINARY(lane, unused) ((lane) % 2 ? (REAL)-0.0 : 0)

/* Flips bits, since a product with -1 would trap on a signalling NaN, or else make it quiet. */
INLINE Vector TYPED(conjugate)(Vector x) {
    typedef LANE_INDEX Bits __attribute__((vector_size(VECTOR_BYTES)));
    return (Vector)((Bits)x ^ (Bits)(Vector){EACH_LANE(SIGN_IF_IMAGINARY, 0)});
}

/* `count` is 1 or WIDTH. */
INLINE Vector TYPED(load)(const REAL *from, int count) {
    if (count < WIDTH) { /* through memory, the load would wait for the store */
        return (Vector){from[0], COMPONENTS == 2 ? from[1] : 0};
    }
    Vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* Of a vector, only the first `lanes` if `is_short`. The others are not touched, and load as 0. */
INLINE Vector TYPED(load_lanes)(const REAL *from, int64_t lanes, bool is_short) {
    if (!is_short) {
        return TYPED(load)(from, WIDTH);
    }
#ifdef LOAD_FIRST
    return LOAD_FIRST(from, (int)lanes);
#else
    Vector x = {0};
    for (int lane = 0; lane < LANES - 1; lane++) {
        x[lane] = lane < lanes ? from[lane] : 0;
    }
    return x;
#endif
}

/* AVX2's masked store is very slow on AMD, so only AVX-512's is used. */
INLINE void TYPED(store_lanes)(REAL *to, Vector x, int64_t lanes, bool is_short) {
    if (!is_short) {
        memcpy(to, &x, sizeof x);
        return;
    }
#ifdef STORE_FIRST
    STORE_FIRST(to, x, (int)lanes);
#else
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES - 1; lane++) {
        if (lane < lanes) {
            to[lane] = x[lane];
        }
    }
#endif
}

#include "backend/cpu/typed_copy.h"
#include "backend/cpu/typed_tiles.h"

#include "backend/cpu/typed_dots.h"
#include "backend/cpu/typed_stack.h"
#include "backend/cpu/typed_transpose.h"

#include "backend/cpu/typed_solve.h"
#include "backend/cpu/typed_vectors.h"

#if VECTOR_BYTES >= 32 * COMPONENTS
#include "backend/cpu/typed_thin.h"
#define THIN_GEMM TYPED(thin_gemm)
#else
#define THIN_GEMM NULL
#endif

static const TypedKernels TYPED(table) = {
    TYPED(copy),         TYPED(transpose),   TYPED(copy_block),  TYPED(copy_blocks),
    TYPED(squared_norm), TYPED(is_finite),   TYPED(solve),       TYPED(cholesky),
    TYPED(stack),        TYPED(copy_narrow), TYPED(copy_ragged), THIN_GEMM,
    TYPED(largest),      TYPED(dot_product), TYPED(scale_each)};

#undef COMPONENTS
#undef TYPED
#undef EACH_LANE
#undef THIN_GEMM
