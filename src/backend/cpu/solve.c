/* Local triangular solves. Each thread takes a share of the right-hand sides. */
#include "backend/blas/blas.h"
#include "backend/cpu/kernels.h"
#include "base/integers.h"

enum { SHARE_MULTIPLE = 8 };

SolveTask solve_part(const SolveTask *task, bool are_rows, int64_t start, int64_t size) {
    SolveTask part = *task;
    part.b = (char *)task->b + start * (are_rows ? 1 : task->b_stride) * elements[task->type].bytes;
    *(are_rows ? &part.m : &part.n) = size;
    return part;
}

static const void *element_of_a(const SolveTask *task, int64_t row, int64_t column) {
    return (const char *)task->a + (row + column * task->a_stride) * elements[task->type].bytes;
}

/* Takes a solved half out of the other's right-hand sides, which are also scaled. */
static void eliminate(const SolveTask *whole, int64_t cut, const SolveTask *solved,
                      const SolveTask *rest) {
    const void *corner =
        whole->is_lower ? element_of_a(whole, cut, 0) : element_of_a(whole, 0, cut);
    const bool is_left = whole->side == WEFT_LEFT;
    blas_gemm(&(GemmTask){.type = whole->type,
                          .op_a = is_left ? whole->op : WEFT_OP_N,
                          .op_b = is_left ? WEFT_OP_N : whole->op,
                          .m = rest->m,
                          .n = rest->n,
                          .k = solve_order(solved),
                          .alpha = weft_real(-1),
                          .beta = whole->alpha,
                          .a = is_left ? corner : solved->b,
                          .b = is_left ? solved->b : corner,
                          .c = rest->b,
                          .a_stride = is_left ? whole->a_stride : whole->b_stride,
                          .b_stride = is_left ? whole->b_stride : whole->a_stride,
                          .c_stride = whole->b_stride});
}

static void solve_by_halves(const Backend *backend, const SolveTask *task) {
    const int64_t order = solve_order(task);
    if (order <= KERNEL_SOLVE_ORDER) {
        backend->kernels->typed[task->type]->solve(task);
        return;
    }
    const bool is_left = task->side == WEFT_LEFT;
    const int64_t cut = round_up(order / 2, KERNEL_SOLVE_ORDER / 2);
    SolveTask halves[2] = {solve_part(task, is_left, 0, cut),
                           solve_part(task, is_left, cut, order - cut)};
    halves[1].a = element_of_a(task, cut, cut);
    const int first = solve_runs_forward(task) ? 0 : 1;
    solve_by_halves(backend, &halves[first]);
    eliminate(task, cut, &halves[first], &halves[!first]);
    halves[!first].alpha = weft_real(1);
    solve_by_halves(backend, &halves[!first]);
}

void backend_solve(const Backend *backend, const SolveTask *task) {
    const bool by_rows = task->side == WEFT_RIGHT;
    const int64_t sides = by_rows ? task->m : task->n;
    const int threads = backend_blas_threads(backend, task->type, solve_products(task));
    const int64_t share = round_up(divide_up(sides, threads), SHARE_MULTIPLE);
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1)
    for (int64_t start = 0; start < sides; start += share) {
        const SolveTask part = solve_part(task, by_rows, start, smaller(share, sides - start));
        const BlasThreads before = blas_set_threads(1);
        solve_by_halves(backend, &part);
        blas_restore_threads(&before);
    }
}
