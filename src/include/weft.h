/* Weft: multiply, transpose and redistribute matrices that are spread over MPI ranks.
 *
 * A context holds a group of ranks, a grid arranges some of them, and a matrix is distributed over
 * a grid. These rules hold for every function unless it says otherwise.
 *
 * Collective  Every rank of the context calls it, also ranks outside the matrices' grids, in the
 *             same order and with the same sizes, layouts, scalars and options. All of them get the
 *             same status and message. The other functions are local and send nothing.
 * Failure     No matrix has changed, an output handle is NULL, and the context is still usable.
 *             Only a device that fails part way leaves the result's values unspecified. Weft never
 *             exits, and prints only when asked to. An error inside MPI itself is fatal.
 * Ownership   Whoever makes a handle frees it: views before their parents, matrices before their
 *             grid, grids before their context, contexts before MPI_Finalize. Freeing NULL does
 *             nothing. Strings that Weft returns are Weft's. For the sake of garbage collectors, a
 *             matrix on the host may outlive its grid and context, though only to be asked for its
 *             local part and freed, and any thread may free one that no call is using.
 * Threads     Call Weft from one thread at a time. MPI_THREAD_FUNNELED is enough, and so are
 *             64 KiB of free stack.
 * Traps       Weft's own arithmetic raises no floating-point trap, and a copy with alpha = 1
 *             and beta = 0 moves bits. Block-sparse operations and files may suspend the traps.
 * Indices     They start at 0. A rank's part of a matrix is stored by columns.
 * Growth      Later releases add functions and enumerators and keep the values of those here. */
#ifndef WEFT_H
#define WEFT_H

/* A program that makes no context may define this, and then needs no MPI to compile. */
#ifndef WEFT_WITHOUT_MPI
#include <mpi.h>
#endif
#include <stdint.h>

#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 3
#define WEFT_VERSION_PATCH 0

#define WEFT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statuses and values ---- */

typedef enum {
    WEFT_OK = 0,
    WEFT_ERROR_ARGUMENT = 1,    /* a wrong argument or WEFT_ environment variable */
    WEFT_ERROR_MEMORY = 2,      /* an allocation failed, or the memory limit is too small */
    WEFT_ERROR_READ = 3,        /* a file is missing, damaged, or does not fit the matrix */
    WEFT_ERROR_WRITE = 4,       /* a file could not be written */
    WEFT_ERROR_UNAVAILABLE = 5, /* this machine or build lacks what was asked for */
    WEFT_ERROR_DEVICE = 6,      /* a device, its driver or its compiler reported an error */
    WEFT_ERROR_PIVOT = 7        /* a matrix is not positive definite, or is singular */
} weft_status;

/* The cause of this thread's latest failure. It lasts until the next one. */
WEFT_API const char *weft_error_message(void);

typedef enum {
    WEFT_FLOAT32 = 0,
    WEFT_FLOAT64 = 1,
    WEFT_COMPLEX64 = 2, /* two floats: the real part, then the imaginary one */
    WEFT_COMPLEX128 = 3
} weft_type;

/* Bytes per element, and a name such as "float64". 0 and NULL for an unknown type. */
WEFT_API int weft_type_size(weft_type type);
WEFT_API const char *weft_type_name(weft_type type);

/* The values are BLAS's letters. For a real type, C means T. */
typedef enum { WEFT_OP_N = 'N', WEFT_OP_T = 'T', WEFT_OP_C = 'C' } weft_op;

/* Alpha or beta, for any element type. For a real type, `imaginary` must be 0. */
typedef struct {
    double real, imaginary;
} weft_scalar;

static inline weft_scalar weft_real(double value) {
    const weft_scalar scalar = {value, 0.0};
    return scalar;
}

/* ---- Contexts ---- */

typedef struct weft_context weft_context;

/* Collective over `communicator`, which is duplicated: Weft's messages never meet the caller's.
 * The context keeps plans and buffers between calls, so make one and keep it. */
#ifndef WEFT_WITHOUT_MPI
WEFT_API weft_status weft_context_create(MPI_Comm communicator, weft_context **context);
#endif

/* The same from Fortran's handle of a communicator, which is also what mpi4py's py2f gives. */
WEFT_API weft_status weft_context_create_fortran(int communicator, weft_context **context);

/* Collective. */
WEFT_API void weft_context_free(weft_context *context);

/* Collective. Gives the buffers that are kept between calls back to the system. */
WEFT_API void weft_context_trim(weft_context *context);

typedef enum {
    WEFT_ALGORITHM_AUTO = 0,
    WEFT_ALGORITHM_STATIONARY_A = 1, /* B travels and C is reduced */
    WEFT_ALGORITHM_STATIONARY_B = 2, /* A travels and C is reduced */
    WEFT_ALGORITHM_STATIONARY_C = 3, /* A and B travel */
    WEFT_ALGORITHM_LAYERED = 4       /* the ranks compute in an arrangement of their own */
} weft_algorithm;

/* A name such as "stationary-c". Algorithms are numbered from 0; past the last this is NULL. */
WEFT_API const char *weft_algorithm_name(weft_algorithm algorithm);

typedef enum {
    /* A weft_algorithm for weft_multiply. */
    WEFT_OPTION_ALGORITHM = 0,
    /* The most bytes of workspace on a rank. It starts as WEFT_MEMORY_LIMIT, or else 0, which
     * stands for weft_default_memory_limit of the smallest share of the operands. */
    WEFT_OPTION_MEMORY_LIMIT = 1,
    /* Threads for this rank's copies and BLAS calls; ranks may differ. It starts as
     * OMP_NUM_THREADS, or else the rank's share of its node's cores. Setting 0 restores that. */
    WEFT_OPTION_THREADS = 2,
    /* 1 if ranks on one node hand data over in shared memory. It starts as WEFT_SHARED_MEMORY, or
     * else 1, and drops to 0 if the system refuses such memory. */
    WEFT_OPTION_SHARED_MEMORY = 3,
    /* 1 at first: a dense operation starts with a reduction in which ranks compare their arguments
     * and share any refusal. 0 saves that latency, as ScaLAPACK does, for a caller that has checked
     * its own arguments; a call that only some ranks refuse then hangs the others. It must be
     * the same on every rank, and plans take no notice of a later change of threads. */
    WEFT_OPTION_CROSS_CHECK = 4,
    /* Among how many layers of ranks a multiply splits k. It must divide the ranks of the grid. At
     * first 0, which leaves the choice to the planner. */
    WEFT_OPTION_LAYERS = 5,
    /* The most bytes of a rank's buffers on its device, beside the matrices that lie there. It
     * starts as WEFT_DEVICE_MEMORY, or else 0, which stands for 80% of the rank's share of what is
     * free. */
    WEFT_OPTION_DEVICE_MEMORY = 6,
    /* A weft_offload. It starts as WEFT_OFFLOAD, or else auto. */
    WEFT_OPTION_OFFLOAD = 7,
    /* 1 prints a line on standard error for each stack that a device runs; ranks may differ. It
     * starts as WEFT_DEVICE_VERBOSE, or else 0. */
    WEFT_OPTION_DEVICE_VERBOSE = 8,
    /* Of how many real products a dense complex one is made on the processor: 4, or 3 for the 3M
     * method, which is faster and has a weaker error bound. It starts as WEFT_COMPLEX_PRODUCTS, or
     * else 4. */
    WEFT_OPTION_COMPLEX_PRODUCTS = 9,
    /* A weft_transport, for calls whose matrices all lie on the device. Setting one that the
     * process lacks gives WEFT_ERROR_UNAVAILABLE. It starts as WEFT_TRANSPORT, or else host. */
    WEFT_OPTION_TRANSPORT = 10
} weft_option;

