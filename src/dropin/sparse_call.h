/* A call of a program's block-sparse multiply, be it DBM's or DBCSR's. */
#pragma once

#include "base/operations.h"
#include "dropin/session.h"

typedef struct {
    void *matrix; /* the program's */
    weft_op op;
    weft_structure structure;   /* of which the upper triangle is stored */
    weft_blocking blockings[2]; /* as stored; the lists are the program's */
    MPI_Comm communicator;
    Placement placement;
    int64_t blocks; /* on this rank, before the call */
} SparseOperand;

struct Call {
    const char *name;
    SparseOperand operands[OPERANDS];
    double alpha, beta, filter_eps;
    bool retains_sparsity;
    bool would_use_gpu; /* on this rank, if the program's library made the call */
};

/* How op(A), op(B) and C cut m, n or k. */
static inline const weft_blocking *call_blocking(const Call *call, int size) {
    const SparseOperand *a = &call->operands[A];
    return size == K ? &a->blockings[a->op == WEFT_OP_N ? COLUMN : ROW]
                     : &call->operands[C].blockings[size == M ? ROW : COLUMN];
}

/* These give the reason why Weft cannot serve the program, or a call whose operands are filled in,
 * and otherwise NULL. All ranks get the same answer. The second is collective the first time. */
const char *program_obstacle(void);
const char *call_obstacle(const Call *call);

/* Prints the first reason that it is given. */
void call_warn_once(const Call *call, const char *library, const char *obstacle);

/* Ends the program, unless the status is WEFT_OK. All ranks must have the same. */
void call_check(const Call *call, weft_status status);

/* Collective. A matrix like an operand, without blocks. */
weft_sparse *call_create_matrix(const Call *call, int operand, const weft_grid *grid);

typedef struct {
    const Session *session; /* that of C */
    double start;
} CallRun;

/* Collective. These stand around the multiply. The second gives this rank's flops. */
CallRun call_begin(const Call *call);
int64_t call_end(const Call *call, CallRun run);
