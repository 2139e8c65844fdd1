/* The Cholesky family is written for a lower triangle L. An upper one is L^H, so the same steps
 * serve it with rows and columns, left and right, and the factors of each product exchanged. The
 * functions here make that exchange.
 *
 * A leaf is a diagonal block so small that one rank takes all of it. */
#pragma once

#include "dense/algorithms/algorithms.h"

typedef struct {
    Sequence *sequence;
    bool is_upper;
} Lower;

static inline Lower lower_for(Sequence *sequence, View a) {
    return (Lower){sequence, !band_is_lower(&a.band)};
}

/* The diagonal blocks keep the matrix's structure, and x21 is general. */
typedef struct {
    View x11, x21, x22;
} Blocks;

Blocks lower_split(Lower lower, View x, int64_t cut);
int64_t lower_middle(View x);

/* C = alpha op(A) op(B) + beta C. */
Step lower_product(Lower lower, double alpha, weft_op op_a, View a, weft_op op_b, View b,
                   double beta, View c);

void lower_trmm(Lower lower, weft_side side, weft_op op, double alpha, View l, View b);
void lower_trsm(Lower lower, weft_side side, weft_op op, double alpha, View l, View b);

/* Whether a block is a leaf, of which its rank needs so many copies. */
bool lower_is_leaf(Lower lower, View x, int copies);

/* Room for all of a block on the rank that has its first element. */
View lower_allocate_leaf(Lower lower, View x);

/* Into or out of that room, where the block is always lower and has all of its elements. */
void lower_move_leaf(Lower lower, View source, View target);