/* Takes effect at the next collective call. Getting an unknown option gives -1. */
WEFT_API weft_status weft_context_set(weft_context *context, weft_option option, int64_t value);
WEFT_API int64_t weft_context_get(const weft_context *context, weft_option option);

/* The larger of 64 MiB and a quarter of a rank's operands. */
WEFT_API int64_t weft_default_memory_limit(int64_t operand_bytes);

/* Reads a size as WEFT_MEMORY_LIMIT takes it: "1048576", "256MiB", "1.5 GB". */
WEFT_API weft_status weft_parse_bytes(const char *text, int64_t *bytes);

typedef enum {
    WEFT_NODE_LEADER = 0,    /* the context's lowest rank on this node */
    WEFT_NODE_RANKS = 1,     /* the context's ranks on this node */
    WEFT_NODE_CORES = 2,     /* physical cores that this job may use here */
    WEFT_NODE_FREE_BYTES = 3 /* memory to be had right now, within the cgroup's limit */
} weft_node_fact;

/* A fact about this rank's node, or -1 for an unknown one. */
WEFT_API int64_t weft_node(const weft_context *context, weft_node_fact fact);

typedef enum {
    WEFT_ABOUT_VERSION = 0,   /* of the library that is loaded, such as "0.1.0" */
    WEFT_ABOUT_BLAS = 1,      /* the BLAS library and its build options */
    WEFT_ABOUT_BLAS_CORE = 2, /* the kernels that BLAS chose for this processor */
    WEFT_ABOUT_SIMD = 3,      /* Weft's own kernels: "avx512", "avx2" or "portable" */
    WEFT_ABOUT_CPU = 4,       /* the processor's model */
    WEFT_ABOUT_BLAS_FILE = 5  /* the file that BLAS's routines are in */
} weft_topic;

/* Needs no MPI. NULL for an unknown topic. */
WEFT_API const char *weft_about(weft_topic topic);

/* ---- The local BLAS ----
 *
 * Weft computes on the program's BLAS, or on that of a ScaLAPACK which the program has opened. If
 * there is neither at the first call that needs one, it loads the BLAS that it was built with.
 * These functions reach the same one, and need no MPI. */

/* C = alpha * op(A) * op(B) + beta * C in this rank's memory, with C of m x n and k terms. It is
 * BLAS's gemm, on BLAS's own threads as they are set. Strides count elements. */
WEFT_API weft_status weft_blas_gemm(weft_type type, weft_op op_a, weft_op op_b, int64_t m,
                                    int64_t n, int64_t k, weft_scalar alpha, const void *a,
                                    int64_t a_stride, const void *b, int64_t b_stride,
                                    weft_scalar beta, void *c, int64_t c_stride);

/* Sets BLAS's own threads, and OpenMP's count, for the program's calls from this thread. Operations
 * on Weft's matrices follow WEFT_OPTION_THREADS instead. */
WEFT_API weft_status weft_blas_set_threads(int count);

/* The most threads that may be inside BLAS at once, and so the most that a dense product uses: 1
 * for a serial OpenBLAS without locks, INT_MAX if no bound is known, and 0 without a BLAS. */
WEFT_API int weft_blas_most_callers(void);

/* ---- Devices ---- */

typedef enum {
    WEFT_BACKEND_CPU = 0,
    WEFT_BACKEND_CUDA = 1,
    WEFT_BACKEND_OPENCL = 2,
    /* On each rank a CUDA device, else an OpenCL one that is not the processor itself, else the
     * processor. That also does what the device cannot, such as float64. */
    WEFT_BACKEND_AUTO = 3
} weft_backend;

typedef enum {
    WEFT_OFFLOAD_AUTO = 0, /* work that would not pay for its transfer stays on the processor */
    WEFT_OFFLOAD_ALL = 1
} weft_offload;

/* How data on a device reaches other ranks. */
typedef enum {
    WEFT_TRANSPORT_HOST = 0, /* through the hosts' memory */
    WEFT_TRANSPORT_MPI = 1,  /* from device to device, by a GPU-aware MPI */
    WEFT_TRANSPORT_NCCL = 2
} weft_transport;

/* Names such as "cuda", "all" and "nccl". All are numbered from 0; past the last this is NULL. */
WEFT_API const char *weft_backend_name(weft_backend backend);
WEFT_API const char *weft_offload_name(weft_offload offload);
WEFT_API const char *weft_transport_name(weft_transport transport);

/* Only Weft makes these. Later releases add fields at the end. */
typedef struct {
    weft_backend backend; /* CUDA or OpenCL */
    int number;
    const char *name;
    const char *pci_address; /* such as "0000:3b:00.0"; empty if unknown */
    int64_t memory_bytes;
    int has_float64;
    int is_processor; /* the host's own cores, as under PoCL */
} weft_device;

/* These need no MPI. Without any device the count is 0, and WEFT_ERROR_UNAVAILABLE says what was
 * found instead. A description lasts until this thread asks for the next. */
WEFT_API weft_status weft_device_count(weft_backend backend, int *count);
WEFT_API weft_status weft_device_describe(weft_backend backend, int number,
                                          const weft_device **device);

/* As a device's number: WEFT_DEVICE if that is set. Otherwise a node's ranks spread evenly over its
 * devices, each on one near its cores if it can. */
