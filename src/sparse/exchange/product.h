/* A block-sparse multiply, and how it is cut up.
 *
 * C stays where it is. Each layer's blocks of the summed dimension fall into S classes, and in
 * shift t the tile at (i, j) multiplies class (i + j + t) mod S of every layer. With one shift, a
 * rank gets all of its blocks at once and visits C once. With lcm(P, Q) on a grid of P x Q tiles,
 * it has one partner for each input in a step.
 *
 * If the buffers of a step would not fit the memory limit, the three dimensions are also cut into
 * windows; every combination of windows then takes S steps. Only live indices count: those in which
 * the inputs have blocks with elements. */
#pragma once

#include "base/status.h"
#include "sparse/exchange/classes.h"
#include "sparse/exchange/presence.h"
#include "sparse/matrix/storage.h"

/* The inputs are numbered like the dimension of C that they share: A has its rows, B its columns.
 */
enum { INPUT_A = ROWS, INPUT_B = COLUMNS, SUMMED };

typedef struct {
    const weft_sparse *matrix;
    weft_op op;
    bool is_turned; /* the op is applied as blocks are packed; otherwise kernels read them as stored
                     */
    int threads;    /* for a pass over the rank's blocks */
    /* Which grid columns can use a block of A, or rows one of B: those with a partner for it in the
     * other input, and with a block of C for it to reach. */
    Presence partners, targets;
} Input;

typedef struct {
    int64_t spans[3]; /* live indices in a window */
    int windows[3];
} Cuts;

typedef struct {
    /* The call. */
    weft_context *context;
    Input inputs[2];
    weft_sparse *result; /* the caller's C */
    weft_scalar alpha;
    double alpha_squared; /* rounded to float, unless it would underflow */
    double filter_eps;
    bool retains_sparsity;

    /* What the ranks' patterns have shown. */
    IndexSet live[3];
    int *row_blocks; /* with a filter: how many op(A) has in each live row, on all ranks */

    /* The plan. */
    weft_sparse *c; /* what products are added to: the result, or with layers partial sums */
    const Blocking *blockings[3]; /* c's rows and columns, and the summed dimension */
    IndexSet own[2];              /* this rank's live rows and columns of c, by local number */
    const Blocking *dealer; /* the summed dimension of the input whose owners the classes follow */
    int dealer_parts;
    Layers layers;
    int layer; /* this rank's, or -1 outside C's grid */
    Classes classes;
    Cuts cuts;
    Workspace workspace; /* the context's, but not shared if neighbours are to get copies */
} Product;

/* The part of the work that one rank does between two exchanges. */
typedef struct {
    int windows[3];
    int shift;
    bool has_values; /* false in the pass that finds C's pattern */
} SparseStep;

/* What a step covers on this rank. */
typedef struct {
    int first[3], count[3]; /* by number among its live rows and columns, and in its class */
    int fine_class;
} Scope;

static inline int64_t product_steps(const Product *product) {
    const int *windows = product->cuts.windows;
    return (int64_t)product->layers.shifts * windows[ROWS] * windows[COLUMNS] * windows[SUMMED];
}

/* Shifts run fastest, then windows of the summed dimension, of columns and of rows. */
SparseStep product_step(const Product *product, int64_t number, bool has_values);

/* The blocks of a dimension, of any owner and class, from a window's first live one to its last. */
Range product_window(const Product *product, int dimension, int window);

/* The numbers of this rank's live rows or columns of c in a window. */
Range product_own_window(const Product *product, int dimension, int window);

Scope product_scope(const Product *product, const SparseStep *step);

/* The most that any step's scope has of a dimension. */
int product_widest_scope(const Product *product, int dimension);

/* The stored dimension of an input that it shares with C. */
static inline int free_dimension(const Product *product, int input) {
    return product->inputs[input].op == WEFT_OP_N ? input : !input;
}

/* The op with which kernels read an input's blocks. */
static inline weft_op input_panel_op(const Input *input) {
    return input->is_turned ? WEFT_OP_N : input->op;
}

/* Whether any of `count` grid columns from `first` on can use a block of A; rows, for B. The
 * block's place in the summed dimension is given by its number among the live ones. */
static inline bool input_is_wanted(const Product *product, int input, int free, int summed_number,
                                   int first, int count) {
    const Input *source = &product->inputs[input];
    return presence_has_any(&source->partners, summed_number, first, count) &&
           (!source->targets.bits ||
            presence_has_any(&source->targets, index_set_number(&product->live[input], free), first,
                             count));
}

static inline weft_status product_out_of_memory(const Product *product) {
    return FAIL(WEFT_ERROR_MEMORY, "rank %d has no memory left to plan a multiply",
                product->context->comm.rank);
}
