/* Local products against a triple loop: split among threads, by the 3M method, and with strides
 * past BLAS's int. Solves are checked by multiplying back. */
#include "backend/blas/blas.h"
#include "backend/cpu/kernels.h"
#include "support/expect.h"
#include "support/values.h"

#include <math.h>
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

/* A third are short enough for Weft's own kernel. */
static int64_t random_size(int64_t most, bool wide) {
    return random_between(1, wide ? 3 : one_in(3) ? 9 : most);
}

static void check_case(Backend *backend, bool wide) {
    enum { MOST = 130, MOST_OF_ONE = 4400, MOST_OF_TWO = 280 };
    static double complex expected[MOST_OF_TWO * MOST_OF_TWO];
    const weft_type type = (weft_type)random_below(4);
    const weft_op op_a = random_op();
    const weft_op op_b = random_op();
    int64_t sizes[3] = {random_size(MOST, wide), random_size(MOST, wide), random_size(MOST, wide)};
    if (!wide && one_in(4)) { /* longer than the pieces in which that kernel works */
        const int longest = random_below(3);
        sizes[longest] = random_between(MOST, MOST_OF_ONE);
        sizes[longest == 0] = random_between(1, 9);
        sizes[2 - (longest == 2)] = random_between(1, 11);
    } else if (!wide && one_in(30)) { /* it also takes a large C with a few more terms */
        sizes[0] = random_between(256, MOST_OF_TWO);
        sizes[1] = random_between(256, MOST_OF_TWO);
        sizes[2] = random_between(9, 32);
    }
    const int64_t m = sizes[0];
    const int64_t n = sizes[1];
    const int64_t k = sizes[2];
    const weft_scalar alpha = {2, type_is_complex(type) ? random_below(2) : 0};
    const weft_scalar beta = {0.5 * random_below(3), type_is_complex(type) && one_in(3)};
    const Operand a =
        random_operand(type, op_a == 'N' ? m : k, op_a == 'N' ? k : m, wide && one_in(2));
    const Operand b =
        random_operand(type, op_b == 'N' ? k : n, op_b == 'N' ? n : k, wide && one_in(2));
    const Operand c = random_operand(type, m, n, wide && one_in(2));
    for (int64_t e = 0; e < m * n; e++) {
        expected[e] = value_of(beta) * element(type, &c, WEFT_OP_N, e % m, e / m);
        if (value_of(beta) == 0) {
            value_set(type, c.data, e % m + e / m * c.stride, NAN);
        }
        for (int64_t l = 0; l < k; l++) {
            expected[e] += value_of(alpha) * element(type, &a, op_a, e % m, l) *
                           element(type, &b, op_b, l, e / m);
        }
    }
    backend->threads = one_in(2) ? 1 : (int)random_between(2, 13);
    backend_enter(backend);
    multiply(backend, &(GemmTask){type, op_a, op_b, m, n, k, alpha, beta, a.data, b.data, c.data,
                                  a.stride, b.stride, c.stride});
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

/* Its diagonal dominates. */
static Operand random_triangle(weft_type type, int64_t order, bool wide) {
    const Operand a = random_operand(type, order, order, wide);
    for (int64_t e = 0; e < order * order; e++) {
        const double complex value = element(type, &a, WEFT_OP_N, e % order, e / order);
        value_set(type, a.data, e % order + e / order * a.stride,
                  e % order == e / order ? value + 3 : value / (double)order);
    }
    return a;
}

static void copy_operand(weft_type type, const Operand *from, const Operand *to, int64_t rows,
                         int64_t columns) {
    for (int64_t e = 0; e < rows * columns; e++) {
        value_set(type, to->data, e % rows + e / rows * to->stride,
                  element(type, from, WEFT_OP_N, e % rows, e / rows));
    }
}

/* Ranks solve the same system and mix their results, so other wide kernels on other threads must
 * give the same bits. */
static Backend unlike(const Backend *backend) {
    Backend other = *backend;
    other.threads = (int)random_between(1, 5);
#ifdef __x86_64__
    other.solvers = backend->solvers == &kernels_avx512 ? &kernels_avx2 : backend->solvers;
#endif
    return other;
}

static void check_solve(const Backend *backend, bool wide) {
    const int64_t most = wide ? 3 : one_in(8) ? MOST_SOLVE_ORDER : 80;
    SolveTask task = {(weft_type)random_below(4),
                      one_in(2) ? WEFT_LEFT : WEFT_RIGHT,
                      random_op(),
                      one_in(2),
                      one_in(2),
                      one_in(2),
                      random_between(1, most),
                      .n = random_between(1, most)};
    const weft_type type = task.type;
    const int64_t m = task.m;
    const int64_t order = solve_order(&task);
    const Operand a = random_triangle(type, order, wide && one_in(2));
    Operand b[3]; /* before, after, and after on another back end */
    for (int i = 0; i < 3; i++) {
        b[i] = random_operand(type, m, task.n, wide && one_in(2));
        copy_operand(type, &b[0], &b[i], m, task.n);
    }
    const Backend backends[] = {*backend, unlike(backend)};
    for (int i = 0; i < 2; i++) {
        task.a = a.data;
        task.b = b[1 + i].data;
        task.a_stride = a.stride;
        task.b_stride = b[1 + i].stride;
        backend_solve(&backends[i], &task);
    }
    const Operand *x = &b[!task.multiplies];
    for (int64_t e = 0; e < m * task.n; e++) {
        const int64_t i = e % m;
        const int64_t j = e / m;
        double complex sum = 0;
        for (int64_t l = 0; l < order; l++) {
            sum += task.side == WEFT_LEFT
                       ? coefficient(&task, &a, i, l) * element(type, x, WEFT_OP_N, l, j)
                       : element(type, x, WEFT_OP_N, i, l) * coefficient(&task, &a, l, j);
        }
        EXPECT(cabs(sum - element(type, &b[task.multiplies], WEFT_OP_N, i, j)) <=
               4 * value_tolerance(type));
        EXPECT(element(type, &b[1], WEFT_OP_N, i, j) == element(type, &b[2], WEFT_OP_N, i, j));
    }
    munmap(a.data, a.bytes);
    for (int i = 0; i < 3; i++) {
        munmap(b[i].data, b[i].bytes);
    }
}

/* An imaginary part on the diagonal counts as 0, and the other triangle stays as it is. */
static void check_cholesky(const Backend *backend) {
    const weft_type type = (weft_type)random_below(4);
    const int64_t order = random_between(1, one_in(8) ? MOST_SOLVE_ORDER : 80);
    const int64_t bad = one_in(3) ? random_between(0, order - 1) : order;
    const bool is_lower = one_in(2);
    const weft_op op = is_lower ? WEFT_OP_N : WEFT_OP_C;
    Operand a[3];
    const Backend backends[] = {*backend, unlike(backend)};
    for (int i = 0; i < 3; i++) {
        a[i] = random_triangle(type, order, false);
        if (bad < order) {
            value_set(type, a[i].data, bad + bad * a[i].stride, 0);
        }
        copy_operand(type, &a[0], &a[i], order, order);
        const TriangleTask task = {type, is_lower, order, a[i].stride, a[i].data};
        EXPECT(i == 0 || backend_cholesky(&backends[i - 1], &task) == bad);
    }
    for (int64_t e = 0; e < order * order; e++) {
        const int64_t i = e % order;
        const int64_t j = e / order;
        const double complex given = element(type, &a[0], op, i, j);
        double complex sum = 0;
        for (int64_t l = 0; l <= j && j <= i && i < bad; l++) {
            sum += element(type, &a[1], op, i, l) * conj(element(type, &a[1], op, j, l));
        }
        EXPECT(j > i ? element(type, &a[1], op, i, j) == given
                     : i >= bad || cabs(sum - (i == j ? creal(given) : given)) <=
                                       4 * value_tolerance(type));
        EXPECT(i >= bad || element(type, &a[1], op, i, j) == element(type, &a[2], op, i, j));
    }
    for (int i = 0; i < 3; i++) {
        munmap(a[i].data, a[i].bytes);
    }
}

/* An argument leaves out the wide strides. */
int main(int argc, char **argv) {
    (void)argv;
    Backend backend;
    if (backend_open(&backend) != WEFT_OK) {
        return SKIPPED;
    }
    EXPECT_OK(blas_open());
    for (int seed = 0; seed < 200; seed++) {
        random_seed((uint64_t)seed);
        expect_context("seed %d", seed);
        check_case(&backend, argc == 1 && seed % 2 == 1);
        check_case(&backend, false);
        check_case(&backend, false);
        check_solve(&backend, argc == 1 && seed % 4 == 1);
        check_cholesky(&backend);
    }
    return 0;
}