#define WEFT_DEFAULT_DEVICE (-1)

/* Collective, though ranks may name different devices, or share one. Later multiplies do their
 * local work there. No matrix may lie on the previous device. If the device is missing or fails,
 * the context is left on the processor.
 *
 * A context starts with WEFT_BACKEND, or else cpu. If that variable names a back end without a
 * device, the first multiply fails. */
WEFT_API weft_status weft_context_use(weft_context *context, weft_backend backend, int device);

/* The back end as it was asked for, and this rank's device; NULL if it has none. */
WEFT_API weft_backend weft_context_backend(const weft_context *context);
WEFT_API const weft_device *weft_context_device(const weft_context *context);

/* The cl_context or CUcontext of this rank's device, in which buffers for Weft must be made. On
 * CUDA it is the device's primary context, which cudaMalloc uses too. It stays Weft's. */
WEFT_API weft_status weft_context_native(weft_context *context, void **native);

/* ---- Grids ---- */

typedef struct weft_grid weft_grid;

typedef enum { WEFT_ROW_MAJOR = 0, WEFT_COLUMN_MAJOR = 1 } weft_order;

/* Arranges the first rows * columns ranks. Any others are outside the grid and own nothing. */
WEFT_API weft_status weft_grid_create(weft_context *context, int rows, int columns,
                                      weft_order order, weft_grid **grid);

/* Puts rank `ranks[row * columns + column]` at (row, column). The list is copied. One that is in
 * row-major or column-major order gives the same grid as weft_grid_create. */
WEFT_API weft_status weft_grid_create_mapped(weft_context *context, int rows, int columns,
                                             const int *ranks, weft_grid **grid);

/* Collective. Puts each rank where it says that it is, or with -1 and -1 outside. With what
 * blacs_gridinfo gives, this is the BLACS grid, however that was made. */
WEFT_API weft_status weft_grid_create_from_positions(weft_context *context, int row, int column,
                                                     weft_grid **grid);

WEFT_API void weft_grid_free(weft_grid *grid);

/* This rank's place in the grid, or -1 and -1 outside it. */
WEFT_API void weft_grid_position(const weft_grid *grid, int *row, int *column);

/* The shape with rows * columns = ranks that suits an m x n x k multiply best. With k = 0, that
 * which suits a transpose or redistribution into an m x n matrix. Needs no MPI. */
WEFT_API weft_status weft_grid_choose(int ranks, weft_op op_a, weft_op op_b, int64_t m, int64_t n,
                                      int64_t k, int *rows, int *columns);

/* The side of square blocks for a matrix on such a grid: the largest of 128, 64 and so on down to 8
 * that leaves no rank more than 2% above its even share. Needs no MPI. */
WEFT_API int64_t weft_block_choose(int64_t rows, int64_t columns, int grid_rows, int grid_columns);

/* ---- Dense matrices ---- */

typedef struct weft_matrix weft_matrix;

/* As a source: every grid row (or column) holds all of the matrix's rows (or columns). */
#define WEFT_REPLICATED (-1)

/* The most rows or columns of a matrix. */
#define WEFT_MAX_EXTENT ((int64_t)1 << 40)

/* A block-cyclic layout, as in ScaLAPACK's 11-entry descriptor. This struct will not change. */
typedef struct {
    int64_t rows, columns;
    int64_t block_rows, block_columns;
    int64_t first_rows, first_columns; /* of the first block; 0 means like the others */
    int source_row, source_column;     /* the grid position that holds the first block */
} weft_layout;

/* How many rows and columns of such a matrix this rank would hold. */
WEFT_API weft_status weft_local_shape(const weft_grid *grid, const weft_layout *layout,
                                      int64_t *rows, int64_t *columns);

/* Collective. A matrix of zeros in host memory that the matrix owns. */
WEFT_API weft_status weft_matrix_create(const weft_grid *grid, weft_type type,
                                        const weft_layout *layout, weft_matrix **matrix);

/* A matrix in the caller's host memory, which stays the caller's and must outlive it. Local
 * columns start `stride` elements apart. On a rank that owns nothing, neither is looked at. */
WEFT_API weft_status weft_matrix_wrap(const weft_grid *grid, weft_type type,
                                      const weft_layout *layout, void *data, int64_t stride,
                                      weft_matrix **matrix);

/* weft_matrix_wrap with the layout and stride of a ScaLAPACK descriptor of 9 or 11 entries. Its
 * BLACS context is not looked at, so ranks outside the grid must fill in the rest too. */
WEFT_API weft_status weft_matrix_wrap_descriptor(const weft_grid *grid, weft_type type,
                                                 const int *descriptor, void *data,
                                                 weft_matrix **matrix);

/* Creating and wrapping in the memory of each rank's device. `buffer` is a CUDA device pointer or a
 * cl_mem, and the data starts `offset` elements into it, at an address that is a multiple of an
 * element's size. The caller's own work on it must be complete when Weft is called; Weft's is on
 * return. weft_copy moves values between host and device. Such a matrix is one on all ranks or on
 * none. */
WEFT_API weft_status weft_matrix_create_on_device(const weft_grid *grid, weft_type type,
                                                  const weft_layout *layout, weft_matrix **matrix);
WEFT_API weft_status weft_matrix_wrap_on_device(const weft_grid *grid, weft_type type,
                                                const weft_layout *layout, void *buffer,
                                                int64_t offset, int64_t stride,
                                                weft_matrix **matrix);

/* The rows x columns part of `parent` that starts at (row, column), sharing its memory. It is
 * general, whatever the parent is. */
WEFT_API weft_status weft_matrix_view(const weft_matrix *parent, int64_t row, int64_t column,
                                      int64_t rows, int64_t columns, weft_matrix **view);

typedef enum {
    WEFT_GENERAL = 0,
    WEFT_SYMMETRIC = 1,
    WEFT_HERMITIAN = 2,       /* the imaginary parts of the diagonal count as 0 */
    WEFT_TRIANGULAR = 3,      /* or trapezoidal: the diagonal starts at (0, 0) */
    WEFT_UNIT_TRIANGULAR = 4, /* the diagonal counts as 1; only dense */
    WEFT_ANTISYMMETRIC = 5    /* A^T = -A, also if it is complex; only block-sparse */
} weft_structure;

/* A name such as "unit-triangular". Structures are numbered from 0; past the last this is NULL. */
WEFT_API const char *weft_structure_name(weft_structure structure);

