/* Solving with a small local triangle, factoring it and inverting it. */
#include "backend/cpu/kernels.h"
#include "base/integers.h"

#include <math.h>
#include <string.h>

/* So many right-hand sides of float64 fill the widest kernel. */
enum { STRIP = 32 };

SolveTask solve_part(const SolveTask *task, bool are_rows, int64_t start, int64_t size) {
    SolveTask part = *task;
    part.b = (char *)task->b + start * (are_rows ? 1 : task->b_stride) * elements[task->type].bytes;
    *(are_rows ? &part.m : &part.n) = size;
    return part;
}

/* Each thread takes a share of the right-hand sides. */
void backend_solve(const Backend *backend, const SolveTask *task) {
    const TypedKernels *kernels = backend->solvers->typed[task->type];
    const int threads = backend_blas_threads(backend, task->type, solve_products(task));
    if (threads == 1) {
        kernels->solve(task);
        return;
    }
    const bool by_rows = task->side == WEFT_RIGHT;
    const int64_t sides = by_rows ? task->m : task->n;
    const int64_t share = round_up(divide_up(sides, threads), STRIP);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t start = 0; start < sides; start += share) {
        const SolveTask part = solve_part(task, by_rows, start, smaller(share, sides - start));
        kernels->solve(&part);
    }
}

int64_t backend_cholesky(const Backend *backend, const TriangleTask *task) {
    const int64_t done = backend->solvers->typed[task->type]->cholesky(task);
    for (int64_t j = done; j < task->order; j++) {
        element_store(task->type, task->a, j + j * task->stride, weft_real(INFINITY));
    }
    return done;
}

/* Solves X T = I in strips of rows, each with just the part of T that it depends on. */
static void solve_strips(const Backend *backend, const SolveTask *task, int64_t height) {
    const int64_t bytes = elements[task->type].bytes;
    for (int64_t j = 0; j < task->n; j++) {
        memset((char *)task->b + j * task->b_stride * bytes, 0, (size_t)(task->m * bytes));
        element_store(task->type, task->b, j + j * task->b_stride, weft_real(1));
    }
    for (int64_t top = 0; top < task->m; top += height) {
        const SolveTask rows = solve_part(task, true, top, smaller(height, task->m - top));
        const int64_t left = task->is_lower ? 0 : top;
        SolveTask strip =
            solve_part(&rows, false, left, task->is_lower ? top + rows.m : task->n - top);
        strip.a = (const char *)task->a + (left + left * task->a_stride) * bytes;
        backend_solve(backend, &strip);
    }
}

/* A strip multiplies zeros of X's other triangle, and 0 * inf would spoil elements that do not
 * depend on the infinity. Single rows have no such zeros. */
void backend_invert(const Backend *backend, const SolveTask *task) {
    solve_strips(backend, task, STRIP);
    if (!backend_is_finite(backend, task->type, task->b, task->m, task->n, task->b_stride)) {
        solve_strips(backend, task, 1);
    }
}
