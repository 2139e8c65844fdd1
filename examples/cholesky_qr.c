/* CholeskyQR2: orthonormalises the columns of a tall matrix, of which each rank holds some rows.
 *
 * usage: mpirun cholesky_qr FILE.h5
 *
 * It reads the dataset "a", and adds "q" to the file. */
#include <weft.h>

#include <stdio.h>
#include <stdlib.h>

static void check(weft_status status) {
    if (status != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static weft_matrix *zeros(const weft_grid *grid, int64_t rows, int64_t columns) {
    const weft_layout layout = {rows, columns, .block_rows = 64, .block_columns = 64};
    weft_matrix *matrix = NULL;
    check(weft_matrix_create(grid, WEFT_FLOAT64, &layout, &matrix));
    return matrix;
}

/* One pass loses orthogonality with the square of the condition number. The second mends it.
 * Returns |Q^T Q - I|. */
static double orthonormalise(weft_context *context, weft_matrix *q, weft_matrix *square) {
    const weft_scalar one = weft_real(1);
    const weft_scalar zero = weft_real(0);
    weft_matrix *gram = NULL;
    weft_matrix *factor = NULL;
    check(weft_matrix_view_as(square, WEFT_SYMMETRIC, WEFT_UPPER, &gram));
    check(weft_matrix_view_as(square, WEFT_TRIANGULAR, WEFT_UPPER, &factor));
    for (int pass = 0; pass < 2; pass++) {
        check(weft_multiply(context, WEFT_OP_T, WEFT_OP_N, one, q, q, zero, gram));
        check(weft_apply_solver(context, WEFT_CHOLESKY, gram, NULL, NULL));
        check(weft_solve(context, WEFT_RIGHT, WEFT_OP_N, one, factor, q));
    }
    double error = 0;
    check(weft_multiply(context, WEFT_OP_T, WEFT_OP_N, one, q, q, zero, gram));
    check(weft_matrix_add_to_diagonal(gram, weft_real(-1)));
    check(weft_matrix_norm(gram, &error));
    weft_matrix_free(gram);
    weft_matrix_free(factor);
    return error;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    check(weft_context_create(MPI_COMM_WORLD, &context));
    check(weft_grid_create(context, ranks, 1, WEFT_ROW_MAJOR, &grid));

    /* These rows stand for a program's own. Each rank has more than the one before it. */
    char path[4096];
    weft_type type = WEFT_FLOAT64;
    int64_t m = 0;
    int64_t n = 0;
    snprintf(path, sizeof path, "%s:a", count > 1 ? arguments[1] : "");
    check(weft_file_inspect(context, path, &type, &m, &n));
    const int64_t own =
        m * (rank + 1) * (rank + 1) / ranks / ranks - m * rank * rank / ranks / ranks;
    double *rows = malloc(sizeof *rows * (size_t)(own * n));
    weft_matrix *a = zeros(grid, m, n);
    check(weft_matrix_load(a, path));
    check(weft_matrix_get_rows(a, own, WEFT_ROW_MAJOR, rows, n));
    weft_matrix_free(a);

    weft_matrix *q = zeros(grid, m, n);
    weft_matrix *square = zeros(grid, n, n);
    check(weft_matrix_set_rows(q, own, WEFT_ROW_MAJOR, rows, n));
    const double error = orthonormalise(context, q, square);
    check(weft_matrix_get_rows(q, own, WEFT_ROW_MAJOR, rows, n));

    snprintf(path, sizeof path, "%s:q", arguments[1]);
    check(weft_matrix_save(q, path));
    if (rank == 0) {
        printf("|Q^T Q - I| = %.1e; rank 0 has %ld rows\n", error, (long)own);
    }
    free(rows);
    weft_matrix_free(q);
    weft_matrix_free(square);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