/* The values of these two are BLAS's letters. */
typedef enum { WEFT_LOWER = 'L', WEFT_UPPER = 'U' } weft_triangle;
typedef enum { WEFT_LEFT = 'L', WEFT_RIGHT = 'R' } weft_side;

/* All of `parent`, sharing its memory, as a matrix of which one triangle is stored. The dense
 * operations never read, write or send the other, nor a diagonal that counts as 1, and take such a
 * view only if all of their matrices are on the host. Files and conversions take what is stored. */
WEFT_API weft_status weft_matrix_view_as(const weft_matrix *parent, weft_structure structure,
                                         weft_triangle triangle, weft_matrix **view);

WEFT_API void weft_matrix_free(weft_matrix *matrix);

WEFT_API weft_type weft_matrix_type(const weft_matrix *matrix);
WEFT_API weft_layout weft_matrix_layout(const weft_matrix *matrix);

WEFT_API int weft_matrix_is_on_device(const weft_matrix *matrix);

/* This rank's part: local element (i, j) is element i + j * stride of the data. On a device the
 * data is NULL, and the part starts `offset` elements into a buffer; on the host the buffer is
 * NULL. */
WEFT_API void *weft_matrix_data(const weft_matrix *matrix);
WEFT_API void *weft_matrix_buffer(const weft_matrix *matrix, int64_t *offset);
WEFT_API int64_t weft_matrix_stride(const weft_matrix *matrix);
WEFT_API int64_t weft_matrix_local_rows(const weft_matrix *matrix);
WEFT_API int64_t weft_matrix_local_columns(const weft_matrix *matrix);

/* 1 if an element of one shares memory with an element of the other on this rank, and else 0. */
WEFT_API int weft_matrix_overlaps(const weft_matrix *a, const weft_matrix *b);

/* Where a local row or column lies in the whole matrix; -1 if this rank has no such one. */
WEFT_API int64_t weft_matrix_global_row(const weft_matrix *matrix, int64_t local_row);
WEFT_API int64_t weft_matrix_global_column(const weft_matrix *matrix, int64_t local_column);

/* ---- Helpers for dense matrices ----
 *
 * These take matrices on the host. A view with a structure stands for the whole matrix, and a call
 * that would break the structure is refused. Sums are made in double, and every rank gets the same
 * bits. A vector is whole, has the matrix's type, and is the same on every rank. The diagonal is
 * the elements (i, i), as many as the shorter side has. */

/* Collective. The Frobenius norm, which overflows only if it is itself too large. */
WEFT_API weft_status weft_matrix_norm(const weft_matrix *matrix, double *norm);

/* Collective. The largest magnitude of an element; NaN if there is one. */
WEFT_API weft_status weft_matrix_largest(const weft_matrix *matrix, double *largest);

/* Collective. */
WEFT_API weft_status weft_matrix_trace(const weft_matrix *matrix, weft_scalar *trace);

/* Collective. The sum of conj(a) * b over all elements. It makes copies unless both have one layout
 * and structure. */
WEFT_API weft_status weft_matrix_dot(const weft_matrix *a, const weft_matrix *b, weft_scalar *dot);

/* Collective. */
WEFT_API weft_status weft_matrix_get_diagonal(const weft_matrix *matrix, void *values);
WEFT_API weft_status weft_matrix_set_diagonal(weft_matrix *matrix, const void *values);
WEFT_API weft_status weft_matrix_add_to_diagonal(weft_matrix *matrix, weft_scalar value);

/* Multiplies this rank's part of each row, or column, by its factor. */
WEFT_API weft_status weft_matrix_scale_rows(weft_matrix *matrix, const void *factors);
WEFT_API weft_status weft_matrix_scale_columns(weft_matrix *matrix, const void *factors);

/* Collective, for a general matrix. Whether all elements outside a triangle are 0. */
WEFT_API weft_status weft_matrix_is_triangular(const weft_matrix *matrix, weft_triangle triangle,
                                               int *is);

/* Collective, for a general square matrix, of which it makes a copy. Whether all elements are
 * finite, and |a(i, j) - conj(a(j, i))| is at most tolerance * sqrt(s(i) s(j)), where s is the
 * largest magnitude in a column. */
WEFT_API weft_status weft_matrix_is_hermitian(const weft_matrix *matrix, double tolerance, int *is);

/* These set this rank's part. Random values are uniform in [-1, 1), and depend only on the seed and
 * their place: they are those of a job's A. */
WEFT_API weft_status weft_matrix_set_identity(weft_matrix *matrix);
WEFT_API weft_status weft_matrix_set_random(weft_matrix *matrix, int64_t seed);

/* ---- Dense operations ----
 *
 * Operands have one type, and any layouts on any grids of the context, each on the host or on the
 * device. With beta = 0, C is not read. With alpha = 0, A and B are not read. They may be parts of
 * one array with C, but a call in which C shares an element's memory with them is refused. The same
 * call on the same ranks and threads, with the same device memory, gives the same bits.
 *
 * An input with a structure stands for the whole matrix. Of a C with one, only the stored triangle
 * is computed, whatever the inputs are, and a Hermitian C gets a real diagonal. */

/* Collective. C = alpha * op_a(A) * op_b(B) + beta * C. */
WEFT_API weft_status weft_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                   weft_scalar alpha, const weft_matrix *a, const weft_matrix *b,
                                   weft_scalar beta, weft_matrix *c);

/* Collective. C = alpha * op(A) + beta * C: a redistribution with N, a transpose with T or C. */
WEFT_API weft_status weft_copy(weft_context *context, weft_op op, weft_scalar alpha,
                               const weft_matrix *a, weft_scalar beta, weft_matrix *c);

/* Collective. The same as weft_multiply, and then once more with A and B exchanged and beta = 1:
 * BLAS's syr2k, or her2k if an op is C, which also conjugates the second alpha. */
WEFT_API weft_status weft_update_rank_2k(weft_context *context, weft_op op_a, weft_op op_b,
                                         weft_scalar alpha, const weft_matrix *a,
                                         const weft_matrix *b, weft_scalar beta, weft_matrix *c);

/* Collective. B = alpha * op(A) * B, or on the right B = alpha * B * op(A). A is a square
 * triangular view, and B is general. */
WEFT_API weft_status weft_multiply_in_place(weft_context *context, weft_side side, weft_op op,
                                            weft_scalar alpha, const weft_matrix *a,
                                            weft_matrix *b);

/* Collective. Likewise with the inverse of op(A), by substitution. As in BLAS, a zero on the
 * diagonal is no failure: it gives infinities or NaN. */
