/* A rank's local work. A back end sees memory and sizes, never ranks or layouts. */
#pragma once

#include "base/run.h"
#include "weft.h"

#include <stdbool.h>

/* target = alpha * source + beta * target. With beta = 0 the target is not read. */
typedef struct {
    weft_scalar alpha, beta;
    bool conjugate; /* the source */
    bool stream;    /* the target is too large to stay in cache, so stores may bypass it */
} Update;

#define UPDATE_MOVE ((Update){.alpha = {1, 0}})

enum { COPY_MOST_RUNS = 256 };

/* Every listed row of every listed column of the source. Strides count elements. */
typedef struct {
    weft_type type;
    const void *source;
    void *target;
    int64_t source_stride, target_stride;
    RunList rows, columns;
    bool transpose; /* a row's `to` is a target column, and a column's a target row */
    Update update;
} CopyTask;

/* One run of rows in each of some consecutive columns. An alpha of 0 clears them. */
typedef struct {
    weft_type type;
    const void *source;
    void *target;
    int64_t source_stride, target_stride;
    RunList rows; /* by column; a run may be empty */
    Update update;
} RaggedCopy;

/* As for BLAS's gemm, with m, n and k above 0. */
typedef struct {
    weft_type type;
    weft_op op_a, op_b;
    int64_t m, n, k;
    weft_scalar alpha, beta;
    const void *a, *b;
    void *c;
    int64_t a_stride, b_stride, c_stride;
} GemmTask;

/* Room for the 3M method: three real planes of each operand of a product of these sizes. */
enum { PLANES = 3 };
typedef struct {
    char *memory;
    int64_t m, n, k;
} Planes;

static inline double gemm_products(const GemmTask *task) {
    return (double)task->m * (double)task->n * (double)task->k;
}

enum { MOST_SOLVE_ORDER = 256 };

/* As for BLAS's trsm or trmm without alpha, with B of m x n, both above 0. */
typedef struct {
    weft_type type;
    weft_side side;
    weft_op op;
    bool is_lower, is_unit, multiplies;
    int64_t m, n;
    const void *a;
    void *b;
    int64_t a_stride, b_stride;
} SolveTask;

static inline int64_t solve_order(const SolveTask *task) {
    return task->side == WEFT_LEFT ? task->m : task->n;
}

/* Whether the first unknown is solved first. */
static inline bool solve_runs_forward(const SolveTask *task) {
    return (task->is_lower == (task->op == WEFT_OP_N)) == (task->side == WEFT_LEFT);
}

/* As many as a multiply by the same triangle has. */
static inline double solve_products(const SolveTask *task) {
    return (double)task->m * (double)task->n * (double)(solve_order(task) + 1) / 2;
}

/* The part that is `size` rows or columns of B from `start` on, with the same A. */
SolveTask solve_part(const SolveTask *task, bool are_rows, int64_t start, int64_t size);

/* The part of a product that is `size` rows, columns or terms from `start` on. */
GemmTask gemm_rows(const GemmTask *task, int64_t start, int64_t size);
GemmTask gemm_columns(const GemmTask *task, int64_t start, int64_t size);
GemmTask gemm_terms(const GemmTask *task, int64_t start, int64_t size);

/* Blocks are stored by columns, without gaps. */
typedef struct {
    const void *a, *b;
} BlockProduct;

/* Products of one shape that add to one block of C. */
typedef struct {
    void *c;
    float *norm_bound; /* gets a lower bound on the squared norm of the block */
    int first, count;  /* in the stack's products */
    uint16_t m, n, k;
    bool is_fresh; /* the block holds nothing yet, and is not read */
} ProductGroup;

/* Kernels look this far beyond a stack's last product, for blocks to request early. */
enum { PRODUCTS_AHEAD = 48 };

/* C += alpha * op_a(A) * op_b(B) for one group after another. One of the ops must be N. */
typedef struct {
    weft_type type;
    weft_op op_a, op_b;
    weft_scalar alpha;
    const BlockProduct *products;
    const ProductGroup *groups;
    int count;
} Stack;

/* One small block, as CopyTask would do it with less to set up. The shape is the target's. */
typedef struct {
    const void *source;
    void *target;
    int64_t source_stride, target_stride;
    int rows, columns;
} BlockCopy;

enum { BLIS_LOOPS = 5 };

/* BLAS's thread settings as they were found. */
typedef struct {
    int openmp_count;
    bool is_changed; /* the vendor's own, which follow */
    int count, ways[BLIS_LOOPS];
} BlasThreads;

typedef struct Kernels Kernels;
typedef struct Device Device;

