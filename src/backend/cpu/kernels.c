/* The build sets KERNELS, KERNELS_NAME and VECTOR_BYTES, and the flags of the instruction set. */
#include "backend/cpu/kernels.h"

#include "backend/cpu/tiling.h"
#include "backend/cpu/vector.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define REAL float
#define REAL_BYTES 4
#define INTRINSIC(name) name##_ps
#define LANE_INDEX int32_t

#define COMPONENTS 1
#define TYPED(name) name##_float32
#include "backend/cpu/typed_kernels.h"

#define COMPONENTS 2
#define TYPED(name) name##_complex64
#include "backend/cpu/typed_kernels.h"

#undef REAL
#undef REAL_BYTES
#undef INTRINSIC
#undef LANE_INDEX
#define REAL double
#define REAL_BYTES 8
#define INTRINSIC(name) name##_pd
#define LANE_INDEX int64_t

#define COMPONENTS 1
#define TYPED(name) name##_float64
#include "backend/cpu/typed_kernels.h"

#define COMPONENTS 2
#define TYPED(name) name##_complex128
#include "backend/cpu/typed_kernels.h"

static uint64_t filter_mask(BlockFilter filter, const float *norms) {
    uint64_t dropped = 0;
#pragma GCC unroll 16
    for (int lane = 0; lane < MASK_BITS; lane += VECTOR_BYTES / sizeof(float)) {
        Floats x;
        memcpy(&x, norms + lane, sizeof x);
        dropped |= vector_below(x * filter.factor, filter.threshold - (Floats){0}) << lane;
    }
    return ~dropped;
}

static void fence(void) {
    vector_stream_fence();
}

const Kernels KERNELS = {KERNELS_NAME,
                         VECTOR_BYTES,
                         {
                             [WEFT_FLOAT32] = &table_float32,
                             [WEFT_FLOAT64] = &table_float64,
                             [WEFT_COMPLEX64] = &table_complex64,
                             [WEFT_COMPLEX128] = &table_complex128,
                         },
                         filter_mask,
                         fence};