WEFT_API weft_status weft_solve(weft_context *context, weft_side side, weft_op op,
                                weft_scalar alpha, const weft_matrix *a, weft_matrix *b);

/* Collective. Writes into the triangle that a view does not store what counts as being there: the
 * mirror of the other, or zeros. */
WEFT_API weft_status weft_fill_other_triangle(weft_context *context, weft_matrix *a);

/* The Cholesky family, with LAPACK's names. L is a triangular view; for an upper one U, read U^H.
 * "Hermitian" includes real and symmetric. Only the stored triangle of a view is overwritten. */
typedef enum {
    WEFT_CHOLESKY = 0,          /* potrf: a Hermitian A becomes the L of A = L L^H */
    WEFT_CHOLESKY_SOLVE = 1,    /* potrs: a general A becomes (L L^H)^-1 A, for the factor L */
    WEFT_CHOLESKY_INVERT = 2,   /* potri: A = L becomes (L L^H)^-1 */
    WEFT_INVERT_TRIANGLE = 3,   /* trtri: A = L, perhaps with a unit diagonal, becomes L^-1 */
    WEFT_SQUARE_TRIANGLE = 4,   /* lauum: A = L becomes L^H L */
    WEFT_REDUCE_BY_INVERSE = 5, /* hegst, type 1: a Hermitian A becomes L^-1 A L^-H */
    WEFT_REDUCE_BY_FACTOR = 6,  /* hegst, types 2 and 3: a Hermitian A becomes L^H A L */
    WEFT_INVERT_DEFINITE = 7    /* potrf and potri: a Hermitian A becomes its inverse */
} weft_solver;

/* Collective, and in place. `factor` is read only by the solve and the reductions.
 *
 * With WEFT_ERROR_PIVOT, `failed_at` gets the index of the first pivot that is not positive, or of
 * the first zero on the diagonal to be inverted; otherwise -1. It may be NULL. A failed
 * factorisation leaves the factor of the rows and columns before that index, and has overwritten
 * the rest. A failed inversion changes nothing. */
WEFT_API weft_status weft_apply_solver(weft_context *context, weft_solver solver, weft_matrix *a,
                                       const weft_matrix *factor, int64_t *failed_at);

/* ---- Block-sparse matrices ----
 *
 * Rows and columns are cut into blocks of any sizes, and only some blocks exist. Block (i, j) lives
 * at the grid row that owns block row i and the grid column that owns block column j, stored by
 * columns without gaps. A pointer to a block's values holds until the matrix is next passed to
 * a function that can remove blocks: a filter, a multiply or sum into it, a conversion or a load.
 *
 * A call that adds blocks cannot know beforehand how many. If memory runs out part way, it fails
 * with WEFT_ERROR_MEMORY and leaves its target valid, but with unspecified contents. */

typedef struct weft_sparse weft_sparse;

/* The most rows or columns of one block. */
#define WEFT_MAX_BLOCK 32768

/* How one dimension is cut. This struct will not change. */
typedef struct {
    int count;
    const int *sizes;  /* each from 0 to WEFT_MAX_BLOCK */
    const int *owners; /* each block's grid row or column; NULL distributes them cyclically */
} weft_blocking;

/* Collective. A matrix without blocks. The lists are copied. */
WEFT_API weft_status weft_sparse_create(const weft_grid *grid, weft_type type,
                                        const weft_blocking *rows, const weft_blocking *columns,
                                        weft_sparse **matrix);

/* Collective. One that stores a triangle: symmetric, Hermitian, antisymmetric or triangular. Its
 * rows and columns have the same sizes, and any owners.
 *
 * Blocks    Only those of the triangle exist. They alone can be put, reserved and borrowed.
 * Owners    With a mirror, which all but triangular ones have, blocks (r, c) and (c, r) have one
 *           owner. For r < c it is where a general matrix has (r, c) if r + c is even, and (c, r)
 *           if it is odd. This is DBCSR's checkerboard, which balances the ranks of any grid.
 * Diagonal  Its blocks are stored whole and read whole. Where Weft writes one, be it a put, a sum,
 *           a product, a conversion or a load, it takes the triangle by elements and completes the
 *           block from that. The diagonal becomes real if Hermitian, and 0 if antisymmetric. What
 *           the caller borrows, or writes through a pointer, counts as it is.
 * Reading   An input stands for the whole matrix, also in norms, conversions and files.
 * Writing   A result gets its triangle of the values; but see weft_sparse_multiply. Calls that
 *           would break the structure of what is already there are refused: a complex factor on a
 *           Hermitian matrix, a diagonal that it cannot have, and with a mirror, scaling only the
 *           rows or the columns. */
WEFT_API weft_status weft_sparse_create_as(const weft_grid *grid, weft_type type,
                                           const weft_blocking *rows, const weft_blocking *columns,
                                           weft_structure structure, weft_triangle triangle,
                                           weft_sparse **matrix);

/* Collective. One without blocks, with another's grid, type, sizes, owners and structure. */
WEFT_API weft_status weft_sparse_create_like(const weft_sparse *model, weft_sparse **matrix);

WEFT_API void weft_sparse_free(weft_sparse *matrix);

/* Fills in `count` owners from 0 to parts - 1, so that each part gets about as many elements, and
 * as many blocks of each size, from all over the dimension. Cyclic owners do not if the sizes
 * repeat, as in a list of molecules. The same sizes give the same owners. Needs no MPI. */
WEFT_API weft_status weft_sparse_balance(int count, const int *sizes, int parts, int *owners);

/* The rows and columns count elements. A blocking's lists are the matrix's, and last as long. */
WEFT_API const weft_grid *weft_sparse_grid(const weft_sparse *matrix);
WEFT_API weft_type weft_sparse_type(const weft_sparse *matrix);
WEFT_API weft_structure weft_sparse_structure(const weft_sparse *matrix);
WEFT_API weft_triangle weft_sparse_triangle(const weft_sparse *matrix); /* lower if general */
WEFT_API int64_t weft_sparse_rows(const weft_sparse *matrix);
WEFT_API int64_t weft_sparse_columns(const weft_sparse *matrix);
WEFT_API weft_blocking weft_sparse_row_blocking(const weft_sparse *matrix);
WEFT_API weft_blocking weft_sparse_column_blocking(const weft_sparse *matrix);

/* The rank in the context where a block lives, whether it exists or not; -1 outside the matrix. */
WEFT_API int weft_sparse_owner(const weft_sparse *matrix, int row, int column);

