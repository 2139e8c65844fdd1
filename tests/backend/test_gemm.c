/* Local products against a triple loop: split among threads, by the 3M method, and with strides
 * past BLAS's int. Solves are checked by multiplying back. */
#include "backend/blas/blas.h"
#include "support/expect.h"
#include "support/values.h"

#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    void *data;
    int64_t stride;
    size_t bytes;
} Operand;

/* Only the pages that are touched cost memory. */
static Operand random_operand(weft_type type, int64_t rows, int64_t columns, bool wide) {
    Operand operand = {.stride = wide ? ((int64_t)1 << 31) + 3 : rows + random_below(3)};
    operand.bytes = (size_t)(((columns - 1) * operand.stride + rows) * weft_type_size(type));
    operand.data = mmap(NULL, operand.bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(operand.data != MAP_FAILED);
    for (int64_t n = 0; n < rows * columns; n++) {
        value_set(type, operand.data, n % rows + n / rows * operand.stride,
                  random_real() + random_real() * I);
    }
    return operand;
}

static double complex element(weft_type type, const Operand *x, weft_op op, int64_t i, int64_t j) {
    const double complex value =
        value_get(type, x->data, op == WEFT_OP_N ? i + j * x->stride : j + i * x->stride);
    return op == WEFT_OP_C ? conj(value) : value;
}

static weft_op random_op(void) {
    return one_in(3) ? WEFT_OP_N : one_in(2) ? WEFT_OP_T : WEFT_OP_C;
}

static void multiply(const Backend *backend, const GemmTask *task) {
    if (!type_is_complex(task->type) || one_in(3)) {
        backend_gemm(backend, task);
        return;
    }
    Planes planes = {NULL, random_between(1, 140), random_between(1, 140), random_between(1, 140)};
    planes.memory = test_allocate(planes.m * planes.n + (planes.m + planes.n) * planes.k,
                                  PLANES * weft_type_size(task->type) / 2);
    backend_gemm_3m(backend, task, &planes);
    free(planes.memory);
}

static void check_case(Backend *backend, bool wide) {
    enum { MOST = 130 };
    static double complex expected[MOST * MOST];
    const weft_type type = (weft_type)random_below(4);
    const weft_op op_a = random_op();
    const weft_op op_b = random_op();
    const int64_t m = random_between(1, wide ? 3 : MOST);
    const int64_t n = random_between(1, wide ? 3 : MOST);
    const int64_t k = random_between(1, wide ? 3 : MOST);
    const Operand a =
        random_operand(type, op_a == 'N' ? m : k, op_a == 'N' ? k : m, wide && one_in(2));
    const Operand b =
        random_operand(type, op_b == 'N' ? k : n, op_b == 'N' ? n : k, wide && one_in(2));
    const Operand c = random_operand(type, m, n, wide && one_in(2));
    for (int64_t e = 0; e < m * n; e++) {
        expected[e] = -0.5 * element(type, &c, WEFT_OP_N, e % m, e / m);
        for (int64_t l = 0; l < k; l++) {
            expected[e] +=
                2 * element(type, &a, op_a, e % m, l) * element(type, &b, op_b, l, e / m);
        }
    }
    backend->threads = (int)random_between(1, 13);
    backend_enter(backend);
    multiply(backend, &(GemmTask){type, op_a, op_b, m, n, k, weft_real(2), weft_real(-0.5), a.data,
                                  b.data, c.data, a.stride, b.stride, c.stride});
    backend_leave(backend);
    for (int64_t e = 0; e < m * n; e++) {
        EXPECT(cabs(element(type, &c, WEFT_OP_N, e % m, e / m) - expected[e]) <=
               value_tolerance(type) * (double)(k + 2));
    }
    munmap(a.data, a.bytes);
    munmap(b.data, b.bytes);
    munmap(c.data, c.bytes);
}

/* Of op(A). */
static double complex coefficient(const SolveTask *task, const Operand *a, int64_t i, int64_t j) {
    const bool is_lower = task->is_lower == (task->op == WEFT_OP_N);
    return i == j && task->is_unit        ? 1
           : (is_lower ? i >= j : i <= j) ? element(task->type, a, task->op, i, j)
                                          : 0;
}

static void check_solve(Backend *backend, bool wide) {
    enum { MOST = 80 };
    static double complex sides[MOST * MOST];
    SolveTask task = {(weft_type)random_below(4),
                      one_in(2) ? WEFT_LEFT : WEFT_RIGHT,
                      random_op(),
                      one_in(2),
                      one_in(2),
                      random_between(1, wide ? 3 : MOST),
                      random_between(1, wide ? 3 : MOST),
                      .alpha = weft_real(2)};
    const weft_type type = task.type;
    const int64_t m = task.m;
    const int64_t order = solve_order(&task);
    const Operand a = random_operand(type, order, order, wide && one_in(2));
    const Operand b = random_operand(type, m, task.n, wide && one_in(2));
    for (int64_t e = 0; e < order * order; e++) {
        const double complex value = element(type, &a, WEFT_OP_N, e % order, e / order);
        value_set(type, a.data, e % order + e / order * a.stride,
                  e % order == e / order ? value + 3 : value / (double)order);
    }
    for (int64_t e = 0; e < m * task.n; e++) {
        sides[e] = element(type, &b, WEFT_OP_N, e % m, e / m);
    }
    task.a = a.data;
    task.b = b.data;
    task.a_stride = a.stride;
    task.b_stride = b.stride;
    backend_enter(backend);
    backend_solve(backend, &task);
    backend_leave(backend);
    for (int64_t e = 0; e < m * task.n; e++) {
        double complex sum = 0;
        for (int64_t l = 0; l < order; l++) {
            sum += task.side == WEFT_LEFT
                       ? coefficient(&task, &a, e % m, l) * element(type, &b, WEFT_OP_N, l, e / m)
                       : element(type, &b, WEFT_OP_N, e % m, l) * coefficient(&task, &a, l, e / m);
        }
        EXPECT(cabs(sum - 2 * sides[e]) <= 4 * value_tolerance(type));
    }
    munmap(a.data, a.bytes);
    munmap(b.data, b.bytes);
}

int main(void) {
    Backend backend;
    if (backend_open(&backend) != WEFT_OK) {
        return SKIPPED;
    }
    EXPECT_OK(blas_open());
    for (int seed = 0; seed < 200; seed++) {
        random_seed((uint64_t)seed);
        expect_context("seed %d", seed);
        check_case(&backend, seed % 2 == 1);
        check_solve(&backend, seed % 4 == 1);
    }
    return 0;
}
