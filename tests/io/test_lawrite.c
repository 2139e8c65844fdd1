/* Files that the real pdlawrite and pzlawrite wrote go in, and p?laread reads what Weft saves.
 * Run on 2 ranks, in a folder where it may write. */
#include "support/mirror.h"

#include <math.h>
#include <string.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridexit(int context);
void Cblacs_exit(int keeps_mpi);

/* Fortran passes the length of a text last. */
typedef void Write(const char *name, const int *rows, const int *columns, const void *data,
                   const int *row, const int *column, const int *descriptor, const int *writer_row,
                   const int *writer_column, void *work, size_t length);
typedef void Read(const char *name, void *data, const int *descriptor, const int *reader_row,
                  const int *reader_column, void *work, size_t length);
Write pdlawrite_, pzlawrite_;
Read pdlaread_, pzlaread_;

enum { ROWS = 13, COLUMNS = 9, BLOCK = 2 };

static void expect_close(const weft_matrix *got, const weft_matrix *expected, double tolerance) {
    const weft_type type = weft_matrix_type(got);
    for (int64_t i = 0; i < ROWS * weft_matrix_local_columns(got); i++) {
        const double complex value = value_get(type, weft_matrix_data(expected), i);
        EXPECT(cabs(value_get(type, weft_matrix_data(got), i) - value) <= tolerance * cabs(value));
    }
}

static void check_type(weft_context *context, const weft_grid *grid, int blacs, weft_type type) {
    const bool is_complex = type_is_complex(type);
    const char *name = is_complex ? "z.dat" : "d.txt";
    const int descriptor[] = {1, blacs, ROWS, COLUMNS, BLOCK, BLOCK, 0, 0, ROWS};
    const int zero = 0;
    const int one = 1;
    double work[4 * BLOCK];
    Mirror original = mirror_create(grid, type, square_blocks(ROWS, COLUMNS, BLOCK));
    Mirror copy = mirror_create(grid, type, square_blocks(ROWS, COLUMNS, BLOCK));
    /* Fortran drops the letter of a three-digit exponent. */
    value_set(type, weft_matrix_data(original.matrix), 3, -1.25e-200 - 3e150 * I);
    value_set(type, weft_matrix_data(original.matrix), 4, (1 - I) / 3);

    (is_complex ? pzlawrite_ : pdlawrite_)(name, &descriptor[2], &descriptor[3],
                                           weft_matrix_data(original.matrix), &one, &one,
                                           descriptor, &zero, &zero, work, strlen(name));
    weft_type found = WEFT_FLOAT32;
    int64_t shape[2];
    int digits = 0;
    EXPECT_OK(weft_file_inspect(context, name, &found, &shape[0], &shape[1]));
    EXPECT_OK(weft_file_digits(context, name, &digits));
    EXPECT(found == type && shape[0] == ROWS && shape[1] == COLUMNS);
    EXPECT_OK(weft_matrix_load(copy.matrix, name));
    expect_close(copy.matrix, original.matrix, pow(10, 1 - digits));

    mirror_fill(&copy, 0);
    EXPECT_OK(weft_matrix_save(original.matrix, name));
    (is_complex ? pzlaread_ : pdlaread_)(name, weft_matrix_data(copy.matrix), descriptor, &zero,
                                         &zero, work, strlen(name));
    expect_close(copy.matrix, original.matrix, 0);
    mirror_free(&original);
    mirror_free(&copy);
}

int main(void) {
    int provided = 0;
    int blacs = 0;
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    Cblacs_get(0, 0, &blacs);
    Cblacs_gridinit(&blacs, "R", 1, 2);
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_grid_create(context, 1, 2, WEFT_ROW_MAJOR, &grid));
    check_type(context, grid, blacs, WEFT_FLOAT64);
    check_type(context, grid, blacs, WEFT_COMPLEX128);
    weft_grid_free(grid);
    weft_context_free(context);
    Cblacs_gridexit(blacs);
    Cblacs_exit(1);
    MPI_Finalize();
    return 0;
}
