/* What the bindings' benchmarks compare with: the same call on the same matrices, timed in C. */
#include <weft.h>

WEFT_API double multiply_in_c(weft_context *context, const weft_matrix *a, const weft_matrix *b,
                              weft_matrix *c, int repeats) {
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats; i++) {
        if (weft_multiply(context, WEFT_OP_N, WEFT_OP_N, weft_real(1), a, b, weft_real(0), c)) {
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    return (MPI_Wtime() - start) / repeats;
}