/* On the block's owner: makes it exist, with a copy of `values`, or with zeros if that is NULL. */
WEFT_API weft_status weft_sparse_put(weft_sparse *matrix, int row, int column, const void *values);

/* On their owner: makes `count` blocks exist, in any order. New ones are zeros, and others stay. */
WEFT_API weft_status weft_sparse_reserve(weft_sparse *matrix, int64_t count, const int *rows,
                                         const int *columns);

/* On the block's owner: makes it exist in the caller's memory, without a copy, in place of any that
 * was there. Operations read and write it where it lies, and never move it. The memory stays the
 * caller's, and is given back when the block is removed: by a filter, by whatever replaces all of
 * the matrix's blocks, or with the matrix. No other block of a matrix that is written may share it.
 */
WEFT_API weft_status weft_sparse_borrow(weft_sparse *matrix, int row, int column, void *values);

/* The block's values, which may be changed; NULL if it does not exist on this rank. */
WEFT_API void *weft_sparse_get(const weft_sparse *matrix, int row, int column);

/* One of this rank's blocks. This struct will not change. */
typedef struct {
    int row, column;
    int rows, columns;
    int64_t first_row, first_column; /* where it starts, in elements */
    void *values;
    int cursor[2]; /* Weft's own */
} weft_block;

/* Steps through this rank's blocks, by rows and then columns; with a mirror, those of their places
 * on the checkerboard. Start with a zeroed `block`, and add or remove none on the way. 0 when none
 * is left. */
WEFT_API int weft_sparse_next(const weft_sparse *matrix, weft_block *block);

WEFT_API int64_t weft_sparse_local_blocks(const weft_sparse *matrix);

/* Removes this rank's blocks, and keeps their memory for the next ones. */
WEFT_API void weft_sparse_clear(weft_sparse *matrix);

/* Multiplies this rank's blocks by alpha; 0 makes them zero whatever they held. */
WEFT_API weft_status weft_sparse_scale(weft_sparse *matrix, weft_scalar alpha);

/* Divides this rank's blocks, which rounds once where scaling by 1 / divisor rounds twice. */
WEFT_API weft_status weft_sparse_divide(weft_sparse *matrix, weft_scalar divisor);

/* Removes those of this rank's blocks whose Frobenius norm is below eps, but none of size 0. */
WEFT_API void weft_sparse_filter(weft_sparse *matrix, double eps);

/* Collective. The Frobenius norm, and the sum of the elements (i, i). */
WEFT_API double weft_sparse_norm(const weft_sparse *matrix);
WEFT_API weft_scalar weft_sparse_trace(const weft_sparse *matrix);

/* Collective. The largest magnitude of an element; NaN if there is one. */
WEFT_API double weft_sparse_largest(const weft_sparse *matrix);

/* Collective. The largest sum of magnitudes in a row, which by Gershgorin's theorem no eigenvalue
 * exceeds in magnitude; NaN if there is one. */
WEFT_API weft_status weft_sparse_gershgorin(const weft_sparse *matrix, double *bound);

/* Collective. The sum of conj(a) * b over all elements, which is the trace of A^H B. Both have one
 * type and context, and the same block sizes. */
WEFT_API weft_status weft_sparse_dot(const weft_sparse *a, const weft_sparse *b, weft_scalar *dot);

/* These take a whole vector of the matrix's type, the same on every rank. The diagonal is the
 * elements (i, i), as many as the shorter side has. */

/* Collective. Absent blocks give zeros. */
WEFT_API weft_status weft_sparse_get_diagonal(const weft_sparse *matrix, void *values);

/* Collective. These two make the blocks that the diagonal crosses, and leave the rest of them. */
WEFT_API weft_status weft_sparse_set_diagonal(weft_sparse *matrix, const void *values);
WEFT_API weft_status weft_sparse_add_to_diagonal(weft_sparse *matrix, weft_scalar value);

/* Multiplies this rank's part of each row, or column, by its factor. */
WEFT_API weft_status weft_sparse_scale_rows(weft_sparse *matrix, const void *factors);
WEFT_API weft_status weft_sparse_scale_columns(weft_sparse *matrix, const void *factors);

/* Collective. C = alpha * op(A) + beta * C: a sum, a copy, a transpose or a redistribution. op(A)
 * and C are different matrices with the same block sizes. C gets the blocks of op(A) unless alpha
 * is 0, and keeps its own unless beta is 0. */
WEFT_API weft_status weft_sparse_add(weft_context *context, weft_op op, weft_scalar alpha,
                                     const weft_sparse *a, weft_scalar beta, weft_sparse *c);

/* A flag: compute only the blocks that C already has. */
#define WEFT_RETAIN_SPARSITY 1U
/* A flag for a C with a mirror: leave the diagonal's blocks as they are computed, as DBCSR does,
 * and do not complete them from their triangle. */
#define WEFT_WHOLE_DIAGONAL_BLOCKS 2U

/* Collective. C = alpha * op_a(A) * op_b(B) + beta * C. Block sizes must agree where dimensions
 * meet; owners and grids need not. C is neither A nor B, and keeps its blocks even if beta is 0.
 *
 * With filter_eps above 0, as in CP2K's DBM, a block product is left out if |alpha| |A_ik| |B_kj|
 * is below filter_eps over the number of blocks in row i of op_a(A), and C is then filtered with
 * filter_eps. Mirrored blocks count too. The same call on the same ranks and threads gives the same
 * bits.
 *
 * A C with a structure takes half the products. A triangular one gets its triangle of any product.
 * With a mirror, the product must have C's symmetry, as A A^T has: of blocks (r, c) and (c, r), the
 * owner computes the one that a general C would have on that rank, and it stands for both. */
WEFT_API weft_status weft_sparse_multiply(weft_context *context, weft_op op_a, weft_op op_b,
                                          weft_scalar alpha, const weft_sparse *a,
                                          const weft_sparse *b, weft_scalar beta, weft_sparse *c,
                                          double filter_eps, unsigned flags);

/* Is told which blocks a multiply will add to this rank's part of C, in weft_sparse_next's order.
 * The lists last until it returns. It may call weft_sparse_borrow on C: for those blocks, whose
 * memory need hold nothing, and for C's others if it has moved them. It must call nothing else of
 * Weft's that changes a matrix or is collective. Blocks that it leaves get Weft's own memory. */
typedef weft_status weft_provider(weft_sparse *c, int64_t count, const int *rows,
                                  const int *columns, void *user);

