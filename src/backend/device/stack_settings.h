/* The tuning values of block-sparse work on a device. stack_settings.c has each one's default. */
#pragma once

#include "weft.h"

typedef struct {
    /* The kernels. Where a default is 0, the shape decides. */
    int64_t tile, mixed_tile, sums, held;
    int64_t threads, threads_m, depth, unroll;
    int64_t tensor, share_m, share_n;
    /* What runs where. */
    int64_t shapes, uniform_flops, least_flops, intensity, decline;
    /* The size of the pieces of work. */
    int64_t batch, strip_bytes;
    int64_t region_edge, least_edge, region_block;
} StackSettings;

enum { MOST_UNIFORM_SHAPES = 64 };

/* The defaults, but for those that `overrides` names, as in "depth=12,tensor=1". It may be NULL. */
weft_status stack_settings_read(StackSettings *settings, const char *overrides);
