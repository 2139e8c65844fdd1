/* Times the kernels for block products in cache, in turns with LIBXSMM's, to tell a slow kernel
 * from a slow search. usage: kernel_benchmark [the file of LIBXSMM 2] */
#include "backend/backend.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { GROUPS = 64, LONG_GROUP = 8, TURNS = 7, CACHED_BYTES = 24 << 10 };

/* What LIBXSMM 2 takes. Its type 0 is double. */
typedef struct {
    int m, n, k, strides[3], types[4];
} PeerShape;

typedef struct {
    int kind, hints[2];
    unsigned char unroll;
} PeerBatch;

typedef struct {
    void *operation[4], *a[6], *b[6], *c[6];
} PeerArguments;

enum { PEER_TRANSPOSES_A = 1, PEER_TRANSPOSES_B = 2, PEER_BY_ADDRESSES = 1 };

typedef void PeerKernel(const PeerArguments *);
static PeerKernel *(*peer_single)(PeerShape, unsigned flags, unsigned prefetch);
static PeerKernel *(*peer_batched)(PeerShape, unsigned flags, unsigned prefetch, PeerBatch);

typedef struct {
    weft_op op_a, op_b;
    int m, n, k;
} Shape;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static PeerKernel *peer_kernel(Shape x, int count) {
    const bool turns_a = x.op_a != WEFT_OP_N;
    const bool turns_b = x.op_b != WEFT_OP_N;
    const PeerShape shape = {x.m, x.n, x.k, {turns_a ? x.k : x.m, turns_b ? x.n : x.k, x.m}, {0}};
    const unsigned flags = turns_a * PEER_TRANSPOSES_A | turns_b * PEER_TRANSPOSES_B;
    return !peer_single || !peer_batched ? NULL
           : count == 1                  ? peer_single(shape, flags, 0)
                        : peer_batched(shape, flags, 0, (PeerBatch){.kind = PEER_BY_ADDRESSES});
}

/* Its kernels change the lists of addresses, so those are written for each call. */
static void run_peer(PeerKernel *kernel, const Stack *stack) {
    void *a[LONG_GROUP];
    void *b[LONG_GROUP];
    unsigned long long count = (unsigned long long)stack->groups->count;
    PeerArguments arguments = {.operation[2] = &count};
    for (const ProductGroup *group = stack->groups; group < stack->groups + stack->count; group++) {
        const BlockProduct *products = stack->products + group->first;
        for (int i = 0; count > 1 && i < group->count; i++) {
            a[i] = (void *)products[i].a;
            b[i] = (void *)products[i].b;
        }
        arguments.a[0] = count > 1 ? (void *)a : (void *)products->a;
        arguments.b[0] = count > 1 ? (void *)b : (void *)products->b;
        arguments.c[0] = group->c;
        kernel(&arguments);
    }
}

/* Prints the best rates of both, for groups of `count` products. */
static void race(const Backend *backend, Shape x, int count) {
    static BlockProduct products[GROUPS * LONG_GROUP + PRODUCTS_AHEAD];
    const int64_t sizes[3] = {(int64_t)x.m * x.k, (int64_t)x.k * x.n, (int64_t)x.m * x.n};
    const int64_t each = sizes[0] + sizes[1] + sizes[2];
    const int64_t sets = each * 8 * LONG_GROUP <= CACHED_BYTES ? LONG_GROUP : 1;
    double *values = test_allocate(each * sets, sizeof(double));
    for (int64_t i = 0; i < each * sets; i++) {
        values[i] = random_real();
    }
    for (int i = 0; i < GROUPS * count + PRODUCTS_AHEAD; i++) {
        products[i] = (BlockProduct){values + i % sets * each, values + i % sets * each + sizes[0]};
    }
    float norm = 0;
    ProductGroup groups[GROUPS];
    for (int i = 0; i < GROUPS; i++) {
        double *c = values + i % sets * each + sizes[0] + sizes[1];
        groups[i] = (ProductGroup){c, &norm, i * count, count, x.m, x.n, x.k, false};
    }
    const Stack stack = {WEFT_FLOAT64, x.op_a, x.op_b, weft_real(1), products, groups, GROUPS};
    PeerKernel *peer = peer_kernel(x, count);
    const double flops = 2.0 * x.m * x.n * x.k * count * GROUPS;
    const int repeats = (int)ceil(5e7 / flops);
    double rates[2] = {0, 0};
    for (int turn = 0; turn < 2 * TURNS; turn += peer ? 1 : 2) {
        const double start = now();
        for (int i = 0; i < repeats; i++) {
            turn % 2 ? run_peer(peer, &stack) : backend_stack(backend, &stack);
        }
        rates[turn % 2] = fmax(rates[turn % 2], flops * repeats / (now() - start) / 1e9);
    }
    printf(peer ? " %.1f | %.1f |" : " %.1f | |", rates[0], rates[1]);
    free(values);
}

int main(int count, char **arguments) {
    static const Shape shapes[] = {
        {'N', 'N', 4, 4, 4},    {'N', 'N', 5, 5, 5},    {'N', 'N', 6, 6, 6},
        {'N', 'N', 13, 5, 5},   {'N', 'N', 5, 13, 13},  {'N', 'N', 13, 13, 5},
        {'N', 'N', 13, 13, 13}, {'N', 'N', 23, 23, 23}, {'N', 'N', 32, 32, 32},
        {'T', 'N', 5, 5, 35},   {'T', 'N', 5, 5, 275},  {'T', 'N', 8, 8, 275},
        {'N', 'T', 35, 5, 5},   {'N', 'T', 275, 5, 5},  {'N', 'T', 275, 8, 8}};
    if (count > 1) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        expect_context("%s", library ? "" : dlerror());
        EXPECT(library);
        *(void **)&peer_single = dlsym(library, "libxsmm_dispatch_gemm");
        *(void **)&peer_batched = dlsym(library, "libxsmm_dispatch_brgemm");
        EXPECT(peer_single && peer_batched);
    }
    Backend backend;
    EXPECT_OK(backend_open(&backend));
    printf("| m x n x k | Ops | Weft, 1 product | LIBXSMM | Weft, %d products | LIBXSMM |\n"
           "|---|---|---|---|---|---|\n",
           LONG_GROUP);
    for (const Shape *x = shapes; x < shapes + sizeof shapes / sizeof *shapes; x++) {
        printf("| %d x %d x %d | %c%c |", x->m, x->n, x->k, x->op_a, x->op_b);
        race(&backend, *x, 1);
        race(&backend, *x, LONG_GROUP);
        printf("\n");
    }
    return 0;
}
