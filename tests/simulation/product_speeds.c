#include "product_speeds.h"

#include <math.h>

/* Thousandths of the best speed, by m, n and k. measure_products printed them for the dgemm of
 * OpenBLAS 0.3.21, with its Haswell kernels, on one core of an AMD EPYC (Zen 5). */
static const int speeds[SPEED_SIZES][SPEED_SIZES][SPEED_SIZES] = {
    {{163, 239, 215, 238, 258},
     {334, 266, 274, 319, 323},
     {454, 332, 309, 350, 356},
     {320, 381, 310, 362, 358},
     {277, 400, 320, 361, 355}},
    {{235, 376, 290, 319, 313},
     {536, 462, 504, 543, 559},
     {488, 572, 613, 660, 662},
     {514, 625, 642, 698, 706},
     {498, 616, 653, 677, 673}},
    {{309, 338, 326, 351, 353},
     {531, 600, 647, 653, 675},
     {676, 761, 837, 847, 841},
     {714, 770, 873, 899, 911},
     {729, 816, 895, 923, 918}},
    {{334, 374, 317, 303, 309},
     {596, 689, 661, 646, 649},
     {719, 891, 879, 883, 884},
     {715, 914, 971, 976, 973},
     {727, 934, 1000, 989, 991}},
    {{373, 375, 326, 303, 303},
     {589, 697, 654, 637, 632},
     {652, 898, 900, 882, 868},
     {541, 930, 969, 955, 962},
     {550, 896, 976, 993, 998}},
};

/* The weight of a measured size. Packing A, packing B and passing over C cost each flop in
 * proportion to 1 / n, 1 / m and 1 / k, so the interpolation is linear in those. */
static double weight(int index, int64_t size) {
    const int64_t measured = speed_size(index);
    if (size >= measured && index == SPEED_SIZES - 1) {
        return 1;
    }
    /* Below the smallest size the time stays the same, as if the product were padded. */
    if (size <= measured && index == 0) {
        return (double)measured / (double)size;
    }
    const double other = 1 / (double)speed_size(size < measured ? index - 1 : index + 1);
    return fmax((1 / (double)size - other) / (1 / (double)measured - other), 0);
}

double product_slowdown(int64_t m, int64_t n, int64_t k) {
    double weights[3][SPEED_SIZES];
    for (int index = 0; index < SPEED_SIZES; index++) {
        weights[0][index] = weight(index, m);
        weights[1][index] = weight(index, n);
        weights[2][index] = weight(index, k);
    }
    double slowdown = 0;
    for (int i = 0; i < SPEED_SIZES; i++) {
        for (int j = 0; j < SPEED_SIZES; j++) {
            for (int l = 0; l < SPEED_SIZES; l++) {
                slowdown += weights[0][i] * weights[1][j] * weights[2][l] * 1000 / speeds[i][j][l];
            }
        }
    }
    return slowdown;
}
