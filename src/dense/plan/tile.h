#pragma once

#include "base/integers.h"
#include "dense/plan/tuning.h"

/* About half of a tile, in a size that suits BLAS. The smallest tile stays as it is. */
static inline int64_t tile_halved(int64_t tile) {
    const int64_t half = divide_up(tile, 2);
    return smaller(round_up(half, half > 2L * BLAS_DEPTH ? BLAS_DEPTH : TILE_MULTIPLE), tile);
}
