/* A block-sparse multiply, and how it is cut up.
 *
 * C stays where it is. The blocks of the summed dimension fall into L = lcm(P, Q) classes, and in
 * tick t the rank at (i, j) multiplies class (i + j + t) mod L. If the panels of a tick would not
 * fit the memory limit, the three dimensions are also cut into windows; every combination of
 * windows then takes L ticks. */
#pragma once

#include "sparse/classes.h"
#include "sparse/storage.h"

/* The inputs are numbered like the dimension of C that they share: A has its rows, B its columns.
 */
enum { INPUT_A = ROWS, INPUT_B = COLUMNS, SUMMED };

typedef struct {
    const weft_sparse *matrix;
    weft_op op;
} Input;

typedef struct {
    weft_context *context;
    Input inputs[2];
    weft_sparse *c;
    weft_scalar alpha;
    bool retains_sparsity;
    const Blocking *blockings[3]; /* C's rows and columns, and the summed dimension */

    float alpha_squared;
    const float *thresholds; /* by local row of C: products below this are left out */

    Classes classes;
    int64_t spans[3]; /* blocks in a window */
    int windows[3];
} Product;

/* The part of the work that one rank does between two exchanges. */
typedef struct {
    int windows[3];
    int turn;
} Tick;

static inline int product_class(const Product *product, const int position[2], int turn) {
    return (position[ROWS] + position[COLUMNS] + turn) % product->classes.count;
}

/* The blocks of a dimension, of any owner and class, that are in a window. */
static inline Range product_window(const Product *product, int dimension, int window) {
    const int64_t span = product->spans[dimension];
    const int64_t count = product->blockings[dimension]->count;
    return (Range){window * span, (window + 1) * span < count ? (window + 1) * span : count};
}
