/* The code that splits what an int cannot hold, built with thresholds that small matrices pass.
 * Results must be right, and nothing past a threshold may reach MPI or BLAS. Run on 4 ranks. */
#include "backend/blas/routines.h"
#include "sparse/model.h"
#include "support/mirror.h"

#include <dlfcn.h>
#include <string.h>

static int64_t longest_message, longest_side;

static void note_message(int count, MPI_Datatype type) {
    int size = 0;
    PMPI_Type_size(type, &size);
    const int64_t bytes = (int64_t)count * size;
    EXPECT(bytes <= EXCHANGE_MOST_BYTES);
    longest_message = bytes > longest_message ? bytes : longest_message;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request *request) {
    note_message(count, type);
    return PMPI_Isend(data, count, type, peer, tag, ranks, request);
}

/* The places must fit too. */
int MPI_Alltoallv(const void *data, const int *counts, const int *starts, MPI_Datatype type,
                  void *room, const int *room_counts, const int *room_starts,
                  MPI_Datatype room_type, MPI_Comm ranks) {
    for (int rank = 0; type == MPI_BYTE && rank < 4; rank++) {
        note_message(starts[rank] + counts[rank], type);
    }
    return PMPI_Alltoallv(data, counts, starts, type, room, room_counts, room_starts, room_type,
                          ranks);
}

/* The loader finds this before BLAS's own, for Weft as for any library. */
__attribute__((visibility("default"))) void
dgemm_(const char *op_a, const char *op_b, const BlasInteger *m, const BlasInteger *n,
       const BlasInteger *k, const void *alpha, const void *a, const BlasInteger *lda,
       const void *b, const BlasInteger *ldb, const void *beta, void *c, const BlasInteger *ldc,
       size_t length_a, size_t length_b) {
    const int64_t sizes[] = {*m, *n, *k, *lda, *ldb, *ldc};
    for (int i = 0; i < 6; i++) {
        EXPECT(sizes[i] <= BLAS_MOST_INT);
        longest_side = i < 3 && sizes[i] > longest_side ? (int)sizes[i] : longest_side;
    }
    BlasGemm *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "dgemm_");
    real(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, length_a, length_b);
}

static Mirror random_mirror(const weft_grid *grid, char op, int64_t rows, int64_t columns) {
    return mirror_create(grid, WEFT_FLOAT64,
                         square_blocks(op == 'N' ? rows : columns, op == 'N' ? columns : rows,
                                       random_between(1, 30)));
}

/* A rank's sides and strides fall on both sides of BLAS's threshold. */
static void check_dense(weft_context *context, const weft_grid *grid, const char *ops) {
    const int64_t m = random_between(50, 150);
    const int64_t n = random_between(50, 150);
    const int64_t k = random_between(50, 150);
    Mirror a = random_mirror(grid, ops[0], m, k);
    Mirror b = random_mirror(grid, ops[1], k, n);
    Mirror c = random_mirror(grid, 'N', m, n);
    Mirror copy = random_mirror(grid, 'N', m, k);
    mirror_multiply(context, ops, 2, &a, &b, -0.5, &c);
    mirror_copy(context, (weft_op)ops[0], 2, &a, 1, &copy);
    mirror_free(&a);
    mirror_free(&b);
    mirror_free(&c);
    mirror_free(&copy);
}

/* The dense form of the product is checked against a plain loop over the models' elements. */
static void check_sparse(weft_context *context, const weft_grid *grid, const char *ops) {
    const Cut cut = random_cut(20, 6, 9, 2);
    const int order = cut.starts[cut.count];
    Model *input =
        model_create(grid, (int[]){2, 2}, WEFT_FLOAT64, &cut, &cut, (Texture){.occupancy = 0.8});
    Model *c = model_create(grid, (int[]){2, 2}, WEFT_FLOAT64, &cut, &cut, (Texture){0});
    Model *a = model_apply(input, (weft_op)ops[0]);
    Model *b = model_apply(input, (weft_op)ops[1]);
    EXPECT_OK(weft_sparse_multiply(context, (weft_op)ops[0], (weft_op)ops[1], weft_real(1),
                                   input->matrix, input->matrix, weft_real(0), c->matrix, 0, 0));
    Mirror dense = random_mirror(grid, 'N', order, order);
    for (int cell = 0; cell < order * order; cell++) {
        dense.values[cell] = 0;
        for (int l = 0; l < order; l++) {
            dense.values[cell] +=
                creal(*model_at(a, cell % order, l)) * creal(*model_at(b, l, cell / order));
        }
    }
    EXPECT_OK(weft_sparse_to_dense(c->matrix, dense.matrix));
    mirror_check(&dense, order);
    mirror_free(&dense);
    model_free(input);
    model_free(a);
    model_free(b);
    model_free(c);
}

static void a_block_beyond_a_message_is_refused(weft_context *context, const weft_grid *grid) {
    const Cut cut = random_cut(2, 50, 50, 1);
    Model *a =
        model_create(grid, (int[]){2, 2}, WEFT_FLOAT64, &cut, &cut, (Texture){.occupancy = 1});
    Model *c =
        model_create(grid, (int[]){2, 2}, WEFT_FLOAT64, &cut, &cut, (Texture){.occupancy = 1});
    EXPECT_EQUAL(weft_sparse_multiply(context, 'N', 'N', weft_real(1), a->matrix, a->matrix,
                                      weft_real(0), c->matrix, 0, 0),
                 WEFT_ERROR_MEMORY);
    EXPECT(strstr(weft_error_message(), "too large for messages"));
    model_check(c, 0);
    model_free(a);
    model_free(c);
}

int main(void) {
    static const char *const ops[] = {"NN", "NT", "TN", "TT"};
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    weft_context *context = NULL;
    weft_grid *grid = NULL;
    EXPECT_OK(weft_context_create(MPI_COMM_WORLD, &context));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_SHARED_MEMORY, 0));
    EXPECT_OK(weft_context_set(context, WEFT_OPTION_THREADS, 1));
    EXPECT_OK(weft_grid_create(context, 2, 2, WEFT_ROW_MAJOR, &grid));
    for (int number = 0; number < 16; number++) {
        random_seed((uint64_t)number);
        expect_context("case %d", number);
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_ALGORITHM, number / 4));
        EXPECT_OK(weft_context_set(context, WEFT_OPTION_LAYERS, number < 4 ? 2 << number % 2 : 0));
        check_dense(context, grid, ops[number % 4]);
        if (number < 8) {
            check_sparse(context, grid, ops[number % 4]);
        }
    }
    a_block_beyond_a_message_is_refused(context, grid);
    EXPECT(longest_message > EXCHANGE_MOST_BYTES / 2 && longest_side == BLAS_MOST_INT / 2);
    weft_grid_free(grid);
    weft_context_free(context);
    MPI_Finalize();
    return 0;
}
