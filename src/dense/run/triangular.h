/* The triangular solve, and the triangular multiply in place. Both go through B in slabs, and give
 * all but a slab's own triangle to the multiply. */
#pragma once

#include "dense/run/sequence.h"

typedef struct {
    bool solves;
    weft_side side;
    weft_op op;
    weft_scalar alpha;
    const weft_matrix *a;
    weft_matrix *b;
} Triangular;

weft_status triangular_check(const weft_context *context, const Triangular *call);

/* The call must have been checked, and must outlive the script. */
Script triangular_script(const Triangular *call);
weft_status triangular_run(Sequence *sequence, const Triangular *call);
