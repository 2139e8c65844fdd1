/* The operands of a block-sparse multiply, C += alpha op(A) op(B), once they have been checked. */
#pragma once

#include "base/status.h"
#include "sparse/matrix/view.h"

/* The inputs are numbered like the dimension of C that they share: A has its rows, B its columns.
 * So an input's view has that free dimension at [input], and the summed one at [!input]. */
enum { INPUT_A = ROWS, INPUT_B = COLUMNS, SUMMED };

typedef struct {
    weft_context *context;
    weft_type type;
    SparseView inputs[2];
    weft_sparse *c;
    weft_scalar alpha;
    double alpha_squared; /* rounded to float, unless it would underflow */
    double filter_eps;
    bool retains_sparsity;
    bool computes_half; /* since C has a structure: see product_computes */
    bool completes_diagonal;
    bool transposes[2]; /* an input's op and mirror are applied as it is packed, not by kernels */

    /* The blocks of k, as the input has them that distributes them over more ranks: so many parts,
     * in this direction of its grid. */
    const Blocking *summed;
    int summed_parts, summed_direction;
} SparseProduct;

/* The op with which kernels read an input's blocks. */
static inline weft_op product_kernel_op(const SparseProduct *product, int input) {
    return product->transposes[input] ? WEFT_OP_N : product->inputs[input].op;
}

/* The positions that C's lists can hold: with a mirror those of the checkerboard, and of a
 * triangular C its triangle. Either way the answer depends only on the parity of row + column and
 * on the side of the diagonal, which is itself always computed. */
static inline bool product_computes(const SparseProduct *product, int row, int column) {
    return !product->computes_half ||
           (sparse_has_mirror(product->c) ? is_on_checkerboard(row, column)
                                          : sparse_stores(product->c, row, column));
}

/* Which of `count` classes a block of k is in. Each owner distributes its blocks cyclically over
 * its own classes. So a class has one owner if the parts divide `count`, classes are as even as
 * owners are, and cyclic owners put block l in class l mod count. */
static inline int product_class_of(const SparseProduct *product, int block, int count) {
    const Blocking *k = product->summed;
    return (int)((k->owners[block] + (int64_t)product->summed_parts * k->locals[block]) % count);
}

static inline weft_status product_out_of_memory(const SparseProduct *product) {
    return FAIL(WEFT_ERROR_MEMORY, "rank %d has no memory left to plan a multiply",
                product->context->comm.rank);
}

/* A message is a list of these, followed by the blocks' values. */
typedef struct {
    int free, summed; /* the block's local row or column of C, and its place in its class */
    float norm;
    int64_t offset; /* of its values, in bytes from the message */
} BlockHeader;