/* Collective. weft_sparse_multiply for a C in the caller's memory. It first finds C's pattern, and
 * calls `provider` once on every rank, before any value changes. The filter may remove some of
 * those blocks again, which leaves their final values in the caller's memory. If a provider fails,
 * so does the call, with that status and C's values unspecified. */
WEFT_API weft_status weft_sparse_multiply_into(weft_context *context, weft_op op_a, weft_op op_b,
                                               weft_scalar alpha, const weft_sparse *a,
                                               const weft_sparse *b, weft_scalar beta,
                                               weft_sparse *c, double filter_eps, unsigned flags,
                                               weft_provider *provider, void *user);

/* Collective. Y = alpha * op(A) * X + beta * Y, for general dense X and Y on the host, in any
 * layouts, with at most WEFT_MAX_BLOCK columns. X travels to A's blocks. It is meant for a few
 * columns: beside the workspace, a rank holds the rows of X and Y for all of its block rows and
 * columns. */
WEFT_API weft_status weft_sparse_multiply_dense(weft_context *context, weft_op op,
                                                weft_scalar alpha, const weft_sparse *a,
                                                const weft_matrix *x, weft_scalar beta,
                                                weft_matrix *y);

/* Collective. Both have one type, shape and context, and lie on the host. From dense, a block
 * exists if it is not all zeros; to dense, absent blocks become zeros. */
WEFT_API weft_status weft_sparse_from_dense(weft_sparse *sparse, const weft_matrix *dense);
WEFT_API weft_status weft_sparse_to_dense(const weft_sparse *sparse, weft_matrix *dense);

/* Collective. C becomes A. Either it has other block sizes, and gets the blocks that are not all
 * zeros; or it has another type, but not a real one for a complex A, and is otherwise like A. */
WEFT_API weft_status weft_sparse_convert(const weft_sparse *a, weft_sparse *c);

/* ---- Rows as programs hold them ----
 *
 * Rank 0 has the first rows, rank 1 the next, and so on. Each has any number, and together they
 * have all. Values have the matrix's type. The setting calls replace all of the matrix. */

/* Collective. `stride` is the distance between rows, or in column-major order between columns. A
 * view gives and takes all that is stored, whatever its structure. */
WEFT_API weft_status weft_matrix_set_rows(weft_matrix *matrix, int64_t count, weft_order order,
                                          const void *values, int64_t stride);
WEFT_API weft_status weft_matrix_get_rows(const weft_matrix *matrix, int64_t count,
                                          weft_order order, void *values, int64_t stride);

/* Compressed sparse rows: the entries of row i are those from starts[i] up to starts[i + 1]. With
 * block_rows or block_columns above 1 they are blocks, each stored by rows, as in SciPy's BSR, and
 * the starts and columns count blocks. This struct will not change. */
typedef struct {
    int64_t rows, entries;
    void *starts;
    void *columns;
    void *values;
    int index_bytes; /* of a start and a column: 4 or 8 */
    int base;        /* what they count from: 0 or 1 */
    int block_rows, block_columns;
    int64_t owned_bytes; /* Weft's own; 0 in rows that the caller makes */
} weft_csr;

/* Collective. Entries may be in any order within a row, and repeated ones add up. A block exists
 * if it has an entry. A matrix with a structure takes its triangle. */
WEFT_API weft_status weft_sparse_set_rows(weft_sparse *matrix, const weft_csr *csr);

/* Collective. The same from coordinates, of which any rank may have any. It is slower. */
WEFT_API weft_status weft_sparse_set_entries(weft_sparse *matrix, int64_t count,
                                             const int64_t *rows, const int64_t *columns,
                                             const void *values);

/* Collective. The caller sets `rows`, `base`, and `index_bytes`, where 0 takes the smaller that is
 * enough. The rest becomes the elements that are not 0, by rising column, with any mirror images.
 */
WEFT_API weft_status weft_sparse_get_rows(const weft_sparse *matrix, weft_csr *csr);
WEFT_API void weft_csr_free(weft_csr *csr);

/* The side of square blocks, from 1 to 32, that suits the pattern of some rows without blocks. They
 * start at `first_row` of their matrix, and their values are not read. Needs no MPI. */
WEFT_API weft_status weft_csr_choose_block(const weft_csr *csr, int64_t first_row, int *size);

/* ---- Files ----
 *
 * A name's ending gives the format: .npy; .mtx or .mtx.gz, Matrix Market; .csv or .tsv, a table;
 * .txt or .dat, the text of ScaLAPACK's p?lawrite or, unless it starts with two whole numbers, a
 * table; .bin, raw values by columns; .h5 or .hdf5, HDF5; .mat, MATLAB's version 7.3, only for
 * reading. Every rank must see the file by that name.
 *
 * The last three may go on with a dataset, as in "data.h5:scf/fock". Without one, a load takes the
 * file's only matrix, and a save writes "matrix". A save keeps the file's other datasets. */

/* Whether a name has one of those endings. */
WEFT_API weft_status weft_file_check_name(const char *path);

/* Collective. The file's shape, and the smallest type that holds its values. A .bin file tells
 * neither: the shape is -1 x -1 and the type is left as it was. */
WEFT_API weft_status weft_file_inspect(weft_context *context, const char *path, weft_type *type,
                                       int64_t *rows, int64_t *columns);

/* Collective. How many significant decimal digits the file keeps of each value, if its format cuts
 * them short, as float32 and the complex p?lawrite do; otherwise 17. */
WEFT_API weft_status weft_file_digits(weft_context *context, const char *path, int *digits);

/* Collective. The shapes must agree. Values are converted, but never from complex to real, nor from
 * finite to infinite. If reading fails part way, the matrix holds a mix of old and new values. */
WEFT_API weft_status weft_matrix_load(weft_matrix *matrix, const char *path);

/* Collective. The file appears only when complete; after a failure an earlier one is intact. It is
 * synced to the disk before it replaces one. */
WEFT_API weft_status weft_matrix_save(const weft_matrix *matrix, const char *path);

/* Collective. Likewise for a block-sparse matrix. Loading replaces its blocks with those for which
 * the file lists an entry or, if it lists every element, one that is not 0. Saving as
 * Matrix Market leaves out the zeros inside blocks, and of a matrix with a mirror writes the lower
 * triangle, as symmetric, hermitian or skew-symmetric. */
WEFT_API weft_status weft_sparse_load(weft_sparse *matrix, const char *path);
WEFT_API weft_status weft_sparse_save(const weft_sparse *matrix, const char *path);

/* What a file does not tell by itself. Text that is ambiguous without one of these is refused, and
 * the message names the job key in quotes, such as "header" or "skip_rows". */
