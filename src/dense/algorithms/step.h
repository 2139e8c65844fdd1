/* One step of a dense call. */
#pragma once

#include "dense/algorithms/view.h"

/* A step reads A and B, and writes only C. In all but the first two and the last, each rank works
 * on its own parts, and sends nothing. */
typedef enum {
    STEP_COPY,         /* C = alpha op(A) + beta C, on A's band */
    STEP_MULTIPLY,     /* C = alpha op(A) op(B) + beta C */
    STEP_PRODUCT,      /* C += alpha op(A) op(B) */
    STEP_TRSM,         /* C = op(A)^-1 C, or on the right C op(A)^-1 */
    STEP_TRMM,         /* C = op(A) C, or on the right C op(A) */
    STEP_POTRF,        /* C = its Cholesky factor */
    STEP_TRTRI,        /* C = A^-1 */
    STEP_CHECK_PIVOTS, /* the ranks stop if any STEP_POTRF has failed */
} StepKind;

typedef struct {
    StepKind kind;
    weft_op ops[2];
    weft_side side;
    bool conjugates, sums, is_panel; /* as for a Copy */
    weft_scalar alpha, beta;
    View views[OPERANDS];
    int64_t first_pivot;
    int64_t sent_bytes; /* roughly, by a rank. A copy that sends is a transfer. */
    int64_t held_bytes; /* of the workspace, by others. The step's own bytes come next. */
    int64_t plan;       /* where that of a copy or multiply lies, in bytes from the list's start */

    /* A transfer starts before the step with the number `start`, once the channels with a bit in
     * `drained` are free. Other steps have channel 0. */
    int64_t buffer_bytes;
    int channel;
    unsigned drained;
    int64_t start;
} Step;

static inline bool step_is_local(const Step *step) {
    return step->kind >= STEP_PRODUCT && step->kind <= STEP_TRTRI;
}

/* These take views as they are seen. The scalars act on C as it is stored. */
Step copy_step(weft_op op, weft_scalar alpha, View a, weft_scalar beta, View c);
Step multiply_step(weft_scalar alpha, View a, View b, weft_scalar beta, View c);
Step product_step(weft_scalar alpha, View a, View b, View c);

/* X = A^-1 X, or X = A X. */
Step triangular_step(StepKind kind, View a, View x);
