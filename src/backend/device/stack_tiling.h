/* How a kernel of kernels/stacks.cl is cut to a shape. The fields are the macros described there.
 */
#pragma once

#include "backend/device/registry.h"
#include "backend/device/stack_settings.h"

typedef struct {
    weft_type type;
    int m, n, k;
    int tile_m, tile_n, depth;
    int threads, threads_m, unroll;
    int share_m, share_n;
} Tiling;

/* For products of m x n x k, or for mixed ones if those are 0. False if the device cannot run it.
 */
bool tiling_choose(Tiling *tiling, weft_type type, int m, int n, int k,
                   const StackSettings *settings, const DeviceFacts *facts);

/* For the kernel that moves blocks. */
Tiling tiling_for_moves(weft_type type, const DeviceFacts *facts);

/* The work-groups that share a block of C. */
int tiling_count_tiles(const Tiling *tiling, int m, int n);

enum { TILING_TEXT_BYTES = 320 };

/* The recipe points into `definitions`. */
KernelRecipe tiling_recipe(const Tiling *tiling, char definitions[TILING_TEXT_BYTES]);
