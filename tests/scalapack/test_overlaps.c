/* weft_matrix_overlaps, by which the drop-in sets inputs aside, against a map of the bytes. */
#include "support/expect.h"
#include "weft.h"

#include <string.h>

enum { CASES = 50000, MOST = 6, BYTES = 2048 };

static _Alignas(16) char memory[BYTES];

/* Counts each of the matrix's bytes in `uses`. */
static weft_matrix *random_matrix(const weft_grid *grid, weft_type type, int64_t stride,
                                  char *uses) {
    const int64_t size = weft_type_size(type);
    const int64_t start = random_below(MOST * MOST) * size;
    const weft_layout layout = {random_between(0, stride), random_between(0, MOST), .block_rows = 1,
                                .block_columns = 1};
    for (int64_t j = 0; j < layout.columns; j++) {
        for (int64_t byte = 0; byte < layout.rows * size; byte++) {
            uses[start + j * stride * size + byte]++;
        }
    }
    weft_matrix *matrix = NULL;
    EXPECT_OK(weft_matrix_wrap(grid, type, &layout, memory + start, stride, &matrix));
    return matrix;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_SELF, &context));
    EXPECT_OK(weft_grid_create(context, 1, 1, WEFT_ROW_MAJOR, &grid));
    random_seed(1);
    for (int number = 0; number < CASES; number++) {
        expect_context("case %d", number);
        char uses[BYTES] = {0};
        const weft_type type = (weft_type)random_below(4);
        const int64_t stride = random_between(1, MOST);
        weft_matrix *a = random_matrix(grid, type, stride, uses);
        weft_matrix *b = random_matrix(grid, one_in(4) ? (weft_type)random_below(4) : type,
                                       one_in(2) ? random_between(1, MOST) : stride, uses);
        const bool expected = memchr(uses, 2, BYTES);
        EXPECT_EQUAL(weft_matrix_overlaps(a, b), expected);
        EXPECT_EQUAL(weft_matrix_overlaps(b, a), expected);
        weft_matrix_free(a);
        weft_matrix_free(b);
    }
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
}
