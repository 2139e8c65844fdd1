/* An operation that is a sequence of copies and multiplies over views.
 *
 * Its script runs twice. The rehearsal only plans, so that a call is refused before anything
 * changes and gets all of its workspace at once. A forecast is a third way to run it. */
#pragma once

#include "dense/run/copy.h"
#include "dense/run/multiply.h"

typedef struct Sequence Sequence;

/* Each rank solves for its part of X, which has all of one dimension. It has all of the triangle.
 */
typedef struct {
    weft_side side;
    weft_op op;
    weft_scalar alpha;
    const weft_matrix *triangle;
    weft_matrix *x;
} LeafSolve;

/* What becomes of each prepared step. */
typedef struct {
    weft_status (*copy)(Sequence *sequence, const Copy *copy);
    weft_status (*multiply)(Sequence *sequence, const Multiply *multiply);
    void (*solve)(Sequence *sequence, const LeafSolve *leaf);
    void (*factor)(Sequence *sequence, weft_matrix *leaf, int64_t start);
    void (*invert)(Sequence *sequence, const weft_matrix *l, weft_matrix *x, bool is_upper);
} Performer;

typedef struct {
    weft_status (*run)(Sequence *sequence, const void *call);
    const void *call;
    int64_t operand_bytes; /* which set the default memory limit */
} Script;

#define NO_PIVOT INT64_MAX

struct Sequence {
    weft_context *context;
    const Performer *performer; /* NULL in the rehearsal */
    void *user;
    Budget budget;
    char *memory; /* the workspace, or NULL if nothing runs */
    int64_t workspace_bytes, steps;
    int64_t pivot;           /* at which a factorisation has failed, on every rank */
    MultiplyPlan first_plan; /* of a multiply; its algorithm is AUTO until there is one */
};

/* Collective. It starts with the cross-check, which a rank that refuses the call makes by itself.
 */
weft_status sequence_run(weft_context *context, uint64_t signature, const Script *script);

/* The same after the cross-check. It also gives the sequence's pivot. */
weft_status sequence_run_agreed(weft_context *context, const Script *script, int64_t *pivot);

/* Leaves the workspace that the call needs in the sequence. */
weft_status sequence_rehearse(Sequence *sequence, weft_context *context, const Script *script);
weft_status sequence_perform(Sequence *sequence, const Performer *performer, const Script *script);

/* ---- For scripts ---- */

/* A matrix in the workspace, with unspecified values. It lasts until the release. */
weft_matrix sequence_borrow(Sequence *sequence, const weft_grid *grid, weft_type type,
                            const weft_layout *layout);

/* A general one, laid out as the model is. */
static inline weft_matrix sequence_borrow_like(Sequence *sequence, const weft_matrix *model) {
    return sequence_borrow(sequence, model->grid, model->type, &model->layout);
}

/* Of all that was borrowed since the budget held so many bytes. */
static inline void sequence_release(Sequence *sequence, int64_t held_bytes) {
    sequence->budget.held_bytes = held_bytes;
}

/* What is borrowed may take half of what is left of the limit. */
static inline bool sequence_can_hold(const Sequence *sequence, int64_t bytes) {
    return bytes <= (sequence->budget.memory_limit - sequence->budget.held_bytes) / 2;
}

static inline bool sequence_can_hold_like(const Sequence *sequence, const weft_matrix *model) {
    return sequence_can_hold(
        sequence, matrix_lay_out(model->grid, model->type, &model->layout, &(weft_matrix){0}));
}

/* The arguments must be valid, and those of a copy on the host. */
weft_status sequence_copy(Sequence *sequence, Copy copy);
weft_status sequence_multiply(Sequence *sequence, Multiply multiply);
void sequence_solve(Sequence *sequence, const LeafSolve *leaf);

static inline weft_status sequence_move(Sequence *sequence, const weft_matrix *source,
                                        weft_matrix *target) {
    return sequence_copy(sequence, (Copy){WEFT_OP_N, weft_real(1), .a = source, .c = target});
}

static inline weft_status sequence_clear(Sequence *sequence, weft_matrix *matrix) {
    return sequence_copy(sequence, (Copy){WEFT_OP_N, .a = matrix, .c = matrix});
}

/* Cholesky's, of a matrix that one rank has. `start` is the index of its first pivot. */
void sequence_factor(Sequence *sequence, weft_matrix *leaf, int64_t start);

/* As local_invert. */
void sequence_invert(Sequence *sequence, const weft_matrix *l, weft_matrix *x, bool is_upper);
