/* A block-sparse multiply, and how it is cut up.
 *
 * C stays where it is. On a grid of P x Q tiles, each layer's blocks of the summed dimension fall
 * into L = lcm(P, Q) classes, and in shift t the tile at (i, j) multiplies class (i + j + t) mod L
 * of every layer. If the buffers of a step would not fit the memory limit, the three dimensions are
 * also cut into windows; every combination of windows then takes L steps. */
#pragma once

#include "base/status.h"
#include "sparse/exchange/classes.h"
#include "sparse/exchange/presence.h"

/* The inputs are numbered like the dimension of C that they share: A has its rows, B its columns.
 */
enum { INPUT_A = ROWS, INPUT_B = COLUMNS, SUMMED };

typedef struct {
    const weft_sparse *matrix;
    weft_op op;
    /* Which grid columns can use a block of A, or rows one of B: those with a partner for it in the
     * other input, and with a block of C for it to reach. */
    Presence partners, targets;
} Input;

typedef struct {
    weft_context *context;
    Input inputs[2];
    weft_sparse *result; /* the caller's C */
    weft_sparse *c;      /* what products are added to: the result, or with layers partial sums */
    weft_scalar alpha;
    double filter_eps;
    bool retains_sparsity;
    const Blocking *blockings[3]; /* c's rows and columns, and the summed dimension */

    double alpha_squared; /* rounded to float, unless it would underflow */
    float *thresholds;    /* by local row of c: products below this are left out */

    const Blocking *dealer; /* the summed dimension of the input whose owners the classes follow */
    int dealer_parts;
    Layers layers;
    int layer; /* this rank's, or -1 outside C's grid */
    Classes classes;
    int64_t spans[3]; /* blocks in a window */
    int windows[3];
    Workspace workspace; /* the context's, but not shared if neighbours are to get copies */
} Product;

/* The part of the work that one rank does between two exchanges. */
typedef struct {
    int windows[3];
    int shift;
} SparseStep;

/* This rank's class in a shift. */
static inline int product_class(const Product *product, int shift) {
    const Layers *layers = &product->layers;
    const int *position = product->c->grid->position;
    const int phase =
        position[ROWS] / layers->tile[ROWS] + position[COLUMNS] / layers->tile[COLUMNS] + shift;
    return product->layer + phase % layers->shifts * layers->count;
}

/* The blocks of a dimension, of any owner and class, that are in a window. */
static inline Range product_window(const Product *product, int dimension, int window) {
    const int64_t span = product->spans[dimension];
    const int64_t count = product->blockings[dimension]->count;
    return (Range){window * span, (window + 1) * span < count ? (window + 1) * span : count};
}

/* The local numbers of this rank's rows or columns of c in a window. */
static inline Range product_own_window(const Product *product, int dimension, int window) {
    const Range range = product_window(product, dimension, window);
    return (Range){blocking_own_before(product->blockings[dimension], range.begin),
                   blocking_own_before(product->blockings[dimension], range.end)};
}

/* The stored dimension of an input that it shares with C. */
static inline int free_dimension(const Product *product, int input) {
    return product->inputs[input].op == WEFT_OP_N ? input : !input;
}

/* Whether any of `count` grid columns from `first` on can use a block of A; rows, for B. */
static inline bool input_is_wanted(const Input *input, int free, int summed, int first, int count) {
    return presence_has_any(&input->partners, summed, first, count) &&
           presence_has_any(&input->targets, free, first, count);
}

static inline weft_status product_out_of_memory(const Product *product) {
    return FAIL(WEFT_ERROR_MEMORY, "rank %d has no memory left to plan a multiply",
                product->context->comm.rank);
}