typedef struct {
    const Kernels *kernels, *solvers;
    int threads;
    BlasThreads host_threads; /* to put back */
    Device *device;           /* NULL if this rank has only its processor */
} Backend;

/* Takes the widest kernels that the processor runs, or those that WEFT_SIMD names. */
weft_status backend_open(Backend *backend);

const char *backend_simd_name(const Backend *backend);

/* The portable kernels round differently on x86-64, where they lack the fused multiply-add. */
bool backend_has_wide_kernels(const Backend *backend);
void backend_solve_portably(Backend *backend);

/* How many threads it pays to wake for copies of this size in all. */
int backend_copy_threads(const Backend *backend, int64_t bytes);

void backend_copy(const Backend *backend, const CopyTask *task);

/* These work on the calling thread alone, and several threads may call them at once. */
void backend_copy_share(const Backend *backend, const CopyTask *task, int share, int shares);
void backend_copy_ragged(const Backend *backend, const RaggedCopy *copy);
void backend_copy_block(const Backend *backend, weft_type type, const BlockCopy *block,
                        bool transpose, const Update *update);
/* Each with its own shape, as moves or with `adds` as sums. It costs less than one call for each.
 */
void backend_copy_blocks(const Backend *backend, weft_type type, const BlockCopy *blocks, int count,
                         bool adds);
double backend_squared_norm(const Backend *backend, weft_type type, const void *values,
                            int64_t count);
/* The largest magnitude, or NaN if there is one. */
double backend_largest(const Backend *backend, weft_type type, const void *values, int64_t count);
/* The sum of conj(a) * b. */
weft_scalar backend_dot(const Backend *backend, weft_type type, const void *a, const void *b,
                        int64_t count);
/* Multiplies each value by its own factor, or all by the first. */
void backend_scale_each(const Backend *backend, weft_type type, void *values, int64_t count,
                        const void *factors, bool is_one_factor);
bool backend_is_finite(const Backend *backend, weft_type type, const void *values, int64_t rows,
                       int64_t columns, int64_t stride);

/* Calls to the products below stand between these two, which borrow BLAS's thread setting.
 * blas_open must have succeeded. */
void backend_enter(Backend *backend);
void backend_leave(const Backend *backend);

/* How many threads it pays to wake for so many multiply-adds, and BLAS allows. */
int backend_blas_threads(const Backend *backend, weft_type type, double products);

void backend_gemm(const Backend *backend, const GemmTask *task);
void backend_gemm_3m(const Backend *backend, const GemmTask *task, const Planes *planes);

/* The next three take a triangle up to MOST_SOLVE_ORDER, and never touch the other one. They use no
 * BLAS, and their bits depend neither on the threads nor on which wide kernels run. So several
 * ranks may solve the same system, and mix their results. */
void backend_solve(const Backend *backend, const SolveTask *task);

typedef struct {
    weft_type type;
    bool is_lower;
    int64_t order, stride;
    void *a;
} TriangleTask;

/* Gives how many rows and columns were factored, which is fewer than the order if a pivot is not
 * positive. The rest of the diagonal is then infinite, so that solves with it give zeros. */
int64_t backend_cholesky(const Backend *backend, const TriangleTask *task);

/* Solves X A = I, for a task on the right without an op. X is its B, and all of it is written. */
void backend_invert(const Backend *backend, const SolveTask *task);

/* Of a Cholesky factorisation, or the inverse of a triangle. */
static inline double triangle_products(int64_t order) {
    const int64_t products = order * (order + 1) * (order + 2) / 6;
    return (double)products;
}

/* The filter for one block of A: a product is dropped if factor * (B's norm) < threshold. */
typedef struct {
    float factor, threshold;
} BlockFilter;

enum { MASK_BITS = 64 };

/* Reads MASK_BITS norms, and gives a bit for each that is not dropped. */
uint64_t backend_filter_mask(const Backend *backend, BlockFilter filter, const float *norms);

/* On the calling thread alone. */
void backend_stack(const Backend *backend, const Stack *stack);

/* Whether a stack's groups of this shape go to BLAS, and not to Weft's own kernels. */
bool backend_stack_uses_blas(const Backend *backend, int m, int n);

/* Whether stacks of blocks with these mean sizes are as fast as large BLAS calls. */
bool backend_stack_rivals_blas(const Backend *backend, weft_type type, double m, double n,
                               double k);

/* Whether blocks of about this shape are best multiplied with a transposed A as it is stored.
 * The answer is the same on every processor, since ranks pack blocks for each other. */
bool backend_stack_runs_along_k(double m, double n, double k);
