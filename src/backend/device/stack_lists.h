/* The lists that the kernels of kernels/stacks.cl read. Places count elements from the start of the
 * device's A, B or C. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t a, b;
    int32_t k;
    int32_t k_block; /* equal for products that could share a block of A or B */
} DeviceProduct;

/* All products that a launch adds to one block of C. */
typedef struct {
    uint32_t c;
    int32_t first, count;
    uint16_t m, n;
} DeviceGroup;

/* Where a block lies in a plain matrix. */
typedef struct {
    uint32_t block, corner;
    int32_t rows, columns;
} DevicePlacement;

/* Products of one shape for one block of C, by rising block of k. */
typedef struct {
    DeviceGroup group;
    int row, column;
    int shape;   /* the caller's own */
    void *block; /* likewise */
    int64_t flops;
} ProductRun;

/* The runs go by rows, then columns. Those of one block of C become one group. */
typedef struct {
    int m, n, k; /* of every product, or all 0 */
    const ProductRun *runs;
    int count;
    const DeviceProduct *products;
} DeviceStack;

/* Writes the stack's groups and returns how many they are. Their products are numbered as if the
 * runs' lay end to end. */
int stack_list_groups(const DeviceStack *stack, DeviceGroup *groups);

enum { MOST_SHARED = 4 };

/* Likewise for a uniform stack, in squares of `share_m` rows by `share_n` columns of C. Gaps get
 * groups without products, so there may be that many for each run. */
int stack_list_squares(const DeviceStack *stack, int share_m, int share_n, DeviceGroup *groups);
