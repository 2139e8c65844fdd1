#include "pattern.h"

#include <stdlib.h>

bool pattern_has(const Pattern *pattern, int row, int column) {
    uint64_t hash = ((uint64_t)pattern->seed << 48) + ((uint64_t)row << 24) + (uint64_t)column;
    for (int round = 0; round < 3; round++) {
        hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15U;
    }
    return (int)(hash >> 40) % 100 < pattern->percent &&
           (pattern->column_step == 0 || column % pattern->column_step == 0);
}

weft_sparse *pattern_create(const weft_grid *grid, const Pattern *pattern, weft_op op) {
    const bool plain = op == WEFT_OP_N;
    const int longest = pattern->rows > pattern->columns ? pattern->rows : pattern->columns;
    int *sizes = test_allocate(longest, sizeof *sizes);
    double *ones = test_allocate((int64_t)pattern->size * pattern->size, sizeof *ones);
    for (int block = 0; block < longest; block++) {
        sizes[block] = pattern->size;
    }
    for (int i = 0; i < pattern->size * pattern->size; i++) {
        ones[i] = 1;
    }
    const weft_blocking rows = {plain ? pattern->rows : pattern->columns, sizes, NULL};
    const weft_blocking columns = {plain ? pattern->columns : pattern->rows, sizes, NULL};
    weft_sparse *matrix = NULL;
    EXPECT_OK(weft_sparse_create(grid, WEFT_FLOAT64, &rows, &columns, &matrix));
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < rows.count; i++) {
        for (int j = 0; j < columns.count; j++) {
            if (weft_sparse_owner(matrix, i, j) == rank &&
                pattern_has(pattern, plain ? i : j, plain ? j : i)) {
                EXPECT_OK(weft_sparse_put(matrix, i, j, ones));
            }
        }
    }
    free(sizes);
    free(ones);
    return matrix;
}