typedef enum {
    WEFT_FILE_HEADER = 1, /* a table's first row is not the matrix's, even if it is numbers */
    WEFT_FILE_NO_HEADER = 2,
    WEFT_FILE_INDEX = 4, /* likewise its first column */
    WEFT_FILE_NO_INDEX = 8,
    WEFT_FILE_DECIMAL_POINT = 16,
    WEFT_FILE_DECIMAL_COMMA = 32,
    WEFT_FILE_TABLE = 64,        /* a .txt or .dat file is a table, also for saving */
    WEFT_FILE_BY_ROWS = 128,     /* a .bin file is in C's order, also for saving */
    WEFT_FILE_LAWRITE = 256,     /* a .txt or .dat file is p?lawrite's text */
    WEFT_FILE_COMPLEX = 512,     /* it is so if in doubt; a load into a complex matrix implies it */
    WEFT_FILE_EMPTY_NAN = 1024,  /* an empty cell or NA is NaN */
    WEFT_FILE_EMPTY_SKIP = 2048, /* empty rows, and empty columns at the end, are left out */
    WEFT_FILE_SKIP_ROW = 16384   /* n times this leaves out the first n lines, for n < 131072 */
} weft_file_flag;

/* Collective. The same five with such flags. Inspecting only counts a text file's lines, and leaves
 * it to the load to parse them. */
WEFT_API weft_status weft_file_inspect_as(weft_context *context, const char *path, unsigned flags,
                                          weft_type *type, int64_t *rows, int64_t *columns);
WEFT_API weft_status weft_matrix_load_as(weft_matrix *matrix, const char *path, unsigned flags);
WEFT_API weft_status weft_matrix_save_as(const weft_matrix *matrix, const char *path,
                                         unsigned flags);
WEFT_API weft_status weft_sparse_load_as(weft_sparse *matrix, const char *path, unsigned flags);
WEFT_API weft_status weft_sparse_save_as(const weft_sparse *matrix, const char *path,
                                         unsigned flags);

/* Of the matrix that this thread last inspected, if that is a sparse one in HDF5: the side of
 * blocks that suit it. Otherwise 0. */
WEFT_API int weft_file_sparse_block(void);

/* What this thread's last inspection or load left out of a table, such as "line 1 (names),
 * column 1 (index)", or "" if it left out nothing but blank lines. It lasts until the next one. */
WEFT_API const char *weft_file_left_out(void);

/* ---- Counters ---- */

typedef enum {
    /* This rank's totals since the context was made or the counters were reset. */
    WEFT_COUNTER_GEMM_CALLS = 0,
    WEFT_COUNTER_FLOPS = 1,          /* 2 for each real multiply-add that is needed, 8 if complex */
    WEFT_COUNTER_EXECUTED_FLOPS = 2, /* the same, and any spent on padding or beside a diagonal */
    WEFT_COUNTER_DEVICE_FLOPS = 3,   /* the part of the flops that a device computed */
    WEFT_COUNTER_GEMM_NANOSECONDS = 4,
    WEFT_COUNTER_COPY_NANOSECONDS = 5,
    WEFT_COUNTER_WAIT_NANOSECONDS = 6,
    WEFT_COUNTER_MESSAGES_SENT = 7,
    WEFT_COUNTER_BYTES_SENT = 8, /* matrix data, through MPI or shared memory */
    WEFT_COUNTER_BYTES_RECEIVED = 9,
    WEFT_COUNTER_WORKSPACE_BYTES = 10, /* the peak of buffers and cached plans */
    /* The plan of the latest operation. */
    WEFT_COUNTER_ALGORITHM = 11, /* a weft_algorithm; AUTO if nothing was multiplied */
    WEFT_COUNTER_CLASSES = 12,   /* how many classes of the travelling dimension took turns */
    WEFT_COUNTER_STEPS = 13,
    WEFT_COUNTER_LAYERS = 14 /* among which k was split */
} weft_counter;

/* -1 for an unknown counter. */
WEFT_API int64_t weft_counter_read(const weft_context *context, weft_counter counter);
WEFT_API void weft_counters_reset(weft_context *context);

typedef enum {
    /* The block sizes. Beyond 31 different ones in a dimension, the largest are counted as 0. */
    WEFT_SHAPE_M = 0,
    WEFT_SHAPE_N = 1,
    WEFT_SHAPE_K = 2,
    WEFT_SHAPE_PRODUCTS = 3, /* that were computed */
    WEFT_SHAPE_FLOPS = 4,
    WEFT_SHAPE_FILTERED = 5, /* products that filter_eps left out */
    WEFT_SHAPE_UNIFORM = 6,  /* products in stacks that held no other shape */
    WEFT_SHAPE_ON_KERNEL = 7,
    WEFT_SHAPE_ON_BLAS = 8,
    WEFT_SHAPE_ON_DEVICE = 9
} weft_shape_counter;

/* This rank's part of the latest block-sparse multiply, by the shape of its block products. All
 * ranks have the same shapes in the same order, some perhaps unused. -1 for an unknown entry. */
WEFT_API int weft_shape_count(const weft_context *context);
WEFT_API int64_t weft_shape_read(const weft_context *context, int shape,
                                 weft_shape_counter counter);

typedef enum {
    WEFT_EVENT_GEMM = 0,
    WEFT_EVENT_COPY = 1, /* within the rank */
    WEFT_EVENT_WAIT = 2,
    WEFT_EVENT_PACK = 3,   /* a copy into a message */
    WEFT_EVENT_UNPACK = 4, /* a copy out of one */
    /* From posting a message until the rank knows it complete. These overlap other events. */
    WEFT_EVENT_SEND = 5,
    WEFT_EVENT_RECEIVE = 6,
    /* Finding and multiplying a batch of block products. It has flops, and counts as one call. */
    WEFT_EVENT_STACKS = 7
} weft_event_kind;

/* One stretch of a rank's time. Later releases add kinds, and fields at the end. */
typedef struct {
    weft_event_kind kind;
    int64_t start, nanoseconds; /* on CLOCK_MONOTONIC */
    int64_t m, n, k, flops;     /* of a GEMM; a copy has m and n */
    int64_t peer, bytes;        /* of a message */
} weft_event;

typedef void weft_observer(const weft_event *event, void *user);

/* Calls `observer` after each event, on the calling thread; it must not call Weft. NULL ends it. */
WEFT_API void weft_context_observe(weft_context *context, weft_observer *observer, void *user);

#ifdef __cplusplus
}
#endif

#endif
