/* Random axes, and their owners by distributing the indices one at a time. */
#pragma once

#include "layout/axis.h"
#include "support/expect.h"

static inline Axis random_axis(int64_t extent, int parts, int64_t usual_block) {
    const int64_t block = one_in(2) ? usual_block : random_between(1, one_in(4) ? extent + 2 : 7);
    const int64_t first = one_in(3) ? random_between(1, 3 * block) : block;
    return axis_make(extent, first, block, one_in(2) ? 0 : random_below(parts), parts);
}

/* Fills in each index's owner and its local number there. */
static inline void distribute(const Axis *axis, int *owners, int64_t *locals) {
    int64_t counts[256] = {0};
    int part = axis->source;
    int64_t left = axis->first;
    EXPECT(axis->parts <= 256);
    for (int64_t index = 0; index < axis->extent; index++) {
        owners[index] = part;
        locals[index] = counts[part]++;
        if (--left == 0) {
            part = (part + 1) % axis->parts;
            left = axis->block;
        }
    }
}
